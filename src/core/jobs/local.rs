//! Starting a run's workers on this host.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use anyhow::{Context, Result};

use super::assignment::{Assignment, MOST_CELLS_ON_CARD};
use super::cores;
use super::hardware::Hardware;
use super::memory::{HostMemory, Limits, WORKER_BYTES, largest_fit};
use crate::core::experiment::{Cell, Spec};
use crate::core::models::{Device, Footprint};
use crate::core::store::{Attempt, Run, Workspace};

/// How much of the host a run may use.
#[derive(Clone, Copy)]
pub(super) enum Share {
    /// It takes turns with other runs, with as many cells at once as the user chose, if they did.
    Queued { cells_at_once: Option<usize> },
    /// A scheduler has given it these.
    Granted { cores: usize },
}

pub(super) struct LocalLaunch {
    hardware: Hardware,
    share: Share,
    assignments: Vec<Assignment>,
    /// They also go in the run's log.
    pub notes: Vec<String>,
}

pub(super) struct WorkerProcess {
    pub child: Child,
    pub attempt: Attempt,
}

impl LocalLaunch {
    /// Refuses a fit that could never run here. It writes nothing.
    pub fn prepare(
        workspace: &Workspace,
        spec: &Spec,
        cells: &[Cell],
        mut hardware: Hardware,
        share: Share,
        mut notes: Vec<String>,
    ) -> Result<Self> {
        let host = HostMemory::read();
        let gpus = hardware.gpus().len();
        let usual = match share {
            Share::Queued { .. } if gpus > 0 => gpus * MOST_CELLS_ON_CARD,
            Share::Queued { .. } => cores(),
            // Each card's worker also has CubeCL's thread, which waits by spinning.
            Share::Granted { cores } if gpus > 0 => {
                gpus * (cores / gpus).saturating_sub(1).clamp(1, MOST_CELLS_ON_CARD)
            }
            Share::Granted { .. } => 1,
        };
        let sizes = || hardware.cards().iter().map(|card| card.memory);
        let most = Footprint {
            host: host.most,
            gpu: sizes().max().unwrap_or(u64::MAX),
            largest_matrix: Footprint::MOST_VALUES_IN_MATRIX,
        };
        let each = (host.spare / usual as u64).saturating_sub(WORKER_BYTES);
        let ample = Footprint { host: each.min(most.host), gpu: sizes().min().unwrap_or(u64::MAX), ..most };
        let fit = largest_fit(workspace, spec, cells, &Limits { ample, most })?;
        hardware.leave_out_cards_below(fit.gpu, &mut notes);

        let cells_at_once = match share {
            Share::Queued { cells_at_once: Some(chosen) } => chosen,
            _ => usual.min((host.spare / (fit.host + WORKER_BYTES)) as usize).max(1),
        };
        let assignments = assign(&hardware.gpus(), cells_at_once, cells, share);
        Ok(Self { hardware, share, assignments, notes })
    }

    pub fn start(&self, workspace: &Workspace, run: &Run) -> Result<Vec<WorkerProcess>> {
        let variables = match &self.hardware {
            Hardware::Cuda { nvrtc, .. } => nvrtc.toolkit_in(&workspace.cuda_folder())?,
            _ => Vec::new(),
        };
        let mut workers = Vec::new();
        for assignment in &self.assignments {
            let attempt = run.new_attempt()?;
            let log = attempt.open_log()?;
            if workers.is_empty() {
                for note in &self.notes {
                    log.say(true, note.clone());
                }
            }
            let mut command = assignment.command(workspace, run, &attempt)?;
            command.envs(variables.clone()).stdin(Stdio::null()).stdout(log.file()?).stderr(log.file()?);
            if matches!(self.share, Share::Queued { .. }) {
                // SAFETY: `setsid` is one system call, which is allowed between fork and exec. In a session
                // of its own, the worker gets no signal when the terminal closes.
                unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
            }
            let child = command.spawn().inspect_err(|_| attempt.end()).context("cannot start a worker")?;
            attempt.entrust_to(child.id());
            workers.push(WorkerProcess { child, attempt });
        }
        Ok(workers)
    }
}

/// A process for each cell on the CPU, and for each card on GPUs.
fn assign(gpus: &[Device], cells_at_once: usize, cells: &[Cell], share: Share) -> Vec<Assignment> {
    let cores = match share {
        Share::Granted { cores } => Some(cores),
        Share::Queued { .. } => None,
    };
    if gpus.is_empty() {
        let assignment = Assignment { device: Device::Cpu, fallbacks: Vec::new(), cells_at_once: 1, cores };
        return vec![assignment; cells_at_once.min(cells.len())];
    }
    let fits = cells.iter().filter(|cell| cell.is_trained()).count();
    let cells_at_once = cells_at_once.min(fits).max(1);
    let on_card = |first: usize| Assignment {
        device: gpus[first],
        fallbacks: [&gpus[first + 1..], &gpus[..first]].concat(),
        cells_at_once: (cells_at_once - first).div_ceil(gpus.len()).min(MOST_CELLS_ON_CARD),
        cores,
    };
    (0..gpus.len().min(cells_at_once)).map(on_card).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_spread_over_the_cards_and_each_worker_can_turn_to_the_others() {
        let cards = [0, 2, 3].map(Device::Cuda);
        let fit = Cell { epochs: 1, ..Cell::default() };
        let assigned =
            |at_once, fits| assign(&cards, at_once, &vec![fit; fits], Share::Queued { cells_at_once: None });
        let at_once =
            |at_once, fits| assigned(at_once, fits).iter().map(|one| one.cells_at_once).collect::<Vec<_>>();
        assert_eq!(at_once(99, 30), [4, 4, 4]);
        assert_eq!(at_once(12, 5), [2, 2, 1]);
        assert_eq!(at_once(1, 30), [1]);
        assert_eq!(assigned(12, 30)[1].fallbacks, [3, 0].map(Device::Cuda));
    }
}
