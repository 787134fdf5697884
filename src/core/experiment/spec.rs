//! A request with every default resolved. Once a run exists, it only gains seeds, arms and the
//! winners of its searches, or moves to other devices and workers.

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{DeviceChoice, Fold, FoldCrashes, Preset, Protocol, Request, Search, TrialRound};
use crate::core::dataset::{Cadence, Coverage, Day, Period};
use crate::core::models::{Arm, Model, Split};

/// Of this program.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const MOST_SEEDS: usize = 1000;
pub const MOST_WINDOWS: usize = 2000;

/// All that a run is to do: its datasets, arms, seeds and windows, and a cell for each fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub program_version: String,
    pub created: DateTime<Utc>,
    /// How many times it has been changed.
    #[serde(default)]
    pub revision: u32,
    pub preset: String,
    pub cadence: Cadence,
    pub twins: bool,
    pub device: DeviceChoice,
    /// Cells at once on this host, if the user chose. No result depends on it.
    #[serde(default)]
    pub workers: Option<usize>,
    pub seeds: Vec<u64>,
    pub arms: Vec<Arm>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub searches: Vec<Search>,
    #[serde(rename = "areas")]
    pub datasets: Vec<RunDataset>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_datasets: Vec<OtherDataset>,
    /// In the order that they are run.
    pub cells: Vec<Cell>,
}

/// A dataset within a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunDataset {
    pub name: String,
    pub hash: String,
    pub segments: usize,
    /// The first day of its records. Format 1 did not say.
    #[serde(default)]
    pub records_from: Option<Day>,
    pub folds: Vec<Fold>,
    /// For each fold. Format 1 has none.
    #[serde(default)]
    pub crashes: Vec<FoldCrashes>,
}

/// A dataset that some arm learns from too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OtherDataset {
    pub name: String,
    pub hash: String,
    pub links: usize,
    /// Those that may be learned from, by the run's dataset and fold.
    pub crashes: Vec<Vec<usize>>,
}

impl RunDataset {
    pub fn windows(&self) -> impl Iterator<Item = Day> {
        self.folds.iter().flat_map(|fold| fold.windows.iter().copied())
    }
}

/// One fit. The numbers are positions in the spec.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cell {
    #[serde(rename = "area")]
    pub dataset: usize,
    pub arm: usize,
    pub fold: usize,
    /// None for an arm with no randomness.
    pub seed: Option<u64>,
    pub epochs: usize,
    /// Where that is not one in each epoch for each of the fold's instances.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passes: Option<usize>,
    /// For a part of its arm's search, which is not scored on test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trial: Option<TrialRound>,
}

/// The cells that differ only by seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SeedGroup {
    pub dataset: usize,
    pub fold: usize,
    pub arm: usize,
    pub trial: Option<TrialRound>,
}

impl Cell {
    pub fn seed_group(self) -> SeedGroup {
        SeedGroup { dataset: self.dataset, fold: self.fold, arm: self.arm, trial: self.trial }
    }

    /// Whether it trains a network. The others take moments, and run on the CPU in any run.
    pub fn is_trained(self) -> bool {
        self.epochs > 0
    }
}

impl Spec {
    /// The request that would run it again.
    pub fn request(&self) -> Request {
        Request {
            preset: Some(self.preset.clone()),
            datasets: self.datasets.iter().map(|dataset| dataset.name.clone()).collect(),
            arms: (0..self.arms.len()).map(|arm| self.typed_name(arm).to_owned()).collect(),
            trials: self.searches.iter().map(|search| search.trials.len()).max(),
            seeds: Some(self.seeds.len()),
            windows: Some(self.datasets[0].windows().count()),
            twins: self.twins,
            monthly: self.cadence == Cadence::Monthly,
            device: Some(self.device.clone()),
            workers: self.workers,
            ..Request::default()
        }
    }

    /// An arm as the user gave it, which a search's winner does not change.
    pub fn typed_name(&self, arm: usize) -> &str {
        self.search_of(arm).map_or(self.arms[arm].as_typed(), |search| &search.text)
    }

    /// Those that a model learns from besides the cell's own.
    pub fn others_of(&self, model: &dyn Model, dataset: usize) -> Vec<&OtherDataset> {
        let names = model.other_datasets();
        let is_wanted =
            |other: &&OtherDataset| names.contains(&other.name) && other.name != self.datasets[dataset].name;
        self.other_datasets.iter().filter(is_wanted).collect()
    }

    pub(super) fn protocol(&self) -> Result<Protocol> {
        Ok(Preset::named(Some(&self.preset))?.protocol(self.cadence == Cadence::Monthly))
    }

    /// Those that the cell's fold has, or would gain with a network. They decide its validation block.
    pub(super) fn instances_of_networks(&self, cell: Cell) -> Result<Vec<Day>> {
        let windows: Vec<Day> = self.datasets[cell.dataset].windows().collect();
        let last_day = self.cadence.window(windows[windows.len() - 1]).last;
        let mut folds = self.protocol()?.lay_out(last_day, windows.len(), true).into_iter();
        Ok(folds.nth(cell.fold).map(|fold| fold.instances).unwrap_or_default())
    }

    /// For sizing a fit. It takes the records to have no gaps.
    pub fn rough_split(&self, cell: Cell) -> Split {
        let fold = self.fold(cell);
        let first = self.datasets[cell.dataset].records_from.unwrap_or(fold.windows[0]);
        let coverage = Coverage { period: Period { first, last: fold.windows[0] }, gaps: Vec::new() };
        Split::new(&coverage, self.cadence, &fold.instances, fold.windows[0])
    }

    /// Those of its arms and its trials.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let trials = self.searches.iter_mut().flat_map(|search| &mut search.trials);
        self.arms.iter_mut().chain(trials).flat_map(Arm::files_mut)
    }

    /// With each kept file, and the folder that holds it, taken to be in `data`.
    pub fn with_files_in(&self, data: &Path) -> Self {
        let mut spec = self.clone();
        for file in spec.files_mut() {
            let path = Path::new(file);
            let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
            *file =
                data.join(folder).join(path.file_name().unwrap_or_default()).to_string_lossy().into_owned();
        }
        spec
    }

    /// Whether every position in it leads somewhere, which damage to a file without a hash may undo.
    pub fn is_consistent(&self) -> bool {
        let has_windows = |fold: &Fold| !fold.windows.is_empty() && !fold.validation.is_empty();
        let has_folds =
            |dataset: &RunDataset| !dataset.folds.is_empty() && dataset.folds.iter().all(has_windows);
        let leads_somewhere = |cell: &Cell| {
            cell.arm < self.arms.len()
                && self.datasets.get(cell.dataset).is_some_and(|dataset| cell.fold < dataset.folds.len())
        };
        !self.cells.is_empty()
            && self.datasets.iter().all(has_folds)
            && self.cells.iter().all(leads_somewhere)
    }

    pub fn fold(&self, cell: Cell) -> &Fold {
        &self.datasets[cell.dataset].folds[cell.fold]
    }

    /// Forward and backward passes over one instance.
    pub fn passes(&self, cell: Cell) -> usize {
        cell.passes.unwrap_or(cell.epochs * self.fold(cell).instances.len())
    }

    /// In segment-passes.
    pub fn work(&self, cell: Cell) -> f64 {
        ((self.passes(cell) + 1) * self.datasets[cell.dataset].segments) as f64
    }

    pub fn describe(&self, cell: Cell) -> String {
        let seed = cell.seed.map_or(String::new(), |seed| format!(", seed {seed}"));
        format!(
            "{} on {}, {}{seed}",
            self.arm_of(cell).name,
            self.datasets[cell.dataset].name,
            self.stage_of(cell)
        )
    }

    /// Its first window, or its round of a search.
    pub fn stage_of(&self, cell: Cell) -> String {
        match cell.trial {
            Some(trial) if cell.epochs > 1 || !trial.is_last() => {
                format!("trial to {}% of its epochs", 100.0 * trial.share_of_epochs())
            }
            Some(_) => "trial".to_owned(),
            None => format!("window {}", self.fold(cell).windows[0]),
        }
    }
}
