//! A distribution of crashes for each step ahead.

use burn::backend::Autodiff;
use burn::prelude::{Backend, Module};

use super::weights::{Blocks, Initialiser};
use super::{Affine, Attention, CompressedSequence, Gru};
use crate::core::models::kernels::{
    DenseOptions, Kernels, Likelihood, Neighbourhoods, Targets, Tracked, attend_gru_loss, loss,
};
use crate::core::models::logits::Logits;

/// An affine map `[inputs] → [steps]` for each parameter of a [`Likelihood`].
#[derive(Module, Debug)]
pub struct Head<B: Backend> {
    pub affine: Affine<B>,
    steps: usize,
}

impl<B: Kernels> Head<Autodiff<B>> {
    /// The first parameter's logit starts near `centre`.
    pub fn new(
        inputs: usize,
        steps: usize,
        likelihood: Likelihood,
        centre: f32,
        init: &mut Initialiser<Autodiff<B>>,
    ) -> Self {
        let outputs = Blocks { count: likelihood.blocks(), size: steps };
        Self { affine: Affine::new(&[inputs], outputs, &[centre], init), steps }
    }

    pub fn loss(&self, hidden: Tracked<B>, targets: &Targets<B>) -> Tracked<B> {
        loss(self.affine.forward(hidden, &DenseOptions::AFFINE), targets)
    }

    /// The loss of `gru` over `attention` over `input`, in one pass where the device can.
    pub fn loss_after(
        &self,
        attention: &Attention<Autodiff<B>>,
        gru: &Gru<Autodiff<B>>,
        input: CompressedSequence<B>,
        graph: &Neighbourhoods<B>,
        targets: &Targets<B>,
    ) -> Tracked<B> {
        let beside = input.table.clone();
        let Some(kernel) = B::ATTEND_GRU_LOSS else {
            return self.loss(gru.forward(attention.forward(input, beside, graph)), targets);
        };
        let head = [self.affine.weights.val(), self.affine.bias.val()];
        attend_gru_loss(
            kernel,
            attention.project(input, beside),
            gru.parameters(None, &graph.output),
            head,
            graph,
            attention.heads(),
            targets,
        )
    }

    pub fn logits(&self, hidden: Tracked<B>, likelihood: Likelihood) -> Logits {
        Logits::read(self.affine.forward(hidden, &DenseOptions::AFFINE), self.steps, likelihood)
    }
}
