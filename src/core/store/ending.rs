//! The command that a run's end sets off.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Run, RunState, json};
use crate::core::writing::{write_file, write_file_once};

const COMMAND_FILE: &str = "on-end.json";
/// It is there from the command's start until the run is resumed.
pub(super) const ENDED_MARKER: &str = "ended";

#[derive(Serialize, Deserialize)]
struct OnEnd {
    command: String,
}

impl Run {
    pub fn set_on_end(&self, command: &str) -> Result<()> {
        self.check_in_place()?;
        write_file(&self.folder.join(COMMAND_FILE), json::encode(&OnEnd { command: command.to_owned() })?)
    }

    /// The command and how the run ended, if it has, for the first to ask.
    pub fn claim_on_end(&self) -> Option<(String, RunState)> {
        let OnEnd { command } = json::read(&self.folder.join(COMMAND_FILE)).ok()?;
        let run = self.workspace.run_with(&self.identity()).ok()?;
        // Not its status, by which a run is queued for as long as Slurm lists its job.
        let has_failed = || !(run.errors().is_empty() && run.faults().is_empty());
        let state = if run.cells_left().is_empty() {
            RunState::Done
        } else if has_failed() && !run.is_cancelled() && !run.has_live_workers() {
            RunState::Failed
        } else {
            return None;
        };
        write_file_once(&self.folder.join(ENDED_MARKER), "").ok()?.then_some((command, state))
    }
}
