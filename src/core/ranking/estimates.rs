//! Each site's observed, predicted and expected crashes a year, from what was known at a cut-off.

use anyhow::{Result, ensure};

use super::prediction::Kinds;
use super::shares::{Share, shares};
use super::sites::{Sites, Totals};
use super::{Forecasts, RankBy, RankOptions, Unit};
use crate::core::dataset::{DAYS_IN_YEAR, Day, Period, Segments};
use crate::core::models::{Explainer, Prior};

/// Severity is mostly chance, so a site's own mix counts for half only at this many crashes.
const SEVERITY_PRIOR: f64 = 30.0;
/// Predictions are brought to the arm's level, as risk drifts, but by no more than this factor: some arms only rank.
const FURTHEST_DRIFT: f64 = 1.5;

/// The figures of each site, and the score that ranks it.
pub struct Estimates {
    /// That `observed` is over.
    pub period: Period,
    pub observed: Vec<f64>,
    /// It is empty unless it was asked for, or sites are ranked by their excess.
    pub predicted: Vec<f64>,
    pub expected: Vec<f64>,
    pub scores: Vec<f64>,
    /// What the weights of a site's own crashes multiply it by, against the usual mix.
    pub severities: Vec<f64>,
    /// The weight of the usual crash.
    pub usual_weight: f64,
    pub shares: Vec<Share>,
    /// Where a regression made the forecast.
    pub prior: Option<Prior>,
}

/// What is ranked, and how.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub segments: &'a Segments,
    pub sites: &'a Sites,
    pub forecasts: Forecasts<'a>,
    /// It gives the same forecasts, with their reasons.
    pub explainer: Option<&'a Explainer>,
    pub options: &'a RankOptions,
}

impl Estimates {
    pub fn new(subject: Subject, cutoff: Day, needs_prediction: bool) -> Result<Self> {
        let Subject { segments, sites, options, .. } = subject;
        let dataset = &segments.dataset;
        let past = segments.before(cutoff);
        let records = past.lookback(None);
        let has_records = !dataset.coverage.is_empty();
        let counts = sites.totals(dataset, records, |_| 1.0);
        let weights = sites.totals(dataset, records, |crash| options.weight(crash.casualties));
        ensure!(weights.all > 0.0 || !has_records, "there are no such crashes before {cutoff}");
        let is_predicted = has_records && (needs_prediction || options.by == RankBy::Excess);
        let predict = || Kinds::of(past, sites, dataset.covariates.len()).predict(&counts.by_site);
        let forecast = || match subject.explainer.map(|explain| explain(past)) {
            Some(prior) => {
                Ok((prior.forecast.iter().map(|daily| daily * DAYS_IN_YEAR).collect(), Some(prior)))
            }
            None => (subject.forecasts)(segments, cutoff).map(|forecast| (forecast, None)),
        };
        let (typical, forecast) = rayon::join(|| is_predicted.then(predict), forecast);
        let (forecast, prior): (Vec<f64>, _) = forecast?;

        let shares = shares(past, dataset, sites);
        let mut crashes = vec![0.0; sites.list.len()];
        for share in &shares {
            crashes[share.site] += share.own * forecast[share.link];
        }
        let usual_weight = if has_records { weights.all / counts.all } else { 1.0 };
        let severity = |(weight, count): (&f64, &f64)| {
            (weight / usual_weight + SEVERITY_PRIOR) / (count + SEVERITY_PRIOR)
        };
        let severities: Vec<f64> = weights.by_site.iter().zip(&counts.by_site).map(severity).collect();
        let expected: Vec<f64> =
            crashes.iter().zip(&severities).map(|(crashes, mix)| crashes * mix * usual_weight).collect();
        let years_of = |period: Period| f64::from(past.covered_days(period).max(1)) / DAYS_IN_YEAR;
        let predicted = match typical {
            Some(typical) => at_present_level(&typical, years_of(records), &crashes, [&counts, &weights]),
            // With no crashes of a site's own to look at, what is expected is what is predicted.
            None if has_records => Vec::new(),
            None => expected.clone(),
        };

        let period = Period::years_ending(cutoff - 1, options.years).overlap(dataset.coverage.period);
        let observed = sites.totals(dataset, period, |crash| options.weight(crash.casualties)).by_site;
        let observed: Vec<f64> = observed.into_iter().map(|weight| weight / years_of(period)).collect();
        let km = |site: usize| (sites.list[site].length / 1000.0).max(shortest_km(options));
        let score = |site: usize| match options.by {
            RankBy::Density => expected[site] / km(site),
            RankBy::Expected => expected[site],
            RankBy::Excess => expected[site] - predicted[site],
            RankBy::Observed => observed[site],
            RankBy::ObservedDensity => observed[site] / km(site),
        };
        let scores = (0..sites.list.len()).map(score).collect();
        Ok(Self { period, observed, predicted, expected, scores, severities, usual_weight, shares, prior })
    }
}

/// From counts over so many `years` to weighted crashes a year now. Each site's factors are those of the other sites.
fn at_present_level(
    typical: &[f64],
    years: f64,
    forecasts: &[f64],
    [counts, weights]: [&Totals; 2],
) -> Vec<f64> {
    let [all_forecast, all_count, all_weight] =
        [forecasts, &counts.by_site, &weights.by_site].map(|all| all.iter().sum::<f64>());
    let of_site = |site: usize| {
        let others = (all_count - counts.by_site[site]).max(1.0);
        let drift = (all_forecast - forecasts[site]) / (others / years);
        let mix = (all_weight - weights.by_site[site]).max(0.0) / others;
        typical[site] / years * drift.clamp(1.0 / FURTHEST_DRIFT, FURTHEST_DRIFT) * mix
    };
    (0..typical.len()).map(of_site).collect()
}

/// A shorter site is ranked as if it were this long, or slivers would lead the list.
fn shortest_km(options: &RankOptions) -> f64 {
    match options.unit {
        Unit::Links => 0.05,
        Unit::Junctions => 1.0,
        Unit::Corridors => 0.4 * options.corridor_length.min(1000.0) / 1000.0,
    }
}
