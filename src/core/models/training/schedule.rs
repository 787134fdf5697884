//! How long and how fast a network is trained.

use std::f64::consts::PI;

use anyhow::Result;

use super::Curve;
use crate::core::models::options::option;
use crate::core::models::{ArmOptions, OptionInfo};

/// The share of the steps over which the cosine schedule's rate rises.
const WARM_UP: f64 = 0.1;

/// The arguments are the defaults.
pub const fn schedule_options(
    epochs: &'static str,
    rate: &'static str,
    decay: &'static str,
    schedule: &'static str,
) -> [OptionInfo; 4] {
    [
        option("epochs", epochs, "how many times it goes through its training data"),
        option("lr", rate, "Adam's learning rate"),
        option("weight-decay", decay, "L2, added to the gradient"),
        option("schedule", schedule, "the rate is constant, or cosine: it warms up and then falls to zero"),
    ]
}

pub const STOPPING: [OptionInfo; 2] = [
    option("patience", "none", "stop after this many epochs with no gain on validation, and keep the best"),
    option("stop-on", "loss", "what patience watches: loss or acchr@20"),
];

/// An arm's settings for the training loop.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub epochs: usize,
    learning_rate: f64,
    pub(super) weight_decay: f32,
    is_cosine: bool,
    pub(super) patience: Option<usize>,
    watched: Watched,
}

#[derive(Clone, Copy, Debug)]
enum Watched {
    Loss,
    HitRate,
}

impl Schedule {
    /// From [`schedule_options`] and [`STOPPING`].
    pub fn new(options: &ArmOptions) -> Result<Self> {
        let has_patience = options.text("patience")? != "none";
        Ok(Self {
            epochs: options.number("epochs", 1..=100_000)?,
            learning_rate: options.number("lr", 0.0..=1000.0)?,
            weight_decay: options.number("weight-decay", 0.0..=1000.0)?,
            is_cosine: options.choice("schedule", &[("constant", false), ("cosine", true)])?,
            patience: has_patience.then(|| options.number("patience", 1..=100_000)).transpose()?,
            watched: options.choice("stop-on", &[("loss", Watched::Loss), ("acchr@20", Watched::HitRate)])?,
        })
    }

    /// For the step that is this share of the way through the training.
    pub(super) fn rate(self, progress: f64) -> f64 {
        if !self.is_cosine {
            return self.learning_rate;
        }
        let fallen = ((progress - WARM_UP) / (1.0 - WARM_UP)).max(0.0);
        self.learning_rate * (progress / WARM_UP).min(1.0) * (1.0 + (PI * fallen).cos()) / 2.0
    }

    /// The first of the best on validation, where it has patience.
    pub(super) fn best_epoch(self, curve: &Curve) -> Option<usize> {
        self.patience?;
        let best = curve.validation.iter().min_by(|(_, a), (_, b)| match self.watched {
            Watched::Loss => a.loss.total_cmp(&b.loss),
            Watched::HitRate => b.hit_rate.total_cmp(&a.hit_rate),
        });
        best.map(|&(epoch, _)| epoch)
    }

    pub(super) fn has_lost_patience(self, curve: &Curve) -> bool {
        let best = self.best_epoch(curve);
        best.zip(self.patience).is_some_and(|(best, patience)| curve.epochs() >= best + patience)
    }
}
