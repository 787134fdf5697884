//! A request with every default resolved. It never changes once a run exists.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{DeviceChoice, Fold, Preset, Request};
use crate::core::dataset::{Cadence, Coverage};
use crate::core::models::Arm;

/// The replication study's seeds. Further ones count up from the last.
const FIRST_SEEDS: [u64; 5] = [42, 1, 7, 123, 2024];
const MOST_SEEDS: usize = 1000;
const MOST_WINDOWS: usize = 2000;
const MOST_CELLS: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub program_version: String,
    pub created: DateTime<Utc>,
    pub preset: String,
    pub cadence: Cadence,
    pub twins: bool,
    pub device: DeviceChoice,
    pub seeds: Vec<u64>,
    pub arms: Vec<Arm>,
    pub areas: Vec<Area>,
    /// In the order that they are run.
    pub cells: Vec<Cell>,
}

/// A dataset within a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Area {
    pub name: String,
    pub hash: String,
    pub segments: usize,
    pub folds: Vec<Fold>,
}

/// What planning needs to know of a dataset.
pub struct AreaFacts {
    pub name: String,
    pub hash: String,
    pub links: usize,
    pub coverage: Coverage,
}

/// One fit. The numbers are positions in the spec.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub area: usize,
    pub arm: usize,
    pub fold: usize,
    /// None for an arm with no randomness.
    pub seed: Option<u64>,
    pub epochs: usize,
}

impl Spec {
    /// `device` is what the request's choice came to on this machine.
    pub fn new(request: &Request, datasets: &[AreaFacts], device: DeviceChoice) -> Result<Self> {
        let preset = Preset::named(request.preset.as_deref())?;
        let arms: Vec<Arm> = match request.arms.is_empty() {
            true => preset.arms.iter().map(|text| Arm::parse(text)).collect::<Result<_>>()?,
            false => request.arms.iter().map(|text| Arm::parse(text)).collect::<Result<_>>()?,
        };
        refuse_repeats("arm", arms.iter().map(|arm| &arm.name))?;
        refuse_repeats("dataset", datasets.iter().map(|dataset| &dataset.name))?;
        let models = arms.iter().map(Arm::build).collect::<Result<Vec<_>>>()?;

        let (seeds, windows) =
            (request.seeds.unwrap_or(FIRST_SEEDS.len()), request.windows.unwrap_or(preset.windows));
        ensure!((1..=MOST_SEEDS).contains(&seeds), "--seeds must be from 1 to {MOST_SEEDS}");
        ensure!((1..=MOST_WINDOWS).contains(&windows), "--windows must be from 1 to {MOST_WINDOWS}");
        let seeds: Vec<u64> = FIRST_SEEDS.into_iter().chain(FIRST_SEEDS[4] + 1..).take(seeds).collect();

        let learned = models.iter().any(|model| model.epochs() > 0);
        let area = |facts: &AreaFacts| {
            let folds = preset
                .folds(&facts.coverage, windows, learned)
                .with_context(|| format!("cannot use dataset `{}`", facts.name))?;
            let segments = facts.links * (1 + usize::from(request.twins));
            Ok(Area { name: facts.name.clone(), hash: facts.hash.clone(), segments, folds })
        };
        let areas = datasets.iter().map(area).collect::<Result<Vec<_>>>()?;

        let mut cells = Vec::new();
        for (area, fold) in areas
            .iter()
            .enumerate()
            .flat_map(|(area, one)| (0..one.folds.len()).map(move |fold| (area, fold)))
        {
            for (arm, model) in models.iter().enumerate() {
                let seeds =
                    if model.is_seeded() { seeds.iter().copied().map(Some).collect() } else { vec![None] };
                cells.extend(seeds.into_iter().map(|seed| Cell {
                    area,
                    arm,
                    fold,
                    seed,
                    epochs: model.epochs(),
                }));
                ensure!(
                    cells.len() <= MOST_CELLS,
                    "that is more than the limit of {MOST_CELLS} cells in a run"
                );
            }
        }
        // Baselines first, so that each window can be compared as soon as its fits end.
        cells.sort_by_key(|cell| cell.epochs > 0);
        Ok(Self {
            program_version: env!("CARGO_PKG_VERSION").to_owned(),
            created: Utc::now(),
            preset: preset.name.to_owned(),
            cadence: preset.cadence,
            twins: request.twins,
            device: if learned { device } else { DeviceChoice::Cpu },
            seeds,
            arms,
            areas,
            cells,
        })
    }

    pub fn fold(&self, cell: Cell) -> &Fold {
        &self.areas[cell.area].folds[cell.fold]
    }

    /// Forward and backward passes over one instance.
    pub fn passes(&self, cell: Cell) -> usize {
        cell.epochs * self.fold(cell).instances.len()
    }

    pub fn describe(&self, cell: Cell) -> String {
        let seed = cell.seed.map_or(String::new(), |seed| format!(", seed {seed}"));
        format!(
            "{} on {}, window {}{seed}",
            self.arms[cell.arm].name,
            self.areas[cell.area].name,
            self.fold(cell).windows[0]
        )
    }
}

fn refuse_repeats<'a>(what: &str, mut names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    match names.find(|name| !seen.insert(*name)) {
        Some(name) => bail!("{what} `{name}` is given twice"),
        None => Ok(()),
    }
}
