//! The networks that read a sequence of steps on the line graph, with attention and a GRU.

mod footprint;
pub mod gat_gru;
mod network;
#[cfg(test)]
mod plain;
pub mod stzitd;
#[cfg(test)]
mod tests;

use anyhow::Result;

use self::network::{RecurrentNetwork, RecurrentShape};
use super::device::OnDevice;
use super::kernels::Kernels;
use super::layers::{Graph, Initialiser, Instance};
use super::options::option;
use super::training::Schedule;
use super::{ArmOptions, Fit, Footprint, Forecast, Model, Monitor, OptionInfo, Task, Workload};
use crate::core::dataset::{Past, Target};
use crate::core::features::{FeatureSet, Inputs, Scaler, Scaling};

const INPUTS: [OptionInfo; 4] = [
    option("history", "5y", "the longest history feature"),
    option(
        "features",
        "paper",
        "basic, paper, all, casualties, traffic, places, areas, road or class; join with /",
    ),
    option("scaling", "tamed", "tamed (clipped z-score of the logarithm), z or rank"),
    option("bias", "random", "the output starts at random, or at the base-rate, which overfits sooner"),
];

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
    features: FeatureSet,
    scaling: Scaling,
    target: Target,
    start_at_base_rate: bool,
}

impl Recurrent {
    fn new(options: &ArmOptions, shape: RecurrentShape) -> Result<Self> {
        let scalings = [("tamed", Scaling::ClippedLog), ("z", Scaling::Plain), ("rank", Scaling::Rank)];
        Ok(Self {
            shape,
            schedule: Schedule::new(options)?,
            features: FeatureSet::new(options.days("history")?, options.text("features")?)?,
            scaling: options.choice("scaling", &scalings)?,
            target: options.target()?,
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
        let instance = |(inputs, &start)| Instance {
            inputs: scaler.apply(inputs),
            counts: task.targets(start, self.target),
        };
        (inputs.into_iter().zip(task.instances).map(instance).collect(), scaler)
    }

    /// Where the mean's logit starts.
    fn centre(&self, instances: &[Instance]) -> f32 {
        // Half a crash is added so that the rate is never zero. π starts near a half, so the mean at twice the rate.
        let cells = || instances.iter().flat_map(|instance| instance.counts.iter().flatten());
        let rate = (cells().map(|&count| f64::from(count)).sum::<f64>() + 0.5) / cells().count() as f64;
        if self.start_at_base_rate { (2.0 * rate).exp_m1().ln() as f32 } else { 0.0 }
    }
}

impl Model for Recurrent {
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

impl OnDevice for (&Recurrent, &Task<'_>, &mut dyn Monitor) {
    type Output = Fit;

    fn run<B: Kernels>(self, device: &B::Device) -> Result<Fit> {
        let (model, task, monitor) = self;
        let (instances, scaler) = model.instances(task);
        let features = model.features.list(task.past);
        let cadence = task.cadence;
        let shape = model.shape;
        let init = &mut Initialiser::new(task.seed, device);
        let network =
            RecurrentNetwork::new(shape, features.len(), cadence.steps_out(), model.centre(&instances), init);
        let graph =
            Graph::<B>::new(task.past.neighbours(), shape.layers_each_step(), shape.likelihood, device);
        let batches = graph.batches(&instances);
        drop(instances);

        let loss = |network: &RecurrentNetwork<_>, batch: &_, _| network.loss(batch);
        let trained = model.schedule.train(network, &batches, task.instances.len(), loss, monitor)?;
        let per_unit = task.past.crashes_per_unit(model.target);
        let forecast = move |past: Past| {
            let inputs = scaler.apply(Inputs::new(past, cadence, &features));
            let unknown = Instance { inputs, counts: vec![vec![0; past.segments().len()]] };
            Ok(Forecast(trained.network.predict(&graph.batch(&[unknown]))).times(per_unit))
        };
        Ok(Fit { diverged: trained.diverged, forecast: Box::new(forecast) })
    }
}
