//! The training loop that every network uses, on every device.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use burn::backend::Autodiff;
use burn::module::AutodiffModule;
use burn::optim::decay::WeightDecayConfig;
use burn::optim::{AdamConfig, GradientsAccumulator, GradientsParams, Optimizer};
use burn::record::{FullPrecisionSettings, NamedMpkBytesRecorder, Recorder};
use burn::tensor::backend::AutodiffBackend;

use super::kernels::{Kernels, Matrix, Tracked};
use super::options::option;
use super::{ArmOptions, OptionInfo};

/// A fit that ends with this many times its lowest loss has diverged.
const DIVERGED_RATIO: f32 = 2.0;
/// Until the sizes of a GPU's buffers have settled, those of each pass are freed after it.
const EPOCHS_TO_SETTLE: usize = 2;

pub const fn schedule_options(rate: &'static str, decay: &'static str) -> [OptionInfo; 3] {
    [
        option("epochs", "200", "Adam steps, each on all the training instances"),
        option("lr", rate, "the learning rate"),
        option("weight-decay", decay, "L2, added to the gradient"),
    ]
}

/// Watches a fit, which may train several networks in turn, and keeps its checkpoints.
pub trait Monitor {
    /// Gets each epoch's loss.
    fn loss(&mut self, loss: f32);

    /// Stops the fit by returning an error.
    fn may_go_on(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called as each network's training begins, for the state that was last kept of it.
    fn restore(&mut self) -> Option<Vec<u8>> {
        None
    }

    fn wants_state(&self) -> bool {
        false
    }

    /// Gets the state when it is wanted, and at the last epoch.
    fn keep(&mut self, _state: Vec<u8>) {}
}

impl<F: FnMut(f32)> Monitor for F {
    fn loss(&mut self, loss: f32) {
        self(loss);
    }
}

/// How long and how fast a network is trained.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub epochs: usize,
    learning_rate: f64,
    weight_decay: f32,
}

/// A network at the end of its training.
pub struct Trained<N> {
    pub network: N,
    pub diverged: bool,
}

impl Schedule {
    pub fn new(options: &ArmOptions) -> Result<Self> {
        Ok(Self {
            epochs: options.number("epochs", 1..=100_000)?,
            learning_rate: options.number("lr", 0.0..=1000.0)?,
            weight_decay: options.number("weight-decay", 0.0..=1000.0)?,
        })
    }

    /// An epoch is one Adam step on the sum of the batches' losses. The reported loss is that sum
    /// over `instances`, so that fits with different amounts of history are on one scale. `loss`
    /// also gets the number of the pass.
    pub fn train<B: Kernels, N: AutodiffModule<Autodiff<B>>, Batch>(
        self,
        mut network: N,
        batches: &[Batch],
        instances: usize,
        mut loss: impl FnMut(&N, &Batch, usize) -> Tracked<B>,
        monitor: &mut dyn Monitor,
    ) -> Result<Trained<N>> {
        let decay = (self.weight_decay > 0.0).then(|| WeightDecayConfig::new(self.weight_decay));
        let mut adam = AdamConfig::new().with_epsilon(1e-8).with_weight_decay(decay).init();
        let recorder = NamedMpkBytesRecorder::<FullPrecisionSettings>::new();
        let device = network.devices().remove(0);
        let mut unread = Vec::new();
        let mut history = Vec::<f32>::new();
        // A checkpoint only saves time, so one that cannot be read is passed over.
        if let Some(Ok((weights, moments, losses))) =
            monitor.restore().map(|state| recorder.load(state, &device))
        {
            network = network.load_record(weights);
            adam = adam.load_record(moments);
            history = losses;
            for &loss in &history {
                monitor.loss(loss);
            }
        }
        let first_epoch = history.len() + 1;
        for epoch in first_epoch..=self.epochs {
            if history.last().is_some_and(|loss| !loss.is_finite()) {
                break;
            }
            let mut gradients = GradientsAccumulator::new();
            for (pass, batch) in (epoch * batches.len()..).zip(batches) {
                let (loss, of_batch) = differentiate(|| loss(&network, batch, pass));
                gradients.accumulate(&network, GradientsParams::from_grads(of_batch, &network));
                unread.push(loss);
                if epoch < first_epoch + EPOCHS_TO_SETTLE {
                    B::memory_cleanup(&device);
                }
            }
            network = adam.step(self.learning_rate, network, gradients.grads());

            if epoch % B::EPOCHS_PER_REPORT == 0 || epoch == self.epochs {
                // A failed read panics, as every fault of a device does.
                let losses: Vec<f32> =
                    Matrix::cat(std::mem::take(&mut unread), 1).into_data().iter().collect();
                for loss in
                    losses.chunks(batches.len()).map(|losses| losses.iter().sum::<f32>() / instances as f32)
                {
                    history.push(loss);
                    monitor.loss(loss);
                }
                if monitor.wants_state() || epoch == self.epochs {
                    monitor.keep(
                        recorder
                            .record((network.clone().into_record(), adam.to_record(), history.clone()), ())?,
                    );
                }
                monitor.may_go_on()?;
            }
        }
        B::release_memory(&device);
        let last = history[history.len() - 1];
        let lowest = history.iter().copied().fold(f32::INFINITY, f32::min);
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
