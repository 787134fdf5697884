//! PyTorch Geometric's `GATConv` with a learned residual and ReLU.

use burn::backend::Autodiff;
use burn::prelude::{Backend, Module, TensorData};

use super::Affine;
use super::compressed::{CompressedSequence, shared_affine};
use super::weights::{Blocks, Initialiser, Weights, glorot_bound};
use crate::core::models::kernels::{
    AttendOperands, Heads, Kernels, Matrix, Neighbourhoods, Tracked, attend, linear, repeat,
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
    pub residual: Option<Affine<B>>,
    /// `[channels, scores]`: one where the channel's head has its score as a source. It is not learned.
    source_columns: Matrix<B>,
    target_columns: Matrix<B>,
    head_count: usize,
    head_size: usize,
}

impl<B: Kernels> Attention<Autodiff<B>> {
    /// `residual` is the width of what the residual reads.
    pub fn new(
        inputs: usize,
        residual: Option<usize>,
        heads: Heads,
        init: &mut Initialiser<Autodiff<B>>,
    ) -> Self {
        let channels = Blocks::one(heads.count * heads.size);
        let values = init.matrix(&[inputs], channels, glorot_bound(inputs, channels.size));
        let [source_columns, target_columns] = [0, heads.first_target()].map(|first| {
            let mut ones = vec![0.0f32; heads.channels() * heads.score_width()];
            for channel in 0..channels.size {
                ones[channel * heads.score_width() + first + channel / heads.size] = 1.0;
            }
            Matrix::from_data(
                TensorData::new(ones, [heads.channels(), heads.score_width()]),
                &values.device(),
            )
        });
        Self {
            source: init.row(channels, glorot_bound(heads.count, heads.size), &[]),
            target: init.row(channels, glorot_bound(heads.count, heads.size), &[]),
            bias: init.row(channels, 0.0, &[]),
            residual: residual.map(|inputs| Affine::new(&[inputs], channels, &[], init)),
            values,
            source_columns,
            target_columns,
            head_count: heads.count,
            head_size: heads.size,
        }
    }

    pub(super) fn heads(&self) -> Heads {
        Heads { count: self.head_count, size: self.head_size }
    }

    /// The residual reads `beside`, which has the input's rows and shared rows.
    pub fn forward(
        &self,
        input: CompressedSequence<B>,
        beside: Tracked<B>,
        graph: &Neighbourhoods<B>,
    ) -> CompressedSequence<B> {
        CompressedSequence {
            table: attend(self.project(input, beside), graph, self.heads()),
            shared: None,
            rows: graph.output.clone(),
        }
    }

    /// The kernel's inputs. The scores are linear in the input, so they come from it as the values do.
    pub(super) fn project(
        &self,
        input: CompressedSequence<B>,
        beside: Tracked<B>,
    ) -> AttendOperands<Tracked<B>> {
        let CompressedSequence { table, shared, rows } = input;
        let mut sum_weights = self.values.val();
        let mut bias = self.bias.val();
        let values = linear(table.clone(), self.values.val());
        let residual = match &self.residual {
            Some(residual) => {
                if shared.is_some() {
                    sum_weights = sum_weights + residual.weights.val();
                }
                bias = bias + residual.bias.val();
                linear(beside, residual.weights.val())
            }
            None => values.zeros_like(),
        };
        let score_weights = self.score_weights();
        let shared_scores = match shared.clone() {
            Some(shared) => linear(shared, score_weights.clone()),
            None => Matrix::zeros([rows.steps * rows.instances, self.heads().score_width()], &table.device()),
        };
        AttendOperands {
            values,
            residual,
            scores: linear(table, score_weights),
            shared_sums: shared_affine(shared, &rows, sum_weights, bias),
            shared_scores,
        }
    }

    /// `[inputs, scores]`
    fn score_weights(&self) -> Tracked<B> {
        let values = self.values.val();
        let weights = |vector: &Weights<Autodiff<B>>, columns: &Tracked<B>| {
            linear(values.clone() * repeat(vector.val(), values.dims()[0]), columns.clone())
        };
        weights(&self.source, &self.source_columns) + weights(&self.target, &self.target_columns)
    }
}
