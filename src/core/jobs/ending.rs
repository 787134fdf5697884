//! Running the user's command when a run ends. A worker does it, so it needs no open terminal.

use std::process::Command;

use crate::core::store::{EventLog, HOME_VARIABLE, Run, Workspace};

/// For a worker whose heartbeat has ended. Of those that end together, only one runs the command.
pub(super) fn announce_if_over(workspace: &Workspace, run: &Run, log: &EventLog) {
    let Some((command, state)) = run.claim_on_end() else { return };
    let outcome = Command::new("sh")
        .args(["-c", &command])
        .env(HOME_VARIABLE, workspace.root())
        .env("ROADRISK_RUN", &run.name)
        .env("ROADRISK_STATE", state.to_string())
        .output();
    match outcome {
        Ok(output) if output.status.success() => log.say(false, "ran the command for its end".to_owned()),
        Ok(output) => {
            let said = String::from_utf8_lossy(&output.stderr);
            log.say(true, format!("the command for its end failed, with {}: {}", output.status, said.trim()));
        }
        Err(error) => log.say(true, format!("cannot run the command for its end: {error}")),
    }
}
