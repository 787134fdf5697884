//! Scores in long form, from a run or from a file, and looking them up.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use super::Metric;
use crate::core::dataset::{Cadence, Day};
use crate::core::experiment::{CellResult, FAILED, Health, Places, STEP_MAX, STEP_MIN, Spec};
use crate::core::stats::{mean, range};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Score {
    pub dataset: String,
    pub arm: String,
    pub seed: Option<u64>,
    pub window: Day,
    pub metric: String,
    pub value: f64,
}

/// One arm's values on one dataset, by window and seed.
pub type Grid = BTreeMap<Day, BTreeMap<Option<u64>, f64>>;

/// The least and most that one crash can move a figure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub min: f64,
    pub max: f64,
}

/// Names keep the order in which they first appeared.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    pub datasets: Vec<String>,
    pub arms: Vec<String>,
    pub metrics: Vec<String>,
    grids: BTreeMap<[usize; 3], Grid>,
    places: BTreeMap<[usize; 2], Vec<Ranked>>,
    /// Unknown for scores from a file.
    cadence: Option<Cadence>,
}

/// A window, a seed, the number of segments, and where the crashes stood among them.
type Ranked = (Day, Option<u64>, usize, Places);

pub(super) fn mean_over_seeds(seeds: &BTreeMap<Option<u64>, f64>) -> f64 {
    seeds.values().sum::<f64>() / seeds.len() as f64
}

fn position(names: &[String], name: &str) -> Option<usize> {
    names.iter().position(|known| known == name)
}

fn intern(names: &mut Vec<String>, name: &str) -> usize {
    position(names, name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    })
}

impl Scores {
    pub const COLUMNS: [&str; 6] = ["dataset", "arm", "seed", "window", "metric", "value"];

    /// Every finished cell's scores. `results` are in the order of the spec's cells.
    pub fn of_run(spec: &Spec, results: &[Option<CellResult>]) -> Self {
        let mut scores = Self::default();
        scores.add_run("", spec, results, false);
        scores
    }

    /// With `complete_only`, it leaves out the windows for which some of an arm's seeds have not finished.
    pub(super) fn add_run(
        &mut self,
        prefix: &str,
        spec: &Spec,
        results: &[Option<CellResult>],
        complete_only: bool,
    ) {
        let unfinished =
            spec.cells.iter().zip(results).filter(|(_, result)| complete_only && result.is_none());
        let skipped: HashSet<_> = unfinished.map(|(cell, _)| [cell.area, cell.arm, cell.fold]).collect();
        let areas: Vec<usize> =
            spec.areas.iter().map(|area| intern(&mut self.datasets, &area.name)).collect();
        let arms: Vec<usize> =
            spec.arms.iter().map(|arm| intern(&mut self.arms, &format!("{prefix}{}", arm.name))).collect();
        self.cadence = Some(spec.cadence);
        for (cell, result) in spec.cells.iter().zip(results) {
            let Some(result) =
                result.as_ref().filter(|_| !skipped.contains(&[cell.area, cell.arm, cell.fold]))
            else {
                continue;
            };
            let (area, arm) = (areas[cell.area], arms[cell.arm]);
            for window in result.windows.iter() {
                let values = window.scores.iter().map(|(metric, value)| (metric.as_str(), *value));
                for (metric, value) in values.chain((result.health != Health::Sound).then_some((FAILED, 1.0)))
                {
                    let key = [area, arm, intern(&mut self.metrics, metric)];
                    self.grids
                        .entry(key)
                        .or_default()
                        .entry(window.window)
                        .or_default()
                        .insert(cell.seed, value);
                }
                let ranked =
                    (window.window, cell.seed, spec.areas[cell.area].segments, window.places.clone());
                self.places.entry([area, arm]).or_default().push(ranked);
            }
        }
    }

    pub fn cadence(&self) -> Cadence {
        self.cadence.unwrap_or(Cadence::Daily)
    }

    /// The hit rates at a cut-off that was not scored; empty for any other metric.
    fn derived(&self, key: [usize; 2], metric: &str) -> Grid {
        let mut grid = Grid::new();
        for (window, seed, segments, places) in self.places.get(&key).into_iter().flatten() {
            if let Some(rate) = Metric::cutoff(metric).and_then(|share| places.hit_rate(share, *segments)) {
                grid.entry(*window).or_default().insert(*seed, rate);
            }
        }
        grid
    }

    /// Makes a metric such as `acchr@2.5` available, if it is one and these scores are a run's.
    pub fn derive(&mut self, metric: &str) {
        if position(&self.metrics, metric).is_none() && Metric::cutoff(metric).is_some() {
            for key @ [dataset, arm] in self.places.keys().copied().collect::<Vec<_>>() {
                let grid = self.derived(key, metric);
                self.grids.insert([dataset, arm, intern(&mut self.metrics, metric)], grid);
            }
        }
    }

    /// Over windows, each averaged over its seeds.
    pub fn mean(&self, dataset: &str, arm: &str, metric: &str) -> Option<f64> {
        let average = |grid: &Grid| {
            (!grid.is_empty()).then(|| mean(&grid.values().map(mean_over_seeds).collect::<Vec<_>>()))
        };
        let key = [position(&self.datasets, dataset)?, position(&self.arms, arm)?];
        average(self.grid(dataset, arm, metric)).or_else(|| average(&self.derived(key, metric)))
    }

    /// Returns the value that it replaced.
    pub fn insert(&mut self, score: &Score) -> Option<f64> {
        let key = [
            intern(&mut self.datasets, &score.dataset),
            intern(&mut self.arms, &score.arm),
            intern(&mut self.metrics, &score.metric),
        ];
        self.grids.entry(key).or_default().entry(score.window).or_default().insert(score.seed, score.value)
    }

    pub fn rows(&self) -> impl Iterator<Item = Score> {
        self.grids.iter().flat_map(move |(&[dataset, arm, metric], grid)| {
            let values = grid
                .iter()
                .flat_map(|(&window, seeds)| seeds.iter().map(move |(&seed, &value)| (window, seed, value)));
            values.map(move |(window, seed, value)| Score {
                dataset: self.datasets[dataset].clone(),
                arm: self.arms[arm].clone(),
                seed,
                window,
                metric: self.metrics[metric].clone(),
                value,
            })
        })
    }

    /// Empty where there are no such scores.
    pub fn grid(&self, dataset: &str, arm: &str, metric: &str) -> &Grid {
        static EMPTY: Grid = Grid::new();
        let find = || {
            self.grids.get(&[
                position(&self.datasets, dataset)?,
                position(&self.arms, arm)?,
                position(&self.metrics, metric)?,
            ])
        };
        find().unwrap_or(&EMPTY)
    }

    /// A figure of the window itself, such as its crashes, which every arm records alike.
    pub fn of_window(&self, dataset: &str, window: Day, metric: &str) -> Option<f64> {
        self.arms
            .iter()
            .find_map(|arm| self.grid(dataset, arm, metric).get(&window)?.values().next().copied())
    }

    /// For the mean of a hit rate over these windows.
    pub fn step<'a>(&self, windows: impl IntoIterator<Item = (&'a str, Day)>) -> Option<Step> {
        let both = |(dataset, window)| {
            Some([self.of_window(dataset, window, STEP_MIN)?, self.of_window(dataset, window, STEP_MAX)?])
        };
        let steps = windows.into_iter().map(both).collect::<Option<Vec<_>>>()?;
        let (min, max) = range(steps.concat())?;
        Some(Step { min: min / steps.len() as f64, max: max / steps.len() as f64 })
    }

    /// For the mean over all of a dataset's windows.
    pub fn whole_step(&self, dataset: &str) -> Option<Step> {
        let windows =
            self.arms.iter().map(|arm| self.grid(dataset, arm, STEP_MIN)).max_by_key(|grid| grid.len())?;
        self.step(windows.keys().map(|&window| (dataset, window)))
    }

    /// The windows with a score or a failure.
    pub fn windows_tried(&self, dataset: &str, arm: &str, metric: &str) -> BTreeSet<Day> {
        self.grid(dataset, arm, metric)
            .keys()
            .copied()
            .chain(self.failures(dataset, arm).map(|(_, window)| window))
            .collect()
    }

    /// The seed and window of each score that comes from a failed fit, or that it left missing.
    pub fn failures(&self, dataset: &str, arm: &str) -> impl Iterator<Item = (Option<u64>, Day)> {
        let grid = self.grid(dataset, arm, FAILED).iter();
        grid.flat_map(|(&window, seeds)| {
            seeds.iter().filter(|(_, flag)| **flag != 0.0).map(move |(&seed, _)| (seed, window))
        })
    }
}
