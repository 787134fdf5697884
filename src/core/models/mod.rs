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
mod layers;
mod options;
#[cfg(test)]
mod parity;
mod predictions;
mod recurrent;
mod sage;
mod training;

use anyhow::Result;

pub use arm::Arm;
pub use device::Device;
pub use empirical_bayes::Prior;
pub use footprint::{Footprint, Workload};
pub use kernels::cpu::{instruction_set, set_threads};
pub use options::{ArmOptions, OptionInfo, SHUFFLE};
pub use training::Monitor;

use super::dataset::{Cadence, Day, Past, Target};

pub const MODELS: &[ModelInfo] = &[
    count::INFO,
    empirical_bayes::INFO,
    graph_bayes::INFO,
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

    /// The optimiser steps in a fit. A model with none needs no training instances.
    fn epochs(&self) -> usize {
        0
    }

    /// What a fit holds beyond the dataset and a few values for each segment.
    fn footprint(&self, _workload: &Workload) -> Footprint {
        Footprint::default()
    }

    /// Refuses, before any work starts, what it could not forecast.
    fn check(&self, _layout: &FitSize) -> Result<()> {
        Ok(())
    }

    /// For a model with no prior of its own, the safety performance function's. `past` has no twins.
    fn prior(&self, past: Past) -> Prior {
        empirical_bayes::EmpiricalBayes { lookback: None }.safety_performance(past)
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

/// All that a model may learn from.
pub struct Task<'a> {
    pub dataset: &'a str,
    pub past: Past<'a>,
    pub cadence: Cadence,
    /// The first target day of each training instance.
    pub instances: &'a [Day],
    pub seed: u64,
    pub device: Device,
}

impl<'a> Task<'a> {
    pub fn new(past: Past<'a>, cadence: Cadence, instances: &'a [Day]) -> Self {
        Self { dataset: "", past, cadence, instances, seed: 0, device: Device::Cpu }
    }

    /// What followed `start`, as `[step][segment]`.
    fn targets(&self, start: Day, target: Target) -> Vec<Vec<u32>> {
        self.cadence.targets(start).map(|step| self.past.totals(step, target)).collect()
    }
}

/// Forecasts the window that starts at the cut-off.
pub type Forecaster = Box<dyn Fn(Past) -> Result<Forecast>>;

/// What fitting a model gives.
pub struct Fit {
    pub diverged: bool,
    pub forecast: Forecaster,
}

impl Fit {
    fn of(forecast: impl Fn(Past) -> Forecast + 'static) -> Self {
        Self { diverged: false, forecast: Box::new(move |past| Ok(forecast(past))) }
    }
}

/// Expected crashes as `[step][segment]`. A single list serves every step.
#[derive(Clone, Debug, PartialEq)]
pub struct Forecast(pub Vec<Vec<f64>>);

impl Forecast {
    pub fn step(&self, step: usize) -> &[f64] {
        &self.0[step % self.0.len()]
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
