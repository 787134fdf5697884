//! One task of a Slurm array. It starts workers on what it was given and does no fitting itself, so it
//! can always answer the warning of its time limit.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, bail};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGKILL, SIGTERM, SIGUSR1};

use super::cores;
use super::hardware::Hardware;
use super::local::{LocalLaunch, Share, WorkerProcess};
use crate::core::slurm;
use crate::core::store::{Run, Workspace, this_host};

/// The hidden subcommand that each task runs, with the run.
pub const SLURM_TASK_COMMAND: &str = "slurm-task";
/// How long before its time limit a task is warned. Slurm may warn it up to a minute sooner.
pub(super) const WARNING: Duration = Duration::from_secs(30);
/// The time that workers get to save a checkpoint.
const GRACE: Duration = Duration::from_secs(15);
const LOOK_AGAIN: Duration = Duration::from_millis(50);
/// A task that gets nowhere stops going back in the queue after this many restarts.
const MOST_FUTILE_RESTARTS: usize = 2;

pub fn run_slurm_task(workspace: &Workspace, run: &Run) -> Result<()> {
    let is_warned = flag_for(SIGUSR1)?;
    let is_terminated = flag_for(SIGTERM)?;
    let is_signalled = || is_warned.load(Relaxed) || is_terminated.load(Relaxed);
    if run.is_cancelled() || !has_work(run) {
        return Ok(());
    }
    let before = progress(run);
    let mut workers = match start_workers(workspace, run) {
        Ok(workers) => workers,
        Err(error) => return fail(run, &this_host(), format!("on {}: {error:#}", this_host())),
    };
    wait_for(&mut workers, is_signalled)?;
    let was_signalled = is_signalled();
    let endings = stop(&mut workers)?;
    if run.is_cancelled() || !has_work(run) {
        return Ok(());
    }

    let may_try_again = number_in("SLURM_RESTART_COUNT").unwrap_or(0) < MOST_FUTILE_RESTARTS;
    if is_warned.load(Relaxed) {
        if !may_try_again && progress(run) == before {
            let message =
                "Slurm's time limit passes before any work is saved; resume with --slurm and a longer --time";
            return fail(run, "time-limit", message.to_owned());
        }
        return slurm::requeue_this_task();
    }
    if was_signalled {
        return Ok(());
    }
    if let Some(signal) = endings.iter().find_map(ExitStatus::signal) {
        let mut message = format!("a worker on {} was killed by signal {signal}", this_host());
        if signal == SIGKILL {
            message += "; if it ran out of memory, resume with --slurm --sbatch=--mem=SIZE";
        }
        return fail(run, &this_host(), message);
    }
    // Its GPUs failed, and it may be given others.
    if may_try_again && !endings.iter().any(ExitStatus::success) {
        return slurm::requeue_this_task();
    }
    Ok(())
}

fn flag_for(signal: i32) -> Result<Arc<AtomicBool>> {
    let flag = Arc::default();
    signal_hook::flag::register(signal, Arc::clone(&flag))?;
    Ok(flag)
}

fn number_in(variable: &str) -> Option<usize> {
    std::env::var(variable).ok()?.parse().ok()
}

fn has_work(run: &Run) -> bool {
    (0..run.spec.cells.len()).any(|cell| !run.is_settled(cell))
}

/// It changes with each result or checkpoint.
fn progress(run: &Run) -> (usize, Option<SystemTime>) {
    (run.finished_cells().len(), run.checkpoints_changed())
}

fn fail(run: &Run, subject: &str, message: String) -> Result<()> {
    run.record_fault(subject, &message)?;
    bail!(message)
}

fn start_workers(workspace: &Workspace, run: &Run) -> Result<Vec<WorkerProcess>> {
    let mut notes = Vec::new();
    let hardware = Hardware::find(&run.spec.device, &mut notes)?;
    // Not every cluster confines a task to the cores that it was given.
    let share = Share::Granted { cores: number_in("SLURM_CPUS_ON_NODE").unwrap_or_else(cores) };
    LocalLaunch::prepare(workspace, &run.spec, &run.cells_left(), hardware, share, notes)?
        .start(workspace, run)
}

fn wait_for(workers: &mut [WorkerProcess], is_over: impl Fn() -> bool) -> Result<()> {
    for worker in workers {
        while worker.child.try_wait()?.is_none() && !is_over() {
            std::thread::sleep(LOOK_AGAIN);
        }
    }
    Ok(())
}

/// A cell that cannot stop in time is killed, and starts again from its last checkpoint.
fn stop(workers: &mut [WorkerProcess]) -> Result<Vec<ExitStatus>> {
    for worker in workers.iter_mut() {
        if worker.child.try_wait()?.is_none() {
            kill_process(Pid::from_child(&worker.child), Signal::TERM)?;
        }
    }
    let asked = Instant::now();
    wait_for(workers, || asked.elapsed() > GRACE)?;
    let mut endings = Vec::new();
    for worker in workers {
        worker.child.kill()?;
        endings.push(worker.child.wait()?);
        worker.attempt.end();
    }
    Ok(endings)
}
