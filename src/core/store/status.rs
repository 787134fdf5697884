//! A run's state, derived from its files and heartbeats.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::Run;

/// Workers beat several times a second.
const SILENCE: Duration = Duration::from_secs(10);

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
    /// Its workers on another host have stopped beating, and may yet revive.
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

pub(super) struct Heartbeat {
    pub attempt: String,
    /// Empty until the worker has started.
    host: String,
    pub is_fresh: bool,
}

pub(super) fn this_host() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

impl Run {
    pub(super) fn heartbeats(&self) -> Vec<Heartbeat> {
        let read = |attempt: String| {
            let path = self.attempt(&attempt).heartbeat;
            // Reading opens the file, which makes NFS fetch its current modification time.
            let host = std::fs::read_to_string(&path).ok()?;
            let age = path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
            Some(Heartbeat { attempt, host, is_fresh: age < SILENCE })
        };
        self.attempt_names(".alive").into_iter().filter_map(read).collect()
    }

    pub fn workers_on_this_host(&self) -> usize {
        self.heartbeats()
            .iter()
            .filter(|beat| beat.is_fresh && (beat.host.is_empty() || beat.host == this_host()))
            .count()
    }

    pub fn with_status(self) -> (Self, Status) {
        let status = self.status();
        (self, status)
    }

    pub fn status(&self) -> Status {
        // Heartbeats come first: a worker publishes its last result before it ends.
        let (fresh, stale): (Vec<_>, Vec<_>) = self.heartbeats().into_iter().partition(|beat| beat.is_fresh);
        let (cells_done, cells) = (self.finished_cells().len(), self.spec.cells.len());
        let is_new = self.attempt_names(".jsonl").is_empty()
            && (chrono::Utc::now() - self.spec.created).to_std().is_ok_and(|age| age < SILENCE);
        let state = if cells_done == cells {
            State::Done
        } else if self.is_cancelled() {
            State::Cancelled
        } else if fresh.iter().any(|beat| !beat.host.is_empty()) {
            State::Running
        } else if !fresh.is_empty() || is_new {
            State::Queued
        } else if stale.iter().any(|beat| !beat.host.is_empty() && beat.host != this_host()) {
            State::Silent
        } else if stale.is_empty() && !self.errors().is_empty() {
            State::Failed
        } else {
            State::Interrupted
        };
        Status { state, cells_done, cells }
    }
}
