//! A zero-inflated Poisson distribution for each step ahead.

use burn::backend::Autodiff;
use burn::prelude::{Backend, Module};

use super::weights::{Blocks, Initialiser, Weights, fan_in_bound};
use super::{Attention, Gru, Signal};
use crate::core::models::kernels::{
    Kernels, Neighbourhoods, Targets, Tracked, linear, record, repeat, zip_loss,
};

/// Two affine maps `[inputs] → [steps]` give the rate `λ = softplus` and the chance of a sure zero
/// `π = sigmoid`. The prediction is `(1 - π) λ`.
#[derive(Module, Debug)]
pub struct ZipHead<B: Backend> {
    pub weights: Weights<B>,
    pub bias: Weights<B>,
    steps: usize,
}

impl<B: Kernels> ZipHead<Autodiff<B>> {
    /// With a `base_rate`, the first predictions are near it.
    pub fn new(
        inputs: usize,
        steps: usize,
        base_rate: Option<f64>,
        init: &mut Initialiser<Autodiff<B>>,
    ) -> Self {
        let (outputs, bound) = (Blocks { count: 2, size: steps }, fan_in_bound(inputs));
        // π starts near a half, so λ starts at twice the rate.
        let centre = base_rate.map_or(0.0, |rate| (2.0 * rate).exp_m1().ln() as f32);
        Self {
            weights: init.matrix(inputs, outputs, bound),
            bias: init.row(outputs, bound, &[centre]),
            steps,
        }
    }

    fn logits(&self, hidden: Tracked<B>) -> Tracked<B> {
        let bias = repeat(self.bias.val(), hidden.dims()[0]);
        linear(hidden, self.weights.val()) + bias
    }

    pub fn loss(&self, hidden: Tracked<B>, targets: &Targets<B>) -> Tracked<B> {
        zip_loss(self.logits(hidden), targets)
    }

    /// The loss of `gru` over `attention` over `input`, in one pass where the device can.
    pub fn loss_after(
        &self,
        (attention, gru): (&Attention<Autodiff<B>>, &Gru<Autodiff<B>>),
        input: Signal<B>,
        graph: &Neighbourhoods<B>,
        targets: &Targets<B>,
    ) -> Tracked<B> {
        let Some(kernel) = B::ATTEND_GRU_ZIP_LOSS else {
            return self.loss(gru.forward(attention.forward(input, graph)), targets);
        };
        let ([a, b], [c, d, e, f]) = (attention.project(input), gru.parameters(None, &graph.output));
        record([a, b, c, d, e, f, self.weights.val(), self.bias.val()], |inputs| {
            kernel(inputs, graph, targets)
        })
    }

    /// `[step][sequence]`
    pub fn predict(&self, hidden: Tracked<B>) -> Vec<Vec<f64>> {
        let logits = self.logits(hidden).into_data();
        let (width, logits) = (logits.shape[1], logits.iter::<f64>().collect::<Vec<_>>());
        let softplus = |x: f64| (-x.abs()).exp().ln_1p() + x.max(0.0);
        let mean = |row: &[f64], step: usize| softplus(row[step]) / (1.0 + row[width / 2 + step].exp());
        (0..self.steps).map(|step| logits.chunks(width).map(|row| mean(row, step)).collect()).collect()
    }
}
