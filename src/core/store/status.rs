//! A run's state, derived from its files and heartbeats.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::Run;
use super::attempt::{Heartbeat, SILENCE};

/// Several beats.
const LISTEN: Duration = Duration::from_millis(1200);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Queued,
    Running,
    Done,
    /// Some cells could not be run. A diverged fit is a result, not a failure of the run.
    Failed,
    Cancelled,
    /// Its workers on this host died.
    Interrupted,
    /// Its workers on another host have stopped beating, and may yet revive; or Slurm does not answer.
    Silent,
}

impl State {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Status {
    pub state: State,
    pub cells_done: usize,
    pub cells: usize,
}

impl Run {
    /// The workers that do not beat while it listens. It is quicker than waiting for their silence to show.
    pub(super) fn unanswered(&self) -> Vec<Heartbeat> {
        let mut beats = self.heartbeats();
        let is_doubtful = |beat: &Heartbeat| beat.time.elapsed().is_ok_and(|age| age < LISTEN);
        while beats.iter().any(is_doubtful) {
            std::thread::sleep(LISTEN / 20);
            beats.retain(|beat| {
                self.attempt(&beat.attempt).last_beat().is_some_and(|now| now.time == beat.time)
            });
        }
        // Another host's clock and file cache cannot be trusted so finely.
        beats.retain(|beat| !(beat.is_elsewhere && beat.is_fresh));
        beats
    }

    pub fn has_live_workers(&self) -> bool {
        self.unanswered().len() < self.heartbeats().len()
            || self.slurm_job().is_some_and(|job| job.is_listed() == Some(true))
    }

    pub fn with_status(self) -> (Self, Status) {
        let status = self.status();
        (self, status)
    }

    pub fn status(&self) -> Status {
        // Heartbeats come first: a worker publishes its last result before it ends.
        let (fresh, stale): (Vec<_>, Vec<_>) = self.heartbeats().into_iter().partition(|beat| beat.is_fresh);
        let (cells_done, cells) = (self.finished_cells().len(), self.spec.cells.len());
        let is_new = || {
            (chrono::Utc::now() - self.spec.created).to_std().is_ok_and(|age| age < SILENCE)
                && self.attempt_names(".jsonl").is_empty()
        };
        let scheduler = || self.slurm_job().map(|job| job.is_listed());
        let state = if cells_done == cells {
            State::Done
        } else if self.is_cancelled() {
            State::Cancelled
        } else if fresh.iter().any(|beat| beat.is_working) {
            State::Running
        } else if !fresh.is_empty() || scheduler().map_or_else(is_new, |listed| listed == Some(true)) {
            State::Queued
        } else if scheduler().map_or(stale.iter().any(|beat| beat.is_elsewhere), |listed| listed.is_none()) {
            State::Silent
        } else if stale.is_empty() && !self.errors().is_empty() {
            State::Failed
        } else {
            State::Interrupted
        };
        Status { state, cells_done, cells }
    }
}
