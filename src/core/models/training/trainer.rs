//! Adam's steps, with validation, early stopping and checkpoints between them.

use std::rc::Rc;

use anyhow::Result;
use burn::backend::Autodiff;
use burn::module::Module;
use burn::optim::adaptor::OptimizerAdaptor;
use burn::optim::{GradientsAccumulator, GradientsParams, Optimizer};

use super::checkpoint::Checkpoint;
use super::mini_batches::MiniBatches;
use super::weights::{weights_of, with_weights};
use super::{Curve, KeptNetwork, Lesson, Monitor, Pace, Schedule, Training, differentiate};
use crate::core::models::Task;
use crate::core::models::kernels::{Adam, Kernels, Matrix};

/// Until the sizes of a GPU's buffers have settled, those of each pass are freed after it.
const EPOCHS_TO_SETTLE: usize = 2;
/// Validation takes about half a pass, so this keeps it to a few percent of the time.
const PASSES_PER_VALIDATION: usize = 10;

/// Returns the network as it was after its last epoch or, with patience, after its best.
pub fn train<B: Kernels, L: Lesson<B>>(
    network: L::Network,
    lesson: &L,
    schedule: Schedule,
    task: &Task,
    monitor: &mut dyn Monitor,
) -> Result<(L::Network, Training)> {
    if let Some(KeptNetwork { weights, .. }) = monitor.recall()? {
        let training = Training { diverged: false, kept: KeptNetwork::default() };
        return Ok((with_weights(network, &weights)?, training));
    }
    let pace = lesson.pace();
    let mut trainer = Trainer {
        device: network.devices().remove(0),
        network,
        adam: Adam { weight_decay: schedule.weight_decay }.into(),
        lesson,
        schedule,
        pace,
        last_epoch: (task.share_of_epochs * schedule.epochs as f64).ceil() as usize,
        mini_batches: MiniBatches::new(pace.mini_batches, task.seed),
        curve: Curve::default(),
        best_weights: Vec::new(),
        unread: Vec::new(),
        monitor,
    };
    trainer.restore();
    trainer.run()?;
    trainer.finish()
}

struct Trainer<'a, B: Kernels, L: Lesson<B>> {
    network: L::Network,
    adam: OptimizerAdaptor<Adam, L::Network, Autodiff<B>>,
    device: B::Device,
    lesson: &'a L,
    schedule: Schedule,
    pace: Pace,
    last_epoch: usize,
    mini_batches: MiniBatches<L::Batch>,
    curve: Curve,
    best_weights: Vec<f32>,
    /// Reading a loss waits for the device, so several epochs' are read together.
    unread: Vec<EpochLosses<B>>,
    monitor: &'a mut dyn Monitor,
}

struct EpochLosses<B: Kernels> {
    of_passes: Vec<Matrix<B>>,
    scale: f32,
}

impl<B: Kernels, L: Lesson<B>> Trainer<'_, B, L> {
    /// A checkpoint only saves time, so one that cannot be used is passed over.
    fn restore(&mut self) {
        let saved =
            self.monitor.restore().and_then(|state| Checkpoint::decode::<Autodiff<B>>(state, &self.device));
        if let Some(saved) = saved.filter(|saved| saved.curve.epochs() <= self.last_epoch) {
            self.network = self.network.clone().load_record(saved.network);
            self.adam = self.adam.clone().load_record(saved.moments);
            self.curve = saved.curve;
            self.best_weights = saved.best_weights;
            self.curve.replay(self.monitor);
        }
    }

    fn is_over(&self) -> bool {
        self.curve.epochs() >= self.last_epoch
            || self.curve.is_broken()
            || self.schedule.has_lost_patience(&self.curve)
    }

    /// With patience it decides the result, and so is the same on every device.
    fn epochs_per_validation(&self) -> usize {
        let epochs = PASSES_PER_VALIDATION.div_ceil(self.pace.passes);
        match self.schedule.patience {
            Some(patience) => epochs.min(patience),
            None if self.pace.steps > 1 => epochs,
            None => epochs * B::EPOCHS_PER_REPORT,
        }
    }

    fn run(&mut self) -> Result<()> {
        let mut epoch = self.curve.epochs();
        let cycle = self.pace.mini_batches.div_ceil(self.pace.steps);
        let settled_after = epoch + EPOCHS_TO_SETTLE * cycle;
        while !self.is_over() {
            epoch += 1;
            self.learn(epoch, epoch <= settled_after)?;
            let is_validated =
                epoch.is_multiple_of(self.epochs_per_validation()) || epoch == self.schedule.epochs;
            if is_validated || epoch.is_multiple_of(B::EPOCHS_PER_REPORT) || epoch == self.last_epoch {
                self.read_losses();
                if is_validated {
                    self.validate();
                }
                if self.monitor.wants_state() || self.is_over() {
                    self.save()?;
                }
                self.monitor.may_go_on()?;
            }
        }
        Ok(())
    }

    fn learn(&mut self, epoch: usize, is_settling: bool) -> Result<()> {
        let mut losses = EpochLosses { of_passes: Vec::new(), scale: 0.0 };
        let steps = (epoch - 1) * self.pace.steps..epoch * self.pace.steps;
        for step in steps.clone() {
            if step > steps.start {
                self.monitor.may_go_on()?;
            }
            let mini_batch = self.mini_batches.for_step(step, |index| self.lesson.mini_batch(index));
            let is_held = Rc::strong_count(&mini_batch) > 1;
            let mut gradients = GradientsAccumulator::new();
            for (pass, batch) in ((step + 1) * mini_batch.parts.len()..).zip(&mini_batch.parts) {
                let (loss, of_batch) = differentiate(|| self.lesson.loss(&self.network, batch, pass));
                gradients.accumulate(&self.network, GradientsParams::from_grads(of_batch, &self.network));
                losses.of_passes.push(loss);
                if is_settling || !is_held {
                    B::memory_cleanup(&self.device);
                }
            }
            losses.scale += mini_batch.scale;
            let progress = (step as f64 + 0.5) / (self.schedule.epochs * self.pace.steps) as f64;
            self.network =
                self.adam.step(self.schedule.rate(progress), self.network.clone(), gradients.grads());
        }
        self.unread.push(losses);
        Ok(())
    }

    fn read_losses(&mut self) {
        let unread = std::mem::take(&mut self.unread);
        // A failed read panics, as every fault of a device does.
        let all =
            Matrix::cat(unread.iter().flat_map(|epoch| epoch.of_passes.clone()).collect(), 1).into_data();
        let mut all = all.iter::<f32>();
        for epoch in unread {
            let loss = all.by_ref().take(epoch.of_passes.len()).sum::<f32>() / epoch.scale;
            self.curve.losses.push(loss.is_finite().then_some(loss));
            self.monitor.loss(loss);
        }
    }

    fn validate(&mut self) {
        let Some(scores) = self.lesson.validate(&self.network) else { return };
        self.curve.validation.push((self.curve.epochs(), scores));
        self.monitor.validation(scores);
        if self.schedule.best_epoch(&self.curve) == Some(self.curve.epochs()) {
            self.best_weights = weights_of(&self.network);
        }
    }

    fn save(&mut self) -> Result<()> {
        let checkpoint = Checkpoint {
            network: self.network.clone().into_record(),
            moments: self.adam.to_record(),
            curve: self.curve.clone(),
            best_weights: self.best_weights.clone(),
        };
        self.monitor.keep(checkpoint.encode::<Autodiff<B>>()?);
        Ok(())
    }

    fn finish(self) -> Result<(L::Network, Training)> {
        drop(self.mini_batches);
        B::release_memory(&self.device);
        let best = self.schedule.best_epoch(&self.curve);
        let weights = if best.is_some() { self.best_weights } else { weights_of(&self.network) };
        let network = with_weights(self.network, &weights)?;
        let diverged = best.is_none() && self.curve.has_diverged();
        let kept = KeptNetwork {
            epoch: best.unwrap_or(self.curve.epochs()),
            curve: self.curve,
            weights,
            ..KeptNetwork::default()
        };
        Ok((network, Training { diverged, kept }))
    }
}
