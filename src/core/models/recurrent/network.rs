//! Attention and a GRU, in either order, and a head.

use anyhow::Result;
use burn::backend::Autodiff;
use burn::prelude::{Backend, Module};

use crate::core::models::ArmOptions;
use crate::core::models::kernels::{Heads, Kernels, Likelihood, Tracked};
use crate::core::models::layers::{Attention, Batch, CompressedSequence, Gru, Head, Initialiser};
use crate::core::models::logits::Logits;

/// Whether attention runs before the GRU or after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayerOrder {
    AttentionFirst,
    GruFirst,
}

/// What is added to an attention layer's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Residual {
    /// Each attention layer adds a projection of its own input.
    EachLayer,
    /// Only the last does, of the GRU's state.
    FromState,
}

/// The design and sizes of a recurrent network.
#[derive(Clone, Copy, Debug)]
pub struct RecurrentShape {
    pub order: LayerOrder,
    pub residual: Residual,
    pub likelihood: Likelihood,
    pub layers: usize,
    pub heads: Heads,
    pub hidden: usize,
}

impl RecurrentShape {
    pub fn new(
        options: &ArmOptions,
        order: LayerOrder,
        residual: Residual,
        likelihood: Likelihood,
    ) -> Result<Self> {
        Ok(Self {
            order,
            residual,
            likelihood,
            layers: options.number("layers", 1..=8)?,
            heads: Heads {
                count: options.number("heads", 1..=16)?,
                size: options.number("head-size", 1..=256)?,
            },
            hidden: options.number("hidden", 1..=1024)?,
        })
    }

    pub fn layers_each_step(self) -> usize {
        if self.order == LayerOrder::AttentionFirst { self.layers } else { 0 }
    }
}

/// The weights of attention layers, a GRU and an output head.
#[derive(Module, Debug)]
pub struct RecurrentNetwork<B: Backend> {
    pub before: Vec<Attention<B>>,
    pub gru: Gru<B>,
    pub after: Vec<Attention<B>>,
    pub head: Head<B>,
    residual_reads_state: bool,
}

impl<B: Kernels> RecurrentNetwork<Autodiff<B>> {
    pub fn new(
        shape: RecurrentShape,
        features: usize,
        steps_out: usize,
        centre: f32,
        init: &mut Initialiser<Autodiff<B>>,
    ) -> Self {
        let stack = |layers: usize, first: usize, init: &mut Initialiser<_>| {
            let width = |layer: usize| if layer == 0 { first } else { shape.heads.count * shape.heads.size };
            let layer = |layer| {
                let residual = match shape.residual {
                    Residual::EachLayer => Some(width(layer)),
                    Residual::FromState => (layer + 1 == layers).then_some(first),
                };
                Attention::new(width(layer), residual, shape.heads, init)
            };
            ((0..layers).map(layer).collect::<Vec<_>>(), width(layers))
        };
        let (before, width) = stack(shape.layers_each_step(), features, init);
        let gru = Gru::new(width, shape.hidden, init);
        let (after, width) = stack(shape.layers - before.len(), shape.hidden, init);
        let head = Head::new(width, steps_out, shape.likelihood, centre, init);
        Self { before, gru, after, head, residual_reads_state: shape.residual == Residual::FromState }
    }

    /// The output of the first `layers` before the GRU.
    fn each_step(&self, batch: &Batch<B>, layers: usize) -> CompressedSequence<B> {
        let layers = self.before[..layers].iter().zip(&batch.each_step);
        layers.fold(batch.inputs.clone(), |signal, (layer, graph)| {
            layer.forward(signal.clone(), signal.table, graph)
        })
    }

    fn hidden(&self, batch: &Batch<B>) -> Tracked<B> {
        let state = self.gru.forward(self.each_step(batch, self.before.len()));
        self.after.iter().fold(state.clone(), |input, layer| {
            let beside = if self.residual_reads_state { &state } else { &input }.clone();
            let input = CompressedSequence { table: input, shared: None, rows: batch.once.input.clone() };
            layer.forward(input, beside, &batch.once).table
        })
    }

    pub fn loss(&self, batch: &Batch<B>) -> Tracked<B> {
        let Some(last) = self.before.len().checked_sub(1) else {
            return self.head.loss(self.hidden(batch), &batch.targets);
        };
        self.head.loss_after(
            &self.before[last],
            &self.gru,
            self.each_step(batch, last),
            &batch.each_step[last],
            &batch.targets,
        )
    }

    pub fn logits(&self, batch: &Batch<B>) -> Logits {
        self.head.logits(self.hidden(batch), batch.targets.likelihood)
    }
}
