//! The network's layers. A gradient has the same type as the layer that it belongs to.

use super::matrix::{LANES, Matrix, add, add_product, larger, sigmoid, tanh};
use crate::hash::Random;
use crate::simd::wide;

/// An affine map.
#[derive(Clone)]
pub struct Linear {
    weights: Matrix,
    bias: Matrix,
}

impl Linear {
    pub fn new(inputs: usize, outputs: usize, random: &mut Random) -> Self {
        Self { weights: Matrix::random(inputs, outputs, random), bias: Matrix::zeros(1, outputs) }
    }

    pub fn parameters(&mut self) -> Vec<&mut Matrix> {
        vec![&mut self.weights, &mut self.bias]
    }

    pub fn forward(&self, input: &Matrix) -> Matrix {
        let biases = std::iter::repeat_n(self.bias.values(), input.rows());
        let mut output = Matrix::stack(self.bias.columns(), biases);
        add_product(output.values_mut(), input.values(), &self.weights);
        output
    }

    /// Adds this layer's share of `error`, the gradient of its output, to `self`.
    pub fn collect(&mut self, input: &Matrix, error: &Matrix) {
        self.weights.add_outer(input, error);
        wide!(for row in 0..error.rows() {
            add(self.bias.values_mut(), error.row(row));
        });
    }

    /// Collects the gradient, and adds that of the input to `below`.
    pub fn backward(
        &self,
        input: &Matrix,
        error: &Matrix,
        gradient: &mut Self,
        below: &mut Matrix,
    ) {
        gradient.collect(input, error);
        add_product(below.values_mut(), error.values(), &self.weights.transposed());
    }
}

/// Zeroes a share of the values and scales up the rest. The same mask serves the backward pass.
#[derive(Clone, Copy, Default)]
pub struct Dropout {
    pub rate: f32,
    pub seed: u32,
}

impl Dropout {
    /// `place` tells apart the masks of one pass.
    pub fn apply(self, place: usize, matrix: &mut Matrix) {
        if self.rate == 0.0 {
            return;
        }
        let seed = self.seed.wrapping_add((place as u32) << 24);
        let (bound, scale) = ((self.rate * u32::MAX as f32) as u32, 1.0 / (1.0 - self.rate));
        wide!(for (at, value) in matrix.values_mut().iter_mut().enumerate() {
            let bits = seed.wrapping_add(at as u32).wrapping_mul(0x9e37_79b1);
            let bits = (bits ^ (bits >> 15)).wrapping_mul(0x85eb_ca6b);
            let bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
            *value *= if bits < bound { 0.0 } else { scale };
        });
    }
}

/// The order in which one direction reads a batch: the first token of every sentence, then the
/// second, and so on. Longer sentences come first, so those still running are always a prefix.
pub struct Schedule {
    tokens: Vec<usize>,
    /// How many sentences are running at each step.
    running: Vec<usize>,
}

impl Schedule {
    /// The schedules from left to right and from right to left.
    pub fn both(sentences: &[std::ops::Range<usize>]) -> [Self; 2] {
        let mut sorted = sentences.to_vec();
        sorted.sort_by_key(|sentence| std::cmp::Reverse(sentence.len()));
        let steps = 0..sorted.first().map_or(0, |longest| longest.len());
        let running: Vec<_> =
            steps.map(|step| sorted.partition_point(|s| s.len() > step)).collect();
        [false, true].map(|reversed| {
            let mut tokens = Vec::new();
            for (step, &count) in running.iter().enumerate() {
                let token = |s: &std::ops::Range<usize>| {
                    if reversed { s.end - 1 - step } else { s.start + step }
                };
                tokens.extend(sorted[..count].iter().map(token));
            }
            Self { tokens, running: running.clone() }
        })
    }
}

/// One direction of a long short-term memory.
#[derive(Clone)]
pub struct Lstm {
    input: Linear,
    recurrent: Matrix,
}

/// What a forward pass leaves for the backward pass, in the schedule's order.
pub struct LstmTrace {
    input: Matrix,
    /// For each block of `LANES` units: the input, forget and output gates, and the proposal.
    gates: Matrix,
    cells: Matrix,
    states: Matrix,
}

type Lanes = [f32; LANES];

#[inline(always)]
fn lanes(values: &[f32]) -> &[Lanes] {
    values.as_chunks().0
}

#[inline(always)]
fn lanes_mut(values: &mut [f32]) -> &mut [Lanes] {
    values.as_chunks_mut().0
}

#[inline(always)]
fn each<const N: usize>(value: impl Fn(usize) -> f32) -> [f32; N] {
    let mut result = [0.0; N];
    for (lane, slot) in result.iter_mut().enumerate() {
        *slot = value(lane);
    }
    result
}

impl Lstm {
    pub fn new(inputs: usize, units: usize, random: &mut Random) -> Self {
        let input = Linear::new(inputs, 4 * units, random);
        Self { input, recurrent: Matrix::random(units, 4 * units, random) }
    }

    pub fn parameters(&mut self) -> Vec<&mut Matrix> {
        let mut all = self.input.parameters();
        all.push(&mut self.recurrent);
        all
    }

    /// Adds each token's state to its row of `output`, from `column` on.
    pub fn forward(
        &self,
        input: &Matrix,
        schedule: &Schedule,
        output: &mut Matrix,
        column: usize,
    ) -> LstmTrace {
        let units = self.recurrent.rows();
        let input = input.gather(&schedule.tokens);
        let mut gates = self.input.forward(&input);
        let mut cells = Matrix::zeros(input.rows(), units);
        let mut states = cells.zeros_like();
        let (mut previous, mut first) = (0, 0);
        for &count in &schedule.running {
            let gates = gates.band_mut(first, count);
            if first > 0 {
                add_product(gates, states.band(previous, count), &self.recurrent);
                cells
                    .values_mut()
                    .copy_within(previous * units..(previous + count) * units, first * units);
            }
            let blocks = lanes_mut(gates).as_chunks_mut::<4>().0.iter_mut();
            let cells = lanes_mut(cells.band_mut(first, count));
            let states = lanes_mut(states.band_mut(first, count));
            wide!(for ((block, cell), state) in blocks.zip(cells).zip(states) {
                block[..3].as_flattened_mut().iter_mut().for_each(|gate| *gate = sigmoid(*gate));
                block[3].iter_mut().for_each(|proposal| *proposal = tanh(*proposal));
                let [write, keep, show, proposal] = *block;
                for k in 0..LANES {
                    cell[k] = keep[k] * cell[k] + write[k] * proposal[k];
                    state[k] = show[k] * tanh(cell[k]);
                }
            });
            (previous, first) = (first, first + count);
        }
        for (row, &token) in schedule.tokens.iter().enumerate() {
            add(&mut output.row_mut(token)[column..], states.row(row));
        }
        LstmTrace { input, gates, cells, states }
    }

    /// Reads the states' gradient from `error`, from `column` on, and adds the input's to `below`.
    pub fn backward(
        &self,
        trace: LstmTrace,
        schedule: &Schedule,
        (error, column): (&Matrix, usize),
        gradient: &mut Self,
        below: &mut Matrix,
    ) {
        let LstmTrace { input, mut gates, cells, states } = trace;
        let units = self.recurrent.rows();
        let recurrent = self.recurrent.transposed();
        let rows = schedule.tokens.iter().map(|&token| &error.row(token)[column..]);
        let mut state_errors = Matrix::stack(units, rows);
        let mut cell_errors = Matrix::zeros(schedule.running.first().map_or(0, |&n| n), units);
        let (initial, mut earlier_states) = (cell_errors.clone(), states.zeros_like());
        let mut first = input.rows();
        for (step, &count) in schedule.running.iter().enumerate().rev() {
            first -= count;
            let previous = step.checked_sub(1).map(|step| first - schedule.running[step]);
            let earlier = lanes(previous.map_or(initial.values(), |row| cells.band(row, count)));
            let gates = gates.band_mut(first, count);
            let blocks = lanes_mut(gates).as_chunks_mut::<4>().0;
            let (cells, errors) =
                (lanes(cells.band(first, count)), lanes(state_errors.band(first, count)));
            let carried = lanes_mut(cell_errors.values_mut());
            wide!(for (at, block) in blocks.iter_mut().enumerate() {
                let [write, keep, show, proposal] = *block;
                let (error, earlier, later, mut shown) =
                    (errors[at], earlier[at], carried[at], cells[at]);
                shown.iter_mut().for_each(|cell| *cell = tanh(*cell));
                let cell: Lanes =
                    each(|k| later[k] + error[k] * show[k] * (1.0 - shown[k] * shown[k]));
                block[0] = each(|k| cell[k] * proposal[k] * write[k] * (1.0 - write[k]));
                block[1] = each(|k| cell[k] * earlier[k] * keep[k] * (1.0 - keep[k]));
                block[2] = each(|k| error[k] * shown[k] * show[k] * (1.0 - show[k]));
                block[3] = each(|k| cell[k] * write[k] * (1.0 - proposal[k] * proposal[k]));
                carried[at] = each(|k| cell[k] * keep[k]);
            });
            if let Some(previous) = previous {
                add_product(state_errors.band_mut(previous, count), gates, &recurrent);
                earlier_states.band_mut(first, count).copy_from_slice(states.band(previous, count));
            }
        }
        gradient.recurrent.add_outer(&earlier_states, &gates);
        let mut input_error = input.zeros_like();
        self.input.backward(&input, &gates, &mut gradient.input, &mut input_error);
        below.scatter(&schedule.tokens, &input_error);
    }
}

/// The width of a pointer's hidden layer.
const PAIR: usize = 64;
type Row = [f32; PAIR];

#[inline(always)]
fn rows(matrix: &Matrix) -> &[Row] {
    matrix.values().as_chunks().0
}

#[inline(always)]
fn bump(matrix: &mut Matrix, row: usize, change: Row) {
    let row: &mut Row = &mut matrix.values_mut().as_chunks_mut().0[row];
    *row = each(|k| row[k] + change[k]);
}

/// Lets a token choose another. A pair's score is `output · relu(query + key + traits)`, where a
/// trait is a learned row for a fact about the pair, such as its distance.
#[derive(Clone)]
pub struct Pointer {
    query: Linear,
    key: Linear,
    traits: Matrix,
    output: Matrix,
}

/// The queries of the tokens that choose and the keys of all tokens, or their gradients.
pub struct Pairs {
    queries: Matrix,
    keys: Matrix,
}

impl Pairs {
    pub fn zeros_like(&self) -> Self {
        Self { queries: self.queries.zeros_like(), keys: self.keys.zeros_like() }
    }
}

impl Pointer {
    pub fn new(inputs: usize, traits: usize, random: &mut Random) -> Self {
        Self {
            query: Linear::new(inputs, PAIR, random),
            key: Linear::new(inputs, PAIR, random),
            traits: Matrix::zeros(traits, PAIR),
            output: Matrix::random(2, PAIR, random),
        }
    }

    pub fn parameters(&mut self) -> Vec<&mut Matrix> {
        let mut all = self.query.parameters();
        all.extend(self.key.parameters());
        all.extend([&mut self.traits, &mut self.output]);
        all
    }

    pub fn forward(&self, choosers: &Matrix, tokens: &Matrix) -> Pairs {
        Pairs { queries: self.query.forward(choosers), keys: self.key.forward(tokens) }
    }

    #[inline(always)]
    fn hidden<const N: usize>(&self, query: &Row, key: &Row, traits: [usize; N]) -> Row {
        let mut sum: Row = each(|k| query[k] + key[k]);
        for row in traits {
            let row = &rows(&self.traits)[row];
            sum = each(|k| sum[k] + row[k]);
        }
        each(|k| larger(sum[k], 0.0))
    }

    /// Scores the tokens from `first` on, one for each item of `traits`.
    pub fn score<const N: usize>(
        &self,
        pairs: &Pairs,
        (chooser, first): (usize, usize),
        traits: &[[usize; N]],
        scores: &mut [f32],
    ) {
        wide!({
            let query = rows(&pairs.queries)[chooser];
            let (output, product) = (rows(&self.output)[0], rows(&self.output)[1]);
            let weighted: Row = each(|k| query[k] * product[k]);
            let mut keys = rows(&pairs.keys)[first..].iter().zip(traits);
            // Summing a block's lanes in a loop of its own keeps the first loop at full width.
            let mut sums = [[0.0; LANES]; 16];
            for scores in scores.chunks_mut(sums.len()) {
                for (sum, (key, &traits)) in sums.iter_mut().zip(&mut keys) {
                    let hidden = self.hidden(&query, key, traits);
                    let terms: Row = each(|k| hidden[k] * output[k] + weighted[k] * key[k]);
                    *sum = each(|k| (terms[k] + terms[k + 16]) + (terms[k + 32] + terms[k + 48]));
                }
                for (score, sum) in scores.iter_mut().zip(&sums) {
                    let parts: [f32; 4] =
                        each(|k| (sum[k] + sum[k + 8]) + (sum[k + 4] + sum[k + 12]));
                    *score = (parts[0] + parts[2]) + (parts[1] + parts[3]);
                }
            }
        });
    }

    /// Passes `errors`, the gradient of the scores, into `gradient` and `below`.
    pub fn unscore<const N: usize>(
        &self,
        pairs: &Pairs,
        (chooser, first): (usize, usize),
        traits: &[[usize; N]],
        errors: &[f32],
        gradient: &mut Self,
        below: &mut Pairs,
    ) {
        wide!({
            let query = rows(&pairs.queries)[chooser];
            let (output, product) = (rows(&self.output)[0], rows(&self.output)[1]);
            for (token, (&traits, &error)) in (first..).zip(traits.iter().zip(errors)) {
                if error == 0.0 {
                    continue;
                }
                let key = rows(&pairs.keys)[token];
                let hidden = self.hidden(&query, &key, traits);
                let inner: Row = each(|k| error * output[k] * f32::from(hidden[k] > 0.0));
                bump(&mut gradient.output, 0, each(|k| error * hidden[k]));
                bump(&mut gradient.output, 1, each(|k| error * query[k] * key[k]));
                bump(&mut below.queries, chooser, each(|k| inner[k] + error * product[k] * key[k]));
                bump(&mut below.keys, token, each(|k| inner[k] + error * product[k] * query[k]));
                for row in traits {
                    bump(&mut gradient.traits, row, inner);
                }
            }
        });
    }

    /// Adds the gradient of `tokens` to `below`, and returns that of `choosers`.
    pub fn backward(
        &self,
        (choosers, tokens): (&Matrix, &Matrix),
        errors: &Pairs,
        gradient: &mut Self,
        below: &mut Matrix,
    ) -> Matrix {
        let mut chooser_errors = choosers.zeros_like();
        self.query.backward(choosers, &errors.queries, &mut gradient.query, &mut chooser_errors);
        self.key.backward(tokens, &errors.keys, &mut gradient.key, below);
        chooser_errors
    }
}
