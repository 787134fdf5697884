//! The Warsaw study's models: GraphSAGE over the junctions, and a decoder for each link.

mod footprint;
mod inputs;
mod network;
#[cfg(test)]
mod tests;

use anyhow::Result;
use burn::backend::Autodiff;

use self::inputs::{LinkColumns, junction_rows};
use self::network::{Junctions, SageBatch, SageNetwork, SageShape};
use super::device::OnDevice;
use super::kernels::{Kernels, Likelihood};
use super::layers::Initialiser;
use super::options::option;
use super::training::{Schedule, schedule_options};
use super::{ArmOptions, Fit, Footprint, Forecast, Model, ModelInfo, Monitor, OptionInfo, Task, Workload};
use crate::core::dataset::{Day, Past, Target};

const OPTIONS: &[&[OptionInfo]] = &[
    &schedule_options("0.001", "0.0001"),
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
    history: Option<i32>,
    predicts_counts: bool,
}

/// Link features, and each link's mean target.
struct Example {
    rows: Vec<Vec<f32>>,
    targets: Vec<f32>,
}

struct TrainingSet {
    columns: LinkColumns,
    examples: Vec<Example>,
    likelihood: Likelihood,
    /// Where the last bias starts.
    centre: f32,
}

struct Setup<B: Kernels> {
    network: SageNetwork<Autodiff<B>>,
    junctions: Junctions<B>,
    batches: Vec<SageBatch<B>>,
    columns: LinkColumns,
    likelihood: Likelihood,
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
            history: options.days_or("history", "none")?,
            predicts_counts,
        })
    }

    /// Both losses are linear in the target, so instances with the same features make one example.
    fn lesson(&self, task: &Task) -> TrainingSet {
        let groups: Vec<&[Day]> =
            task.instances.chunks(if self.history.is_some() { 1 } else { usize::MAX }).collect();
        let pasts: Vec<Past> = groups.iter().map(|starts| task.past.before(starts[0])).collect();
        let columns = LinkColumns::fit(&pasts, self.history);
        let most = if self.predicts_counts { u32::MAX } else { 1 };
        let example = |(starts, past): (&&[Day], Past)| {
            let steps: Vec<Vec<u32>> =
                starts.iter().flat_map(|&start| task.targets(start, Target::Count)).collect();
            let mean = |segment: usize| {
                steps.iter().map(|step| step[segment].min(most)).sum::<u32>() as f32 / steps.len() as f32
            };
            Example { rows: columns.rows(past), targets: (0..past.segments().len()).map(mean).collect() }
        };
        let examples: Vec<Example> = groups.iter().zip(pasts).map(example).collect();
        let targets = || examples.iter().flat_map(|example| &example.targets).map(|&mean| f64::from(mean));
        let rate = (targets().sum::<f64>() / targets().count() as f64).max(1e-9);
        let (likelihood, centre) = if self.predicts_counts {
            (Likelihood::Poisson, rate.ln() as f32)
        } else {
            (Likelihood::Bernoulli { positive_weight: ((1.0 - rate).max(1e-9) / rate) as f32 }, 0.0)
        };
        TrainingSet { columns, examples, likelihood, centre }
    }

    fn set_up<B: Kernels>(&self, task: &Task, device: &B::Device) -> Setup<B> {
        let TrainingSet { columns, examples, likelihood, centre } = self.lesson(task);
        let weight = 1.0 / (examples.len() * task.past.segments().len()) as f32;
        Setup {
            network: SageNetwork::new(
                self.shape,
                examples[0].rows[0].len(),
                centre,
                &mut Initialiser::new(task.seed, device),
            ),
            junctions: Junctions::new(task.past, &junction_rows(task.past), device),
            batches: examples
                .iter()
                .map(|example| SageBatch::new(example, weight, likelihood, device))
                .collect(),
            columns,
            likelihood,
        }
    }
}

impl Model for Sage {
    fn seeds(&self, offered: &[u64]) -> Result<Vec<u64>> {
        Ok(offered.to_vec())
    }

    fn epochs(&self) -> usize {
        self.schedule.epochs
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
        let Setup { network, junctions, batches, columns, likelihood } = model.set_up::<B>(task, device);
        let shape = model.shape;
        let loss = |network: &SageNetwork<_>, batch: &_, pass: usize| {
            network.loss(&junctions, batch, shape.dropout, task.seed.rotate_left(32) ^ pass as u64)
        };
        let trained = model.schedule.train(network, &batches, 1, loss, monitor)?;
        let device = device.clone();
        let forecast = move |past: Past| {
            let unknown = Example { rows: columns.rows(past), targets: vec![0.0] };
            Ok(Forecast(
                trained.network.predict(&junctions, &SageBatch::new(&unknown, 1.0, likelihood, &device)),
            ))
        };
        Ok(Fit { diverged: trained.diverged, forecast: Box::new(forecast) })
    }
}
