//! Giving a run its workers, and stopping them.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::{cores, slurm};
use crate::core::experiment::{DeviceChoice, Spec};
use crate::core::models::{Device, Survey};
use crate::core::store::{HOME_VARIABLE, Kind, Run, State, Workspace};

/// The hidden subcommand that a worker runs, with the run, the attempt and the device.
pub const WORKER_COMMAND: &str = "worker";
/// Bounds the memory of a run on a many-core machine. Fewer workers then share each cell's work.
const MOST_SEGMENTS_IN_FLIGHT: usize = 500_000;
const MOST_WORKERS: usize = 1024;
/// A worker's buffers are the same on every pass, so the allocator should never give them back.
pub(super) const KEEP_MEMORY: [&str; 2] = ["MIMALLOC_PURGE_DELAY", "-1"];

/// Where a run's cells are worked on. No result depends on it.
#[derive(Clone, Debug, Default)]
pub struct Execution {
    pub workers: Option<usize>,
    /// The options for `sbatch`, if it goes to Slurm.
    pub slurm: Option<Vec<String>>,
}

impl Execution {
    pub(super) fn check(&self) -> Result<()> {
        ensure!(
            self.workers.is_none_or(|workers| (1..=MOST_WORKERS).contains(&workers)),
            "--workers must be from 1 to {MOST_WORKERS}"
        );
        Ok(())
    }

    pub(super) fn check_with_scheduler(&self) -> Result<()> {
        self.slurm.as_deref().map_or(Ok(()), slurm::check)
    }

    pub(super) fn start(&self, workspace: &Workspace, run: &Run) -> Result<()> {
        let left = run.spec.cells.len() - run.finished_cells().len();
        if let Some(options) = &self.slurm {
            return slurm::submit(workspace, run, options, self.workers, left);
        }
        let (devices, largest) =
            (devices(run.spec.device)?, run.spec.areas.iter().map(|area| area.segments).max().unwrap_or(1));
        let usual = if devices == [Device::Cpu] {
            cores().min(MOST_SEGMENTS_IN_FLIGHT / largest).max(1)
        } else {
            devices.len()
        };
        devices
            .iter()
            .cycle()
            .take(self.workers.unwrap_or(usual).min(left))
            .try_for_each(|&device| spawn(workspace, run, device))
    }
}

/// Runs the cells that have no result, after adding those for more `seeds`. A run that is done, or
/// whose workers still answer, is left as it is.
pub fn resume(
    workspace: &Workspace,
    run: &mut Run,
    seeds: Option<usize>,
    mut execution: Execution,
) -> Result<()> {
    execution.check()?;
    let grown = seeds
        .map(|seeds| Spec::clone(&run.spec).with_seeds(seeds))
        .transpose()?
        .filter(|spec| *spec != *run.spec);
    if grown.is_none() && (run.status().state == State::Done || !run.is_cancelled() && run.has_live_workers())
    {
        return Ok(());
    }
    execution.slurm = execution.slurm.or(run.slurm_job().map(|job| job.options));
    match execution.slurm {
        Some(_) => execution.check_with_scheduler()?,
        None => drop(devices(run.spec.device)?),
    }
    grown.into_iter().try_for_each(|spec| run.replace_spec(spec))?;
    run.reopen()?;
    if run.status().state == State::Done { Ok(()) } else { execution.start(workspace, run) }
}

pub fn cancel(run: &Run) -> Result<()> {
    run.mark_cancelled()?;
    run.slurm_job().filter(|job| job.is_listed() == Some(true)).map_or(Ok(()), |job| slurm::cancel(&job))
}

/// Moves it to the trash. A run that is going is cancelled first.
pub fn remove(workspace: &Workspace, kind: Kind, name: &str) -> Result<()> {
    let going = workspace.run(name).ok().filter(|run| kind == Kind::Run && run.status().state.is_active());
    going.iter().try_for_each(cancel)?;
    workspace.move_to_trash(kind, name)
}

pub(super) fn devices(choice: DeviceChoice) -> Result<Vec<Device>> {
    Ok(match choice {
        DeviceChoice::Auto | DeviceChoice::Cpu => vec![Device::Cpu],
        DeviceChoice::Cuda => {
            Survey::take().usable().context("cannot train on CUDA")?.iter().map(|gpu| gpu.device).collect()
        }
        #[cfg(feature = "wgpu")]
        DeviceChoice::SoftwareVulkan => vec![Device::SoftwareVulkan],
    })
}

fn spawn(workspace: &Workspace, run: &Run, device: Device) -> Result<()> {
    let attempt = run.new_attempt()?;
    let log = attempt.open_log()?;
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args([WORKER_COMMAND, &run.name, &attempt.name, &device.to_string()])
        .env(HOME_VARIABLE, workspace.root());
    command.env(KEEP_MEMORY[0], KEEP_MEMORY[1]);
    command.stdin(Stdio::null()).stdout(log.file()?).stderr(log.file()?);
    // SAFETY: `setsid` is one system call, which is allowed between fork and exec. In a session
    // of its own, the worker gets no signal when the terminal closes.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    let mut child = command.spawn().context("cannot start a worker")?;
    std::thread::spawn(move || child.wait());
    Ok(())
}
