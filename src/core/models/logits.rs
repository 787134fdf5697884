//! A network's outputs, on the host.

use burn::prelude::Backend;

use super::Forecast;
use super::kernels::{Likelihood, Matrix};

/// A row for each segment, with a padded block of steps for each parameter of the likelihood.
pub struct Logits {
    pub values: Vec<f32>,
    pub width: usize,
    pub steps: usize,
    pub likelihood: Likelihood,
}

impl Logits {
    pub fn read<B: Backend>(matrix: Matrix<B>, steps: usize, likelihood: Likelihood) -> Self {
        let width = matrix.dims()[1];
        // A failed read panics, as every fault of a device does.
        let values = matrix.into_data().into_vec().expect("the logits are in single precision");
        Self { values, width, steps, likelihood }
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn get(&self, row: usize, block: usize, step: usize) -> f32 {
        self.values[row * self.width + block * (self.width / self.likelihood.blocks()) + step]
    }

    pub fn means(&self) -> Forecast {
        let mean = |row, step| self.likelihood.mean(|block| self.get(row, block, step).into());
        Forecast((0..self.steps).map(|step| (0..self.rows()).map(|row| mean(row, step)).collect()).collect())
    }
}
