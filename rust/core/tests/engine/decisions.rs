//! Explanations.

use proptest::prelude::*;

use crate::cases::{beam, recipes, seeded};
use crate::fixtures;

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn an_explanation_adds_up_to_the_margin_over_the_runner_up(recipe in recipes(1..=10, 4)) {
        let case = recipe.case();
        let (problem, stage) = (case.problem(), &case.stage);
        let found = case.example.predict(std::slice::from_ref(stage), 1, beam(3, true));
        let tables = fixtures::classifiers(problem.tasks.len(), problem.layout.bits, 0.2).tasks;
        for (mention, task) in case.variables().filter(|&(_, task)| stage.scope.frees(task)) {
            let (chosen, rival, parts) = found.explain(Some(stage), tables[task].as_ref().expect("it has one"), mention, task);
            prop_assert_eq!(chosen, problem.value(&found.output, mention, task));
            let (own, total) = (&problem.tasks[task], parts.iter().map(|part| part.1).sum::<f32>());
            // Several queries can find the runner-up.
            let margins = own.options(mention).filter(|&at| own.values[at] == rival).map(|option| {
                let mut other = found.output.clone();
                other.set(mention, task, option - own.starts[mention]);
                case.margin(&found.output, &other) as f32
            });
            let margins: Vec<f32> = margins.collect();
            prop_assert!(margins.iter().any(|m| (m - total).abs() < 3e-3), "{total}, {margins:?}");
            if Some(task) == problem.antecedent && !recipe.features {
                prop_assert!(parts.iter().all(|part| part.0 != "rankers, and the floor"));
            }
        }
    }
}
