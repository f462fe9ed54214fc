//! Rows of numbers, in floating point and at eight bits.

use crate::simd::wide;

/// The numbers in the widest vector register. Loops over arrays of so many always vectorise.
pub(super) const LANES: usize = 16;

/// A row-major matrix.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    values: Vec<f32>,
    width: usize,
}

impl Matrix {
    /// The whole rows of `values`.
    pub fn new(mut values: Vec<f32>, width: usize) -> Self {
        values.truncate(values.len().checked_div(width).unwrap_or(0) * width);
        Self { values, width }
    }

    pub(super) fn zeros(rows: usize, width: usize) -> Self {
        Self { values: vec![0.0; rows * width], width }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.len().checked_div(self.width).unwrap_or(0)
    }

    /// The length of a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One row.
    #[inline(always)]
    pub fn row(&self, at: usize) -> &[f32] {
        &self.values[at * self.width..][..self.width]
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, at: usize) -> &mut [f32] {
        &mut self.values[at * self.width..][..self.width]
    }

    /// All rows, one after another.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub(super) fn rectified(mut self) -> Self {
        wide!(self.values.iter_mut().for_each(|value| *value = rectify(*value)));
        self
    }

    pub(super) fn quantised(&self) -> Quantised {
        Quantised::of(&self.values, self.width)
    }
}

#[inline(always)]
pub(super) fn rectify(value: f32) -> f32 {
    if value > 0.0 { value } else { 0.0 }
}

#[inline(always)]
pub(super) fn add(sum: &mut [f32], values: &[f32]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

/// The place of the first greatest value.
#[inline(always)]
pub(super) fn best(values: &[f32]) -> usize {
    let first = (0, f32::NEG_INFINITY);
    let greater = |best: (usize, f32), (at, &own)| if own > best.1 { (at, own) } else { best };
    values.iter().enumerate().fold(first, greater).0
}

/// One row at eight bits, in groups of four as the kernels read it. The values of a pair, the first
/// two or the last two of a group, add up to at most 128 in size.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub values: &'a [[i8; 4]],
    pub step: f32,
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub sum: i32,
}

/// A matrix at eight bits. Each row has its own step, so no row's rounding depends on another.
#[derive(Default)]
pub(super) struct Quantised {
    values: Vec<[i8; 4]>,
    steps: Vec<(f32, i32)>,
    groups: usize,
}

impl Quantised {
    pub fn zeros(rows: usize, width: usize) -> Self {
        let groups = width.div_ceil(4);
        Self { values: vec![[0; 4]; rows * groups], steps: vec![(0.0, 0); rows], groups }
    }

    pub fn of(values: &[f32], width: usize) -> Self {
        let mut result = Self::zeros(values.len() / width, width);
        wide!(for (at, row) in values.chunks_exact(width).enumerate() {
            result.set(at, row);
        });
        result
    }

    #[inline(always)]
    pub fn set(&mut self, at: usize, values: &[f32]) {
        // Adding this leaves the nearest integer in the low bits.
        const ROUNDER: f32 = 12_582_912.0;
        let (whole, rest) = values.as_chunks::<LANES>();
        let mut last = [0.0; LANES];
        if !rest.is_empty() {
            last[..rest.len()].copy_from_slice(rest);
        }
        let mut sizes = [0; LANES];
        for values in whole.iter().chain([&last]) {
            for lane in 0..LANES {
                let [own, pair] = [values[lane], values[lane] + values[lane ^ 1]].map(f32::abs);
                sizes[lane] = sizes[lane].max(own.to_bits()).max(pair.to_bits());
            }
        }
        let largest = f32::from_bits(sizes.into_iter().fold(0, u32::max)).max(1e-6);
        let levels = self.values[at * self.groups..][..self.groups].as_flattened_mut();
        let (scale, mut sum) = (127.0 / largest, 0);
        for (level, value) in levels.iter_mut().zip(values) {
            *level = (value * scale + ROUNDER).to_bits() as i8;
            sum += i32::from(*level);
        }
        self.steps[at] = (largest / 127.0, sum);
    }

    #[inline(always)]
    pub fn row(&self, at: usize) -> Row<'_> {
        let (step, sum) = self.steps[at];
        Row { values: &self.values[at * self.groups..][..self.groups], step, sum }
    }

    pub fn append(&mut self, other: Self) {
        self.values.extend(other.values);
        self.steps.extend(other.steps);
    }

    pub fn rows(&self) -> Vec<Row<'_>> {
        (0..self.steps.len()).map(|at| self.row(at)).collect()
    }
}
