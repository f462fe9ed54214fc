//! Lets a mention choose its antecedent, and a quotation its speaker: a rough score for all the
//! mentions in view, and then a small network over the best few.

use super::arrays::{Arrays, require};
use super::kernels::Kernel;
use super::linear::Linear;
use super::matrix::{Matrix, Quantised, Row, add, rectify};
use super::pairs::{Pair, VALUES};
use crate::Result;
use crate::lexicon::dot;
use crate::simd::wide;

/// So many choosers are projected at a time, which bounds memory.
const BLOCK: usize = 64;

/// The options of each chooser: nobody, and then the best mentions by their rough scores.
#[derive(Clone, Debug, Default)]
pub struct Ranking {
    /// The end of each chooser's options.
    pub ends: Vec<usize>,
    /// Each option's mention, or [`Ranking::NOBODY`].
    pub mentions: Vec<u32>,
    /// Each option's score, whose softmax within a chooser is its probability.
    pub scores: Vec<f32>,
}

impl Ranking {
    /// In place of a mention: a new cluster, or no speaker.
    pub const NOBODY: u32 = u32::MAX;

    /// Each chooser's mentions and their scores.
    pub fn each(&self) -> impl Iterator<Item = (&[u32], &[f32])> {
        let ranges =
            self.ends.iter().scan(0, |start, &end| Some(std::mem::replace(start, end)..end));
        ranges.map(|range| (&self.mentions[range.clone()], &self.scores[range]))
    }
}

pub struct Ranker {
    /// A rough vector, a fine vector, a part of the hidden layer, a weight for each fact's value,
    /// and the score of choosing nobody.
    chooser: Linear,
    /// The same first three.
    chosen: Linear,
    /// From the product of the fine vectors to the hidden layer.
    product: Linear,
    facts: Matrix,
    score: Vec<f32>,
}

impl Ranker {
    pub fn load(arrays: &mut Arrays, name: &str, inputs: usize, kernel: Kernel) -> Result<Self> {
        let mut load =
            |part, inputs| Linear::load(arrays, &format!("{name}.{part}"), inputs, kernel);
        let (chooser, chosen) = (load("chooser", Some(inputs))?, load("chosen", Some(inputs))?);
        let product = load("product", None)?;
        let facts = arrays.table(&format!("{name}.facts.weight"))?.floats();
        let shared = 2 * product.inputs + product.outputs;
        let fits = [chooser.outputs, chosen.outputs] == [shared + VALUES + 1, shared]
            && [facts.rows(), facts.width()] == [VALUES, product.outputs];
        require(fits, name)?;
        let score = arrays.floats(&format!("{name}.score"), product.outputs)?;
        Ok(Self { chooser, chosen, product, facts, score })
    }

    /// Keeps `best` mentions for each chooser. `next` replaces its argument by the next chooser's.
    #[inline(always)]
    pub fn rank(
        &self,
        choosers: &[Row],
        mentions: &[Row],
        best: usize,
        mut next: impl FnMut(&mut Vec<Pair>),
    ) -> Ranking {
        let (rank, hidden) = (self.product.inputs, self.product.outputs);
        let (rough, fine, part) = (0..rank, rank..2 * rank, 2 * rank..2 * rank + hidden);
        let (chosen, mut ranking) = (self.chosen.apply(mentions), Ranking::default());
        let (mut pairs, mut kept) = (Vec::new(), Vec::<(f32, Pair)>::new());
        let (mut products, mut product) = (Quantised::zeros(best, rank), vec![0.0; rank]);
        let mut sums = Vec::new();
        wide!(for block in choosers.chunks(BLOCK) {
            let block = self.chooser.apply(block);
            for own in (0..block.rows()).map(|at| block.row(at)) {
                let weights = &own[part.end..][..=VALUES];
                next(&mut pairs);
                kept.clear();
                for &(other, facts) in &pairs {
                    let mut score = dot(&own[rough.clone()], &chosen.row(other as usize)[..rank]);
                    facts.iter().for_each(|&fact| score += weights[usize::from(fact)]);
                    if kept.len() < best || score > kept[best - 1].0 {
                        kept.truncate(best - 1);
                        let place = kept.iter().filter(|own| own.0 >= score).count();
                        kept.insert(place, (score, (other, facts)));
                    }
                }

                sums.clear();
                for (at, (_, (other, facts))) in kept.iter().enumerate() {
                    let (other, first) = (chosen.row(*other as usize), sums.len());
                    let factors = own[fine.clone()].iter().zip(&other[fine.clone()]);
                    product.iter_mut().zip(factors).for_each(|(product, (a, b))| *product = a * b);
                    products.set(at, &product);
                    sums.extend_from_slice(self.product.bias());
                    add(&mut sums[first..], &own[part.clone()]);
                    add(&mut sums[first..], &other[part.clone()]);
                    for &fact in facts {
                        add(&mut sums[first..], self.facts.row(fact.into()));
                    }
                }
                self.product.add(&products.rows()[..kept.len()], &mut sums);
                sums.iter_mut().for_each(|sum| *sum = rectify(*sum));

                ranking.mentions.push(Ranking::NOBODY);
                ranking.scores.push(weights[VALUES]);
                for ((score, pair), sums) in kept.iter().zip(sums.chunks(self.product.bias().len()))
                {
                    ranking.mentions.push(pair.0);
                    ranking.scores.push(score + dot(&sums[..hidden], &self.score));
                }
                ranking.ends.push(ranking.scores.len());
            }
        });
        ranking
    }
}
