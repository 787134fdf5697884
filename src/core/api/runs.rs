//! Waiting for runs, and removing them.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::cancel;
use crate::core::store::{Kind, Run, Status, Watcher, Workspace};

const SHORTEST_POLL: Duration = Duration::from_millis(10);
const LONGEST_POLL: Duration = Duration::from_millis(500);

/// Returns once the run is neither queued nor running. Until then, `report` gets its status and the
/// share of its work that is done. It follows the run as that gains seeds.
pub fn wait(run: &mut Run, mut report: impl FnMut(Status, f64)) -> Result<Status> {
    let mut watcher = Watcher::new(run.clone());
    let started = Instant::now();
    loop {
        watcher.poll()?;
        if !watcher.status.state.is_active() {
            *run = watcher.run;
            return Ok(watcher.status);
        }
        report(watcher.status, watcher.progress());
        std::thread::sleep((started.elapsed() / 50).clamp(SHORTEST_POLL, LONGEST_POLL));
    }
}

/// Moves a run or a dataset to the trash. A run that is going is cancelled first.
pub fn remove(workspace: &Workspace, kind: Kind, name: &str) -> Result<()> {
    if kind == Kind::Run
        && let Ok(run) = workspace.run(name)
        && run.status().state.is_active()
    {
        cancel(&run)?;
    }
    workspace.move_to_trash(kind, name)
}
