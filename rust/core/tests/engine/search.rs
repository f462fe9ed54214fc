//! The fast search against the features themselves, and against slow searches.

use mtsp_core::batch::Pool;
use mtsp_core::example::Stage;
use mtsp_core::problem::{Action, Scope};
use mtsp_core::search::reference::{Rescoring, actions, exhaustive};
use mtsp_core::search::{Settings, Space, State, beam_search, search};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::cases::{ROUNDING, Recipe, assert_close, beam, recipes, seeded};

const TREE_MOVES_ALONE: Settings = Settings { width: 1, steps: 0, tree_moves: true };

#[test]
fn a_stopped_pool_ends_a_search_and_discards_its_result() {
    let (clusters, bcubed, features) = (false, false, false);
    let case =
        Recipe { seed: 0, mentions: 30, options: 4, tasks: 0b1011, clusters, bcubed, features };
    let (case, pool) = (case.case(), Pool::new(1).unwrap());
    let tables = case.augmented();
    let changes = || search(&tables, case.start(), beam(5, false)).output().changes(&case.start());
    assert!(pool.install(changes) > 1);
    let result = pool.map(1, |_| {
        pool.stop();
        assert_eq!(changes(), 1);
        Ok(())
    });
    assert!(matches!(result, Err(mtsp_core::Error::Interrupted)));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn an_incremental_score_equals_the_recomputed_one_after_any_actions(
        recipe in recipes(1..=12, 5),
        picks in prop::collection::vec(any::<(Index, bool)>(), 1..30),
    ) {
        let case = recipe.case();
        let mut tables = case.example.tables(&case.stage);
        tables.augment(&case.example.gold, &case.loss);
        let mut state = State::new(&tables, case.start());
        for (pick, checks) in picks {
            let (before, open) = (state.output().clone(), actions(&tables, state.output()));
            // Unchecked steps let several changes pile up before anything is recomputed.
            for &action in open.iter().filter(|_| checks) {
                let mut after = before.clone();
                after.apply(action);
                let gain = case.margin(&after, &before) + case.loss_of(&after) - case.loss_of(&before);
                assert_close!(state.gain(action), gain);
                assert_close!(tables.score(&after) - tables.score(&before), gain);
            }
            if !open.is_empty() {
                state.apply(*pick.get(&open));
            }
        }
    }

    #[test]
    fn a_wide_beam_finds_the_exhaustive_optimum(
        recipe in recipes(0..=4, 3),
        tree_moves: bool,
        pruned: bool,
    ) {
        let mut case = recipe.case();
        prop_assume!(case.outputs() <= 2000.0);
        if pruned {
            case.prune(recipe.seed);
        }
        let tables = case.augmented();
        let found = search(&tables, case.start(), beam(2000, tree_moves));
        assert_close!(tables.score(found.output()), exhaustive(&tables, &case.start()));
    }

    #[test]
    fn the_incremental_and_the_rescoring_search_agree(
        recipe in recipes(0..=10, 4),
        width in 1..8_usize,
        steps in prop_oneof![0..10_usize, Just(usize::MAX)],
    ) {
        let mut case = recipe.case();
        // Terms over clusters are evaluated for the 32 most promising actions at a time.
        if actions(&case.augmented(), &case.start()).len() > 32 {
            case = recipe.decomposable().case();
        }
        let tables = case.augmented();
        let mut fast = State::new(&tables, case.start());
        let mut slow = Rescoring { tables: &tables, output: case.start() };
        let gain = beam_search(&mut fast, width, steps);
        assert_close!(gain, beam_search(&mut slow, width, steps));
        assert_close!(gain, tables.score(fast.output()) - tables.score(&case.start()));
        prop_assert_eq!(fast.output(), &slow.output);
    }

    #[test]
    fn the_search_ends_where_no_action_gains(
        recipe in recipes(0..=25, 5),
        width in 1..8_usize,
        tree_moves: bool,
    ) {
        let case = recipe.decomposable().case();
        let tables = case.augmented();
        let (found, _) = search(&tables, case.start(), beam(width, tree_moves)).finish();
        for action in actions(&tables, &found) {
            let mut next = found.clone();
            next.apply(action);
            prop_assert!(tables.score(&next) < tables.score(&found) + ROUNDING);
        }
    }

    #[test]
    fn tree_moves_never_lower_the_score(recipe in recipes(0..=25, 5), from_an_optimum: bool) {
        let case = recipe.case();
        let (tables, mut start) = (case.augmented(), case.start());
        if from_an_optimum {
            start = search(&tables, start, beam(3, false)).finish().0;
        }
        let moved = search(&tables, start.clone(), TREE_MOVES_ALONE);
        prop_assert!(tables.score(moved.output()) > tables.score(&start) - ROUNDING);
    }

    #[test]
    fn tree_moves_are_exact_for_one_task_given_the_rest(
        recipe in recipes(1..=7, 3),
        task: Index,
        pruned: bool,
    ) {
        let mut case = recipe.clone().decomposable().case();
        let free = 1 << task.index(case.problem().tasks.len());
        case.stage.scope = Scope { free, visible: u32::MAX };
        prop_assume!(case.outputs() <= 20_000.0);
        if pruned {
            case.prune(recipe.seed);
        }
        let tables = case.augmented();
        let moved = search(&tables, case.start(), TREE_MOVES_ALONE);
        assert_close!(tables.score(moved.output()), exhaustive(&tables, &case.start()));
    }

    #[test]
    fn held_tasks_stay_and_pruned_options_are_never_chosen(
        recipe in recipes(0..=15, 5),
        tree_moves: bool,
    ) {
        let mut case = recipe.case();
        case.prune(recipe.seed);
        let stages = [case.stage.clone()];
        let found = case.example.predict(&stages, 2, beam(4, tree_moves)).output;
        for (mention, task) in case.variables() {
            if case.stage.scope.frees(task) {
                prop_assert!(case.allows(task, case.problem().option(&found, mention, task)));
            } else {
                prop_assert_eq!(found.get(mention, task), case.example.output.get(mention, task));
            }
        }
    }

    #[test]
    fn a_task_out_of_sight_changes_nothing(recipe in recipes(1..=12, 4), task: Index) {
        let case = recipe.case();
        let problem = case.problem();
        let (hidden, Scope { free, visible }) = (task.index(problem.tasks.len()), case.stage.scope);
        let scope = Scope { free: free & !(1 << hidden), visible: visible & !(1 << hidden) };
        let stages = [Stage { scope, ..case.stage.clone() }];
        let blank = |mut output: mtsp_core::problem::Output| {
            for mention in 0..problem.mentions() {
                output.apply(Action { mention, task: hidden, choice: 0 });
            }
            output
        };
        let predict = |start| case.example.at(start).predict(&stages, 1, beam(3, true)).output;
        prop_assert_eq!(blank(predict(case.start())), predict(blank(case.start())));
    }
}
