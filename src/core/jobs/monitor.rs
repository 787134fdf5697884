//! Logging a fit's losses, and keeping its checkpoints.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::device_fault;
use crate::core::dataset::Segments;
use crate::core::models::{Monitor, Validated};
use crate::core::store::{Event, EventLog, Run};

/// The most work that a killed worker loses, plus one epoch.
const CHECKPOINT_EVERY: Duration = Duration::from_secs(20);

pub(super) struct CellMonitor<'a> {
    run: &'a Run,
    log: &'a EventLog,
    cell: usize,
    /// The cell that its checkpoints are kept under.
    owner: usize,
    segments: &'a Segments,
    should_stop: &'a dyn Fn() -> bool,
    /// For each network begun, its state if that is not yet on disk.
    unsaved: Vec<Option<Vec<u8>>>,
    saved: Instant,
    pub was_restored: bool,
}

impl<'a> CellMonitor<'a> {
    pub fn new(
        run: &'a Run,
        log: &'a EventLog,
        cell: usize,
        segments: &'a Segments,
        should_stop: &'a dyn Fn() -> bool,
    ) -> Self {
        log.append(&Event::Begin(cell));
        Self {
            run,
            log,
            cell,
            owner: run.spec.first_round_of(cell),
            segments,
            should_stop,
            unsaved: Vec::new(),
            saved: Instant::now(),
            was_restored: false,
        }
    }

    pub fn save_checkpoints(&mut self) {
        device_fault::halt_if_any();
        for (network, state) in
            self.unsaved.iter_mut().enumerate().filter_map(|(at, state)| Some((at, state.take()?)))
        {
            if let Err(error) = self.run.save_checkpoint(self.owner, network, &state) {
                self.log.say(true, format!("no checkpoint was saved: {error:#}"));
            }
        }
        self.saved = Instant::now();
    }
}

impl Monitor for CellMonitor<'_> {
    fn loss(&mut self, loss: f32) {
        self.log.append(&Event::Loss(self.cell, loss.is_finite().then_some(loss)));
    }

    fn validation(&mut self, scores: Validated) {
        self.log.append(&Event::Validation(self.cell, scores));
    }

    fn may_go_on(&mut self) -> Result<()> {
        ensure!(!(self.should_stop)(), "stopped");
        Ok(())
    }

    fn restore(&mut self) -> Option<Vec<u8>> {
        let state = self.run.checkpoint(self.owner, self.unsaved.len(), self.segments);
        self.unsaved.push(None);
        self.was_restored |= state.is_some();
        state
    }

    fn wants_state(&self) -> bool {
        self.saved.elapsed() >= CHECKPOINT_EVERY || (self.should_stop)()
    }

    fn keep(&mut self, state: Vec<u8>) {
        self.unsaved.pop();
        self.unsaved.push(Some(state));
        if self.wants_state() {
            self.save_checkpoints();
        }
    }
}
