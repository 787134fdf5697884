//! What a network's outputs mean, and so what its loss is.

use burn::prelude::Backend;

use super::Matrix;

/// The least Poisson rate or Tweedie mean.
pub const LEAST_RATE: f32 = 1e-8;
pub const LEAST_DISPERSION: f32 = 1e-3;
/// A learned power stays in this range: on whole numbers the density has no bound as it nears 1.
pub const LEAST_POWER: f32 = 1.05;
pub const POWER_SPAN: f32 = 0.9;
/// The most that a log rate counts for.
pub const MOST_LOG_RATE: f32 = 30.0;

/// The logits are blocks as wide as the targets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Likelihood {
    /// The rate `λ = softplus`, and the chance of a sure zero `π = sigmoid`.
    ZeroInflatedPoisson,
    /// The mean `μ = softplus`, `π = sigmoid`, the dispersion `φ = softplus`, and the power
    /// `ρ = sigmoid`, whose block is ignored when the power is given.
    ZeroInflatedTweedie { power: Option<f32> },
    /// The log odds of any crash. A target is the share of periods that had one.
    Bernoulli { positive_weight: f32 },
    /// The log rate. A target is a mean count, and the loss leaves out `ln y!`.
    Poisson,
}

impl Likelihood {
    pub fn blocks(self) -> usize {
        match self {
            Self::ZeroInflatedPoisson => 2,
            Self::ZeroInflatedTweedie { .. } => 4,
            Self::Bernoulli { .. } | Self::Poisson => 1,
        }
    }

    /// What it is given of a step with this many crashes.
    pub fn target(self, crashes: u32) -> f32 {
        match self {
            Self::Bernoulli { .. } => f32::from(crashes > 0),
            _ => crashes as f32,
        }
    }

    /// The expected target, given each block's logit.
    pub fn mean(self, logit: impl Fn(usize) -> f64) -> f64 {
        let softplus = |x: f64| (-x.abs()).exp().ln_1p() + x.max(0.0);
        match self {
            Self::ZeroInflatedPoisson | Self::ZeroInflatedTweedie { .. } => {
                softplus(logit(0)) / (1.0 + logit(1).exp())
            }
            // The Poisson rate that gives this chance of a crash, once the weighting is undone.
            Self::Bernoulli { positive_weight } => softplus(logit(0) - f64::from(positive_weight).ln()),
            Self::Poisson => logit(0).exp(),
        }
    }
}

/// The observed counts, and how a forecast is scored against them.
#[derive(Clone, Debug)]
pub struct Targets<B: Backend> {
    /// `[sequences, padded steps]`, negative in the padding.
    pub counts: Matrix<B>,
    /// One over the number of cells in an instance.
    pub weight: f32,
    pub likelihood: Likelihood,
}
