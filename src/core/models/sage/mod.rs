//! The Warsaw study's models: GraphSAGE over the junctions, and a decoder for each link.

mod footprint;
mod inputs;
mod lesson;
mod network;
#[cfg(test)]
mod plain;
#[cfg(test)]
mod tests;

use anyhow::Result;

use self::lesson::SageLesson;
use self::network::SageShape;
use super::device::OnDevice;
use super::kernels::Kernels;
use super::options::option;
use super::split::{PERIOD_OPTIONS, Periods};
use super::training::{STOPPING, Schedule, schedule_options, train};
use super::{ArmOptions, Fit, Footprint, LearnsFrom, Model, ModelInfo, Monitor, OptionInfo, Task, Workload};
use crate::core::dataset::Past;

const OPTIONS: &[&[OptionInfo]] = &[
    &schedule_options("200", "0.001", "0.0001", "constant"),
    &STOPPING,
    &PERIOD_OPTIONS,
    &[
        option("layers", "2", "GraphSAGE layers; 0 is the same decoder with no graph"),
        option("hidden", "64", "channels in each layer"),
        option("dropout", "0.3", "the share of channels dropped in training"),
        option("history", "none", "the longest crash history given to the decoder, such as 5y"),
    ],
];

pub const OCCURRENCE: ModelInfo = ModelInfo {
    name: "sage",
    summary: "GraphSAGE on the junctions, for the chance of any crash",
    options: OPTIONS,
    build: |options| Ok(Box::new(Sage::new(options, false)?)),
};

pub const COUNT: ModelInfo = ModelInfo {
    name: "sage-count",
    summary: "the same network with a Poisson loss",
    options: OPTIONS,
    build: |options| Ok(Box::new(Sage::new(options, true)?)),
};

struct Sage {
    shape: SageShape,
    schedule: Schedule,
    periods: Periods,
    history: Option<i32>,
    predicts_counts: bool,
}

impl Sage {
    fn new(options: &ArmOptions, predicts_counts: bool) -> Result<Self> {
        Ok(Self {
            shape: SageShape {
                layers: options.number("layers", 0..=8)?,
                hidden: options.number("hidden", 2..=1024)?,
                dropout: options.number("dropout", 0.0..=0.95)?,
            },
            schedule: Schedule::new(options)?,
            periods: Periods::new(options)?,
            history: options.days_or("history", "none")?,
            predicts_counts,
        })
    }
}

impl Model for Sage {
    fn seeds(&self, offered: &[u64]) -> Result<Vec<u64>> {
        Ok(offered.to_vec())
    }

    fn epochs(&self) -> usize {
        self.schedule.epochs
    }

    fn learns_from(&self) -> LearnsFrom {
        self.periods.into()
    }

    fn footprint(&self, workload: &Workload) -> Footprint {
        footprint::footprint(self, workload)
    }

    fn fit(&self, task: &Task, monitor: &mut dyn Monitor) -> Result<Fit> {
        task.device.run((self, task, monitor))
    }
}

impl OnDevice for (&Sage, &Task<'_>, &mut dyn Monitor) {
    type Output = Fit;

    fn run<B: Kernels>(self, device: &B::Device) -> Result<Fit> {
        let (model, task, monitor) = self;
        let lesson = SageLesson::<B>::new(model, task, device)?;
        let (network, training) = train(lesson.network(), &lesson, model.schedule, task, monitor)?;
        let reader = lesson.reader;
        Ok(training.into_fit(Box::new(move |past: Past| {
            let logits = network.logits(&reader.junctions, &reader.question(past));
            B::release_memory(&reader.device);
            Ok(logits.means())
        })))
    }
}
