//! Settling where a run's cells are worked on, and starting them there. No result depends on the place.

use anyhow::{Result, bail, ensure};

use super::assignment::program;
use super::hardware::Hardware;
use super::local::{LocalLaunch, Share};
use super::submission::Submission;
use crate::core::experiment::{Cell, DeviceChoice, Spec};
use crate::core::slurm::SbatchOptions;
use crate::core::store::{Run, SlurmJob, Workspace};

const MOST_WORKERS: usize = 1024;

/// What the user asks of the machines.
pub(super) struct Execution {
    pub device: DeviceChoice,
    /// Cells at once on this host, or Slurm's tasks.
    pub workers: Option<usize>,
    pub slurm: Option<SbatchOptions>,
}

pub(super) enum Launch {
    Local(LocalLaunch),
    Slurm(Submission),
}

pub(super) fn check_workers(workers: Option<usize>) -> Result<()> {
    let is_allowed = workers.is_none_or(|workers| (1..=MOST_WORKERS).contains(&workers));
    ensure!(is_allowed, "--workers must be from 1 to {MOST_WORKERS}");
    Ok(())
}

impl Launch {
    /// Gives the spec its device, and refuses `cells` if they could never run. It writes nothing.
    pub fn prepare(
        workspace: &Workspace,
        spec: &mut Spec,
        cells: &[Cell],
        execution: Execution,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let Execution { device, workers, slurm } = execution;
        program()?;
        let trains = spec.cells.iter().any(|cell| cell.is_trained());
        if let Some(options) = slurm {
            let options = options.over(SbatchOptions::from_environment());
            spec.device = match device {
                DeviceChoice::CudaCards(_) => {
                    bail!("Slurm chooses the cards; use --device cuda, and --gpus for their number")
                }
                _ if !trains => DeviceChoice::Cpu,
                // The login node's own devices say nothing of the cluster's.
                DeviceChoice::Auto if options.gpus() > 0 => DeviceChoice::Cuda,
                DeviceChoice::Auto => DeviceChoice::Cpu,
                chosen => chosen,
            };
            if spec.device == DeviceChoice::Cpu && options.gpus() > 0 {
                notes.push("the tasks ask Slurm for GPUs, but nothing in this run trains on one".to_owned());
            }
            return Ok(Self::Slurm(Submission::prepare(workspace, spec, cells, options, workers)?));
        }

        let mut found = Vec::new();
        let mut hardware = Hardware::Cpu;
        if trains {
            hardware = Hardware::find(&device, &mut found)?;
        } else if device != DeviceChoice::Auto {
            // What the user names is refused if it is not there, even when it is not needed.
            Hardware::find(&device, &mut Vec::new())?;
        }
        spec.device = if device.kind() == hardware.kind() { device } else { hardware.kind() };
        spec.workers = workers;
        let share = Share::Queued { cells_at_once: workers };
        let launch = LocalLaunch::prepare(workspace, spec, cells, hardware, share, found)?;
        notes.extend(launch.notes.clone());
        Ok(Self::Local(launch))
    }

    pub fn check_with_scheduler(&mut self) -> Result<()> {
        match self {
            Self::Local(_) => Ok(()),
            Self::Slurm(submission) => submission.check_with_scheduler(),
        }
    }

    pub fn start(&self, workspace: &Workspace, run: &Run) -> Result<()> {
        match self {
            Self::Slurm(submission) => submission.submit(workspace, run),
            Self::Local(launch) => {
                if let Some(job) = run.slurm_job() {
                    run.record_slurm_job(&SlurmJob { has_moved: true, ..job })?;
                }
                for mut worker in launch.start(workspace, run)? {
                    std::thread::spawn(move || worker.child.wait());
                }
                Ok(())
            }
        }
    }
}
