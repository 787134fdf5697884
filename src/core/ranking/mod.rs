//! From a model to a list of sites that a city can act on.

mod changes;
mod estimates;
mod export;
mod headline;
mod intervals;
mod options;
mod prediction;
mod reasons;
mod record;
mod row;
mod shares;
mod sites;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result, ensure};

pub use self::changes::{Change, Movement, changes};
use self::estimates::{Estimates, Subject};
pub use self::export::{check_export_path, csv, export, record, site_record};
pub use self::headline::{FEWEST_HELD_OUT, Headline};
use self::intervals::Intervals;
pub use self::intervals::LEVEL;
pub use self::options::{RankBy, RankOptions, Unit};
pub use self::reasons::Reason;
pub use self::record::{Record, YearRecord, by_year};
pub use self::row::{BANDS, Row, band_ends};
use self::sites::Sites;
pub use self::sites::{Site, SiteIds};
use super::dataset::{Coverage, Crash, DAYS_IN_YEAR, Dataset, Day, Period, Segments};
use super::experiment::{FittedCell, Records, fit_until};
use super::models::Arm;

/// A dataset's sites, riskiest first.
pub struct Ranking {
    /// With the junction radius that was used.
    pub options: RankOptions,
    pub rows: Vec<Row>,
    pub headline: Headline,
    /// With only the days and the road user that were asked for.
    pub segments: Segments,
    /// Whether each link lies wholly in one site.
    is_inside: Vec<bool>,
    /// The places of each site's crashes, by the row's `index`.
    crashes: Vec<Vec<u32>>,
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
        ensure!(!options.by.is_count(), "this dataset has no crash records to count");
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

/// Leaves the days and the road user that were asked for.
fn narrow(dataset: &mut Dataset, options: &RankOptions) -> Result<()> {
    let covered = dataset.coverage.period;
    for (option, day) in [("--from", options.from), ("--to", options.to)] {
        ensure!(
            day.is_none_or(|day| covered.contains(day)),
            "{option} must be within the records, which cover {covered}"
        );
    }
    // Records by month are used in whole months.
    let step = |day: Day| dataset.recorded.finest_cadence().step(day, 0);
    let period = Period {
        first: options.from.map_or(covered.first, |day| step(day - 1).last + 1),
        last: options.to.map_or(covered.last, |day| step(day + 1).first - 1),
    };
    ensure!(
        covered.days() == 0 || dataset.coverage.days_within(period) > 0,
        "there are no records between --from and --to"
    );
    dataset.coverage.period = period;
    dataset.crashes.retain(|crash| period.contains(crash.day));
    Ok(())
}

/// `arm` is what made the forecasts.
pub fn rank_by(
    mut dataset: Dataset,
    arm: &Arm,
    forecasts: Forecasts,
    options: &RankOptions,
) -> Result<Ranking> {
    options.check(dataset.recorded)?;
    ensure!(!arm.is_shuffled(), "shuffle=yes is a control for runs, and ranks nothing");
    narrow(&mut dataset, options)?;
    let has_records = !dataset.coverage.is_empty();
    let model = arm.build()?;
    let explainer = || if has_records { model.explainer(&dataset.network) } else { None };
    // Before any crashes are left out, so that every list of these records has the same junctions.
    let (sites, explainer) = rayon::join(|| Sites::new(&dataset, options), explainer);
    let mut sites = sites?;
    if let Some(user) = options.road_user {
        let kept =
            dataset.crashes.iter().zip(sites.homes).filter(|(crash, _)| crash.casualties.include(user));
        sites.homes = kept.map(|(_, home)| home).collect();
        dataset.crashes.retain(|crash| crash.casualties.include(user));
    }
    ensure!(
        !has_records || dataset.crashes.iter().any(|crash| options.weight(crash.casualties) > 0.0),
        "no crash has that road user and severity"
    );
    let segments = Segments::new(dataset, false);
    let subject =
        Subject { segments: &segments, sites: &sites, forecasts, explainer: explainer.as_ref(), options };
    let covered = segments.dataset.coverage.period;
    let past = segments.before(covered.last + 1);
    let last_year = Period::years_ending(covered.last, 1);
    let held_out_period =
        if covered.days() >= 2 * 365 { last_year } else { past.lookback(Some(covered.days() / 2)) };
    let earlier = || {
        Some(held_out_period.first)
            .filter(|_| has_records)
            .and_then(|day| Estimates::new(subject, day, false).ok())
    };
    let (now, earlier) = rayon::join(|| Estimates::new(subject, covered.last + 1, true), earlier);
    let now = now?;

    let (held_out, held_out_crashes) =
        headline::held_out(subject, earlier.as_ref().map(|one| &one.scores[..]), held_out_period);
    let calibrated = earlier.filter(|_| past.covered_days(held_out_period) >= last_year.days());
    let intervals = calibrated.and_then(|earlier| intervals(subject, &earlier, &now, held_out_period));
    let prior = now.prior.as_ref().filter(|_| !options.by.is_count());
    let reasons = prior.map(|prior| reasons::reasons(prior, &now, options.unit));
    let mut crashes = vec![Vec::new(); sites.list.len()];
    for (place, home) in (0..).zip(&sites.homes) {
        if let Some(site) = home {
            crashes[*site as usize].push(place);
        }
    }
    let options = RankOptions { junction_radius: sites.radius, ..options.clone() };
    let is_inside = sites.is_inside.clone();
    let rows = row::rows(&segments.dataset, sites, &now, intervals, reasons, &options);
    let network = &rows[..rows.partition_point(Row::is_in_network)];
    let headline = Headline {
        top: options.top / 100.0,
        sites: network.len(),
        in_sample: network.last().map_or(0.0, |row| row.share_of_crashes),
        in_sample_period: now.period,
        held_out,
        held_out_period,
        held_out_crashes,
    };
    Ok(Ranking { options, rows, headline, segments, is_inside, crashes })
}

/// For the year after `now`, calibrated on how the `earlier` estimates fared in the `year` after them.
fn intervals(
    Subject { segments, sites, options, .. }: Subject,
    earlier: &Estimates,
    now: &Estimates,
    year: Period,
) -> Option<Vec<[f64; 2]>> {
    let totals = |period, power| {
        sites.totals(&segments.dataset, period, |crash| options.weight(crash.casualties).powi(power))
    };
    let records = segments.dataset.coverage.period;
    let dispersion = totals(records, 2).all / totals(records, 1).all;
    Some(Intervals::calibrate(&earlier.expected, &totals(year, 1).by_site)?.around(&now.expected, dispersion))
}

impl Ranking {
    /// The days that it was made from.
    pub fn records(&self) -> Period {
        self.segments.dataset.coverage.period
    }

    pub fn ids(&self) -> Result<SiteIds<'_>> {
        SiteIds::new(&self.segments.dataset.network, self.options.unit)
    }

    /// In all its records, from the first.
    pub fn crashes_at(&self, row: &Row) -> impl DoubleEndedIterator<Item = &Crash> + Clone {
        self.crashes[row.index].iter().map(|&place| &self.segments.dataset.crashes[place as usize])
    }

    pub fn years_at(&self, row: &Row) -> Vec<YearRecord> {
        let dataset = &self.segments.dataset;
        by_year(&Vec::from_iter(self.crashes_at(row)), &dataset.coverage, dataset.recorded)
    }

    /// The links that are wholly the site's. A junction's arms are not.
    pub fn links_within<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = usize> + 'a {
        row.site.links.iter().map(|&link| link as usize).filter(|&link| self.is_inside[link])
    }

    /// The row of a site's id, or at a place in the list, counted from one.
    pub fn find(&self, id_or_place: &str) -> Result<&Row> {
        let unit = self.options.unit.name();
        if let Ok(place) = id_or_place.parse::<usize>() {
            let row = place.checked_sub(1).and_then(|place| self.rows.get(place));
            return row.with_context(|| format!("the list has {} {unit}", self.rows.len()));
        }
        let ids = self.ids()?;
        let found = self
            .rows
            .iter()
            .find(|row| ids.of(&row.site).is_ok_and(|id| id.eq_ignore_ascii_case(id_or_place)));
        found.with_context(|| format!("none of these {unit} has the id `{id_or_place}`; give an id from `rank`, or a place in its list"))
    }

    /// For the files that are written.
    pub fn method(&self) -> String {
        let options = &self.options;
        let mut parts = vec![format!("roadrisk {}", env!("CARGO_PKG_VERSION"))];
        parts.push(
            options.arm.clone() + &options.run.as_ref().map_or(String::new(), |run| format!(" of run {run}")),
        );
        parts.push(format!("{} by {}", options.unit.name(), options.order()));
        if !options.weights.is_empty() {
            parts.push(format!(
                "weights {}",
                Vec::from_iter(options.weights.iter().map(f64::to_string)).join("/")
            ));
        }
        parts.extend(options.junction_radius.map(|metres| format!("crashes within {metres} m")));
        if self.records().days() > 0 {
            parts.push(format!("records from {}", self.records()));
        }
        parts.extend(options.credit.clone());
        parts.join("; ")
    }
}
