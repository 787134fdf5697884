//! Empirical Bayes, as in the Highway Safety Manual: each segment's count is shrunk towards an NB2
//! safety performance function of its length and class, refitted at every window.

use anyhow::Result;

use super::options::LOOKBACK;
use super::{Fit, Forecast, Model, ModelInfo, Monitor, Task};
use crate::core::dataset::{Network, Past, Source, Target};
use crate::core::stats::{Design, NegativeBinomial, mean};

pub const INFO: ModelInfo = ModelInfo {
    name: "eb",
    summary: "Empirical Bayes on an NB2 fit to length and road class",
    options: &[&[LOOKBACK]],
    build: |options| Ok(Box::new(EmpiricalBayes { lookback: options.lookback()? })),
};

/// In metres. A sliver of a link would otherwise dominate the fit of log length.
const SHORTEST: f64 = 1.0;

/// Fits a regression to any past of one network, and says what it made of each segment.
pub type Explainer = Box<dyn Fn(Past) -> Prior + Send + Sync>;

/// What each segment would be expected to have, before its own crashes are looked at.
pub struct Prior {
    /// Crashes a day.
    pub rates: Vec<f64>,
    /// The same once they have been: the model's forecast.
    pub forecast: Vec<f64>,
    /// What raises or lowers each rate from the typical segment's, as logarithms.
    pub reasons: Vec<(Factor, Vec<f64>)>,
}

/// A group of a regression's covariates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Factor {
    Class,
    Length,
    Layout,
    /// These four are crashes on other links.
    Street,
    Junctions,
    CrossStreets,
    Nearby,
    Covariates(Source),
}

impl Prior {
    /// `labels` name the fit's covariates; those with the same label make one reason.
    pub(super) fn of(fit: &NegativeBinomial, design: &Design, labels: &[Factor], days: f64) -> Self {
        let (slopes, levels) = fit.coefficients.split_at(labels.len());
        let mut reasons =
            vec![(Factor::Class, design.groups.iter().map(|group| levels[1 + group]).collect::<Vec<f64>>())];
        for ((&label, slope), column) in labels.iter().zip(slopes).zip(design.covariates) {
            let at = reasons.iter().position(|(known, _)| *known == label).unwrap_or(reasons.len());
            reasons.extend((at == reasons.len()).then(|| (label, vec![0.0; column.len()])));
            for (sum, value) in reasons[at].1.iter_mut().zip(*column) {
                *sum += slope * value;
            }
        }
        for (_, logs) in &mut reasons {
            let typical = mean(logs);
            for log in logs.iter_mut() {
                *log -= typical;
            }
        }
        let daily = |totals: &[f64]| totals.iter().map(|total| total / days.max(1.0)).collect();
        Self { rates: daily(&fit.means), forecast: daily(&fit.expected(design.counts)), reasons }
    }
}

#[derive(Clone, Copy)]
struct EmpiricalBayes {
    lookback: Option<i32>,
}

impl EmpiricalBayes {
    /// `read` also gets the days that the counts cover.
    fn regress<T>(self, past: Past, read: impl FnOnce(&NegativeBinomial, &Design, i32) -> T) -> T {
        let period = past.lookback(self.lookback);
        let counts: Vec<f64> = past.totals(period, Target::Count).into_iter().map(f64::from).collect();
        let (lengths, groups): (Vec<f64>, Vec<usize>) =
            past.segments().iter().map(|one| (one.length.max(SHORTEST).ln(), one.class)).unzip();
        let design = Design { counts: &counts, covariates: &[&lengths], groups: &groups, ridge: 0.0 };
        read(&NegativeBinomial::fit(&design), &design, past.covered_days(period))
    }
}

impl Model for EmpiricalBayes {
    fn explainer(&self, _: &Network) -> Option<Explainer> {
        let model = *self;
        Some(Box::new(move |past| {
            model.regress(past, |fit, design, days| Prior::of(fit, design, &[Factor::Length], days.into()))
        }))
    }

    fn fit(&self, task: &Task, _: &mut dyn Monitor) -> Result<Fit> {
        let model = *self;
        let cadence = task.cadence;
        Ok(Fit::of(move |past| {
            model.regress(past, |fit, design, days| {
                Forecast::from_totals(fit.expected(design.counts), days, cadence)
            })
        }))
    }
}
