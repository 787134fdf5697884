//! PyTorch's `Linear`.

use burn::backend::Autodiff;
use burn::prelude::{Backend, Module};

use super::weights::{Blocks, Initialiser, Weights, fan_in_bound};
use crate::core::models::kernels::{DenseOperands, DenseOptions, Kernels, Tracked, dense};

/// `x W + b`
#[derive(Module, Debug)]
pub struct Affine<B: Backend> {
    pub weights: Weights<B>,
    pub bias: Weights<B>,
}

impl<B: Kernels> Affine<Autodiff<B>> {
    /// The input is blocks of these sizes, each padded. The bias starts near each output block's centre.
    pub fn new(
        inputs: &[usize],
        outputs: Blocks,
        centres: &[f32],
        init: &mut Initialiser<Autodiff<B>>,
    ) -> Self {
        Self::within(fan_in_bound(inputs.iter().sum()), inputs, outputs, centres, init)
    }

    pub fn within(
        bound: f32,
        inputs: &[usize],
        outputs: Blocks,
        centres: &[f32],
        init: &mut Initialiser<Autodiff<B>>,
    ) -> Self {
        Self { weights: init.matrix(inputs, outputs, bound), bias: init.row(outputs, bound, centres) }
    }

    pub fn forward(&self, table: Tracked<B>, dense_options: &DenseOptions<B>) -> Tracked<B> {
        dense(DenseOperands { table, weights: self.weights.val(), bias: self.bias.val() }, dense_options)
    }
}
