//! The layers of `gat-gru`, in either order.

use burn::backend::Autodiff;
use burn::prelude::{Backend, Module};

use crate::core::models::kernels::{Kernels, Tracked};
use crate::core::models::layers::{Attention, Batch, Gru, Initialiser, Signal, ZipHead};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    AttentionFirst,
    GruFirst,
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub order: Order,
    pub layers: usize,
    pub heads: usize,
    pub head_size: usize,
    pub hidden: usize,
}

impl Shape {
    pub fn layers_each_step(self) -> usize {
        if self.order == Order::AttentionFirst { self.layers } else { 0 }
    }
}

#[derive(Module, Debug)]
pub struct Network<B: Backend> {
    pub before: Vec<Attention<B>>,
    pub gru: Gru<B>,
    pub after: Vec<Attention<B>>,
    pub head: ZipHead<B>,
}

impl<B: Kernels> Network<Autodiff<B>> {
    pub fn new(
        shape: Shape,
        features: usize,
        steps_out: usize,
        base_rate: Option<f64>,
        init: &mut Initialiser<Autodiff<B>>,
    ) -> Self {
        let stack = |layers: usize, mut width: usize, init: &mut Initialiser<_>| {
            let layer = |_| {
                Attention::new(
                    std::mem::replace(&mut width, shape.heads * shape.head_size),
                    shape.heads,
                    shape.head_size,
                    init,
                )
            };
            ((0..layers).map(layer).collect::<Vec<_>>(), width)
        };
        let (before, width) = stack(shape.layers_each_step(), features, init);
        let gru = Gru::new(width, shape.hidden, init);
        let (after, width) = stack(shape.layers - before.len(), shape.hidden, init);
        Self { before, gru, after, head: ZipHead::new(width, steps_out, base_rate, init) }
    }

    /// The output of the first `layers` before the GRU.
    fn each_step(&self, batch: &Batch<B>, layers: usize) -> Signal<B> {
        let layers = self.before[..layers].iter().zip(&batch.each_step);
        layers.fold(batch.inputs.clone(), |signal, (layer, graph)| layer.forward(signal, graph))
    }

    fn hidden(&self, batch: &Batch<B>) -> Tracked<B> {
        let table = self.gru.forward(self.each_step(batch, self.before.len()));
        let state = Signal { table, shared: None, rows: batch.once.input.clone() };
        self.after.iter().fold(state, |signal, layer| layer.forward(signal, &batch.once)).table
    }

    pub fn loss(&self, batch: &Batch<B>) -> Tracked<B> {
        let Some(last) = self.before.len().checked_sub(1) else {
            return self.head.loss(self.hidden(batch), &batch.targets);
        };
        self.head.loss_after(
            (&self.before[last], &self.gru),
            self.each_step(batch, last),
            &batch.each_step[last],
            &batch.targets,
        )
    }

    /// `[step][sequence]`
    pub fn predict(&self, batch: &Batch<B>) -> Vec<Vec<f64>> {
        self.head.predict(self.hidden(batch))
    }
}
