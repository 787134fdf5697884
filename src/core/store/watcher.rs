//! Following a run by polling, reading only what is new.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::Result;

use super::events::read_new;
use super::heartbeat::Life;
use super::{Event, LogLine, Run, RunState, Status};
use crate::core::experiment::CellResult;
use crate::core::models::{Curve, Validated};

/// What the workers' logs say of one cell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CellProgress {
    /// One for each epoch so far; NaN where the loss was not finite.
    pub losses: Arc<Vec<f32>>,
    /// With the epochs after which they were taken.
    pub validation: Arc<Vec<(usize, Validated)>>,
    pub is_running: bool,
    pub has_error: bool,
    /// The attempt that began it last.
    attempt: Option<String>,
}

impl CellProgress {
    /// Whether its last loss was not finite, though an earlier one was.
    pub fn has_broken(&self) -> bool {
        self.losses.last().is_some_and(|loss| loss.is_nan())
            && self.losses.iter().any(|loss| loss.is_finite())
    }

    pub fn curve(&self) -> Curve {
        let losses = self.losses.iter().map(|&loss| loss.is_finite().then_some(loss)).collect();
        Curve { losses, validation: self.validation.to_vec() }
    }
}

/// The cell's, unless another attempt has begun it since.
fn progress_of<'a>(
    cells: &'a mut [CellProgress],
    cell: usize,
    attempt: &str,
) -> Option<&'a mut CellProgress> {
    cells.get_mut(cell).filter(|progress| progress.attempt.as_deref() == Some(attempt))
}

/// Copies share their losses.
#[derive(Clone)]
pub struct Watcher {
    pub run: Run,
    pub status: Status,
    /// Both are in the order of the spec's cells.
    pub results: Arc<Vec<Option<CellResult>>>,
    pub cells: Vec<CellProgress>,
    offsets: BTreeMap<String, u64>,
}

impl Watcher {
    /// It knows nothing of the cells until it is polled.
    pub fn new(run: Run) -> Self {
        let cells = run.spec.cells.len();
        Self {
            status: run.status(),
            results: Arc::new(vec![None; cells]),
            cells: vec![CellProgress::default(); cells],
            offsets: BTreeMap::new(),
            run,
        }
    }

    /// Returns the new log lines, in order of time.
    pub fn poll(&mut self) -> Result<Vec<LogLine>> {
        let mut status = self.run.status();
        // After the status, so that a run is never done by a spec that it has outgrown.
        while self.run.refresh()? {
            let cells = self.run.spec.cells.len();
            Arc::make_mut(&mut self.results).resize(cells, None);
            self.cells.resize(cells, CellProgress::default());
            status = self.run.status();
        }
        if status.state == RunState::Removed {
            self.status.state = RunState::Removed;
            return Ok(Vec::new());
        }
        self.status = status;
        let mut lines = Vec::new();
        for attempt in self.run.attempt_names(".jsonl") {
            let mut time = None;
            // Scores never depend on a log, so one that cannot be read is passed over.
            let _ = read_new(
                &self.run.attempt(&attempt).log,
                self.offsets.entry(attempt.clone()).or_default(),
                |event| match event {
                    Event::Begin(cell) if self.results.get(cell).is_some_and(Option::is_none) => {
                        self.cells[cell] =
                            CellProgress { attempt: Some(attempt.clone()), ..CellProgress::default() };
                    }
                    Event::Loss(cell, loss) => {
                        if let Some(progress) = progress_of(&mut self.cells, cell, &attempt) {
                            Arc::make_mut(&mut progress.losses).push(loss.unwrap_or(f32::NAN));
                        }
                    }
                    Event::Validation(cell, scores) => {
                        if let Some(progress) = progress_of(&mut self.cells, cell, &attempt) {
                            Arc::make_mut(&mut progress.validation).push((progress.losses.len(), scores));
                        }
                    }
                    Event::Log(line) => {
                        time = line.time.or(time);
                        lines.push((time, line));
                    }
                    Event::Format(_) | Event::Begin(_) => {}
                },
            );
        }
        for cell in self.run.finished_cells() {
            if self.results[cell].is_none()
                && let Ok(result) = self.run.result(cell)
            {
                Arc::make_mut(&mut self.results)[cell] = Some(result);
                self.take_kept_curve(cell);
            }
        }
        let beats = self.run.heartbeats();
        let errors: HashSet<usize> = self.run.errors().into_iter().map(|(cell, _)| cell).collect();
        for (cell, progress) in self.cells.iter_mut().enumerate() {
            let is_alive = beats
                .iter()
                .any(|(name, beat)| beat.life == Life::Alive && progress.attempt.as_ref() == Some(name));
            progress.has_error = errors.contains(&cell);
            progress.is_running = is_alive && !progress.has_error && self.results[cell].is_none();
        }
        lines.sort_by_key(|(time, _)| *time);
        Ok(lines.into_iter().map(|(_, line)| line).collect())
    }

    /// The log may lack some of it, and an unpacked run has none.
    fn take_kept_curve(&mut self, cell: usize) {
        let mut curve = Curve::default();
        for network in self.run.kept_curves(cell).unwrap_or_default() {
            curve.append(&network.curve);
        }
        if curve.epochs() > 0 {
            self.cells[cell] = CellProgress {
                losses: Arc::new(curve.losses.iter().map(|loss| loss.unwrap_or(f32::NAN)).collect()),
                validation: Arc::new(curve.validation),
                ..CellProgress::default()
            };
        }
    }

    /// The share of the work that is done, with each cell weighted by its training.
    pub fn progress(&self) -> f64 {
        let spec = &self.run.spec;
        let mut done = 0.0;
        let mut total = 0.0;
        for ((&cell, progress), result) in spec.cells.iter().zip(&self.cells).zip(self.results.iter()) {
            let work = spec.work(cell);
            let epochs = if progress.is_running { progress.losses.len() } else { 0 };
            done += work
                * if result.is_some() { 1.0 } else { epochs as f64 / (cell.epochs.max(epochs) + 1) as f64 };
            total += work;
        }
        done / total
    }
}
