//! Giving a run a Slurm job array, on a folder that the nodes share.

use anyhow::{Result, bail};

use super::assignment::{MOST_CELLS_ON_CARD, identity_option, program};
use super::estimate::ComputeTime;
use super::memory::{Limits, WORKER_BYTES, largest_fit};
use super::slurm_task::{SLURM_TASK_COMMAND, WARNING};
use crate::core::cuda::{NVRTC_VARIABLE, nvrtc_folders};
use crate::core::experiment::{Cell, DeviceChoice, Spec};
use crate::core::models::Footprint;
use crate::core::present::memory_size;
use crate::core::slurm::{self, SbatchOptions, Topic};
use crate::core::store::{HOME_VARIABLE, Run, SlurmJob, Workspace};

const MOST_TASKS_BY_DEFAULT: usize = 8;
/// The least work that is worth a task's start-up and its wait in the queue.
const SECONDS_PER_TASK: f64 = 300.0;
/// Below this, asking for a fit's upper bound costs a node nothing.
const AMPLE_BYTES: u64 = 500_000_000;
/// An allowance for the driver, NVRTC and CubeCL's pinned buffers in each card's worker.
const CUDA_BYTES: u64 = 2_000_000_000;

pub(super) struct Submission {
    /// The user's, which are stored.
    chosen: SbatchOptions,
    chosen_tasks: Option<usize>,
    /// The user's, and whichever of `needs` the cluster takes.
    options: SbatchOptions,
    needs: TaskNeeds,
    tasks: usize,
}

/// Of each task.
struct TaskNeeds {
    gpus: usize,
    cpus: usize,
    bytes: u64,
}

impl Submission {
    /// It writes nothing, and does not call the scheduler.
    pub fn prepare(
        workspace: &Workspace,
        spec: &Spec,
        cells: &[Cell],
        chosen: SbatchOptions,
        chosen_tasks: Option<usize>,
    ) -> Result<Self> {
        let gpus = if spec.device == DeviceChoice::Cpu { 0 } else { chosen.gpus().max(1) };
        let fits = cells.iter().filter(|cell| cell.is_trained()).count();
        let shareable = if fits > 0 { fits } else { cells.len() };
        let devices = gpus.max(1);
        let worth = (ComputeTime::of(workspace, spec, cells).seconds / SECONDS_PER_TASK / devices as f64)
            .ceil() as usize;
        let tasks =
            chosen_tasks.unwrap_or(worth.min(MOST_TASKS_BY_DEFAULT)).min(shareable.div_ceil(devices)).max(1);

        // The nodes' memory is not known here. `sbatch` refuses what none has, and each task checks its cards.
        let most =
            Footprint { host: u64::MAX, gpu: u64::MAX, largest_matrix: Footprint::MOST_VALUES_IN_MATRIX };
        let limits = Limits { ample: Footprint { host: AMPLE_BYTES, ..most }, most };
        let fit_bytes = WORKER_BYTES + largest_fit(workspace, spec, cells, &limits)?.host * 3 / 2;
        let needs = if gpus == 0 {
            TaskNeeds { gpus, cpus: 1, bytes: fit_bytes }
        } else {
            let on_card = fits.div_ceil(tasks * gpus).clamp(1, MOST_CELLS_ON_CARD);
            TaskNeeds {
                gpus,
                cpus: gpus * (on_card + 1),
                bytes: gpus as u64 * (CUDA_BYTES + on_card as u64 * fit_bytes),
            }
        };
        Ok(Self { options: chosen.clone(), chosen, chosen_tasks, needs, tasks })
    }

    /// Adds what the tasks need and the user left open. Some clusters do not account for GPUs, cores
    /// or memory, and refuse any request for them, so each is tried on the scheduler.
    pub fn check_with_scheduler(&mut self) -> Result<()> {
        slurm::check(&self.options)?;
        let TaskNeeds { gpus, cpus, bytes } = self.needs;
        if gpus > 0 && !self.options.settles(&Topic::Gpus) {
            self.try_adding("gres", format!("gpu:{gpus}"));
        }
        if !self.options.settles(&Topic::Cpus) {
            self.try_adding("cpus-per-task", cpus.to_string());
        }
        if !self.options.settles(&Topic::Memory)
            && !self.try_adding("mem", format!("{}M", bytes.div_ceil(1 << 20)))
            && slurm::check(&self.options.with("mem", "64M")).is_ok()
        {
            bail!(
                "each task needs about {} of memory, and Slurm gives none so much; use a smaller model or area, another partition, or --sbatch=--mem=SIZE",
                memory_size(bytes)
            );
        }
        Ok(())
    }

    fn try_adding(&mut self, name: &str, value: String) -> bool {
        let options = self.options.with(name, value);
        let is_accepted = slurm::check(&options).is_ok();
        if is_accepted {
            self.options = options;
        }
        is_accepted
    }

    pub fn submit(&self, workspace: &Workspace, run: &Run) -> Result<()> {
        // These are in the command, so that they survive `--export=NONE`.
        let mut task = vec!["exec".to_owned(), "env".to_owned()];
        task.push(format!("{HOME_VARIABLE}={}", workspace.root().display()));
        if self.needs.gpus > 0 {
            task.push(format!("{NVRTC_VARIABLE}={}", std::env::join_paths(nvrtc_folders())?.display()));
        }
        task.push(program()?.to_string_lossy().into_owned());
        task.extend([SLURM_TASK_COMMAND.to_owned(), run.name.clone(), identity_option(run)]);
        // In a file name, Slurm expands what follows a percent sign. Tasks that shared a file on NFS
        // would overwrite each other's lines.
        let logs = run.slurm_log_folder().to_string_lossy().replace('%', "%%");
        let defaults = [
            "--requeue".to_owned(),
            "--open-mode=append".to_owned(),
            format!("--job-name=roadrisk-{}", run.name),
            format!("--array=1-{}", self.tasks),
            format!("--signal=B:USR1@{}", WARNING.as_secs()),
            format!("--output={logs}/slurm-%A_%a.jsonl"),
            format!("--wrap={}", shell_words::join(task)),
        ];
        let id = slurm::submit(&defaults, &self.options)?;
        run.record_slurm_job(&SlurmJob {
            id,
            options: self.chosen.words(),
            tasks: self.chosen_tasks,
            has_moved: false,
        })
    }
}
