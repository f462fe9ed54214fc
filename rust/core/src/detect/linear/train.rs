//! Trains the chain one step at a time, each on the out-of-fold predictions of those before it.

use super::classifier::{Classifier, Learner};
use super::sentence::Sentence;
use super::{Classes, Detector, Step};
use crate::Result;
use crate::batch::Pool;
use crate::detect::corpus::{Example, Gold, deal};
use crate::detect::words::describe;
use crate::detect::{Analysis, Plan};
use crate::lexicon::Lexicon;

/// The number of coarse and of fine places that a token can have in mentions.
pub const PLACES: [usize; 2] = [3, 12];
/// The number of folds when the plan asks for none, since the steps need them anyway.
const FOLDS: usize = 3;
/// The size of a corpus that gets tables of full size.
const LARGE: usize = 150_000;

/// A training sentence.
struct Case<'a> {
    sentence: Sentence<'a>,
    gold: Vec<Gold>,
    fold: usize,
}

/// How one step learns.
struct Recipe {
    places: usize,
    rate: f32,
    dropout: f32,
    /// Its share of the plan's epochs.
    epochs: f32,
}

impl Step {
    fn recipe(self) -> Recipe {
        let (places, rate, dropout, epochs) = match self {
            Self::TagBackwards => (700_000, 0.4, 0.2, 0.5),
            Self::Tag => (400_000, 0.15, 0.2, 0.3),
            Self::ParseBackwards => (1_700_000, 0.11, 0.15, 0.7),
            Self::Parse => (1_700_000, 0.08, 0.15, 0.6),
            Self::Heads => (700_000, 0.12, 0.1, 0.5),
            Self::Edges => (600_000, 0.12, 0.1, 0.5),
            Self::Verdict => (50_000, 0.03, 0.0, 0.3),
        };
        Recipe { places, rate, dropout, epochs }
    }

    /// Whether a sentence is annotated with what this step predicts.
    fn learns_from(self, gold: &[Gold]) -> bool {
        match self {
            Self::TagBackwards | Self::Tag => gold[0].classes[..2].iter().any(Option::is_some),
            Self::ParseBackwards | Self::Parse => gold.iter().any(|gold| gold.governor.is_some()),
            Self::Heads | Self::Edges | Self::Verdict => true,
        }
    }
}

/// Tags each token as outside mentions, inside one or a head, and by whether one opens or closes.
fn tag_by_mentions(gold: &mut [Gold]) {
    let mut places = vec![[0; 3]; gold.len()];
    for (head, token) in gold.iter().enumerate() {
        for edges in token.mentions.iter().flatten() {
            let [first, last] =
                edges.map(|edge| head.saturating_add_signed(edge.into()).min(gold.len() - 1));
            places[first..=last].iter_mut().for_each(|place| place[0] = place[0].max(1));
            (places[head][0], places[first][1], places[last][2]) = (2, 1, 1);
        }
    }
    for (gold, [role, opens, closes]) in gold.iter_mut().zip(places) {
        (gold.classes[0], gold.classes[1]) = (Some(role), Some(4 * role + 2 * opens + closes));
    }
}

/// Trains a detector on everything, and each step once more without each fold.
pub fn train(
    examples: &[Example],
    lexicon: Option<&Lexicon>,
    plan: Plan,
    pool: &Pool,
) -> Result<(Detector, Vec<Analysis>)> {
    let classes = Classes(plan.classes);
    let folds = if plan.folds == 0 { FOLDS } else { plan.folds };
    let words = pool.map(examples.len(), |at| Ok(describe(&examples[at].text.words, lexicon)))?;
    let mut cases = Vec::new();
    for ((example, words), folds) in examples.iter().zip(&words).zip(deal(examples, folds)) {
        for (range, fold) in example.text.sentences.iter().zip(folds) {
            let mut gold = example.gold[range.clone()].to_vec();
            if classes.are_untagged() {
                tag_by_mentions(&mut gold);
            }
            cases.push(Case {
                sentence: Sentence::new(&words[range.clone()], lexicon),
                gold,
                fold,
            });
        }
    }

    let mut steps = Vec::new();
    for step in classes.steps() {
        let mut classifiers = pool.map(folds + 1, |job| {
            let is_kept = |case: &&Case| case.fold + 1 != job && step.learns_from(&case.gold);
            fit(step, cases.iter().filter(is_kept).collect(), plan, pool)
        })?;
        let blocks: Vec<_> = cases.chunks(256).collect();
        let done = pool.map(blocks.len(), |block| {
            let mut sentences = Vec::new();
            for case in blocks[block] {
                let mut sentence = case.sentence.clone();
                classes.run(step, &mut sentence, &[], &mut &classifiers[case.fold + 1]);
                sentences.push(sentence);
            }
            Ok(sentences)
        })?;
        cases
            .iter_mut()
            .zip(done.into_iter().flatten())
            .for_each(|(case, new)| case.sentence = new);
        steps.push((step, classifiers.swap_remove(0)));
    }

    let (mut analyses, mut cases) = (Vec::new(), cases.iter());
    for example in examples.iter().filter(|_| plan.folds > 0) {
        let mut analysis = Analysis::default();
        for (range, case) in example.text.sentences.iter().zip(&mut cases) {
            analysis.append(classes.analysis(&case.sentence, plan.floor), range.start);
        }
        analyses.push(analysis);
    }
    Ok((Detector { classes, steps }, analyses))
}

/// Trains on one thread, so that the result depends on the plan alone.
fn fit(step: Step, mut cases: Vec<&Case>, plan: Plan, pool: &Pool) -> Result<Classifier> {
    let (classes, recipe) = (Classes(plan.classes), step.recipe());
    let tokens: usize = cases.iter().map(|case| case.gold.len()).sum();
    let shrinkage = (tokens.min(LARGE) as f32 / LARGE as f32).sqrt();
    let shape = classes.shape(step, (recipe.places as f32 * shrinkage) as usize);
    let mut learner = Learner::new(shape, recipe.dropout, plan.seed);
    let epochs = (plan.epochs as f32 * recipe.epochs).round().max(1.0) as usize;
    for epoch in 0..epochs {
        learner.random.shuffle(&mut cases);
        for (at, case) in cases.iter().enumerate() {
            pool.check()?;
            // A rate that falls to zero does the work of averaging the weights.
            let done = (epoch as f32 + at as f32 / cases.len() as f32) / epochs as f32;
            learner.rate = recipe.rate * (2.0 - 2.0 * done).min(1.0);
            classes.run(step, &mut case.sentence.clone(), &case.gold, &mut learner);
        }
    }
    Ok(learner.finish())
}
