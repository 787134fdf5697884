//! A run's results: one file for each cell.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::json::{self, Damaged};
use super::{Run, names_in};
use crate::core::analysis::{RunResults, Scores};
use crate::core::experiment::{Cell, CellResult};
use crate::core::writing::{write_file, write_file_once};

/// Over complete windows. Several runs must be on the same data.
pub fn scores_of(runs: &[Run]) -> Result<Scores> {
    let results: Vec<_> = runs.iter().map(Run::results).collect();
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

    /// What a cell's files are about. They are sealed with it, so no other fit's can pass for them.
    pub(super) fn subject(&self, index: usize) -> String {
        let spec = &self.spec;
        let cell = spec.cells[index];
        let dataset = &spec.datasets[cell.dataset];
        let window = spec.fold(cell).windows[0];
        let seed = cell.seed.map_or(String::new(), |seed| seed.to_string());
        let trial = cell.trial.map_or(String::new(), |one| format!(" trial {} {}", one.trial, one.round));
        format!("{} {} {window} {seed} {}{trial}", dataset.hash, dataset.segments, spec.typed_name(cell.arm))
    }

    fn cells_with(&self, suffix: &str) -> Vec<usize> {
        let cells =
            names_in(&self.folder.join("cells"), suffix).into_iter().filter_map(|name| name.parse().ok());
        cells.filter(|&cell| cell < self.spec.cells.len()).collect()
    }

    /// Those that have a file, whole or not.
    pub fn finished_cells(&self) -> Vec<usize> {
        self.cells_with(".json")
    }

    /// The finished cells whose files cannot be read, or are not as they were written.
    pub fn damaged_cells(&self) -> Vec<usize> {
        let is_whole = |cell: usize| {
            let bytes = fs::read(self.cell_file(cell, "json"));
            bytes.is_ok_and(|bytes| json::is_sealed(&self.subject(cell), &bytes)) || self.result(cell).is_ok()
        };
        let mut cells = self.finished_cells();
        cells.retain(|&cell| !is_whole(cell));
        cells.sort_unstable();
        cells
    }

    /// Makes way for the damaged cells to be run again, and returns how many there were. A file that this
    /// user may not read is an error, since it may be whole.
    pub fn set_damaged_cells_aside(&self) -> Result<usize> {
        let mut cells = self.damaged_cells();
        let has_damaged_fit =
            |&cell: &usize| self.kept_networks(cell).is_err_and(|error| error.is::<Damaged>());
        cells.extend(self.finished_cells().into_iter().filter(has_damaged_fit));
        cells.sort_unstable();
        cells.dedup();
        self.check_in_place()?;
        for &cell in &cells {
            let path = self.cell_file(cell, "json");
            json::read_bytes(&path)?;
            fs::rename(&path, self.cell_file(cell, "damaged"))
                .with_context(|| format!("cannot move {}", path.display()))?;
        }
        Ok(cells.len())
    }

    /// Those with no result.
    pub fn cells_left(&self) -> Vec<Cell> {
        let finished: HashSet<usize> = self.finished_cells().into_iter().collect();
        let cells = self.spec.cells.iter().enumerate();
        cells.filter(|(index, _)| !finished.contains(index)).map(|(_, &cell)| cell).collect()
    }

    pub fn result(&self, cell: usize) -> Result<CellResult> {
        let path = self.cell_file(cell, "json");
        let result: CellResult = json::read_about(&self.subject(cell), &path)?;
        let cell = self.spec.cells[cell];
        let windows = if cell.trial.is_some() { &[] } else { &self.spec.fold(cell).windows[..] };
        ensure!(result.windows.iter().map(|one| &one.window).eq(windows), Damaged(path));
        Ok(result)
    }

    /// In the order of the spec's cells. A damaged one has none.
    pub fn results(&self) -> Vec<Option<CellResult>> {
        let mut results = vec![None; self.spec.cells.len()];
        for cell in self.finished_cells() {
            results[cell] = self.result(cell).ok();
        }
        results
    }

    /// The first complete result wins.
    pub fn publish(&self, cell: usize, result: &CellResult) -> Result<()> {
        let text = json::encode_about(&self.subject(cell), result)?;
        self.check_in_place()?;
        write_file_once(&self.cell_file(cell, "json"), text).map(drop)
    }

    /// Marks a cell that could not be run, so that other workers leave it until the run is resumed.
    pub fn mark_error(&self, cell: usize, message: &str) -> Result<()> {
        self.check_in_place()?;
        write_file(&self.cell_file(cell, "error"), message)
    }

    pub(super) fn error_files(&self) -> Vec<PathBuf> {
        self.cells_with(".error").into_iter().map(|cell| self.cell_file(cell, "error")).collect()
    }

    pub fn errors(&self) -> Vec<(usize, String)> {
        let cells = self.cells_with(".error").into_iter().filter(|&cell| !self.has_result(cell));
        cells
            .map(|cell| (cell, fs::read_to_string(self.cell_file(cell, "error")).unwrap_or_default()))
            .collect()
    }

    pub fn has_result(&self, cell: usize) -> bool {
        self.cell_file(cell, "json").exists()
    }

    pub fn is_settled(&self, cell: usize) -> bool {
        ["json", "error"].iter().any(|ending| self.cell_file(cell, ending).exists())
    }
}
