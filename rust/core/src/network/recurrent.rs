//! The small trunk: layers of bidirectional LSTMs over rows of sentences.

use super::arrays::{Arrays, Table, require};
use super::kernels::Kernel;
use super::linear::Linear;
use super::lstm::Lstm;
use super::matrix::{Matrix, Quantised};
use super::reader::Run;
use super::words;
use crate::Result;
use crate::lexicon::{self, Lexicon};
use crate::simd::wide;

/// Gives each word a vector.
pub struct Recurrent {
    facts: Table,
    vector: Linear,
    layers: Vec<[Lstm; 2]>,
}

impl Recurrent {
    /// Takes the trunk's arrays, if there are any.
    pub fn load(arrays: &mut Arrays, kernel: Kernel) -> Result<Option<Self>> {
        if !arrays.has("trunk.facts.weight") {
            return Ok(None);
        }
        let facts = arrays.table("trunk.facts.weight")?;
        let vector = Linear::load(arrays, "trunk.vector", Some(lexicon::WIDTH), kernel)?;
        let (mut layers, mut inputs) = (Vec::<[Lstm; 2]>::new(), facts.width);
        require(vector.outputs == inputs, "trunk.vector")?;
        while layers.is_empty() || arrays.has(&format!("trunk.{}.0.input.weight", layers.len())) {
            let mut load = |direction: usize, width: Option<usize>| -> Result<Lstm> {
                let name = format!("trunk.{}.{direction}", layers.len());
                Lstm::load(arrays, &name, inputs, width, kernel)
            };
            let forwards = load(0, layers.first().map(|first| first[0].width()))?;
            let backwards = load(1, Some(forwards.width()))?;
            inputs = 2 * forwards.width();
            layers.push([forwards, backwards]);
        }
        Ok(Some(Self { facts, vector, layers }))
    }

    /// The length of a word's vector.
    pub fn width(&self) -> usize {
        2 * self.layers[0][0].width()
    }

    /// The vectors of the runs' words, one run after another.
    pub(super) fn read(&self, runs: &[Run], lexicon: &Lexicon) -> Matrix {
        let (mut described, mut rows, table) = (Vec::new(), Vec::new(), self.facts.steps.len());
        for run in runs {
            let place = |word| described.len() + word - run.words.start;
            rows.extend(run.rows.iter().map(|row| place(row.start)..place(row.end)));
            let describe = |at| words::describe(run.document, run.text, lexicon, at, table);
            described.extend(run.words.clone().map(describe));
        }
        let count = described.len();
        let mut inputs = Quantised::zeros(count, lexicon::WIDTH);
        wide!(for (at, (_, entry)) in described.iter().enumerate() {
            let mut vector = [0.0; lexicon::WIDTH];
            entry.iter().for_each(|&entry| lexicon.add_vector(entry, 1.0, &mut vector));
            inputs.set(at, &vector);
        });
        let mut embedded = self.vector.apply(&inputs.rows());
        wide!(for (at, (facts, _)) in described.iter().enumerate() {
            for &fact in facts {
                self.facts.add_row(fact, embedded.row_mut(at));
            }
        });

        rows.sort_by_key(|row| std::cmp::Reverse(row.len()));
        // Each layer adds to the sum of those below it, and reads that sum.
        let mut sums = Matrix::zeros(count, self.width());
        for (at, [forwards, backwards]) in self.layers.iter().enumerate() {
            let inputs = if at == 0 { embedded.quantised() } else { sums.quantised() };
            forwards.read(&rows, &inputs, false, &mut sums);
            backwards.read(&rows, &inputs, true, &mut sums);
        }
        sums
    }
}
