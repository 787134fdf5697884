//! What one worker process is given, and the command that starts it.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::core::models::Device;
use crate::core::store::{Attempt, HOME_VARIABLE, Run, Workspace};

/// The hidden subcommand that a worker runs.
pub const WORKER_COMMAND: &str = "worker";
/// More than this only queue behind one another on a card.
pub(super) const MOST_CELLS_ON_CARD: usize = 4;

/// Where this program is installed. After an upgrade, the new one is there.
pub fn program() -> Result<PathBuf> {
    let mut path = std::env::current_exe()?;
    // Linux adds this to the path of a program that has been replaced.
    if let Some(installed) = path.to_str().and_then(|text| text.strip_suffix(" (deleted)")) {
        path = installed.into();
    }
    ensure!(path.exists(), "{} has been removed since this roadrisk started; start it again", path.display());
    Ok(path)
}

/// It keeps a process that is slow to start from working for another run of the same name.
pub(super) fn identity_option(run: &Run) -> String {
    format!("--created={:?}", run.spec.created)
}

/// The device and cores that one worker is given.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub device: Device,
    /// The run's other cards, in the order that it turns to them if its own fails.
    pub fallbacks: Vec<Device>,
    pub cells_at_once: usize,
    /// The cores that a scheduler has given it. Without them it takes turns in the host's queue.
    pub cores: Option<usize>,
}

impl Assignment {
    pub(super) fn command(&self, workspace: &Workspace, run: &Run, attempt: &Attempt) -> Result<Command> {
        let mut command = Command::new(program()?);
        command.args([WORKER_COMMAND, &run.name, &attempt.name, &self.device.to_string()]);
        command.args(self.fallbacks.iter().map(Device::to_string));
        command.arg(identity_option(run));
        command.arg(format!("--cells-at-once={}", self.cells_at_once));
        if let Some(cores) = self.cores {
            command.arg(format!("--cores={cores}"));
        }
        command.env(HOME_VARIABLE, workspace.root());
        // A worker's buffers are the same on every pass, so the allocator should never give them back.
        command.env("MIMALLOC_PURGE_DELAY", "-1");
        Ok(command)
    }

    pub(super) fn on_next_card(&self) -> Option<Self> {
        let (&device, rest) = self.fallbacks.split_first()?;
        Some(Self { device, fallbacks: rest.to_vec(), ..self.clone() })
    }
}
