//! From a model to a list of sites that a city can act on.

mod estimates;
mod export;
mod intervals;
mod options;
mod sites;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
use serde::Serialize;

use self::estimates::Estimates;
pub use self::export::{check_export_path, csv, export, record};
use self::intervals::Intervals;
pub use self::intervals::LEVEL;
pub use self::options::{RankBy, RankOptions, Unit};
pub use self::sites::Site;
use self::sites::Sites;
use super::dataset::{Casualties, Coverage, DAYS_IN_YEAR, Dataset, Day, Period, Segments, Severity};
use super::experiment::{FittedCell, Records, fit_until};
use super::models::Arm;
use super::stats::{Histogram, TopK};

/// The years that observed crashes are counted over.
const OBSERVED_DAYS: i32 = 1826;
const YEAR: i32 = 365;

/// Rates are crashes a year, weighted by severity if that was asked for.
#[derive(Clone, Debug)]
pub struct Row {
    /// Tied sites share one.
    pub rank: usize,
    pub site: Site,
    /// What it is ranked by.
    pub score: f64,
    pub crashes: usize,
    /// Crashes that killed or seriously injured someone, where severity is recorded.
    pub ksi: Option<usize>,
    pub observed: f64,
    /// For a site like this, before its own crashes are looked at.
    pub predicted: f64,
    pub expected: f64,
    /// For the next twelve months. It needs two years of records.
    pub interval: Option<[f64; 2]>,
    /// What multiplies the typical link's prediction, strongest first. For links only.
    pub reasons: Vec<(&'static str, f64)>,
}

/// The share of the crashes on the sites at the top.
#[derive(Clone, Debug, Serialize)]
pub struct Headline {
    /// Of the network's length, or of its junctions.
    pub top: f64,
    pub in_sample: f64,
    pub in_sample_period: Period,
    /// With the ranking made from the records before `held_out_period`.
    pub held_out: Option<f64>,
    pub held_out_period: Period,
}

/// A dataset's sites, riskiest first.
pub struct Ranking {
    pub options: RankOptions,
    /// Best first.
    pub rows: Vec<Row>,
    pub headline: Headline,
    /// With only the crashes that were counted.
    pub segments: Segments,
}

/// Gives each link's expected crashes a year, from what was known of the segments before a day.
pub type Forecasts<'a> = &'a (dyn Fn(&Segments, Day) -> Result<Vec<f64>> + Sync);

/// Each link's, at the rate of the window that begins on `cutoff`.
pub fn crashes_a_year(fitted: &FittedCell, cutoff: Day) -> Result<Vec<f64>> {
    let forecast = fitted.forecast(cutoff)?;
    ensure!(!fitted.fit.diverged && forecast.is_finite(), "the fit diverged; try another arm");
    let steps_a_year = DAYS_IN_YEAR / fitted.cadence.mean_days();
    let twins = forecast.totals(1);
    Ok(twins.chunks(fitted.segments.copies).map(|link| steps_a_year * link.iter().sum::<f64>()).collect())
}

/// By the options' arm, fitted now as a run would fit it. `others` are the datasets that it learns from too.
pub fn rank(mut dataset: Dataset, others: &[(String, Segments)], options: &RankOptions) -> Result<Ranking> {
    let arm = Arm::parse(&options.arm)?;
    let model = arm.build()?;
    if dataset.coverage.is_empty() {
        ensure!(
            !others.is_empty(),
            "this dataset has no crash records; rank it by what others teach, as --arm road-gnn:train-on=A/B"
        );
        dataset.coverage = Coverage::nothing_before(chrono::Local::now().date_naive().into());
    }
    let forecasts = |own: &Segments, cutoff| {
        crashes_a_year(&fit_until(&*model, Records { own, others }, cutoff)?, cutoff)
    };
    rank_by(dataset, &arm, &forecasts, options)
}

/// `arm` is what made the forecasts.
pub fn rank_by(
    mut dataset: Dataset,
    arm: &Arm,
    forecasts: Forecasts,
    options: &RankOptions,
) -> Result<Ranking> {
    options.check(dataset.recorded)?;
    if let Some(user) = options.road_user {
        dataset.crashes.retain(|crash| crash.casualties.include(user));
    }
    ensure!(
        dataset.coverage.is_empty()
            || dataset.crashes.iter().any(|crash| options.weight(crash.casualties) > 0.0),
        "no crash has that road user and severity"
    );
    ensure!(!arm.is_shuffled(), "shuffle=yes is a control for runs, and ranks nothing");
    let model = arm.build()?;
    let segments = Segments::new(dataset, false);
    let sites = Sites::new(&segments.dataset.network, options.unit)?;
    let covered = segments.dataset.coverage.period;
    let past = segments.before(covered.last + 1);
    let held_out_period = past.lookback(Some(YEAR.min(covered.days() / 2)));
    let at = |cutoff| Estimates::new(&segments, cutoff, &*model, forecasts, &sites, options);
    let earlier = || if covered.days() > 0 { at(held_out_period.first).ok() } else { None };
    let (now, earlier) = rayon::join(|| at(covered.last + 1), earlier);
    let now = now?;

    let in_sample_period = past.lookback(Some(OBSERVED_DAYS)).overlap(covered);
    let weighted = |period| sites.totals(past, period, |casualties| options.weight(casualties));
    let [(observed, observed_all), (later, later_all)] = [in_sample_period, held_out_period].map(weighted);
    let caught = |estimates: &Estimates, crashes: &[f64], all: f64| {
        let items =
            estimates.scores.iter().copied().zip(sites.list.iter().map(|site| site.cost(options.unit)));
        let top = TopK::new(&Histogram::new(items.clone()), options.top / 100.0 * sites.whole_cost);
        Some(top.caught(items.zip(crashes.iter().copied())).fair / all).filter(|share| share.is_finite())
    };
    let headline = Headline {
        top: options.top / 100.0,
        in_sample: caught(&now, &observed, observed_all).unwrap_or_default(),
        in_sample_period,
        held_out: earlier.as_ref().and_then(|earlier| caught(earlier, &later, later_all)),
        held_out_period,
    };
    let intervals = earlier
        .filter(|_| past.covered_days(held_out_period) >= YEAR)
        .and_then(|earlier| Intervals::calibrate(&earlier.expected, &later));
    let squared_weights =
        sites.totals(past, in_sample_period, |casualties| options.weight(casualties).powi(2)).1;
    let dispersion = squared_weights / observed_all.max(f64::MIN_POSITIVE);
    let intervals = intervals.map(|intervals| intervals.around(&now.expected, dispersion));

    let count = |is_counted: fn(Casualties) -> bool| {
        sites.totals(past, in_sample_period, |casualties| is_counted(casualties).into()).0
    };
    let crashes = count(|_| true);
    let ksi = count(|casualties| casualties.worst().is_some_and(|worst| worst <= Severity::Serious));
    let years = f64::from(past.covered_days(in_sample_period).max(1)) / DAYS_IN_YEAR;
    let levels = Histogram::new(now.scores.iter().map(|&score| (score, 1.0)));
    let row = |(index, site): (usize, Site)| Row {
        rank: levels.place(now.scores[index]).0 as usize + 1,
        score: now.scores[index],
        crashes: crashes[index] as usize,
        ksi: past.recorded().knows_serious().then_some(ksi[index] as usize),
        observed: observed[index] / years,
        predicted: now.predicted[index],
        expected: now.expected[index],
        interval: intervals.as_ref().map(|all| all[index]),
        reasons: if options.unit == Unit::Links { now.reasons(index) } else { Vec::new() },
        site,
    };
    let mut rows: Vec<Row> = sites.list.into_iter().enumerate().map(row).collect();
    rows.sort_by_key(|row| row.rank);
    Ok(Ranking { options: options.clone(), rows, headline, segments })
}

impl Row {
    pub fn excess(&self) -> f64 {
        self.expected - self.predicted
    }

    pub fn why(&self, between: &str) -> String {
        self.reasons
            .iter()
            .map(|(reason, factor)| format!("×{factor:.1} {reason}"))
            .collect::<Vec<_>>()
            .join(between)
    }
}
