//! Scores by dataset, arm, metric, window and seed.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Result, ensure};

use crate::core::dataset::{Cadence, Day};
use crate::core::experiment::{CellResult, Health};
use crate::core::metrics::{Afterwards, CrashRanks, CrashStep, Metric, WindowFacts};
use crate::core::models::Arm;
use crate::core::names::unknown;
use crate::core::stats::{mean, range};

/// `None` for an arm with no randomness.
pub type Seed = Option<u64>;
/// One arm's values of one metric on one dataset.
pub type Grid = BTreeMap<Day, BTreeMap<Seed, f64>>;

/// A dataset of one [`Scores`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DatasetId(usize);

/// An arm of one [`Scores`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ArmId(usize);

impl ArmId {
    /// Among the arms, from zero.
    pub fn place(self) -> usize {
        self.0
    }
}

#[derive(Clone, Debug)]
struct ScoredArm {
    label: String,
    is_left_out: bool,
    /// `None` for a model that only a file of scores knows of.
    arm: Option<Arm>,
}

/// The scores of some runs, or of a file. Datasets and arms keep the order in which they were added.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    datasets: Vec<String>,
    arms: Vec<ScoredArm>,
    pub(super) series: BTreeMap<(DatasetId, ArmId), Series>,
    facts: BTreeMap<(DatasetId, Day), WindowFacts>,
    /// Unknown for scores from a file.
    pub(super) cadence: Option<Cadence>,
    pub(super) has_twins: bool,
    /// How many cells each version of the program made.
    pub(super) versions: BTreeMap<String, usize>,
    /// The days of records before each dataset's last window, where that is known.
    pub(super) days_of_records: BTreeMap<DatasetId, i32>,
}

/// One arm on one dataset.
#[derive(Clone, Debug, Default)]
pub(super) struct Series {
    /// By the metric's name.
    pub grids: BTreeMap<String, Grid>,
    pub trials: BTreeMap<(Day, Seed), Trial>,
    /// The highest that any of its cells has, by the metric's name.
    pub ceilings: BTreeMap<String, f64>,
    /// One for each window and seed that has it.
    pub afterwards: Vec<Afterwards>,
    /// A file of scores says so.
    pub is_marked_as_leak: bool,
}

/// One seed's try at one window, whether or not it gave a score.
#[derive(Clone, Debug, Default)]
pub(super) struct Trial {
    pub has_failed: bool,
    /// With the number of segments that were ranked.
    ranks: Option<(CrashRanks, usize)>,
}

pub(super) fn mean_over_seeds(seeds: &BTreeMap<Seed, f64>) -> f64 {
    seeds.values().sum::<f64>() / seeds.len() as f64
}

impl Series {
    /// Returns the value that it replaced.
    pub fn insert(&mut self, metric: &str, window: Day, seed: Seed, value: f64) -> Option<f64> {
        self.trials.entry((window, seed)).or_default();
        if !self.grids.contains_key(metric) {
            self.grids.insert(metric.to_owned(), Grid::new());
        }
        self.grids.get_mut(metric)?.entry(window).or_default().insert(seed, value)
    }

    /// The hit rates at a cut-off that was not scored. It is empty for any other metric.
    fn derived(&self, metric: &Metric) -> Grid {
        let mut grid = Grid::new();
        for (&(window, seed), trial) in &self.trials {
            if let (Some(share), Some((ranks, segments))) = (metric.share_chosen, &trial.ranks)
                && let Some(rate) = ranks.hit_rate(share, *segments)
            {
                grid.entry(window).or_default().insert(seed, rate);
            }
        }
        grid
    }

    /// With this metric's scores alone, in far less memory.
    pub fn only(&self, metric: &Metric) -> Self {
        let grid = self.grids.get(metric.name()).cloned().unwrap_or_else(|| self.derived(metric));
        let bare = |trial: &Trial| Trial { has_failed: trial.has_failed, ranks: None };
        Self {
            grids: BTreeMap::from([(metric.name().to_owned(), grid)]),
            trials: self.trials.iter().map(|(&key, trial)| (key, bare(trial))).collect(),
            ..Self::default()
        }
    }

    pub fn add_result(&mut self, seed: Seed, result: &CellResult, segments: usize) {
        for window in result.windows.iter() {
            let ranks = Some((window.ranks.clone(), segments));
            self.trials
                .insert((window.window, seed), Trial { has_failed: result.health != Health::Sound, ranks });
            self.afterwards.extend(window.afterwards);
            for (metric, &value) in &window.scores {
                self.insert(metric, window.window, seed, value);
            }
        }
        for (metric, &ceiling) in &result.ceilings {
            let highest = self.ceilings.entry(metric.clone()).or_default();
            *highest = highest.max(ceiling);
        }
    }
}

/// Filling it.
impl Scores {
    pub(super) fn add_dataset(&mut self, name: &str) -> DatasetId {
        let known = self.datasets.iter().position(|known| known == name);
        DatasetId(known.unwrap_or_else(|| {
            self.datasets.push(name.to_owned());
            self.datasets.len() - 1
        }))
    }

    pub(super) fn add_arm(&mut self, label: String, arm: Option<Arm>) -> ArmId {
        self.arms.push(ScoredArm { label, is_left_out: false, arm });
        ArmId(self.arms.len() - 1)
    }

    pub(super) fn series_mut(&mut self, dataset: DatasetId, arm: ArmId) -> &mut Series {
        self.series.entry((dataset, arm)).or_default()
    }

    pub(super) fn set_facts(&mut self, dataset: DatasetId, window: Day, facts: WindowFacts) {
        self.facts.insert((dataset, window), facts);
    }

    /// Forgets the scores of every other arm.
    pub fn keep_only(&mut self, arms: &BTreeSet<ArmId>) {
        // Whether an arm leaks may be judged by those that go.
        let leaks: Vec<_> =
            self.series.keys().copied().filter(|&(dataset, arm)| self.is_likely_leak(dataset, arm)).collect();
        for (dataset, arm) in leaks {
            self.series_mut(dataset, arm).is_marked_as_leak = true;
        }
        self.series.retain(|(_, arm), _| arms.contains(arm));
        for arm in self.arms() {
            self.arms[arm.0].is_left_out |= !arms.contains(&arm);
        }
    }

    /// Makes a metric such as `acchr@2.5` available, if these scores are a run's.
    pub fn derive(&mut self, metric: &Metric) {
        for series in self.series.values_mut() {
            if !series.grids.contains_key(metric.name()) {
                let grid = series.derived(metric);
                if !grid.is_empty() {
                    series.grids.insert(metric.name().to_owned(), grid);
                }
            }
        }
    }
}

/// Reading it.
impl Scores {
    pub fn cadence(&self) -> Cadence {
        self.cadence.unwrap_or(Cadence::Daily)
    }

    /// The versions of the program that made its cells, with how many each made.
    pub fn versions(&self) -> &BTreeMap<String, usize> {
        &self.versions
    }

    pub fn datasets(&self) -> impl ExactSizeIterator<Item = DatasetId> + Clone + use<> {
        (0..self.datasets.len()).map(DatasetId)
    }

    pub fn arms(&self) -> impl ExactSizeIterator<Item = ArmId> + Clone + use<> {
        (0..self.arms.len()).map(ArmId)
    }

    /// Those that have not been left out.
    pub fn chosen_arms(&self) -> impl Iterator<Item = ArmId> + Clone {
        self.arms().filter(|arm| !self.arms[arm.0].is_left_out)
    }

    pub fn dataset_name(&self, dataset: DatasetId) -> &str {
        &self.datasets[dataset.0]
    }

    /// What tables call it.
    pub fn label(&self, arm: ArmId) -> &str {
        &self.arms[arm.0].label
    }

    /// Its models and their options, where they are known.
    pub fn definition(&self, arm: ArmId) -> Option<&Arm> {
        self.arms[arm.0].arm.as_ref()
    }

    /// The arm that a user means by its label or, among several runs, by its name in the first that has it.
    pub fn arm_named(&self, name: &str) -> Result<ArmId> {
        Ok(self.arms_named(name)?[0])
    }

    /// The one with that label, or else those of that name in each run. There is at least one.
    pub fn arms_named(&self, name: &str) -> Result<Vec<ArmId>> {
        let mut found: Vec<ArmId> = self.arms().filter(|&arm| self.label(arm) == name).collect();
        if found.is_empty() {
            found.extend(self.arms().filter(|&arm| self.definition(arm).is_some_and(|arm| arm.name == name)));
        }
        ensure!(!found.is_empty(), unknown("arm", name, self.arms().map(|arm| self.label(arm))));
        Ok(found)
    }

    /// The same for two arms only if all their scores on these datasets are.
    pub(super) fn digest(&self, datasets: &[DatasetId], arm: ArmId) -> u64 {
        let mut hasher = DefaultHasher::new();
        for &dataset in datasets {
            let grids = self.series.get(&(dataset, arm)).into_iter().flat_map(|series| &series.grids);
            for (metric, grid) in grids {
                (dataset.0, metric).hash(&mut hasher);
                for (window, seeds) in grid {
                    for (seed, value) in seeds {
                        (window, seed, value.to_bits()).hash(&mut hasher);
                    }
                }
            }
        }
        hasher.finish()
    }

    pub fn metric_names(&self) -> BTreeSet<&str> {
        self.series.values().flat_map(|series| series.grids.keys()).map(String::as_str).collect()
    }

    /// Empty where there are no such scores.
    pub fn grid(&self, dataset: DatasetId, arm: ArmId, metric: &Metric) -> &Grid {
        static EMPTY: Grid = Grid::new();
        self.series.get(&(dataset, arm)).and_then(|series| series.grids.get(metric.name())).unwrap_or(&EMPTY)
    }

    /// Over windows, each averaged over its seeds.
    pub fn mean(&self, dataset: DatasetId, arm: ArmId, metric: &Metric) -> Option<f64> {
        let average = |grid: &Grid| {
            let windows: Vec<f64> = grid.values().map(mean_over_seeds).collect();
            (!windows.is_empty()).then(|| mean(&windows))
        };
        let series = self.series.get(&(dataset, arm))?;
        match series.grids.get(metric.name()) {
            Some(grid) => average(grid),
            None => average(&series.derived(metric)),
        }
    }

    /// Each window and seed that was tried, and whether its fit failed.
    pub fn trials(&self, dataset: DatasetId, arm: ArmId) -> impl Iterator<Item = (Day, Seed, bool)> {
        let trials = self.series.get(&(dataset, arm)).into_iter().flat_map(|series| &series.trials);
        trials.map(|(&(window, seed), trial)| (window, seed, trial.has_failed))
    }

    pub fn failures(&self, dataset: DatasetId, arm: ArmId) -> impl Iterator<Item = (Day, Seed)> {
        self.trials(dataset, arm)
            .filter(|&(.., has_failed)| has_failed)
            .map(|(window, seed, _)| (window, seed))
    }

    /// The windows with a score or a failure.
    pub fn windows_tried(&self, dataset: DatasetId, arm: ArmId, metric: &Metric) -> BTreeSet<Day> {
        let mut windows: BTreeSet<Day> = self.grid(dataset, arm, metric).keys().copied().collect();
        windows.extend(self.failures(dataset, arm).map(|(window, _)| window));
        windows
    }

    pub fn facts(&self, dataset: DatasetId, window: Day) -> WindowFacts {
        self.facts.get(&(dataset, window)).copied().unwrap_or_default()
    }

    /// For the mean of a hit rate over these windows.
    pub fn step(&self, windows: impl IntoIterator<Item = (DatasetId, Day)>) -> Option<CrashStep> {
        let steps = windows.into_iter().map(|(dataset, window)| self.facts(dataset, window).step);
        let steps: Vec<CrashStep> = steps.collect::<Option<_>>()?;
        let (min, max) = range(steps.iter().flat_map(|step| [step.min, step.max]))?;
        Some(CrashStep { min: min / steps.len() as f64, max: max / steps.len() as f64 })
    }

    /// For the mean over the windows of the arm that has the most.
    pub fn whole_step(&self, dataset: DatasetId) -> Option<CrashStep> {
        let windows_of = |arm: ArmId| {
            let windows = self.trials(dataset, arm).map(|(window, ..)| window);
            windows.filter(|&window| self.facts(dataset, window).step.is_some()).collect::<BTreeSet<Day>>()
        };
        let windows = self.arms().map(windows_of).max_by_key(BTreeSet::len)?;
        self.step(windows.into_iter().map(|window| (dataset, window)))
    }
}
