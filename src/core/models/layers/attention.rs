//! PyTorch Geometric's `GATConv` with a learned residual and ReLU.

use burn::backend::Autodiff;
use burn::prelude::{Backend, Module, TensorData};

use super::signal::{Signal, shared_affine};
use super::weights::{Blocks, Initialiser, Weights, fan_in_bound, glorot_bound};
use crate::core::models::kernels::{
    Kernels, Matrix, Neighbourhoods, Tracked, attend, linear, padded, repeat,
};

/// `out_i = ReLU(Σ_j α_ij z_j + b + R x_i + b_R)`, with `z = M x` and, for each head,
/// `α_ij = softmax_j LeakyReLU(a_source · z_j + a_target · z_i)`. Heads are concatenated, so
/// `[inputs] → [heads × head_size]`.
#[derive(Module, Debug)]
pub struct Attention<B: Backend> {
    pub values: Weights<B>,
    pub source: Weights<B>,
    pub target: Weights<B>,
    pub bias: Weights<B>,
    pub residual: Weights<B>,
    pub residual_bias: Weights<B>,
    /// One where two channels are in the same head. It is not learned.
    same_head: Matrix<B>,
}

impl<B: Kernels> Attention<Autodiff<B>> {
    pub fn new(inputs: usize, heads: usize, head_size: usize, init: &mut Initialiser<Autodiff<B>>) -> Self {
        let (channels, width) = (Blocks::one(heads * head_size), padded(heads * head_size));
        let values = init.matrix(inputs, channels, glorot_bound(inputs, channels.size));
        let together =
            |at: usize| at / width < channels.size && at / width / head_size == at % width / head_size;
        let same_head =
            TensorData::new((0..width * width).map(|at| f32::from(together(at))).collect(), [width, width]);
        Self {
            source: init.row(channels, glorot_bound(heads, head_size), &[]),
            target: init.row(channels, glorot_bound(heads, head_size), &[]),
            bias: init.row(channels, 0.0, &[]),
            residual: init.matrix(inputs, channels, fan_in_bound(inputs)),
            residual_bias: init.row(channels, fan_in_bound(inputs), &[]),
            same_head: Matrix::from_data(same_head, &values.device()),
            values,
        }
    }

    pub fn forward(&self, input: Signal<B>, graph: &Neighbourhoods<B>) -> Signal<B> {
        Signal { table: attend(self.project(input), graph), shared: None, rows: graph.output.clone() }
    }

    /// The kernel's inputs. The scores are linear in the input, so they come out of the same product
    /// as the values.
    pub(super) fn project(&self, input: Signal<B>) -> [Tracked<B>; 2] {
        let values = self.values.val();
        let scores = |vector: &Weights<_>| {
            linear(values.clone() * repeat(vector.val(), values.dims()[0]), self.same_head.clone())
        };
        let weights = Matrix::cat(
            vec![values.clone(), self.residual.val(), scores(&self.source), scores(&self.target)],
            1,
        );
        let zeros = self.bias.val().zeros_like();
        let bias = Matrix::cat(vec![self.bias.val(), self.residual_bias.val(), zeros.clone(), zeros], 1);
        [linear(input.table, weights.clone()), shared_affine(input.shared, &input.rows, weights, bias)]
    }
}
