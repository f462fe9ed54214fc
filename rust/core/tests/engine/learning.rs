//! The loss, the latent step and loss-augmented search.

use mtsp_core::problem::Costs;
use mtsp_core::search::reference::exhaustive;
use proptest::prelude::*;

use crate::cases::{assert_close, beam, recipes, seeded};

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_loss_follows_its_definition(recipe in recipes(0..=15, 5)) {
        let case = recipe.case();
        let (gold, output) = (&case.example.gold, case.start());
        let found = case.problem().loss(gold, &case.loss, case.stage.scope, &output);
        assert_close!(found, case.loss_of(&output));
    }

    #[test]
    fn the_latent_step_returns_only_right_values_unless_all_are_pruned(
        recipe in recipes(0..=15, 5),
        tree_moves: bool,
        pruned: bool,
    ) {
        let mut case = recipe.case();
        if pruned {
            case.prune(recipe.seed);
        }
        let found = case.example.complete(&case.stage, beam(3, tree_moves)).output;
        for (mention, task) in case.variables().filter(|&(_, task)| case.stage.scope.frees(task)) {
            let is_right = |option| case.cost(mention, task, option, Costs::HAMMING) == 0.0;
            let options = case.problem().tasks[task].options(mention);
            let reachable = options.filter(|&option| case.allows(task, option)).any(is_right);
            let chosen = case.problem().option(&found, mention, task);
            prop_assert!(case.allows(task, chosen) && (reachable || pruned));
            prop_assert_eq!(is_right(chosen), reachable);
        }
    }

    #[test]
    fn the_latent_step_finds_the_best_right_output(recipe in recipes(1..=4, 3)) {
        let case = recipe.case();
        prop_assume!(case.outputs() <= 5000.0);
        let found = case.example.complete(&case.stage, beam(5000, true)).output;
        let mut tables = case.example.tables(&case.stage);
        for task in tables.free() {
            let starts = &case.problem().tasks[task].starts;
            let owner = |option| starts.partition_point(|&start| start <= option) - 1;
            tables.restrict(task, |at| case.cost(owner(at), task, at, Costs::HAMMING) == 0.0);
        }
        assert_close!(tables.score(&found), exhaustive(&tables, &case.start()));
    }

    #[test]
    fn loss_augmented_search_returns_the_most_violated_constraint(
        recipe in recipes(0..=4, 3),
        pruned: bool,
    ) {
        let mut case = recipe.case();
        prop_assume!(case.outputs() <= 2000.0);
        if pruned {
            case.prune(recipe.seed);
        }
        let (example, stage, wide) = (&case.example, &case.stage, beam(2000, true));
        let truth = example.complete(stage, wide).output;
        let (difference, loss) = example.violation(stage, &truth, &case.loss, wide);
        let mut tables = example.tables(stage);
        tables.augment(&example.gold, &case.loss);
        let most = exhaustive(&tables, &case.start()) - tables.score(&truth);
        assert_close!(loss - difference.dot(&stage.weights), most);
    }
}
