//! From a request to a spec and its cells.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result, ensure};
use chrono::Utc;

use super::search::{Search, TrialRound};
use super::spec::OtherDataset;
use super::{
    Catalogue, Cell, DatasetFacts, DeviceChoice, MOST_SEEDS, Preset, Request, RunDataset, Spec, VERSION,
};
use crate::core::models::{Arm, FitSize, LearnsFrom, Model, trials_of};

/// The replication study's seeds. Further ones count up from the last.
pub(super) const FIRST_SEEDS: [u64; 5] = [42, 1, 7, 123, 2024];
const MOST_CELLS: usize = 100_000;

/// The request's own arms, with a stand-in for each that is searched.
fn arms_and_searches(request: &Request, preset: &Preset) -> Result<(Vec<Arm>, Vec<Search>)> {
    let mut arms = Vec::new();
    let mut searches = Vec::new();
    if !request.is_search() {
        for text in &request.arms {
            arms.extend(Arm::expand(text)?);
        }
        return Ok((arms, searches));
    }
    ensure!(!preset.shuffles, "preset `{}` cannot be tuned; tune first, and give it the winner", preset.name);
    for text in &request.arms {
        let mut trials = trials_of(text, request.trials)?;
        if trials.len() == 1 {
            arms.append(&mut trials);
            continue;
        }
        ensure!(
            !trials[0].has_predictions(),
            "cannot tune `{text}`: a file has no forecasts for the validation block"
        );
        let (search, stand_in) = Search::new(arms.len(), text, trials)?;
        searches.push(search);
        arms.push(stand_in);
    }
    ensure!(
        !searches.is_empty(),
        "there is nothing to search; give an arm lists or ranges, as --arm 'gat-gru:lr=0.001..0.03,hidden=16,32'"
    );
    Ok((arms, searches))
}

impl Spec {
    /// It is on the CPU until it is given another device.
    pub fn new(request: &Request, datasets: &[String], catalogue: &dyn Catalogue) -> Result<Self> {
        let datasets =
            datasets.iter().map(|name| catalogue.facts(name)).collect::<Result<Vec<DatasetFacts>>>()?;
        let preset = Preset::named(request.preset.as_deref())?;
        let protocol = preset.protocol(request.monthly || datasets.iter().any(|dataset| dataset.months_only));
        let (arms, searches) = arms_and_searches(request, preset)?;
        let mut spec = Self {
            program_version: VERSION.to_owned(),
            created: Utc::now(),
            revision: 0,
            preset: preset.name.to_owned(),
            cadence: protocol.cadence,
            twins: request.twins,
            device: DeviceChoice::Cpu,
            workers: None,
            seeds: Vec::new(),
            arms: preset.arms_with(arms)?,
            searches,
            datasets: Vec::new(),
            other_datasets: Vec::new(),
            cells: Vec::new(),
        };
        for (place, facts) in datasets.iter().enumerate() {
            let name = &facts.name;
            ensure!(
                datasets[..place].iter().all(|earlier| earlier.name != *name),
                "dataset `{name}` is given twice"
            );
        }
        spec.lay_out(&datasets, request.windows, catalogue)?;
        spec.with_seeds(request.seeds.unwrap_or(FIRST_SEEDS.len()))
    }

    /// Adds those of these arms and grids that it lacks, and their cells. The others keep their positions.
    pub fn with_arms(mut self, texts: &[String], catalogue: &dyn Catalogue) -> Result<Self> {
        let mut added = Vec::new();
        for text in texts {
            added.extend(Arm::expand(text)?);
        }
        for arm in Preset::named(Some(&self.preset))?.arms_with(added)? {
            match self.arms.iter().find(|known| known.name == arm.name) {
                // Its file may have changed, and its cells would not show that.
                Some(known) => ensure!(
                    known.as_typed() == arm.as_typed() && !arm.is_outside(),
                    "the run already has an arm named `{}`; give this one another, with name=",
                    arm.name
                ),
                None => self.arms.push(arm),
            }
        }
        let earlier = std::mem::take(&mut self.datasets);
        let datasets = earlier.iter().map(|dataset| catalogue.stored_facts(&dataset.name, &dataset.hash));
        self.lay_out(&datasets.collect::<Result<Vec<_>>>()?, Some(earlier[0].windows().count()), catalogue)?;
        ensure!(
            self.datasets.iter().zip(&earlier).all(|(now, then)| now.windows().eq(then.windows())),
            "this version lays out its windows differently; start a new run"
        );
        let seeds = self.seeds.len();
        self.with_seeds(seeds)
    }

    /// Gives it its datasets and their folds, and refuses any arm that could not be fitted on them.
    fn lay_out(
        &mut self,
        datasets: &[DatasetFacts],
        windows: Option<usize>,
        catalogue: &dyn Catalogue,
    ) -> Result<()> {
        let arms: Vec<Arm> = self.every_arm().cloned().collect();
        let models = arms.iter().map(Arm::build).collect::<Result<Vec<_>>>()?;
        let learned = models.iter().any(|model| model.epochs() > 0);
        for facts in datasets {
            let name = &facts.name;
            let folds = facts.folds(self.protocol()?, windows, learned)?;
            let dataset = RunDataset {
                name: name.clone(),
                hash: facts.hash.clone(),
                segments: if self.twins { 2 * facts.links } else { facts.links },
                records_from: Some(facts.coverage.period.first),
                crashes: folds.iter().map(|fold| facts.crashes_of(fold, self.cadence)).collect(),
                folds,
            };
            ensure!(
                self.searches.is_empty() || dataset.crashes[0].in_validation > 0,
                "dataset `{name}` has no crashes in its validation block to tune on"
            );
            let size = FitSize {
                dataset: name,
                segments: dataset.segments,
                cadence: self.cadence,
                windows: dataset.windows().collect(),
            };
            for (arm, model) in arms.iter().zip(&models) {
                model.check(&size).with_context(|| format!("cannot use arm `{}`", arm.name))?;
            }
            self.datasets.push(dataset);
        }
        let mut others: BTreeSet<String> = models.iter().flat_map(|model| model.other_datasets()).collect();
        others.retain(|name| self.other_datasets.iter().all(|known| known.name != *name));
        for name in others {
            let facts = catalogue.facts(&name).context("cannot use train-on")?;
            let learned_from = |dataset: &RunDataset| {
                dataset.crashes.iter().map(|fold| facts.crashes_before(fold.validation_from)).collect()
            };
            let crashes = self.datasets.iter().map(learned_from).collect();
            self.other_datasets.push(OtherDataset { name, hash: facts.hash, links: facts.links, crashes });
        }
        Ok(())
    }

    /// Adds the cells that this many seeds need. Those that it has keep their positions.
    pub fn with_seeds(mut self, seeds: usize) -> Result<Self> {
        let fewest = self.seeds.len().max(1);
        ensure!((fewest..=MOST_SEEDS).contains(&seeds), "--seeds must be from {fewest} to {MOST_SEEDS}");
        self.seeds = FIRST_SEEDS.into_iter().chain(FIRST_SEEDS[4] + 1..).take(seeds).collect();
        let mut added = if self.cells.is_empty() { self.trial_cells()? } else { Vec::new() };
        let fit_of = |cell: &Cell| (cell.seed_group(), cell.seed);
        let known: HashSet<_> = self.cells.iter().map(fit_of).collect();
        for (arm, model) in self.arms.iter().map(Arm::build).enumerate() {
            let model = model?;
            let mut seeds: Vec<Option<u64>> = model.seeds(&self.seeds)?.into_iter().map(Some).collect();
            seeds.resize(seeds.len().max(1), None);
            for (dataset, folds) in self.datasets.iter().map(|dataset| dataset.folds.len()).enumerate() {
                for fold in 0..folds {
                    let first = self.sized(Cell { dataset, arm, fold, ..Cell::default() }, &*model);
                    added.extend(
                        seeds
                            .iter()
                            .map(|&seed| Cell { seed, ..first })
                            .filter(|cell| !known.contains(&fit_of(cell))),
                    );
                }
                ensure!(
                    known.len() + added.len() <= MOST_CELLS,
                    "that is more than the limit of {MOST_CELLS} cells in a run"
                );
            }
        }
        // Baselines first, so that each window can be compared as soon as its fits end.
        added.sort_by_key(|cell| {
            let stage = match cell.trial {
                Some(trial) => 1 + trial.round,
                None if cell.is_trained() || self.search_of(cell.arm).is_some() => usize::MAX,
                None => 0,
            };
            (stage, cell.dataset, cell.fold)
        });
        self.cells.extend(added);
        Ok(self)
    }

    /// Every trial has the run's first seed.
    fn trial_cells(&self) -> Result<Vec<Cell>> {
        let mut cells = Vec::new();
        for search in &self.searches {
            for (trial, arm) in search.trials.iter().enumerate() {
                let model = arm.build()?;
                let seed = model.seeds(&self.seeds)?.first().copied();
                for dataset in 0..self.datasets.len() {
                    let whole =
                        self.sized(Cell { dataset, arm: search.arm, seed, ..Cell::default() }, &*model);
                    for round in search.rounds() {
                        let part = TrialRound { trial, round };
                        cells.push(Cell {
                            trial: Some(part),
                            epochs: (part.share_of_epochs() * whole.epochs as f64).ceil() as usize,
                            passes: Some((search.expected_share(round) * self.passes(whole) as f64) as usize),
                            ..whole
                        });
                    }
                }
            }
        }
        Ok(cells)
    }

    /// With the epochs and the passes of this model.
    pub(super) fn sized(&self, cell: Cell, model: &dyn Model) -> Cell {
        let is_usual = model.learns_from() <= LearnsFrom::PresetsPeriods;
        Cell {
            epochs: model.epochs(),
            passes: (!is_usual).then(|| model.passes(&self.rough_split(cell))),
            ..cell
        }
    }
}
