//! Empirical Bayes in which each link's prior is learned from the network around it.
//!
//! No covariate of a link holds that link's own crashes. So one NB2 regression on all the records
//! gives both the prior and how far the link's own count should move it.

mod covariates;
mod surroundings;

use anyhow::Result;

use self::covariates::{WeightedCrashes, covariates};
use self::surroundings::Surroundings;
use super::options::{LOOKBACK, option};
use super::{Fit, Forecast, Model, ModelInfo, Monitor, Prior, Task};
use crate::core::dataset::{DAYS_IN_YEAR, Past, Period};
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

impl GraphBayes {
    fn regress<T>(
        self,
        past: Past,
        around: &Surroundings,
        read: impl FnOnce(&NegativeBinomial, &Design, &[&'static str], f64) -> T,
    ) -> T {
        let period = past.lookback(self.lookback);
        let evidence = WeightedCrashes::new(
            past,
            period,
            self.half_life.map_or_else(|| usual_half_life(past, period), f64::from),
        );
        let (labels, columns): (Vec<&str>, Vec<Vec<f64>>) =
            covariates(past, around, &evidence).into_iter().unzip();
        let groups: Vec<usize> =
            past.segments().iter().step_by(past.copies()).map(|segment| segment.class).collect();
        let columns: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
        let design = Design { counts: &evidence.counts, covariates: &columns, groups: &groups, ridge: RIDGE };
        read(&NegativeBinomial::fit(&design), &design, &labels, evidence.days)
    }
}

/// The time in which the mean link has two crashes, within bounds. Where crashes are dense, old
/// ones add little but what has since changed.
fn usual_half_life(past: Past, period: Period) -> f64 {
    let link_days = f64::from(past.covered_days(period)) * past.network().link_count() as f64;
    (2.0 * link_days / past.all_crashes(period).len().max(1) as f64)
        .clamp(2.0 * DAYS_IN_YEAR, 10.0 * DAYS_IN_YEAR)
}

impl Model for GraphBayes {
    fn prior(&self, past: Past) -> Prior {
        self.regress(past, &Surroundings::new(past.network()), Prior::of)
    }

    fn fit(&self, task: &Task, _: &mut dyn Monitor) -> Result<Fit> {
        let model = *self;
        let cadence = task.cadence;
        let around = Surroundings::new(task.past.network());
        Ok(Fit::of(move |past| {
            model.regress(past, &around, |fit, design, _, days| {
                // A link's crashes all go to its first twin.
                let segments = fit
                    .expected(design.counts)
                    .into_iter()
                    .flat_map(|link| [link, 0.0].into_iter().take(past.copies()));
                Forecast::from_totals(segments, days, cadence)
            })
        }))
    }
}
