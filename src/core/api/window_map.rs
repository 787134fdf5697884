//! A run's own forecast of one test window, with the crashes that it caught and missed.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::kept_fits::KeptFits;
use crate::core::dataset::{Day, Period, Segments};
use crate::core::metrics::Metric;
use crate::core::stats::average_ranks;
use crate::core::store::{RunIdentity, Workspace};

/// Which forecast. The numbers are places in the run's spec.
#[derive(Clone, Debug, PartialEq)]
pub struct MapQuery {
    pub run: RunIdentity,
    pub dataset: usize,
    pub arm: usize,
    pub against: usize,
    /// A hit rate.
    pub metric: Metric,
    /// Unset, the last window, or the last in which `link` had a crash.
    pub window: Option<Day>,
    pub link: Option<usize>,
}

/// A link that had crashes in the window.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LinkOutcome {
    pub link: usize,
    pub crashes: f64,
    /// The share of them that were caught, over the seeds.
    pub caught: f64,
    pub caught_by_baseline: f64,
}

/// One arm's forecast of one window.
pub struct WindowMap {
    pub segments: Segments,
    pub window: Period,
    /// Those that both arms have finished.
    pub windows: Vec<Day>,
    /// For each link, the share of the links that were forecast more crashes. Ties take their middle.
    pub places: Vec<f64>,
    pub places_by_baseline: Vec<f64>,
    /// With the worst loss against the baseline first, and then the misses.
    pub outcomes: Vec<LinkOutcome>,
}

/// One arm in one window, as a mean over its seeds.
struct Forecasted {
    places: Vec<f64>,
    /// By link, the crashes and those of them that were caught.
    caught: BTreeMap<usize, (f64, f64)>,
}

fn forecasted(fits: &KeptFits, window: Day, metric: &Metric) -> Result<Forecasted> {
    let spec = &fits.run.spec;
    let mut cells = fits.cells.clone();
    cells.retain(|&cell| spec.fold(spec.cells[cell]).windows.contains(&window));
    let seeds = fits.map(&cells, |_, fitted| {
        let outcome = fitted.outcome(window)?;
        let credits = metric.credits(&outcome, fitted.segments);
        Ok(credits.map(|credits| (outcome.forecast.totals(spec.cadence.steps_out()), credits)))
    })?;
    let seeds: Vec<_> = seeds.into_iter().flatten().collect();
    ensure!(!seeds.is_empty(), "every fit of that window diverged");
    let copies = fits.segments().copies;
    let mut totals = vec![0.0; fits.segments().dataset.network.link_count()];
    let mut caught: BTreeMap<usize, (f64, f64)> = BTreeMap::new();
    for (forecast, credits) in &seeds {
        for (segment, total) in forecast.iter().enumerate() {
            totals[segment / copies] -= total;
        }
        for credit in credits {
            let (crashes, hits) = caught.entry(credit.segment / copies).or_default();
            *crashes += credit.crashes / seeds.len() as f64;
            *hits += credit.crashes * credit.caught / seeds.len() as f64;
        }
    }
    let places = average_ranks(&totals).into_iter().map(|rank| rank / totals.len() as f64).collect();
    Ok(Forecasted { places, caught })
}

pub fn window_map(workspace: &Workspace, query: &MapQuery) -> Result<WindowMap> {
    let run = workspace.run_with(&query.run)?;
    let spec = &run.spec;
    ensure!(query.metric.has_credits(), "the map takes a hit rate, such as acchr@20");
    let load = |arm: usize| {
        let name = &spec.arms[arm].name;
        ensure!(
            !spec.arms[arm].is_shuffled(),
            "`{name}` is fitted on permuted records, which have no place on a map"
        );
        KeptFits::load(&run, query.dataset, arm)?.with_context(|| format!("no fit of `{name}` has finished"))
    };
    let own = load(query.arm)?;
    let baseline = load(query.against)?;
    let mut windows: Vec<Day> = spec.datasets[query.dataset].windows().collect();
    for fits in [&own, &baseline] {
        windows
            .retain(|day| fits.cells.iter().any(|&cell| spec.fold(spec.cells[cell]).windows.contains(day)));
    }
    let has_crash_on_link = |day: &Day| {
        own.segments()
            .all_crashes(spec.cadence.window(*day))
            .iter()
            .any(|crash| Some(crash.link as usize) == query.link)
    };
    let asked = query.window.filter(|day| windows.contains(day));
    let window = asked.or(windows.iter().copied().rfind(has_crash_on_link)).or(windows.last().copied());
    let window = window.context("the arm and the baseline have finished no window in common")?;
    let ours = forecasted(&own, window, &query.metric)?;
    let theirs = forecasted(&baseline, window, &query.metric)?;
    let mut outcomes = Vec::new();
    for ((link, (crashes, hits)), (_, their_hits)) in ours.caught.into_iter().zip(theirs.caught.into_values())
    {
        outcomes.push(LinkOutcome {
            link,
            crashes,
            caught: hits / crashes,
            caught_by_baseline: their_hits / crashes,
        });
    }
    let gain = |one: &LinkOutcome| (one.crashes * (one.caught - one.caught_by_baseline) * 1e6).round() + 0.0;
    outcomes.sort_by(|a, b| gain(a).total_cmp(&gain(b)).then(a.caught.total_cmp(&b.caught)));
    Ok(WindowMap {
        window: spec.cadence.window(window),
        windows,
        places: ours.places,
        places_by_baseline: theirs.places,
        outcomes,
        segments: own.loaded.own,
    })
}
