//! A run's folder: its spec, and one result for each cell.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, ensure};

use super::heartbeat::Life;
use super::{Workspace, json, names_in};
use crate::core::analysis::{RunResults, Scores};
use crate::core::experiment::{Cell, CellResult, Spec};
use crate::core::names::{check_name, unknown};
use crate::core::writing::{write_file, write_file_once, write_folder};

/// A stored experiment.
#[derive(Clone, Debug)]
pub struct Run {
    pub name: String,
    pub spec: Arc<Spec>,
    pub(super) folder: PathBuf,
}

impl Workspace {
    pub fn run_names(&self) -> Vec<String> {
        names_in(&self.root.join("runs"), "")
    }

    pub(super) fn run_folder(&self, name: &str) -> PathBuf {
        self.root.join("runs").join(name)
    }

    /// When a run last gained or lost a marker, a spec or a worker. It is cheap to ask.
    pub fn run_changed(&self, name: &str) -> Option<SystemTime> {
        ["", "attempts"]
            .iter()
            .filter_map(|part| self.run_folder(name).join(part).metadata().ok()?.modified().ok())
            .max()
    }

    /// Newest first.
    pub fn runs(&self) -> Result<Vec<Run>> {
        let mut runs = self.run_names().iter().map(|name| self.run(name)).collect::<Result<Vec<_>>>()?;
        runs.sort_by_key(|run| std::cmp::Reverse(run.spec.created));
        Ok(runs)
    }

    pub fn has_run(&self, name: &str) -> bool {
        check_name("run", name).is_ok() && self.run_folder(name).is_dir()
    }

    pub fn run(&self, name: &str) -> Result<Run> {
        ensure!(self.has_run(name), unknown("run", name, self.run_names().iter().map(String::as_str)));
        let folder = self.run_folder(name);
        Ok(Run { name: name.to_owned(), spec: Arc::new(json::read(&folder.join("spec.json"))?), folder })
    }

    /// `None` if the name is taken.
    pub fn create_run(&self, name: &str, spec: &Spec) -> Result<Option<Run>> {
        check_name("run", name)?;
        let created = !self.has_run(name)
            && write_folder(&self.run_folder(name), |folder| {
                ["cells", "claims", "attempts", "checkpoints"]
                    .iter()
                    .try_for_each(|part| fs::create_dir(folder.join(part)))?;
                write_file(&folder.join("spec.json"), json::encode(spec)?)
            })?;
        created.then(|| self.run(name)).transpose()
    }
}

/// Over complete windows. Several runs must be on the same data.
pub fn scores_of(runs: &[Run]) -> Result<Scores> {
    let results = runs.iter().map(Run::results).collect::<Result<Vec<_>>>()?;
    let runs: Vec<RunResults> = runs.iter().zip(&results).map(|(run, results)| run.with(results)).collect();
    Scores::of_runs(&runs)
}

impl Run {
    /// `results` are in the order of its cells.
    pub fn with<'a>(&'a self, results: &'a [Option<CellResult>]) -> RunResults<'a> {
        RunResults { name: &self.name, spec: &self.spec, results }
    }

    fn cell_file(&self, cell: usize, ending: &str) -> PathBuf {
        self.folder.join("cells").join(format!("{cell}.{ending}"))
    }

    fn cells_with(&self, suffix: &str) -> Vec<usize> {
        let cells =
            names_in(&self.folder.join("cells"), suffix).into_iter().filter_map(|name| name.parse().ok());
        cells.filter(|&cell| cell < self.spec.cells.len()).collect()
    }

    pub fn finished_cells(&self) -> Vec<usize> {
        self.cells_with(".json")
    }

    /// Those with no result.
    pub fn cells_left(&self) -> Vec<Cell> {
        let finished: HashSet<usize> = self.finished_cells().into_iter().collect();
        let cells = self.spec.cells.iter().enumerate();
        cells.filter(|(index, _)| !finished.contains(index)).map(|(_, &cell)| cell).collect()
    }

    pub fn result(&self, cell: usize) -> Result<CellResult> {
        json::read(&self.cell_file(cell, "json"))
    }

    /// In the order of the spec's cells.
    pub fn results(&self) -> Result<Vec<Option<CellResult>>> {
        let mut results = vec![None; self.spec.cells.len()];
        for cell in self.finished_cells() {
            results[cell] = Some(self.result(cell)?);
        }
        Ok(results)
    }

    /// The first complete result wins.
    pub fn publish(&self, cell: usize, result: &CellResult) -> Result<()> {
        write_file_once(&self.cell_file(cell, "json"), json::encode(result)?)
    }

    /// Marks a cell that could not be run, so that other workers leave it until the run is resumed.
    pub fn mark_error(&self, cell: usize, message: &str) -> Result<()> {
        write_file(&self.cell_file(cell, "error"), message)
    }

    pub fn errors(&self) -> Vec<(usize, String)> {
        let cells =
            self.cells_with(".error").into_iter().filter(|&cell| !self.cell_file(cell, "json").exists());
        cells
            .map(|cell| (cell, fs::read_to_string(self.cell_file(cell, "error")).unwrap_or_default()))
            .collect()
    }

    pub fn is_settled(&self, cell: usize) -> bool {
        ["json", "error"].iter().any(|ending| self.cell_file(cell, ending).exists())
    }

    /// Deleting the folder also stops its workers.
    pub fn is_cancelled(&self) -> bool {
        // Opening the folder also makes NFS look for the marker afresh.
        let is_gone = fs::File::open(&self.folder).is_err() && !self.folder.exists();
        is_gone || self.folder.join("cancelled").exists()
    }

    pub fn mark_cancelled(&self) -> Result<()> {
        Ok(fs::write(self.folder.join("cancelled"), "")?)
    }

    pub fn replace_spec(&mut self, spec: Spec) -> Result<()> {
        write_file(&self.folder.join("spec.json"), json::encode(&spec)?)?;
        self.spec = Arc::new(spec);
        Ok(())
    }

    /// Forgets the cancellation, errors, faults and dead workers, before the run is taken up again.
    pub fn reopen(&self) -> Result<()> {
        let errors = self.cells_with(".error").into_iter().map(|cell| self.cell_file(cell, "error"));
        let faults = self.attempt_names(".fault").into_iter().map(|subject| self.fault_file(&subject));
        let dead = self.listen().into_iter().filter(|(_, beat)| beat.life != Life::Alive);
        let dead = dead.map(|(name, _)| self.attempt(&name).heartbeat);
        for marker in errors.chain(faults).chain(dead).chain([self.folder.join("cancelled")]) {
            fs::remove_file(marker)
                .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
        }
        Ok(())
    }
}
