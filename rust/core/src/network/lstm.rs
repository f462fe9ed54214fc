//! One direction of one LSTM layer.

use std::ops::Range;

use super::arrays::{Arrays, require};
use super::kernels::Kernel;
use super::linear::Linear;
use super::matrix::{LANES, Matrix, Quantised, add};
use crate::Result;
use crate::simd::wide;

/// Its gates are in PyTorch's order: input, forget, cell, output.
pub struct Lstm {
    input: Linear,
    state: Linear,
    bias: Vec<f32>,
}

/// The numerator and denominator of a Padé approximant of tanh, within 0.0001. Unlike the C
/// library's, it vectorises and is the same on every platform.
#[inline(always)]
fn tanh(value: f32) -> (f32, f32) {
    let x = value.clamp(-4.97, 4.97);
    let square = x * x;
    let polynomial = |a: f32, b, c| a.mul_add(square, b).mul_add(square, c).mul_add(square, 1.0);
    const WHOLE: f32 = 135_135.0;
    (
        x * polynomial(1.0 / WHOLE, 378.0 / WHOLE, 17_325.0 / WHOLE),
        polynomial(28.0 / WHOLE, 3_150.0 / WHOLE, 62_370.0 / WHOLE),
    )
}

#[inline(always)]
fn sigmoid(value: f32) -> (f32, f32) {
    let (above, below) = tanh(0.5 * value);
    (above + below, below + below)
}

/// The next cell and state of one unit. Division is slow, so its five fractions share two.
#[inline(always)]
fn unit([input, forget, new, output]: [f32; 4], cell: f32) -> (f32, f32) {
    let (input, forget, new, output) =
        (sigmoid(input), sigmoid(forget), tanh(new), sigmoid(output));
    let added = (input.0 * new.0, input.1 * new.1);
    let cell = (forget.0 * cell).mul_add(added.1, added.0 * forget.1) / (forget.1 * added.1);
    let shown = tanh(cell);
    (cell, output.0 * shown.0 / (output.1 * shown.1))
}

#[inline(always)]
fn step(gates: &[f32], cells: &mut [f32], states: &mut [f32]) {
    let width = cells.len();
    let (cells, states) = (cells.as_chunks_mut::<LANES>().0, states.as_chunks_mut::<LANES>().0);
    let gates = [0, 1, 2, 3].map(|at| gates[at * width..].as_chunks::<LANES>().0);
    for (at, (cells, states)) in cells.iter_mut().zip(states).enumerate() {
        let [input, forget, new, output] = [gates[0][at], gates[1][at], gates[2][at], gates[3][at]];
        let (mut next, mut shown) = (*cells, [0.0; LANES]);
        for at in 0..LANES {
            (next[at], shown[at]) = unit([input[at], forget[at], new[at], output[at]], next[at]);
        }
        (*cells, *states) = (next, shown);
    }
}

impl Lstm {
    /// Takes the arrays under `name`. It has `width` units, unless that is `None`.
    pub fn load(
        arrays: &mut Arrays,
        name: &str,
        inputs: usize,
        width: Option<usize>,
        kernel: Kernel,
    ) -> Result<Self> {
        let input = Linear::load(arrays, &format!("{name}.input"), Some(inputs), kernel)?;
        let state = Linear::load(arrays, &format!("{name}.state"), width, kernel)?;
        let fits = [input.outputs, state.outputs] == [4 * state.inputs; 2];
        require(fits && state.inputs % LANES == 0, name)?;
        let mut bias = input.bias().to_vec();
        add(&mut bias, state.bias());
        Ok(Self { input, state, bias })
    }

    /// The number of units.
    pub fn width(&self) -> usize {
        self.state.inputs
    }

    /// Reads all `rows` in step, so that they share each pass over the weights, and adds each
    /// word's state to its half of `sums`. The rows are the longest first.
    pub fn read(
        &self,
        rows: &[Range<usize>],
        inputs: &Quantised,
        backwards: bool,
        sums: &mut Matrix,
    ) {
        let (width, bias) = (self.width(), &self.bias);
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
            if time > 0 {
                self.state.add(&states.rows()[..open.len()], &mut gates);
            }
            for (at, (row, gates)) in open.iter().zip(gates.chunks_mut(bias.len())).enumerate() {
                step(gates, cells.row_mut(at), &mut state);
                gates.copy_from_slice(bias);
                states.set(at, &state);
                add(&mut sums.row_mut(word(row))[usize::from(backwards) * width..], &state);
            }
        });
    }
}

#[test]
fn a_unit_follows_the_equations() {
    let mut random = crate::hash::Random::new(0);
    for _ in 0..10_000 {
        let [a, b, c, d, cell] = [(); 5].map(|()| (2.0 * random.unit() - 1.0).powi(3) * 30.0);
        let sigmoid = |value: f32| 1.0 / (1.0 + (-value).exp());
        let next = sigmoid(b) * cell + sigmoid(a) * c.tanh();
        let found = unit([a, b, c, d], cell);
        assert!((found.0 - next).abs() < 2e-4 * (1.0 + cell.abs()));
        assert!((found.1 - sigmoid(d) * found.0.tanh()).abs() < 2e-4);
    }
}
