//! The replication study's model: graph attention on each day, a GRU over the days, and a
//! zero-inflated Poisson head.

mod network;
#[cfg(test)]
mod plain;
#[cfg(test)]
mod tests;

use anyhow::Result;

use self::network::{Network, Order, Shape};
use super::device::OnDevice;
use super::kernels::Kernels;
use super::layers::{Graph, Initialiser, Instance};
use super::training::Schedule;
use super::{Fit, Forecast, Model, ModelInfo, OptionInfo, Options, Report, Task};
use crate::core::dataset::{Cadence, Day, Past};
use crate::core::features::{FeatureSet, Inputs, Scaler, Scaling};

pub const INFO: ModelInfo = ModelInfo {
    name: "gat-gru",
    summary: "graph attention, a GRU and a zero-inflated Poisson head",
    options: &[&[
        OptionInfo { name: "epochs", default: "200", help: "Adam steps, each on all the training instances" },
        OptionInfo { name: "lr", default: "0.01", help: "the learning rate" },
        OptionInfo { name: "weight-decay", default: "0", help: "L2, added to the gradient" },
        OptionInfo { name: "layers", default: "1", help: "attention layers" },
        OptionInfo { name: "heads", default: "3", help: "attention heads" },
        OptionInfo { name: "head-size", default: "16", help: "channels in each head" },
        OptionInfo { name: "hidden", default: "32", help: "the GRU's state size" },
        OptionInfo { name: "order", default: "gat-first", help: "gat-first or gru-first" },
        OptionInfo { name: "history", default: "5y", help: "the longest history feature" },
        OptionInfo {
            name: "scaling",
            default: "tamed",
            help: "tamed (clipped z-score of the logarithm) or z, as in the study",
        },
        OptionInfo {
            name: "bias",
            default: "random",
            help: "the output starts at random, or at the base-rate, which overfits sooner",
        },
    ]],
    build: |options| Ok(Box::new(GatGru::new(options)?)),
};

struct GatGru {
    shape: Shape,
    schedule: Schedule,
    features: FeatureSet,
    scaling: Scaling,
    start_at_base_rate: bool,
}

impl GatGru {
    fn new(options: &Options) -> Result<Self> {
        Ok(Self {
            shape: Shape {
                order: options.choice(
                    "order",
                    &[("gat-first", Order::AttentionFirst), ("gru-first", Order::GruFirst)],
                )?,
                layers: options.number("layers", 1..=8)?,
                heads: options.number("heads", 1..=16)?,
                head_size: options.number("head-size", 1..=256)?,
                hidden: options.number("hidden", 1..=1024)?,
            },
            schedule: Schedule::new(options)?,
            features: FeatureSet { history: options.days("history")? },
            scaling: options.choice("scaling", &[("tamed", Scaling::Tamed), ("z", Scaling::Plain)])?,
            start_at_base_rate: options.choice("bias", &[("base-rate", true), ("random", false)])?,
        })
    }

    /// The scaled training instances, and the scaler for later ones.
    fn instances(&self, task: &Task) -> (Vec<Instance>, Scaler) {
        let features = self.features.list(task.past);
        let inputs =
            task.instances.iter().map(|&start| Inputs::new(task.past.before(start), task.cadence, &features));
        let inputs: Vec<Inputs> = inputs.collect();
        let scaler = Scaler::fit(self.scaling, &inputs);
        let instance = |(inputs, &start)| instance(scaler.apply(inputs), task.past, task.cadence, start);
        (inputs.into_iter().zip(task.instances).map(instance).collect(), scaler)
    }
}

fn instance(inputs: Inputs, past: Past, cadence: Cadence, start: Day) -> Instance {
    Instance { inputs, counts: cadence.targets(start).map(|step| past.counts(step)).collect() }
}

/// Crashes in a cell, with half a crash added so that it is never zero.
fn base_rate(instances: &[Instance]) -> f64 {
    let cells = || instances.iter().flat_map(|instance| instance.counts.iter().flatten());
    (cells().map(|&count| f64::from(count)).sum::<f64>() + 0.5) / cells().count() as f64
}

impl Model for GatGru {
    fn is_seeded(&self) -> bool {
        true
    }

    fn epochs(&self) -> usize {
        self.schedule.epochs
    }

    fn fit(&self, task: &Task, report: &mut Report) -> Result<Fit> {
        task.device.run(Fitting { model: self, task, report })
    }
}

struct Fitting<'a, 'b> {
    model: &'a GatGru,
    task: &'a Task<'a>,
    report: &'a mut Report<'b>,
}

impl OnDevice for Fitting<'_, '_> {
    type Output = Fit;

    fn run<B: Kernels>(self, device: &B::Device) -> Result<Fit> {
        let Self { model, task, report } = self;
        let (instances, scaler) = model.instances(task);
        let (features, cadence, depth) =
            (model.features.list(task.past), task.cadence, model.shape.layers_each_step());
        let start = model.start_at_base_rate.then(|| base_rate(&instances));
        let network = Network::new(
            model.shape,
            features.len(),
            cadence.steps_out(),
            start,
            &mut Initialiser::new(task.seed, device),
        );
        let graph = Graph::<B>::new(task.past.neighbours(), device);
        let batches: Vec<_> =
            instances.chunks(graph.instances_per_batch()).map(|some| graph.batch(some, depth)).collect();
        drop(instances);

        let trained =
            model.schedule.train(network, (&batches, task.instances.len()), Network::loss, report)?;
        let forecast = move |past: Past| {
            let inputs = scaler.apply(Inputs::new(past, cadence, &features));
            Forecast(
                trained
                    .network
                    .predict(&graph.batch(&[instance(inputs, past, cadence, past.cutoff())], depth)),
            )
        };
        Ok(Fit { diverged: trained.diverged, forecast: Box::new(forecast) })
    }
}
