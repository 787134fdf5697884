//! A run's searches, as their results come in. Any worker draws the same conclusions from them.

use anyhow::{Result, ensure};

use super::Run;
use crate::core::experiment::{CellResult, Spec};

/// Whether the results that a cell depends on are in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    Ready,
    Waiting,
    /// One of them could not be run, so they will not be until the run is resumed.
    Blocked,
}

impl Run {
    pub fn readiness(&self, index: usize) -> Readiness {
        let mut missing = self.spec.prerequisites(self.spec.cells[index]);
        missing.retain(|&cell| !self.has_result(cell));
        if missing.is_empty() {
            Readiness::Ready
        } else if missing.iter().any(|&cell| self.is_settled(cell) && !self.has_result(cell)) {
            Readiness::Blocked
        } else {
            Readiness::Waiting
        }
    }

    /// In the order of the cells, with none for the others.
    fn results_before(&self, index: usize) -> Result<Vec<Option<CellResult>>> {
        let mut results = vec![None; self.spec.cells.len()];
        for cell in self.spec.prerequisites(self.spec.cells[index]) {
            results[cell] = Some(self.result(cell)?);
        }
        Ok(results)
    }

    /// For a cell that is ready: whether it is a round that its trial does not go on to.
    pub fn is_dropped(&self, index: usize) -> Result<bool> {
        let cell = self.spec.cells[index];
        Ok(cell.trial.is_some() && !self.spec.goes_on(cell, &self.results_before(index)?))
    }

    /// For a cell that is ready: the run, with the winner of the cell's search stored as its arm.
    pub fn decided_for(&self, index: usize) -> Result<Self> {
        let cell = self.spec.cells[index];
        let is_open = |run: &Self| run.spec.search_of(cell.arm).is_some_and(|search| search.winner.is_none());
        let mut run = self.clone();
        while cell.trial.is_none() && is_open(&run) {
            if !run.refresh()? {
                ensure!(run.is_in_place(), "run `{}` has been removed", run.name);
                run.revise(Spec::clone(&run.spec).with_winner(cell.arm, &run.results_before(index)?)?)?;
            }
        }
        Ok(run)
    }
}
