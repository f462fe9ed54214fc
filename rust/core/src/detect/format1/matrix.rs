//! Dense matrices and the few kernels that the network needs.
//!
//! Every sum runs in a fixed order, so a result depends neither on the rows beside it in a batch
//! nor on the width of the processor's vectors.

use crate::simd::wide;
#[cfg(target_arch = "x86_64")]
use crate::simd::x86;

use crate::hash::Random;

/// Every matrix has a multiple of this many columns.
pub const LANES: usize = 16;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([f32; LANES]);

/// A row-major matrix whose rows start on cache lines.
#[derive(Clone, Default)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    lines: Vec<Line>,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        assert!(columns.is_multiple_of(LANES));
        Self { rows, columns, lines: vec![Line([0.0; LANES]); rows * columns / LANES] }
    }

    /// Weights that keep the variance of a signal of `rows` values (Glorot and Bengio 2010).
    pub fn random(rows: usize, columns: usize, random: &mut Random) -> Self {
        let bound = (6.0 / (rows + columns) as f32).sqrt();
        let mut matrix = Self::zeros(rows, columns);
        matrix.values_mut().fill_with(|| bound * (2.0 * random.unit() - 1.0));
        matrix
    }

    /// A matrix of these rows.
    pub fn stack<'a>(columns: usize, rows: impl Iterator<Item = &'a [f32]>) -> Self {
        let mut lines = Vec::with_capacity(rows.size_hint().0 * columns / LANES);
        for row in rows {
            lines.extend(row[..columns].as_chunks().0.iter().map(|&line| Line(line)));
        }
        Self { rows: lines.len() * LANES / columns, columns, lines }
    }

    /// The rows with these indices.
    pub fn gather(&self, rows: &[usize]) -> Self {
        Self::stack(self.columns, rows.iter().map(|&row| self.row(row)))
    }

    /// Adds each row of `other` to the row that `rows` names: the gradient of [`Matrix::gather`].
    pub fn scatter(&mut self, rows: &[usize], other: &Self) {
        for (from, &to) in rows.iter().enumerate() {
            add(self.row_mut(to), other.row(from));
        }
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn zeros_like(&self) -> Self {
        Self::zeros(self.rows, self.columns)
    }

    #[inline(always)]
    pub fn values(&self) -> &[f32] {
        // SAFETY: a `Line` is exactly `LANES` floats, without padding.
        unsafe { std::slice::from_raw_parts(self.lines.as_ptr().cast(), self.lines.len() * LANES) }
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [f32] {
        let length = self.lines.len() * LANES;
        // SAFETY: as in `values`, and the borrow of `self` is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.lines.as_mut_ptr().cast(), length) }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        self.band(row, 1)
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        self.band_mut(row, 1)
    }

    /// The values of `count` rows from `first` on.
    #[inline(always)]
    pub fn band(&self, first: usize, count: usize) -> &[f32] {
        &self.values()[first * self.columns..][..count * self.columns]
    }

    #[inline(always)]
    pub fn band_mut(&mut self, first: usize, count: usize) -> &mut [f32] {
        let columns = self.columns;
        &mut self.values_mut()[first * columns..][..count * columns]
    }

    pub fn transposed(&self) -> Self {
        let mut result = Self::zeros(self.columns, self.rows);
        for first in (0..self.rows).step_by(LANES) {
            let band = self.band(first, LANES);
            for column in 0..self.columns {
                let line = std::array::from_fn(|row| band[row * self.columns + column]);
                result.lines[(column * self.rows + first) / LANES] = Line(line);
            }
        }
        result
    }

    /// Adds `leftᵀ · right`.
    pub fn add_outer(&mut self, left: &Self, right: &Self) {
        assert!(left.rows == right.rows && left.columns == self.rows);
        assert!(right.columns == self.columns);
        multiply(self.values_mut(), Strided(left.values(), 1, left.columns), right);
    }
}

/// Adds `left · right` to `sum`, where the slices hold whole rows.
pub fn add_product(sum: &mut [f32], left: &[f32], right: &Matrix) {
    multiply(sum, Strided(left, right.rows, 1), right);
}

/// Values, and the steps from one row and from one column to the next.
#[derive(Clone, Copy)]
struct Strided<'a>(&'a [f32], usize, usize);

fn multiply(sum: &mut [f32], left: Strided, right: &Matrix) {
    #[cfg(target_arch = "x86_64")]
    if x86::has_avx512() {
        return wide!(tiles::<64, true>(sum, left, right));
    } else if x86::has_avx2() {
        return wide!(tiles::<16, true>(sum, left, right));
    }
    // Without the instruction, a fused multiply-add is a slow library call.
    tiles::<16, { cfg!(target_arch = "aarch64") }>(sum, left, right);
}

#[inline(always)]
fn tiles<const WIDTH: usize, const FUSED: bool>(sum: &mut [f32], left: Strided, right: &Matrix) {
    let mut column = 0;
    while column + WIDTH <= right.columns {
        strip::<WIDTH, FUSED>(sum, left, right, column);
        column += WIDTH;
    }
    if column + 2 * LANES <= right.columns {
        strip::<{ 2 * LANES }, FUSED>(sum, left, right, column);
        column += 2 * LANES;
    }
    if column < right.columns {
        strip::<LANES, FUSED>(sum, left, right, column);
    }
}

/// Computes `WIDTH` columns of the product, a few rows at a time so that the sums stay in
/// registers.
#[inline(always)]
fn strip<const WIDTH: usize, const FUSED: bool>(
    sum: &mut [f32],
    Strided(left, row_step, column_step): Strided,
    right: &Matrix,
    column: usize,
) {
    let (rows, columns) = (sum.len() / right.columns, right.columns);
    if rows == 0 || right.rows == 0 {
        return;
    }
    assert!((rows - 1) * row_step + (right.rows - 1) * column_step < left.len());
    assert!(column + WIDTH <= columns);
    let values = right.values().as_ptr();
    let mut row = 0;
    macro_rules! tile {
        ($height:literal: $($part:ident $offset:literal),+) => {
            while rows - row >= $height {
                $(
                    let mut $part = [0.0; WIDTH];
                    $part.copy_from_slice(&sum[(row + $offset) * columns + column..][..WIDTH]);
                )+
                for inner in 0..right.rows {
                    // SAFETY: the second assertion keeps these values inside row `inner`.
                    let line: [f32; WIDTH] = unsafe { *values.add(inner * columns + column).cast() };
                    $(
                        let at = (row + $offset) * row_step + inner * column_step;
                        // SAFETY: the first assertion covers the largest such index.
                        let factor = unsafe { *left.get_unchecked(at) };
                        for (total, value) in $part.iter_mut().zip(&line) {
                            *total =
                                if FUSED { factor.mul_add(*value, *total) } else { factor * value + *total };
                        }
                    )+
                }
                $(sum[(row + $offset) * columns + column..][..WIDTH].copy_from_slice(&$part);)+
                row += $height;
            }
        };
    }
    tile!(6: a 0, b 1, c 2, d 3, e 4, f 5);
    tile!(4: a 0, b 1, c 2, d 3);
    tile!(2: a 0, b 1);
    tile!(1: a 0);
}

#[inline(always)]
pub fn add(sum: &mut [f32], values: &[f32]) {
    sum.iter_mut().zip(values).for_each(|(total, value)| *total += value);
}

/// `f32::max` without its care for NaN, which costs several instructions.
#[inline(always)]
pub fn larger(left: f32, right: f32) -> f32 {
    if left > right { left } else { right }
}

/// A Padé approximant, within 1e-4 of the true function. Unlike the platform's, it vectorises.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let x = -larger(-larger(x, -4.97), -4.97);
    let square = x * x;
    x * (135_135.0 + square * (17_325.0 + square * (378.0 + square)))
        / (135_135.0 + square * (62_370.0 + square * (3150.0 + square * 28.0)))
}

#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}

/// `e` to the power `x`, for `x ≤ 0`. It stops at 2⁻³², so that no gradient becomes subnormal.
#[inline(always)]
fn decay(x: f32) -> f32 {
    // Adding 1.5 × 2²³ rounds to an integer, and leaves that integer in the low bits.
    const ROUND: f32 = 12_582_912.0;
    let power = larger(x * std::f32::consts::LOG2_E, -32.0);
    let shifted = power + ROUND;
    let rest = (power - (shifted - ROUND)) * std::f32::consts::LN_2;
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6.0 + rest * (1.0 / 24.0))));
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// Turns scores into probabilities.
#[inline(always)]
pub fn softmax(scores: &mut [f32]) {
    let top = scores.iter().fold(f32::MIN, |top, &score| larger(top, score));
    scores.iter_mut().for_each(|score| *score = decay(*score - top));
    let scale = 1.0 / scores.iter().sum::<f32>();
    scores.iter_mut().for_each(|score| *score *= scale);
}

/// The index of the first of the highest scores, or 0 if there are none.
pub fn best(scores: &[f32]) -> usize {
    let mut top = (0, f32::MIN);
    for (at, &score) in scores.iter().enumerate() {
        if score > top.1 {
            top = (at, score);
        }
    }
    top.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_equal_their_definition() {
        let random = &mut Random::new(1);
        for (rows, inner, columns) in [(1, 16, 16), (13, 48, 112), (23, 32, 96), (0, 16, 64)] {
            let left = Matrix::random(rows, inner, random);
            let right = Matrix::random(inner, columns, random);
            let (mut fast, mut portable) =
                (Matrix::zeros(rows, columns), vec![0.0; rows * columns]);
            add_product(fast.values_mut(), left.values(), &right);
            tiles::<16, false>(&mut portable, Strided(left.values(), inner, 1), &right);
            for (at, (fast, portable)) in fast.values().iter().zip(portable).enumerate() {
                let terms =
                    (0..inner).map(|k| left.row(at / columns)[k] * right.row(k)[at % columns]);
                let expected: f32 = terms.sum();
                assert!((fast - expected).abs() < 1e-5 && (portable - expected).abs() < 1e-5);
            }
        }
    }

    #[test]
    fn approximations_are_close_to_the_standard_functions() {
        for x in (-400..400).map(|step| step as f32 / 20.0) {
            assert!((tanh(x) - x.tanh()).abs() < 1e-4);
            assert!((decay(-x.abs()) / (-x.abs()).exp() - 1.0).abs() < 1e-4);
        }
    }
}
