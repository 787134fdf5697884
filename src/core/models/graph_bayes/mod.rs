//! Empirical Bayes in which each link's prior is learned from the network around it.
//!
//! No covariate of a link holds that link's own crashes. So one NB2 regression on all the records
//! gives both the prior and how far the link's own count should move it.

mod covariates;
mod surroundings;

use anyhow::Result;

use self::covariates::covariates;
pub(super) use self::covariates::{COLUMNS_OF_ANY_TOWN, WeightedCrashes};
pub(super) use self::surroundings::Surroundings;
use super::options::{LOOKBACK, option};
use super::{Explainer, Factor, Fit, Forecast, Model, ModelInfo, Monitor, Prior, Task};
use crate::core::dataset::{DAYS_IN_YEAR, Network, Past, Period};
use crate::core::stats::{Design, NegativeBinomial};

pub const INFO: ModelInfo = ModelInfo {
    name: "graph-bayes",
    summary: "Empirical Bayes with a prior learned from the surrounding network",
    options: &[&[
        LOOKBACK,
        option(
            "half-life",
            "auto",
            "the age at which a crash counts half; auto is shorter where crashes are dense",
        ),
    ]],
    build: |options| {
        Ok(Box::new(GraphBayes {
            lookback: options.lookback()?,
            half_life: options.days_or("half-life", "auto")?,
        }))
    },
};

/// On standardised covariates. It matters only where there are few crashes.
const RIDGE: f64 = 5.0;

#[derive(Clone, Copy)]
struct GraphBayes {
    lookback: Option<i32>,
    half_life: Option<i32>,
}

/// Each link's crashes, beside what may explain them.
pub(super) struct Regression {
    pub evidence: WeightedCrashes,
    /// Standardised.
    pub columns: Vec<Vec<f64>>,
    labels: Vec<Factor>,
    groups: Vec<usize>,
}

impl Regression {
    pub fn new(past: Past, around: &Surroundings, evidence: WeightedCrashes) -> Self {
        let (labels, columns) = covariates(past, around, &evidence).into_iter().unzip();
        let groups = past.segments().iter().step_by(past.copies()).map(|segment| segment.class).collect();
        Self { evidence, columns, labels, groups }
    }

    fn with_design<T>(&self, read: impl FnOnce(&Design) -> T) -> T {
        let columns: Vec<&[f64]> = self.columns.iter().map(Vec::as_slice).collect();
        read(&Design {
            counts: &self.evidence.counts,
            covariates: &columns,
            groups: &self.groups,
            ridge: RIDGE,
        })
    }

    pub fn fit(&self) -> NegativeBinomial {
        self.with_design(NegativeBinomial::fit)
    }
}

impl GraphBayes {
    fn regression(self, past: Past, around: &Surroundings) -> Regression {
        let period = past.lookback(self.lookback);
        let half_life = self.half_life.map_or_else(|| usual_half_life(past, period), f64::from);
        Regression::new(past, around, WeightedCrashes::new(past, around, period, half_life, |_| true))
    }
}

/// The time in which the mean link has two crashes, within bounds. Where crashes are dense, old
/// ones add little but what has since changed.
pub(super) fn usual_half_life(past: Past, period: Period) -> f64 {
    let link_days = f64::from(past.covered_days(period)) * past.network().link_count() as f64;
    (2.0 * link_days / past.all_crashes(period).len().max(1) as f64)
        .clamp(2.0 * DAYS_IN_YEAR, 10.0 * DAYS_IN_YEAR)
}

impl Model for GraphBayes {
    fn explainer(&self, network: &Network) -> Option<Explainer> {
        let model = *self;
        let around = Surroundings::new(network);
        Some(Box::new(move |past| {
            let regression = model.regression(past, &around);
            let days = regression.evidence.days;
            regression.with_design(|design| Prior::of(&regression.fit(), design, &regression.labels, days))
        }))
    }

    fn fit(&self, task: &Task, _: &mut dyn Monitor) -> Result<Fit> {
        let model = *self;
        let cadence = task.cadence;
        let around = Surroundings::new(task.past.network());
        Ok(Fit::of(move |past| {
            let regression = model.regression(past, &around);
            let expected = regression.fit().expected(&regression.evidence.counts);
            Forecast::from_totals(past.on_first_twins(expected), regression.evidence.days, cadence)
        }))
    }
}
