//! A run's folder: its spec, one result for each cell, and one log and heartbeat for each attempt.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Result, ensure};

use super::{Event, EventLog, Workspace, json, names_in};
use crate::core::experiment::{CellResult, Spec};
use crate::core::names::{check_name, unknown};
use crate::core::writing::{write_file, write_file_once, write_folder};

#[derive(Clone, Debug)]
pub struct Run {
    pub name: String,
    pub spec: Spec,
    folder: PathBuf,
}

impl Workspace {
    pub fn run_names(&self) -> Vec<String> {
        names_in(&self.root.join("runs"), "")
    }

    /// Newest first.
    pub fn runs(&self) -> Result<Vec<Run>> {
        let mut runs = self.run_names().iter().map(|name| self.run(name)).collect::<Result<Vec<_>>>()?;
        runs.sort_by_key(|run| std::cmp::Reverse(run.spec.created));
        Ok(runs)
    }

    pub fn has_run(&self, name: &str) -> bool {
        check_name("run", name).is_ok() && self.root.join("runs").join(name).is_dir()
    }

    pub fn run(&self, name: &str) -> Result<Run> {
        ensure!(self.has_run(name), unknown("run", name, self.run_names().iter().map(String::as_str)));
        let folder = self.root.join("runs").join(name);
        Ok(Run { name: name.to_owned(), spec: json::read(&folder.join("spec.json"))?, folder })
    }

    /// `None` if the name is taken.
    pub fn create_run(&self, name: &str, spec: &Spec) -> Result<Option<Run>> {
        check_name("run", name)?;
        let created = !self.has_run(name)
            && write_folder(&self.root.join("runs").join(name), |folder| {
                ["cells", "claims", "attempts"]
                    .iter()
                    .try_for_each(|part| fs::create_dir(folder.join(part)))?;
                write_file(&folder.join("spec.json"), json::encode(spec)?)
            })?;
        created.then(|| self.run(name)).transpose()
    }
}

impl Run {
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

    /// Held until it is dropped. It only saves duplicate work, so where locks do not work, or cannot
    /// be made, the cell is simply taken.
    pub fn claim(&self, cell: usize) -> Option<Claim> {
        let is_settled = || ["json", "error"].iter().any(|ending| self.cell_file(cell, ending).exists());
        if is_settled() {
            return None;
        }
        let lock = File::create(self.folder.join("claims").join(cell.to_string())).ok();
        let is_taken =
            lock.as_ref().is_some_and(|lock| matches!(lock.try_lock(), Err(TryLockError::WouldBlock)));
        (!is_taken && !is_settled()).then_some(Claim { _lock: lock })
    }

    /// Deleting the folder also stops its workers.
    pub fn is_cancelled(&self) -> bool {
        self.folder.join("cancelled").exists() || !self.folder.exists()
    }

    pub fn cancel(&self) -> Result<()> {
        Ok(fs::write(self.folder.join("cancelled"), "")?)
    }

    /// Forgets the cancellation, errors and dead workers, before the run is taken up again.
    pub fn reopen(&self) -> Result<()> {
        let errors = self.cells_with(".error").into_iter().map(|cell| self.cell_file(cell, "error"));
        let dead = self
            .heartbeats()
            .into_iter()
            .filter(|beat| !beat.is_fresh)
            .map(|beat| self.attempt(&beat.attempt).heartbeat);
        let markers = errors.chain(dead).chain(self.is_cancelled().then(|| self.folder.join("cancelled")));
        Ok(markers.collect::<Vec<_>>().iter().try_for_each(fs::remove_file)?)
    }

    pub(super) fn attempt_names(&self, suffix: &str) -> Vec<String> {
        names_in(&self.folder.join("attempts"), suffix)
    }

    pub fn attempt(&self, name: &str) -> Attempt {
        let file = |ending| self.folder.join("attempts").join(format!("{name}.{ending}"));
        Attempt { name: name.to_owned(), log: file("jsonl"), heartbeat: file("alive") }
    }

    /// Numbers the next attempt and marks it as queued.
    pub fn new_attempt(&self) -> Result<Attempt> {
        let mut number = self.attempt_names(".jsonl").len();
        loop {
            number += 1;
            let attempt = self.attempt(&format!("{number:04}"));
            match File::create_new(&attempt.log) {
                Ok(file) => EventLog(file).append(&Event::Format(json::FORMAT)),
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => continue,
                Err(error) => return Err(error.into()),
            }
            fs::write(&attempt.heartbeat, "")?;
            return Ok(attempt);
        }
    }
}

pub struct Claim {
    _lock: Option<File>,
}

/// One worker process's time with a run.
pub struct Attempt {
    pub name: String,
    pub(super) log: PathBuf,
    /// Holds the host's name once the worker has started. Its modification time is the last beat.
    pub(super) heartbeat: PathBuf,
}

impl Attempt {
    pub fn open_log(&self) -> Result<EventLog> {
        Ok(EventLog(File::options().append(true).open(&self.log)?))
    }

    /// Needs no new space once started, so it works on a full disk. A worker that was taken for dead revives.
    pub fn beat(&self) -> Result<()> {
        match File::options().write(true).open(&self.heartbeat) {
            Ok(file) if file.metadata()?.len() > 0 => Ok(file.set_modified(SystemTime::now())?),
            _ => write_file(&self.heartbeat, super::status::this_host()),
        }
    }

    pub fn end(&self) -> Result<()> {
        Ok(fs::remove_file(&self.heartbeat)?)
    }
}
