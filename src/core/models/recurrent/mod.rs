//! The networks that read a sequence of steps on the line graph, with attention and a GRU.

mod footprint;
pub mod gat_gru;
mod lesson;
mod network;
#[cfg(test)]
mod plain;
pub mod stzitd;
#[cfg(test)]
mod tests;

use anyhow::Result;
use burn::backend::Autodiff;

use self::lesson::RecurrentLesson;
use self::network::{RecurrentNetwork, RecurrentShape};
use super::device::OnDevice;
use super::kernels::Kernels;
use super::layers::Initialiser;
use super::options::option;
use super::sequences::Sequences;
use super::training::{Schedule, train};
use super::{ArmOptions, Fit, Footprint, LearnsFrom, Model, Monitor, OptionInfo, Task, Workload};
use crate::core::dataset::Past;

const BIAS: OptionInfo =
    option("bias", "random", "the output starts at random, or at the base-rate, which overfits sooner");

const fn size_options(
    layers: &'static str,
    head_size: &'static str,
    hidden: &'static str,
) -> [OptionInfo; 4] {
    [
        option("layers", layers, "attention layers"),
        option("heads", "3", "attention heads"),
        option("head-size", head_size, "channels in each head"),
        option("hidden", hidden, "the GRU's state size"),
    ]
}

struct Recurrent {
    shape: RecurrentShape,
    schedule: Schedule,
    sequences: Sequences,
    start_at_base_rate: bool,
}

impl Recurrent {
    fn new(options: &ArmOptions, shape: RecurrentShape) -> Result<Self> {
        Ok(Self {
            shape,
            schedule: Schedule::new(options)?,
            sequences: Sequences::new(options)?,
            start_at_base_rate: options.choice("bias", &[("base-rate", true), ("random", false)])?,
        })
    }

    fn network<B: Kernels>(&self, task: &Task, device: &B::Device) -> RecurrentNetwork<Autodiff<B>> {
        // π starts near a half, so the mean starts at twice the rate.
        let centre =
            if self.start_at_base_rate { (2.0 * self.sequences.base_rate(task)).exp_m1().ln() } else { 0.0 };
        let features = self.sequences.features.list(task.past).len();
        let init = &mut Initialiser::new(task.seed, device);
        RecurrentNetwork::new(self.shape, features, task.cadence.steps_out(), centre as f32, init)
    }
}

impl Model for Recurrent {
    fn seeds(&self, offered: &[u64]) -> Result<Vec<u64>> {
        Ok(offered.to_vec())
    }

    fn epochs(&self) -> usize {
        self.schedule.epochs
    }

    fn learns_from(&self) -> LearnsFrom {
        self.sequences.periods.into()
    }

    fn footprint(&self, workload: &Workload) -> Footprint {
        footprint::footprint(self, workload)
    }

    fn fit(&self, task: &Task, monitor: &mut dyn Monitor) -> Result<Fit> {
        task.device.run((self, task, monitor))
    }
}

impl OnDevice for (&Recurrent, &Task<'_>, &mut dyn Monitor) {
    type Output = Fit;

    fn run<B: Kernels>(self, device: &B::Device) -> Result<Fit> {
        let (model, task, monitor) = self;
        let lesson = RecurrentLesson::<B>::new(model, task, device)?;
        let (network, training) = train(model.network(task, device), &lesson, model.schedule, task, monitor)?;
        let RecurrentLesson { reader, graph, .. } = lesson;
        let per_unit = task.past.crashes_per_unit(model.sequences.target);
        let device = device.clone();
        Ok(training.into_fit(Box::new(move |past: Past| {
            let logits = network.logits(&graph.batch(&[reader.question(past)]));
            // The next window's buffers have other sizes.
            B::release_memory(&device);
            Ok(logits.means().times(per_unit))
        })))
    }
}
