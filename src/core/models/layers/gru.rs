//! PyTorch's one-layer `GRU`, of which only the last state is used.

use burn::backend::Autodiff;
use burn::prelude::{Backend, Module};

use super::compressed::{CompressedSequence, shared_affine};
use super::weights::{Blocks, Initialiser, Weights, fan_in_bound};
use crate::core::models::kernels::{GruParameters, Kernels, RowIndex, Tracked, gru};

/// `r = σ(W_r x + U_r h)`, `s = σ(W_s x + U_s h)`, `n = tanh(W_n x + r ⊙ U_n h)` and
/// `h' = (1 - s) ⊙ n + s ⊙ h`, where each product has a bias. `[steps, inputs] → [hidden]`.
#[derive(Module, Debug)]
pub struct Gru<B: Backend> {
    pub input_weights: Weights<B>,
    pub input_bias: Weights<B>,
    pub state_weights: Weights<B>,
    pub state_bias: Weights<B>,
}

impl<B: Kernels> Gru<Autodiff<B>> {
    pub fn new(inputs: usize, hidden: usize, init: &mut Initialiser<Autodiff<B>>) -> Self {
        let gates = Blocks { count: 3, size: hidden };
        let bound = fan_in_bound(hidden);
        Self {
            input_weights: init.matrix(&[inputs], gates, bound),
            input_bias: init.row(gates, bound, &[]),
            state_weights: init.matrix(&[hidden], gates, bound),
            state_bias: init.row(gates, bound, &[]),
        }
    }

    /// One row for each sequence.
    pub fn forward(&self, input: CompressedSequence<B>) -> Tracked<B> {
        gru(input.table, self.parameters(input.shared, &input.rows), &input.rows)
    }

    pub(super) fn parameters(
        &self,
        shared: Option<Tracked<B>>,
        rows: &RowIndex<B>,
    ) -> GruParameters<Tracked<B>> {
        let shared = shared_affine(shared, rows, self.input_weights.val(), self.input_bias.val());
        GruParameters {
            input_weights: self.input_weights.val(),
            shared,
            state_weights: self.state_weights.val(),
            state_bias: self.state_bias.val(),
        }
    }
}
