//! Seeded initial weights, padded with zeros to the kernels' widths.
//!
//! A padded channel outputs zero and gets a zero gradient, so it stays zero under Adam.

use burn::module::Param;
use burn::prelude::{Backend, TensorData};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::core::models::kernels::{Matrix, padded};

/// A matrix that is trained.
pub type Weights<B> = Param<Matrix<B>>;

/// Burn's own seed is shared by the whole process, so each fit has a generator of its own.
pub struct Initialiser<B: Backend> {
    random: ChaCha8Rng,
    device: B::Device,
}

/// The columns of a matrix: `count` blocks of `size`, each padded.
#[derive(Clone, Copy)]
pub struct Blocks {
    pub count: usize,
    pub size: usize,
}

impl Blocks {
    pub fn one(size: usize) -> Self {
        Self { count: 1, size }
    }
}

impl<B: Backend> Initialiser<B> {
    pub fn new(seed: u64, device: &B::Device) -> Self {
        Self { random: ChaCha8Rng::seed_from_u64(seed), device: device.clone() }
    }

    /// Uniform within `±bound`. The rows are blocks of the sizes in `inputs`, each padded.
    pub fn matrix(&mut self, inputs: &[usize], columns: Blocks, bound: f32) -> Weights<B> {
        let is_used: Vec<bool> =
            inputs.iter().flat_map(|&size| (0..padded(size)).map(move |row| row < size)).collect();
        self.uniform(&is_used, columns, bound, &[])
    }

    /// One row, uniform within `±bound` of each block's centre, or of zero.
    pub fn row(&mut self, columns: Blocks, bound: f32, centres: &[f32]) -> Weights<B> {
        self.uniform(&[true], columns, bound, centres)
    }

    fn uniform(&mut self, is_used: &[bool], columns: Blocks, bound: f32, centres: &[f32]) -> Weights<B> {
        let stride = padded(columns.size);
        let mut values = vec![0.0; is_used.len() * columns.count * stride];
        for (index, block) in
            values.chunks_mut(stride).enumerate().filter(|(index, _)| is_used[index / columns.count])
        {
            let centre = centres.get(index).copied().unwrap_or(0.0);
            block[..columns.size].fill_with(|| centre + bound * self.random.random_range(-1.0..1.0f32));
        }
        Param::from_tensor(Matrix::from_data(
            TensorData::new(values, [is_used.len(), columns.count * stride]),
            &self.device,
        ))
    }
}

/// PyTorch's bound for a linear layer.
pub fn fan_in_bound(inputs: usize) -> f32 {
    (inputs as f32).sqrt().recip()
}

pub fn glorot_bound(inputs: usize, outputs: usize) -> f32 {
    (6.0 / (inputs + outputs) as f32).sqrt()
}
