//! The training loop that every network uses, on every device.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use burn::backend::Autodiff;
use burn::module::AutodiffModule;
use burn::optim::decay::WeightDecayConfig;
use burn::optim::{AdamConfig, GradientsAccumulator, GradientsParams, Optimizer};
use burn::tensor::backend::AutodiffBackend;

use super::kernels::{Kernels, Matrix, Tracked};
use super::{Options, Report};

/// A fit that ends with this many times its lowest loss has diverged.
const DIVERGED_RATIO: f32 = 2.0;

#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub epochs: usize,
    learning_rate: f64,
    weight_decay: f32,
}

pub struct Trained<N> {
    pub network: N,
    pub diverged: bool,
}

impl Schedule {
    pub fn new(options: &Options) -> Result<Self> {
        Ok(Self {
            epochs: options.number("epochs", 1..=100_000)?,
            learning_rate: options.number("lr", 0.0..=1000.0)?,
            weight_decay: options.number("weight-decay", 0.0..=1000.0)?,
        })
    }

    /// An epoch is one Adam step on the sum of the batches' losses. The reported loss is that sum
    /// over `instances`, so that fits with different amounts of history are on one scale.
    pub fn train<B: Kernels, N: AutodiffModule<Autodiff<B>>, Batch>(
        self,
        mut network: N,
        (batches, instances): (&[Batch], usize),
        mut loss: impl FnMut(&N, &Batch) -> Tracked<B>,
        report: &mut Report,
    ) -> Result<Trained<N>> {
        let decay = (self.weight_decay > 0.0).then(|| WeightDecayConfig::new(self.weight_decay));
        let mut adam = AdamConfig::new().with_epsilon(1e-8).with_weight_decay(decay).init();
        let (mut unread, mut last, mut lowest) = (Vec::new(), 0.0, f32::INFINITY);
        for epoch in 1..=self.epochs {
            let mut gradients = GradientsAccumulator::new();
            for batch in batches {
                let (loss, of_batch) = differentiate(|| loss(&network, batch));
                gradients.accumulate(&network, GradientsParams::from_grads(of_batch, &network));
                unread.push(loss);
            }
            network = adam.step(self.learning_rate, network, gradients.grads());

            if epoch % B::EPOCHS_PER_REPORT == 0 || epoch == self.epochs {
                let losses: Vec<f32> =
                    Matrix::cat(std::mem::take(&mut unread), 1).try_into_data()?.iter().collect();
                for losses in losses.chunks(batches.len()) {
                    last = losses.iter().sum::<f32>() / instances as f32;
                    lowest = lowest.min(last);
                    report(last)?;
                }
                if !last.is_finite() {
                    break;
                }
            }
        }
        let diverged = !last.is_finite() || last - lowest > (DIVERGED_RATIO - 1.0) * lowest.abs();
        Ok(Trained { network: network.no_grad(), diverged })
    }
}

/// Runs the forward and backward passes of a loss.
///
/// After each backward pass burn 0.21 sweeps every thread's graph, and can drop one that is half
/// built, which silently loses gradients. So passes take turns; a GPU still overlaps their work.
pub fn differentiate<B: AutodiffBackend>(
    loss: impl FnOnce() -> Matrix<B>,
) -> (Matrix<B::InnerBackend>, B::Gradients) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let loss = loss();
    let gradients = loss.backward();
    (loss.inner(), gradients)
}
