//! A request with every default resolved. Once a run exists, only its seeds, device and workers change.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{DeviceChoice, Fold, Preset, Protocol, Request};
use crate::core::dataset::{Cadence, Coverage, Day};
use crate::core::models::{Arm, FitSize};

/// Of this program.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The replication study's seeds. Further ones count up from the last.
const FIRST_SEEDS: [u64; 5] = [42, 1, 7, 123, 2024];
pub const MOST_SEEDS: usize = 1000;
pub const MOST_WINDOWS: usize = 2000;
const MOST_CELLS: usize = 100_000;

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
    #[serde(rename = "areas")]
    pub datasets: Vec<RunDataset>,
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
}

impl RunDataset {
    pub fn windows(&self) -> impl Iterator<Item = Day> {
        self.folds.iter().flat_map(|fold| fold.windows.iter().copied())
    }
}

/// What planning needs to know of a dataset.
pub struct DatasetFacts {
    pub name: String,
    pub hash: String,
    pub links: usize,
    pub coverage: Coverage,
    pub months_only: bool,
}

impl DatasetFacts {
    /// Without `learned` arms, folds have no instances.
    pub fn folds(&self, protocol: Protocol, windows: Option<usize>, learned: bool) -> Result<Vec<Fold>> {
        let windows = windows.unwrap_or(protocol.windows);
        ensure!((1..=MOST_WINDOWS).contains(&windows), "--windows must be from 1 to {MOST_WINDOWS}");
        protocol
            .folds(&self.coverage, windows, learned)
            .with_context(|| format!("cannot use dataset `{}`", self.name))
    }
}

/// One fit. The numbers are positions in the spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cell {
    #[serde(rename = "area")]
    pub dataset: usize,
    pub arm: usize,
    pub fold: usize,
    /// None for an arm with no randomness.
    pub seed: Option<u64>,
    pub epochs: usize,
}

/// The cells that differ only by seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SeedGroup {
    pub dataset: usize,
    pub fold: usize,
    pub arm: usize,
}

impl Cell {
    pub fn seed_group(self) -> SeedGroup {
        SeedGroup { dataset: self.dataset, fold: self.fold, arm: self.arm }
    }

    /// Whether it trains a network. The others take moments, and run on the CPU in any run.
    pub fn is_trained(self) -> bool {
        self.epochs > 0
    }
}

impl Spec {
    /// It is on the CPU until it is given another device.
    pub fn new(request: &Request, datasets: &[DatasetFacts]) -> Result<Self> {
        let preset = Preset::named(request.preset.as_deref())?;
        let arms = preset.arms_with(&request.arms)?;
        let models = arms.iter().map(Arm::build).collect::<Result<Vec<_>>>()?;
        let protocol = preset.protocol(request.monthly || datasets.iter().any(|dataset| dataset.months_only));
        let learned = models.iter().any(|model| model.epochs() > 0);
        let mut chosen: Vec<RunDataset> = Vec::new();
        for facts in datasets {
            ensure!(
                chosen.iter().all(|earlier| earlier.name != facts.name),
                "dataset `{}` is given twice",
                facts.name
            );
            let folds = facts.folds(protocol, request.windows, learned)?;
            let segments = if request.twins { 2 * facts.links } else { facts.links };
            let windows = folds.iter().flat_map(|fold| fold.windows.clone()).collect();
            let layout = FitSize { dataset: &facts.name, segments, cadence: protocol.cadence, windows };
            for (arm, model) in arms.iter().zip(&models) {
                model.check(&layout).with_context(|| format!("cannot use arm `{}`", arm.name))?;
            }
            chosen.push(RunDataset {
                name: facts.name.clone(),
                hash: facts.hash.clone(),
                segments,
                records_from: Some(facts.coverage.period.first),
                folds,
            });
        }
        let unfilled = Self {
            program_version: VERSION.to_owned(),
            created: Utc::now(),
            revision: 0,
            preset: preset.name.to_owned(),
            cadence: protocol.cadence,
            twins: request.twins,
            device: DeviceChoice::Cpu,
            workers: None,
            seeds: Vec::new(),
            arms,
            datasets: chosen,
            cells: Vec::new(),
        };
        unfilled.with_seeds(request.seeds.unwrap_or(FIRST_SEEDS.len()))
    }

    /// Adds the cells that this many seeds need. Those that it has keep their positions.
    pub fn with_seeds(mut self, seeds: usize) -> Result<Self> {
        let fewest = self.seeds.len().max(1);
        ensure!((fewest..=MOST_SEEDS).contains(&seeds), "--seeds must be from {fewest} to {MOST_SEEDS}");
        self.seeds = FIRST_SEEDS.into_iter().chain(FIRST_SEEDS[4] + 1..).take(seeds).collect();
        let known: HashSet<Cell> = self.cells.iter().copied().collect();
        let mut added = Vec::new();
        for (arm, model) in self.arms.iter().map(Arm::build).enumerate() {
            let model = model?;
            let mut seeds: Vec<Option<u64>> = model.seeds(&self.seeds)?.into_iter().map(Some).collect();
            seeds.resize(seeds.len().max(1), None);
            for (dataset, folds) in self.datasets.iter().map(|dataset| dataset.folds.len()).enumerate() {
                let fits = (0..folds).flat_map(|fold| seeds.iter().map(move |&seed| (fold, seed)));
                let cells =
                    fits.map(|(fold, seed)| Cell { dataset, arm, fold, seed, epochs: model.epochs() });
                added.extend(cells.filter(|cell| !known.contains(cell)));
                ensure!(
                    known.len() + added.len() <= MOST_CELLS,
                    "that is more than the limit of {MOST_CELLS} cells in a run"
                );
            }
        }
        // Baselines first, so that each window can be compared as soon as its fits end.
        added.sort_by_key(|cell| (cell.epochs > 0, cell.dataset, cell.fold));
        self.cells.extend(added);
        Ok(self)
    }

    /// The request that would run it again.
    pub fn request(&self) -> Request {
        Request {
            preset: Some(self.preset.clone()),
            datasets: self.datasets.iter().map(|dataset| dataset.name.clone()).collect(),
            arms: self.arms.iter().map(|arm| arm.name.clone()).collect(),
            seeds: Some(self.seeds.len()),
            windows: Some(self.datasets[0].windows().count()),
            twins: self.twins,
            monthly: self.cadence == Cadence::Monthly,
            device: Some(self.device.clone()),
            workers: self.workers,
            ..Request::default()
        }
    }

    /// With each kept file, and the folder that holds it, taken to be in `data`.
    pub fn with_files_in(&self, data: &Path) -> Self {
        let mut spec = self.clone();
        for file in spec.arms.iter_mut().flat_map(Arm::files_mut) {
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
        cell.epochs * self.fold(cell).instances.len()
    }

    /// In segment-passes.
    pub fn work(&self, cell: Cell) -> f64 {
        ((self.passes(cell) + 1) * self.datasets[cell.dataset].segments) as f64
    }

    pub fn describe(&self, cell: Cell) -> String {
        let seed = cell.seed.map_or(String::new(), |seed| format!(", seed {seed}"));
        format!(
            "{} on {}, window {}{seed}",
            self.arms[cell.arm].name,
            self.datasets[cell.dataset].name,
            self.fold(cell).windows[0]
        )
    }
}
