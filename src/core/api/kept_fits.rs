//! Working from the fits that a run kept.

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use crate::core::analysis::CreditsByWindow;
use crate::core::dataset::{Day, Segments};
use crate::core::experiment::{CellResult, FittedCell, Health};
use crate::core::metrics::Metric;
use crate::core::names::unknown;
use crate::core::ranking::crashes_a_year;
use crate::core::store::{LoadedRecords, Run};

/// The place of the arm with this name, or that the search with this text chose. With no name, it is the
/// only arm or the only tuned one.
pub(super) fn arm_named(run: &Run, name: Option<&str>) -> Result<usize> {
    let spec = &run.spec;
    let names = || spec.arms.iter().map(|arm| arm.name.as_str());
    let Some(name) = name else {
        return match (&spec.arms[..], &spec.searches[..]) {
            ([_], _) => Ok(0),
            (_, [only]) => Ok(only.arm),
            _ => bail!("choose one of the run's arms with --arm: {}", names().collect::<Vec<_>>().join("  ")),
        };
    };
    let found = (0..spec.arms.len()).find(|&arm| spec.arms[arm].name == name || spec.typed_name(arm) == name);
    found.ok_or_else(|| unknown("arm", name, names()))
}

/// The finished test cells of one arm on one dataset, with their records.
pub(super) struct KeptFits<'a> {
    pub run: &'a Run,
    /// In the order of the spec's cells. There is at least one.
    pub cells: Vec<usize>,
    pub loaded: LoadedRecords,
}

impl<'a> KeptFits<'a> {
    /// `None` if none has finished.
    pub fn load(run: &'a Run, dataset: usize, arm: usize) -> Result<Option<Self>> {
        let mut cells = run.finished_cells();
        cells.retain(|&index| {
            let cell = run.spec.cells[index];
            (cell.dataset, cell.arm, cell.trial) == (dataset, arm, None)
        });
        cells.sort_unstable();
        let Some(&first) = cells.first() else { return Ok(None) };
        Ok(Some(Self { run, loaded: run.load_records(run.spec.cells[first])?, cells }))
    }

    /// Several cells at once, in their order.
    pub fn map<T: Send>(
        &self,
        cells: &[usize],
        work: impl Fn(usize, &FittedCell) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        cells.par_iter().map(|&index| work(index, &self.run.recall(index, self.loaded.records())?)).collect()
    }

    /// Those of the last fold that learned from nothing on or after `day`.
    pub fn latest_before(&self, day: Day) -> Vec<usize> {
        let spec = &self.run.spec;
        let mut cells = self.cells.clone();
        cells.retain(|&index| {
            !spec.cells[index].is_trained() || spec.fold(spec.cells[index]).windows[0] <= day
        });
        let last = cells.iter().map(|&index| spec.cells[index].fold).max();
        cells.retain(|&index| Some(spec.cells[index].fold) == last);
        cells
    }

    /// The mean over the seeds whose fits are sound.
    pub fn crashes_a_year(&self, cutoff: Day) -> Result<Vec<f64>> {
        let mut cells = self.latest_before(cutoff);
        ensure!(
            !cells.is_empty(),
            "every fit of the run may have learned from {cutoff} or later; leave out --run"
        );
        cells.retain(|&index| self.run.result(index).map_or(true, |result| result.health == Health::Sound));
        ensure!(!cells.is_empty(), "every one of its latest fits failed; try another arm");
        let seeds = self.map(&cells, |_, fitted| crashes_a_year(fitted, cutoff))?;
        Ok((0..seeds[0].len())
            .map(|link| seeds.iter().map(|seed| seed[link]).sum::<f64>() / seeds.len() as f64)
            .collect())
    }

    /// On the windows that `is_wanted`.
    pub fn credits(
        &self,
        metric: &Metric,
        is_wanted: impl Fn(Day) -> bool + Sync,
    ) -> Result<CreditsByWindow> {
        let each = self.map(&self.cells, |index, fitted| {
            let mut credits = Vec::new();
            for &window in
                self.run.spec.fold(self.run.spec.cells[index]).windows.iter().filter(|&&day| is_wanted(day))
            {
                credits.extend(
                    metric
                        .credits(&fitted.outcome(window)?, fitted.segments)
                        .map(|of_seed| (window, of_seed)),
                );
            }
            Ok(credits)
        })?;
        let mut by_window = CreditsByWindow::new();
        for (window, of_seed) in each.into_iter().flatten() {
            by_window.entry(window).or_default().push(of_seed);
        }
        Ok(by_window)
    }

    pub fn segments(&self) -> &Segments {
        &self.loaded.own
    }
}

/// The run's results, with a metric that they lack worked out from the kept fits of the arms that are wanted.
pub(super) fn results_with(
    run: &Run,
    metric: &Metric,
    is_wanted: impl Fn(usize) -> bool,
) -> Result<Vec<Option<CellResult>>> {
    let spec = &run.spec;
    let mut results = run.results();
    let has_it =
        |result: &CellResult| result.windows.iter().any(|window| window.scores.contains_key(metric.name()));
    if results.iter().flatten().any(has_it) {
        return Ok(results);
    }
    for dataset in 0..spec.datasets.len() {
        for arm in (0..spec.arms.len()).filter(|&arm| is_wanted(arm)) {
            let Some(mut fits) = KeptFits::load(run, dataset, arm)? else { continue };
            fits.cells.retain(|&index| results[index].is_some());
            let score = |index: usize, fitted: &FittedCell| {
                fitted.score(&spec.arms[arm], spec.fold(spec.cells[index]), Some(metric))
            };
            for (&index, (scored, _)) in fits.cells.iter().zip(fits.map(&fits.cells, score)?) {
                let Some(result) = &mut results[index] else { continue };
                for (window, now) in std::sync::Arc::make_mut(&mut result.windows).iter_mut().zip(scored) {
                    window.scores.extend(now.scores.into_iter().filter(|(name, _)| name == metric.name()));
                }
            }
        }
    }
    Ok(results)
}
