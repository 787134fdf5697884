//! Models: fit on the past, then forecast a window. The only module that uses burn.

mod arm;
mod count;
#[cfg(feature = "cuda")]
mod cuda;
mod device;
mod empirical_bayes;
mod gat_gru;
mod kernels;
mod layers;
mod options;
mod training;

use anyhow::Result;

pub use arm::Arm;
pub use device::{Device, Gpu, Survey};
pub use kernels::cpu::{instruction_set, set_threads};
pub use options::{OptionInfo, Options};

use super::dataset::{Cadence, Day, Past};

pub const MODELS: &[ModelInfo] = &[count::INFO, empirical_bayes::INFO, gat_gru::INFO];

pub struct ModelInfo {
    pub name: &'static str,
    pub summary: &'static str,
    pub options: &'static [&'static [OptionInfo]],
    build: fn(&Options) -> Result<Box<dyn Model>>,
}

pub trait Model: Send + Sync {
    /// Whether the seed changes the fit.
    fn is_seeded(&self) -> bool {
        false
    }

    /// The optimiser steps in a fit. A model with none needs no training instances.
    fn epochs(&self) -> usize {
        0
    }

    /// `report` gets each epoch's loss, and stops the fit by returning an error.
    fn fit(&self, task: &Task, report: &mut Report) -> Result<Fit>;
}

pub type Report<'a> = dyn FnMut(f32) -> Result<()> + 'a;

/// All that a model may learn from.
pub struct Task<'a> {
    pub past: Past<'a>,
    pub cadence: Cadence,
    /// The first target day of each training instance.
    pub instances: &'a [Day],
    pub seed: u64,
    pub device: Device,
}

pub struct Fit {
    pub diverged: bool,
    /// Forecasts the window that starts at the cut-off.
    pub forecast: Box<dyn Fn(Past) -> Forecast>,
}

impl Fit {
    fn of(forecast: impl Fn(Past) -> Forecast + 'static) -> Self {
        Self { diverged: false, forecast: Box::new(forecast) }
    }
}

/// Expected crashes as `[step][segment]`. A single list serves every step.
#[derive(Clone, Debug, PartialEq)]
pub struct Forecast(pub Vec<Vec<f64>>);

impl Forecast {
    pub fn is_finite(&self) -> bool {
        self.0.iter().flatten().all(|value| value.is_finite())
    }

    /// Whether no step tells any two segments apart.
    pub fn is_flat(&self) -> bool {
        self.0.iter().all(|step| step.iter().all(|value| *value == step[0]))
    }

    /// Spreads crashes expected over `days` evenly, into one step of the window at the cut-off.
    fn from_totals(totals: impl IntoIterator<Item = f64>, days: i32, past: Past, cadence: Cadence) -> Self {
        let share = f64::from(cadence.step(past.cutoff(), 0).days()) / f64::from(days.max(1));
        Self(vec![totals.into_iter().map(|total| total * share).collect()])
    }
}
