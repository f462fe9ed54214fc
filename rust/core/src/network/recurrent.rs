//! The small trunk: layers of bidirectional LSTMs over rows of sentences.

use std::ops::Range;

use super::arrays::{Arrays, Table, require};
use super::kernels::Kernel;
use super::linear::Linear;
use super::matrix::{Matrix, Quantised, add};
use super::reader::Run;
use super::words;
use crate::Result;
use crate::lexicon::{self, Lexicon};
use crate::simd::wide;

/// One direction of one layer. Its gates are in PyTorch's order: input, forget, cell, output.
struct Lstm {
    input: Linear,
    state: Linear,
}

/// Gives each word a vector.
pub struct Recurrent {
    facts: Table,
    vector: Linear,
    layers: Vec<[Lstm; 2]>,
}

/// A Padé approximant, within 0.0001. Unlike the C library's, it vectorises and is the same on
/// every platform.
#[inline(always)]
fn tanh(value: f32) -> f32 {
    let x = value.clamp(-4.97, 4.97);
    let square = x * x;
    let above = x * (135_135.0 + square * (17_325.0 + square * (378.0 + square)));
    above / (135_135.0 + square * (62_370.0 + square * (3_150.0 + square * 28.0)))
}

#[inline(always)]
fn sigmoid(value: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * value)
}

#[inline(always)]
fn step(gates: &[f32], cells: &mut [f32], states: &mut [f32]) {
    let width = cells.len();
    let [input, forget, cell, output] = [0, 1, 2, 3].map(|at| &gates[at * width..][..width]);
    let states = &mut states[..width];
    for at in 0..width {
        cells[at] = sigmoid(forget[at]) * cells[at] + sigmoid(input[at]) * tanh(cell[at]);
        states[at] = sigmoid(output[at]) * tanh(cells[at]);
    }
}

impl Lstm {
    /// Reads all `rows` in step, so that they share each pass over the weights, and adds each
    /// word's state to its half of `sums`. The rows are the longest first.
    fn read(&self, rows: &[Range<usize>], inputs: &Quantised, backwards: bool, sums: &mut Matrix) {
        let (width, mut bias) = (self.state.inputs, self.input.bias().to_vec());
        add(&mut bias, self.state.bias());
        let mut cells = Matrix::zeros(rows.len(), width);
        let (mut states, mut state) = (Quantised::zeros(rows.len(), width), vec![0.0; width]);
        let (mut gates, mut read) = (bias.repeat(rows.len()), Vec::new());
        wide!(for time in 0..rows.first().map_or(0, Range::len) {
            let open = &rows[..rows.partition_point(|row| row.len() > time)];
            let word =
                |row: &Range<_>| if backwards { row.end - 1 - time } else { row.start + time };
            read.clear();
            read.extend(open.iter().map(|row| inputs.row(word(row))));
            self.input.add(&read, &mut gates);
            self.state.add(&states.rows()[..open.len()], &mut gates);
            for (at, (row, gates)) in open.iter().zip(gates.chunks_mut(bias.len())).enumerate() {
                step(gates, cells.row_mut(at), &mut state);
                gates.copy_from_slice(&bias);
                states.set(at, &state);
                add(&mut sums.row_mut(word(row))[usize::from(backwards) * width..], &state);
            }
        });
    }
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
                let input = Linear::load(arrays, &format!("{name}.input"), Some(inputs), kernel)?;
                let state = Linear::load(arrays, &format!("{name}.state"), width, kernel)?;
                require([input.outputs, state.outputs] == [4 * state.inputs; 2], &name)?;
                Ok(Lstm { input, state })
            };
            let forwards = load(0, layers.first().map(|first| first[0].state.inputs))?;
            let backwards = load(1, Some(forwards.state.inputs))?;
            inputs = 2 * forwards.state.inputs;
            layers.push([forwards, backwards]);
        }
        Ok(Some(Self { facts, vector, layers }))
    }

    /// The length of a word's vector.
    pub fn width(&self) -> usize {
        2 * self.layers[0][0].state.inputs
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
