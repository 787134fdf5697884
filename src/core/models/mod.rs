//! Models: fit on the past, then forecast a window. The only module that uses burn.

mod arm;
mod controls;
mod count;
mod device;
mod empirical_bayes;
mod ensemble;
mod footprint;
mod graph_bayes;
mod kernels;
mod labels;
mod layers;
mod logits;
mod options;
#[cfg(test)]
mod parity;
pub mod plain;
mod predictions;
mod python;
mod recurrent;
mod road_gnn;
mod sage;
mod search_space;
mod sequences;
mod split;
mod task;
mod training;
mod validation;
mod written;

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;

pub use arm::Arm;
pub use device::Device;
pub use empirical_bayes::{Explainer, Factor, Prior};
pub use footprint::{Footprint, Workload};
pub use kernels::cpu::{instruction_set, set_threads};
pub use options::{ArmOptions, LABEL, OptionInfo, SHUFFLE};
pub use python::{PYTHON_OPTIONS, stop_python_models};
pub use search_space::{MOST_TRIALS, trials_of};
pub use split::Split;
pub use task::{LearnsFrom, Task};
pub use training::{Curve, KeptNetwork, Monitor};
pub use validation::{Validated, Validation};
pub use written::{Setting, WrittenArm};

use super::dataset::{Cadence, Day, Network, Past};

pub const MODELS: &[ModelInfo] = &[
    count::INFO,
    empirical_bayes::INFO,
    graph_bayes::INFO,
    road_gnn::INFO,
    recurrent::gat_gru::INFO,
    recurrent::stzitd::INFO,
    count::HISTORICAL_AVERAGE,
    sage::OCCURRENCE,
    sage::COUNT,
    controls::CONSTANT,
    controls::RANDOM,
    controls::LENGTH,
    predictions::INFO,
];

/// A model's entry in the list of models.
pub struct ModelInfo {
    pub name: &'static str,
    pub summary: &'static str,
    options: &'static [&'static [OptionInfo]],
    build: fn(&ArmOptions) -> Result<Box<dyn Model>>,
}

impl ModelInfo {
    /// The model at its defaults, trained for at most this many epochs. `None` if it needs a file.
    pub fn brief_arm(&self, epochs: usize) -> Option<String> {
        let is_trained = Arm::parse(self.name).ok()?.build().ok()?.epochs() > 0;
        Some(if is_trained { format!("{}:epochs={epochs}", self.name) } else { self.name.to_owned() })
    }

    pub fn all_options(&self) -> impl Iterator<Item = &'static OptionInfo> {
        self.options.iter().copied().flatten()
    }
}

/// What is fitted to the past, and forecasts the held-out windows.
pub trait Model: Send + Sync {
    /// The seeds to fit it with, given the run's. None, if a seed changes nothing.
    fn seeds(&self, _offered: &[u64]) -> Result<Vec<u64>> {
        Ok(Vec::new())
    }

    /// A model with none is not trained.
    fn epochs(&self) -> usize {
        0
    }

    fn learns_from(&self) -> LearnsFrom {
        LearnsFrom::Nothing
    }

    /// The forward and backward passes over the whole network of roads, if it does not stop early.
    fn passes(&self, split: &Split) -> usize {
        let is_all = self.learns_from() == LearnsFrom::AllPeriods;
        self.epochs() * if is_all { split.all_periods.len() } else { split.instances.len() }
    }

    /// The names of the datasets that it also learns from.
    fn other_datasets(&self) -> Vec<String> {
        Vec::new()
    }

    /// What a fit holds beyond the dataset and a few values for each segment.
    fn footprint(&self, _workload: &Workload) -> Footprint {
        Footprint::default()
    }

    /// Refuses, before any work starts, what it could not forecast.
    fn check(&self, _layout: &FitSize) -> Result<()> {
        Ok(())
    }

    /// For a model whose forecast is a regression's, moved by each link's own crashes. It is given no twins.
    fn explainer(&self, _network: &Network) -> Option<Explainer> {
        None
    }

    fn fit(&self, task: &Task, monitor: &mut dyn Monitor) -> Result<Fit>;
}

/// What a model will be asked for on one dataset.
pub struct FitSize<'a> {
    pub dataset: &'a str,
    pub segments: usize,
    pub cadence: Cadence,
    pub windows: Vec<Day>,
}

/// Forecasts the window that starts at the cut-off.
pub type Forecaster = Box<dyn Fn(Past) -> Result<Forecast>>;

/// What fitting a model gives.
pub struct Fit {
    pub diverged: bool,
    pub forecast: Forecaster,
    /// Those that it trained, in order. A Python model's gains each forecast as it is made.
    pub networks: Vec<Rc<RefCell<KeptNetwork>>>,
}

impl Fit {
    pub fn of(forecast: impl Fn(Past) -> Forecast + 'static) -> Self {
        Self { diverged: false, forecast: Box::new(move |past| Ok(forecast(past))), networks: Vec::new() }
    }
}

/// Expected crashes as `[step][segment]`. A single list serves every step.
#[derive(Clone, Debug, PartialEq)]
pub struct Forecast(pub Vec<Vec<f64>>);

impl Forecast {
    pub fn step(&self, step: usize) -> &[f64] {
        &self.0[step % self.0.len()]
    }

    /// Each segment's expected crashes in a window of this many steps.
    pub fn totals(&self, steps: usize) -> Vec<f64> {
        let repeats = steps as f64 / self.0.len() as f64;
        (0..self.0[0].len())
            .map(|segment| repeats * self.0.iter().map(|step| step[segment]).sum::<f64>())
            .collect()
    }

    pub fn is_finite(&self) -> bool {
        self.0.iter().flatten().all(|value| value.is_finite())
    }

    /// Whether no step tells any two segments apart.
    pub fn is_flat(&self) -> bool {
        self.0.iter().all(|step| step.iter().all(|value| *value == step[0]))
    }

    fn times(mut self, factor: f64) -> Self {
        for value in self.0.iter_mut().flatten() {
            *value *= factor;
        }
        self
    }

    /// Spreads crashes expected over `days` evenly, into one step.
    fn from_totals(totals: impl IntoIterator<Item = f64>, days: impl Into<f64>, cadence: Cadence) -> Self {
        Self(vec![totals.into_iter().collect()]).times(cadence.mean_days() / days.into().max(1.0))
    }
}
