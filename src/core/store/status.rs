//! A run's state, derived from its files and heartbeats.

use std::fmt;

use serde::Serialize;

use super::heartbeat::{Heartbeat, Life, SILENCE};
use super::{JobState, Run};

/// What a run is doing, as its files and workers show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Queued,
    Running,
    Done,
    /// Some cells could not be run, or its GPUs failed. A diverged fit is a result, not a failure of the run.
    Failed,
    Cancelled,
    /// Its workers on this host died, or its Slurm job ended early.
    Interrupted,
    /// Its workers on another host have stopped beating, and may yet revive; or Slurm does not answer.
    Silent,
    /// A stored result cannot be read, or is not as it was written.
    Damaged,
    /// It went to the trash while it was being watched.
    Removed,
}

impl RunState {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

impl fmt::Display for RunState {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A run's state, and how far it has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Status {
    pub state: RunState,
    pub cells_done: usize,
    pub cells: usize,
}

impl Run {
    pub fn has_live_workers(&self) -> bool {
        self.listen().iter().any(|(_, beat)| beat.life == Life::Alive)
    }

    /// Starts watching its workers on other hosts, so that the runs of a list share one wait for them.
    pub fn start_listening(&self) {
        self.heartbeats();
    }

    /// It may wait two seconds, the first time that it meets a worker on another host.
    pub fn status(&self) -> Status {
        let cells = self.spec.cells.len();
        let mut cells_done = self.finished_cells().len();
        let mut state = RunState::Done;
        if cells_done < cells {
            state = self.unfinished_state();
        }
        if state != RunState::Done && state != RunState::Running {
            // A worker may have published its last result, and ended, meanwhile.
            cells_done = self.finished_cells().len();
        }
        if cells_done == cells {
            state = RunState::Done;
        }
        // It reads every result, so it waits until the run is at rest.
        let damaged = if state.is_active() { 0 } else { self.damaged_cells().len() };
        if !self.is_in_place() {
            return Status { state: RunState::Removed, cells_done: 0, cells };
        }
        if damaged > 0 {
            state = RunState::Damaged;
        }
        Status { state, cells_done: cells_done.saturating_sub(damaged), cells }
    }

    fn unfinished_state(&self) -> RunState {
        if self.is_cancelled() {
            return RunState::Cancelled;
        }
        let beats = if self.job_end().is_some() { self.heartbeats() } else { self.listen() };
        let (alive, dead): (Vec<Heartbeat>, Vec<Heartbeat>) =
            beats.into_iter().map(|(_, beat)| beat).partition(|beat| beat.life == Life::Alive);
        if alive.iter().any(|beat| beat.activity.is_working) {
            return RunState::Running;
        }
        if !alive.is_empty() {
            return RunState::Queued;
        }
        match self.job_state() {
            Some(JobState::Listed) => RunState::Queued,
            Some(JobState::Unknown) => RunState::Silent,
            None if self.is_starting() => RunState::Queued,
            None if dead.iter().any(|beat| beat.is_elsewhere) => RunState::Silent,
            _ if dead.is_empty() && !(self.errors().is_empty() && self.faults().is_empty()) => {
                RunState::Failed
            }
            _ => RunState::Interrupted,
        }
    }

    /// Whether it has only just been made, and its workers are yet to be.
    fn is_starting(&self) -> bool {
        let age = (chrono::Utc::now() - self.spec.created).to_std();
        age.is_ok_and(|age| age < SILENCE) && self.attempt_names(".jsonl").is_empty()
    }

    /// What is known to have gone wrong since it was last resumed. `state` is its present one, and a run
    /// that is done has had its results checked already.
    pub fn problems(&self, state: RunState) -> Vec<String> {
        let mut problems = self.faults();
        if state != RunState::Done
            && let [first, others @ ..] = &self.damaged_cells()[..]
            && let Err(error) = self.result(*first)
        {
            let more =
                if others.is_empty() { String::new() } else { format!(", as are {} more", others.len()) };
            problems.push(format!("{error:#}{more}"));
        }
        problems.extend(self.job_end().and_then(|end| end.cause));
        problems.extend(self.errors().into_iter().next().map(|(_, error)| error));
        problems
    }
}
