//! A user's own model, written in Python. Each fit has a process, which asks for what it needs. Every answer
//! comes from a `Past`, so it cannot be handed the future. `docs/exchange.md` lists the messages.

mod answers;
mod messages;
mod process;
mod session;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

pub use self::process::stop_python_models;
use super::options::{OptionInfo, SHUFFLE, option};
use super::{ArmOptions, Fit, FitSize, Forecast, KeptNetwork, LearnsFrom, Model, Monitor, Split, Task};
use crate::core::dataset::Past;

/// What a stored arm calls this model, and the option that holds its file.
pub const MODEL_NAME: &str = "python";
pub const SOURCE_OPTION: &str = "model file";
pub const EXTENSION: &str = ".py";
const EPOCHS: &str = "epochs";

/// Any other is the model's own.
pub const PYTHON_OPTIONS: [OptionInfo; 2] = [
    option("threads", "1", "for NumPy, PyTorch and the like; their results may depend on it"),
    option("timeout", "1800", "the seconds that it may go without a word before it is taken to hang"),
];

pub struct PythonModel {
    file: PathBuf,
    /// Those that the model reads.
    options: BTreeMap<String, String>,
    /// Where it has that option.
    epochs: Option<usize>,
    threads: usize,
    timeout: Duration,
}

pub fn build(options: &ArmOptions) -> Result<Box<dyn Model>> {
    let is_ours = |name: &str| {
        [SOURCE_OPTION, SHUFFLE.name].contains(&name) || PYTHON_OPTIONS.iter().any(|ours| ours.name == name)
    };
    let mut own = options.0.clone();
    own.retain(|name, _| !is_ours(name));
    Ok(Box::new(PythonModel {
        file: options.text(SOURCE_OPTION)?.into(),
        epochs: own
            .contains_key(EPOCHS)
            .then(|| options.number(EPOCHS, 1..=session::MOST_EPOCHS))
            .transpose()?,
        options: own,
        threads: options.number("threads", 1..=1024)?,
        timeout: Duration::from_secs(options.number("timeout", 1..=10_000_000)?),
    }))
}

impl Model for PythonModel {
    fn seeds(&self, offered: &[u64]) -> Result<Vec<u64>> {
        Ok(offered.to_vec())
    }

    fn epochs(&self) -> usize {
        self.epochs.unwrap_or(1)
    }

    fn learns_from(&self) -> LearnsFrom {
        LearnsFrom::AllRecords
    }

    fn passes(&self, _: &Split) -> usize {
        self.epochs()
    }

    fn check(&self, _: &FitSize) -> Result<()> {
        ensure!(self.file.is_file(), "there is no file {}", self.file.display());
        Ok(())
    }

    fn fit(&self, task: &Task, monitor: &mut dyn Monitor) -> Result<Fit> {
        match monitor.recall()? {
            Some(kept) => Ok(recalled(kept)),
            None => session::fit(self, task, monitor),
        }
    }
}

/// A day that was not forecast from gets the latest forecast before it.
fn recalled(KeptNetwork { forecasts, .. }: KeptNetwork) -> Fit {
    let forecast = move |past: Past| -> Result<Forecast> {
        let latest = forecasts.range(..=past.cutoff()).next_back();
        Ok(latest.with_context(|| format!("no forecast from {} was kept", past.cutoff()))?.1.clone())
    };
    Fit { diverged: false, forecast: Box::new(forecast), networks: Vec::new() }
}
