//! Empirical Bayes, as in the Highway Safety Manual: each segment's count is shrunk towards an NB2
//! safety performance function of its length and class, refitted at every window.

use anyhow::Result;

use super::count::LOOKBACK;
use super::{Fit, Forecast, Model, ModelInfo, Report, Task};
use crate::core::stats::{NegativeBinomial, Site};

pub const INFO: ModelInfo = ModelInfo {
    name: "eb",
    summary: "Empirical Bayes on an NB2 fit to length and road class",
    options: &[&[LOOKBACK]],
    build: |options| Ok(Box::new(EmpiricalBayes { lookback: options.days_or_all(LOOKBACK.name)? })),
};

/// In metres. A sliver of a link would otherwise dominate the fit of log length.
const SHORTEST: f64 = 1.0;

struct EmpiricalBayes {
    lookback: Option<i32>,
}

impl Model for EmpiricalBayes {
    fn fit(&self, task: &Task, _: &mut Report) -> Result<Fit> {
        let (lookback, cadence) = (self.lookback, task.cadence);
        Ok(Fit::of(move |past| {
            let period = past.lookback(lookback);
            let sites: Vec<Site> = (past.segments().iter().zip(past.counts(period)))
                .map(|(segment, count)| Site {
                    count,
                    covariate: segment.length.max(SHORTEST).ln(),
                    group: segment.class,
                })
                .collect();
            let function = NegativeBinomial::fit(&sites);
            Forecast::from_totals(
                sites.iter().map(|site| function.expected(site)),
                past.covered_days(period),
                past,
                cadence,
            )
        }))
    }
}
