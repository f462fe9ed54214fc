//! A network's weights by name. They come from a file, so no shape is trusted.

use rustc_hash::FxHashMap;

use super::Matrix;
use crate::{Error, Result};

/// One array of weights.
pub enum Array {
    /// A vector.
    Floats(Vec<f32>),
    /// A matrix at eight bits, row by row, and the number of its rows.
    Bytes(Vec<i8>, usize),
}

/// The arrays by PyTorch's names. The matrix `NAME` has a step for each row in `NAME.steps`.
#[derive(Default)]
pub struct Arrays(pub FxHashMap<String, Array>);

/// A matrix at eight bits.
pub struct Table {
    pub values: Vec<i8>,
    pub steps: Vec<f32>,
    pub width: usize,
}

impl Table {
    /// Adds a row to `sum`.
    #[inline(always)]
    pub fn add_row(&self, row: usize, sum: &mut [f32]) {
        let (values, step) = (&self.values[row * self.width..][..self.width], self.steps[row]);
        sum.iter_mut().zip(values).for_each(|(sum, &value)| *sum += step * f32::from(value));
    }

    /// The same in floating point.
    pub fn floats(&self) -> Matrix {
        let mut matrix = Matrix::zeros(self.steps.len(), self.width);
        (0..self.steps.len()).for_each(|row| self.add_row(row, matrix.row_mut(row)));
        matrix
    }
}

/// Fails, in the name of an array, unless it `fits`.
pub fn require(fits: bool, name: &str) -> Result<()> {
    fits.then_some(()).ok_or_else(|| misfit(name))
}

fn misfit(name: &str) -> Error {
    Error::Model(format!("the network's array {name:?} is missing or does not fit the others"))
}

impl Arrays {
    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn floats(&mut self, name: &str, length: usize) -> Result<Vec<f32>> {
        let sound = |values: &[f32]| values.iter().all(|value| value.abs() < 1e4);
        match self.0.remove(name) {
            Some(Array::Floats(values)) if values.len() == length && sound(&values) => Ok(values),
            _ => Err(misfit(name)),
        }
    }

    pub(super) fn table(&mut self, name: &str) -> Result<Table> {
        let Some(Array::Bytes(values, rows)) = self.0.remove(name) else {
            return Err(misfit(name));
        };
        let width = values.len().checked_div(rows).unwrap_or(0);
        // The kernels' sums cannot overflow within this width, and one of them cannot negate -128.
        let sound = (1..=1 << 14).contains(&width) && !values.contains(&i8::MIN);
        require(sound && width * rows == values.len(), name)?;
        Ok(Table { values, steps: self.floats(&format!("{name}.steps"), rows)?, width })
    }
}
