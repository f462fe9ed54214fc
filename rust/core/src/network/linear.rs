//! A linear layer with 8-bit weights.

use super::arrays::{Arrays, Table, require};
use super::kernels::{Group, Kernel, PANEL, Panel};
use super::matrix::{Matrix, Row};
use crate::Result;

/// So many rows meet each panel in turn, which keeps both in the fastest cache.
const BLOCK: usize = 64;

pub struct Linear {
    groups: Vec<Group>,
    steps: Vec<[f32; PANEL]>,
    /// With zeros up to the end of the last panel, as the rows of a result have.
    bias: Vec<f32>,
    kernel: Kernel,
    pub inputs: usize,
    pub outputs: usize,
}

impl Linear {
    fn new(weights: &Table, mut bias: Vec<f32>, kernel: Kernel) -> Self {
        let (inputs, outputs) = (weights.width, weights.steps.len());
        let (length, panels) = (inputs.div_ceil(4), outputs.div_ceil(PANEL));
        let mut groups = vec![Group([[128; 4]; PANEL]); length * panels];
        let mut steps = vec![[0.0; PANEL]; panels];
        for (output, row) in weights.values.chunks(inputs).enumerate() {
            let (panel, column) = (output / PANEL, output % PANEL);
            steps[panel][column] = weights.steps[output];
            for (at, &weight) in row.iter().enumerate() {
                groups[panel * length + at / 4].0[column][at % 4] = weight as u8 ^ 128;
            }
        }
        bias.resize(panels * PANEL, 0.0);
        Self { groups, steps, bias, kernel, inputs, outputs }
    }

    /// Takes `NAME.weight` and `NAME.bias`. It has `inputs` inputs, unless that is `None`.
    pub fn load(
        arrays: &mut Arrays,
        name: &str,
        inputs: Option<usize>,
        kernel: Kernel,
    ) -> Result<Self> {
        let weights = arrays.table(&format!("{name}.weight"))?;
        require(inputs.is_none_or(|inputs| inputs == weights.width), name)?;
        let bias = arrays.floats(&format!("{name}.bias"), weights.steps.len())?;
        Ok(Self::new(&weights, bias, kernel))
    }

    /// The bias, as a row of a result.
    pub fn bias(&self) -> &[f32] {
        &self.bias
    }

    /// Adds each row's product to its row of `sums`, which is as long as [`Self::bias`].
    pub fn add(&self, rows: &[Row], sums: &mut [f32]) {
        let (stride, length) = (self.bias.len(), self.inputs.div_ceil(4));
        for (rows, sums) in rows.chunks(BLOCK).zip(sums.chunks_mut(BLOCK * stride)) {
            for (at, (groups, steps)) in self.groups.chunks(length).zip(&self.steps).enumerate() {
                self.kernel.add(Panel { groups, steps }, rows, &mut sums[at * PANEL..], stride);
            }
        }
    }

    /// The layer's outputs. Each row of the result is padded with zeros.
    pub fn apply(&self, rows: &[Row]) -> Matrix {
        let mut sums = self.bias.repeat(rows.len());
        self.add(rows, &mut sums);
        Matrix::new(sums, self.bias.len())
    }
}

#[cfg(test)]
mod tests {
    use super::super::matrix::Quantised;
    use super::*;
    use crate::hash::Random;

    #[test]
    fn every_kernel_gives_the_exact_product() {
        let mut random = Random::new(0);
        for (count, inputs, outputs) in [(1, 1, 1), (15, 130, 33), (70, 7, 64), (3, 2304, 5)] {
            // Half of the values are extreme, where a sum could saturate.
            let mut level = || [-127, 127, random.below(255) as i32 - 127, 5][random.below(4)];
            let values: Vec<i8> = (0..outputs * inputs).map(|_| level() as i8).collect();
            let rows: Vec<f32> = (0..count * inputs).map(|_| level() as f32).collect();
            let weights = Table { values, steps: vec![1.0; outputs], width: inputs };
            let quantised = Quantised::of(&rows, inputs);
            for (row, given) in quantised.rows().iter().zip(rows.chunks(inputs)) {
                let pairs = row.values.as_flattened().iter().zip(given);
                let errors = pairs.map(|(&level, given)| f32::from(level) - given / row.step);
                assert!(errors.map(f32::abs).all(|error| error < 0.501));
            }
            for kernel in Kernel::available() {
                let layer = Linear::new(&weights, vec![0.0; outputs], kernel);
                let found = layer.apply(&quantised.rows());
                for (at, output) in (0..count * outputs).map(|at| (at / outputs, at % outputs)) {
                    let row = quantised.row(at);
                    let own = &weights.values[output * inputs..][..inputs];
                    let pairs = row.values.as_flattened().iter().zip(own);
                    let exact: i32 = pairs.map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
                    assert_eq!(found.row(at)[output], exact as f32 * row.step, "{kernel:?}");
                }
            }
        }
    }
}
