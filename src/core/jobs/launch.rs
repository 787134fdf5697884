//! Turning a request into a run, and giving a run its workers.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use super::cores;
use crate::core::experiment::{AreaFacts, DeviceChoice, Request, Spec};
use crate::core::models::{Device, Survey};
use crate::core::names::check_name;
use crate::core::store::{HOME_VARIABLE, Run, State, Workspace};

/// The hidden subcommand that a worker runs, with the run, the attempt and the device.
pub const WORKER_COMMAND: &str = "worker";
/// Bounds the memory of a run on a many-core machine. Fewer workers then share each cell's work.
const MOST_SEGMENTS_IN_FLIGHT: usize = 500_000;
const MOST_WORKERS: usize = 1024;

/// A request that has been checked, and can start.
pub struct Plan {
    pub spec: Spec,
    /// What the user should know before reading the results.
    pub notes: Vec<String>,
    name: Option<String>,
    workers: Option<usize>,
}

/// Writes nothing.
pub fn plan(workspace: &Workspace, request: &Request) -> Result<Plan> {
    if let Some(name) = &request.name {
        check_name("run", name)?;
        ensure!(!workspace.has_run(name), name_taken(name));
    }
    check_workers(request.workers)?;
    let names = match (&request.datasets[..], workspace.dataset_names()) {
        ([], known) if known.is_empty() => bail!("there are no datasets yet; add one with `roadrisk import`"),
        ([], known) if known.len() > 1 => bail!("choose a dataset with --dataset: {}", known.join(", ")),
        ([], only) => only,
        (chosen, _) => chosen.to_vec(),
    };
    let facts = |name: &String| {
        let entry = workspace.dataset(name)?;
        Ok(AreaFacts {
            name: entry.name,
            hash: entry.hash,
            links: entry.report.links,
            coverage: entry.report.coverage,
        })
    };
    let datasets = names.iter().map(facts).collect::<Result<Vec<_>>>()?;

    let mut notes = Vec::new();
    let device = match request.device.unwrap_or(DeviceChoice::Auto) {
        DeviceChoice::Auto => {
            let Survey { gpus, problems } = Survey::take();
            notes.extend(
                problems
                    .first()
                    .filter(|_| !gpus.is_empty())
                    .map(|problem| format!("using the CPU, because {problem}")),
            );
            if problems.is_empty() { DeviceChoice::Cuda } else { DeviceChoice::Cpu }
        }
        chosen => devices(chosen).map(|_| chosen)?,
    };
    if request.twins {
        notes.push(
            "twins raise hit rates with no better ranking; do not compare them with scores on links"
                .to_owned(),
        );
    }
    Ok(Plan {
        spec: Spec::new(request, &datasets, device)?,
        notes,
        name: request.name.clone(),
        workers: request.workers,
    })
}

fn name_taken(name: &str) -> String {
    format!("there is already a run named `{name}`; choose another name, or resume it")
}

fn check_workers(workers: Option<usize>) -> Result<()> {
    ensure!(
        workers.is_none_or(|workers| (1..=MOST_WORKERS).contains(&workers)),
        "--workers must be from 1 to {MOST_WORKERS}"
    );
    Ok(())
}

impl Plan {
    /// An unnamed run is called after its first dataset.
    pub fn start(&self, workspace: &Workspace) -> Result<Run> {
        let run = match &self.name {
            Some(name) => workspace.create_run(name, &self.spec)?.with_context(|| name_taken(name))?,
            None => {
                let stem: String = self.spec.areas[0].name.chars().take(22).collect();
                let mut tries = (1..).filter_map(|number| {
                    workspace.create_run(&format!("{stem}-{number}"), &self.spec).transpose()
                });
                tries.next().context("no name is free")??
            }
        };
        start_workers(workspace, &run, &devices(run.spec.device)?, self.workers)?;
        Ok(run)
    }
}

/// Runs the cells that have no result. A run that is done or still going is left as it is.
pub fn resume(workspace: &Workspace, run: &Run, workers: Option<usize>) -> Result<()> {
    check_workers(workers)?;
    let state = run.status().state;
    if state == State::Done || state.is_active() {
        return Ok(());
    }
    let devices = devices(run.spec.device)?;
    run.reopen()?;
    start_workers(workspace, run, &devices, workers)
}

fn devices(choice: DeviceChoice) -> Result<Vec<Device>> {
    Ok(match choice {
        DeviceChoice::Auto | DeviceChoice::Cpu => vec![Device::Cpu],
        DeviceChoice::Cuda => {
            Survey::take().usable().context("cannot train on CUDA")?.iter().map(|gpu| gpu.device).collect()
        }
        #[cfg(feature = "wgpu")]
        DeviceChoice::SoftwareVulkan => vec![Device::SoftwareVulkan],
    })
}

fn start_workers(workspace: &Workspace, run: &Run, devices: &[Device], workers: Option<usize>) -> Result<()> {
    let largest = run.spec.areas.iter().map(|area| area.segments).max().unwrap_or(1);
    let usual = if devices == [Device::Cpu] {
        cores().min(MOST_SEGMENTS_IN_FLIGHT / largest).max(1)
    } else {
        devices.len()
    };
    let left = run.spec.cells.len() - run.finished_cells().len();
    for device in devices.iter().cycle().take(workers.unwrap_or(usual).min(left)) {
        let attempt = run.new_attempt()?;
        let log = attempt.open_log()?;
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args([WORKER_COMMAND, &run.name, &attempt.name, &device.to_string()])
            .env(HOME_VARIABLE, workspace.root());
        // A worker's buffers are the same on every pass, so the allocator should never give them back.
        command.env("MIMALLOC_PURGE_DELAY", "-1");
        command.stdin(Stdio::null()).stdout(log.file()?).stderr(log.file()?);
        // SAFETY: `setsid` is one system call, which is allowed between fork and exec. In a session
        // of its own, the worker gets no signal when the terminal closes.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        let mut child = command.spawn().context("cannot start a worker")?;
        std::thread::spawn(move || child.wait());
    }
    Ok(())
}
