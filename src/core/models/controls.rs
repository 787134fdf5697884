//! Rankings that know nothing of crashes.

use anyhow::Result;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Fit, Forecast, Model, ModelInfo, Monitor, Task};
use crate::core::dataset::Day;

pub const CONSTANT: ModelInfo = ModelInfo {
    name: "constant",
    summary: "a control: the same score everywhere",
    options: &[],
    build: |_| Ok(Box::new(ControlArm::Constant)),
};

pub const RANDOM: ModelInfo = ModelInfo {
    name: "random",
    summary: "a control: a random order in each window",
    options: &[],
    build: |_| Ok(Box::new(ControlArm::Random)),
};

pub const LENGTH: ModelInfo = ModelInfo {
    name: "length",
    summary: "a control: the longest links first",
    options: &[],
    build: |_| Ok(Box::new(ControlArm::Length)),
};

#[derive(Clone, Copy, PartialEq)]
enum ControlArm {
    Constant,
    Random,
    Length,
}

fn generator(seed: u64, day: Day) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(day.0 as u64);
    random
}

impl Model for ControlArm {
    fn seeds(&self, offered: &[u64]) -> Result<Vec<u64>> {
        Ok(if *self == Self::Random { offered.to_vec() } else { Vec::new() })
    }

    fn fit(&self, task: &Task, _: &mut dyn Monitor) -> Result<Fit> {
        let control = *self;
        let seed = task.seed;
        let cadence = task.cadence;
        let period = task.past.lookback(None);
        let crashes = task.past.all_crashes(period).len().max(1) as f64;
        let days = task.past.covered_days(period);
        Ok(Fit::of(move |past| {
            let mut random = generator(seed, past.cutoff());
            let weight = |length: f64| match control {
                Self::Constant => 1.0,
                Self::Random => random.random(),
                Self::Length => length,
            };
            let weights: Vec<f64> =
                past.segments().iter().map(|segment| segment.length).map(weight).collect();
            let each = crashes / weights.iter().sum::<f64>();
            Forecast::from_totals(weights, days, cadence).times(each)
        }))
    }
}
