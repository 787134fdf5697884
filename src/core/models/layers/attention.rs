//! PyTorch Geometric's `GATConv` with a learned residual and ReLU.

use burn::backend::Autodiff;
use burn::prelude::{Backend, Module, TensorData};

use super::Affine;
use super::compressed::{CompressedSequence, shared_affine};
use super::weights::{Blocks, Initialiser, Weights, glorot_bound};
use crate::core::models::kernels::{
    AttendOperands, ByHeadOperands, DenseOperands, DenseOptions, Kernels, Matrix, Neighbourhoods, SIMD_WIDTH,
    Tracked, attend, attend_by_head, dense, linear, padded, repeat,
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
    /// `[channels, heads]`: one where the channel is in the head. It is not learned.
    membership: Matrix<B>,
    head_size: usize,
}

impl<B: Kernels> Attention<Autodiff<B>> {
    /// `residual` is the width of what the residual reads.
    pub fn new(
        inputs: usize,
        residual: Option<usize>,
        [heads, head_size]: [usize; 2],
        init: &mut Initialiser<Autodiff<B>>,
    ) -> Self {
        let channels = Blocks::one(heads * head_size);
        let width = padded(heads * head_size);
        let values = init.matrix(&[inputs], channels, glorot_bound(inputs, channels.size));
        let belongs =
            |at: usize| at / SIMD_WIDTH < channels.size && at / SIMD_WIDTH / head_size == at % SIMD_WIDTH;
        let membership = TensorData::new(
            (0..width * SIMD_WIDTH).map(|at| f32::from(belongs(at))).collect(),
            [width, SIMD_WIDTH],
        );
        Self {
            source: init.row(channels, glorot_bound(heads, head_size), &[]),
            target: init.row(channels, glorot_bound(heads, head_size), &[]),
            bias: init.row(channels, 0.0, &[]),
            residual: residual.map(|inputs| Affine::new(&[inputs], channels, &[], init)),
            membership: Matrix::from_data(membership, &values.device()),
            values,
            head_size,
        }
    }

    pub fn forward(&self, input: CompressedSequence<B>, graph: &Neighbourhoods<B>) -> CompressedSequence<B> {
        CompressedSequence {
            table: attend(self.project(input), graph, self.head_size),
            shared: None,
            rows: graph.output.clone(),
        }
    }

    /// On one row for each sequence, with the residual reading `beside`. These inputs are wide, so each
    /// head's score is found once and then copied to its channels.
    pub fn forward_once(
        &self,
        input: Tracked<B>,
        beside: Tracked<B>,
        graph: &Neighbourhoods<B>,
    ) -> Tracked<B> {
        let values = linear(input.clone(), self.values.val());
        let [source, target] = self.score_weights().map(|weights| linear(input.clone(), weights));
        let residual = match &self.residual {
            Some(one) => {
                let bias = one.bias.val() + self.bias.val();
                dense(
                    DenseOperands { table: beside, weights: one.weights.val(), bias },
                    &DenseOptions::AFFINE,
                )
            }
            None => self.bias.val(),
        };
        if let Some(kernel) = B::ATTEND_BY_HEAD {
            let membership = self.membership.clone();
            return attend_by_head(
                kernel,
                ByHeadOperands { values, residual, source, target, membership },
                &graph.graph,
            );
        }
        let residual = if self.residual.is_some() { residual } else { repeat(residual, values.dims()[0]) };
        let table =
            Matrix::cat(vec![values, residual, self.to_channels(source), self.to_channels(target)], 1);
        let shared = Matrix::zeros([graph.input.instances, table.dims()[1]], &table.device());
        attend(AttendOperands { table, shared }, graph, self.head_size)
    }

    /// The kernel's inputs. The scores are linear in the input, so they come out of the same product
    /// as the values.
    pub(super) fn project(&self, input: CompressedSequence<B>) -> AttendOperands<Tracked<B>> {
        let values = self.values.val();
        let residual = self.residual.as_ref().expect("a layer on every step has a residual");
        let zeros = self.bias.val().zeros_like();
        let [source, target] = self.score_weights().map(|weights| self.to_channels(weights));
        let weights = Matrix::cat(vec![values, residual.weights.val(), source, target], 1);
        let bias = Matrix::cat(vec![self.bias.val(), residual.bias.val(), zeros.clone(), zeros], 1);
        AttendOperands {
            table: linear(input.table, weights.clone()),
            shared: shared_affine(input.shared, &input.rows, weights, bias),
        }
    }

    /// `[inputs, heads]`, for the source and the target.
    fn score_weights(&self) -> [Tracked<B>; 2] {
        let values = self.values.val();
        [&self.source, &self.target].map(|vector| {
            linear(values.clone() * repeat(vector.val(), values.dims()[0]), self.membership.clone())
        })
    }

    fn to_channels(&self, by_head: Tracked<B>) -> Tracked<B> {
        linear(by_head, self.membership.clone().transpose())
    }
}
