//! Running a run's workers as a Slurm job array, on a folder that the nodes share.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::launch::KEEP_MEMORY;
use crate::core::store::{HOME_VARIABLE, Run, SlurmJob, Workspace};

/// The hidden subcommand that each task of the array runs, with the run.
pub const SLURM_TASK_COMMAND: &str = "slurm-task";
const USUAL_TASKS: usize = 8;
/// Seconds before its time limit at which a task is told to checkpoint and requeue itself.
const WARNING: u32 = 30;

fn call(program: &str, arguments: &[String]) -> Result<String> {
    let output = Command::new(program)
        .args(arguments)
        .output()
        .with_context(|| format!("cannot run {program}; is this a Slurm login node?"))?;
    ensure!(output.status.success(), "{program} refused: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Asks the scheduler whether it would take a job with these options.
pub(super) fn check(options: &[String]) -> Result<()> {
    call("sbatch", &[&["--test-only".to_owned(), "--wrap=true".to_owned()], options].concat()).map(drop)
}

pub(super) fn submit(
    workspace: &Workspace,
    run: &Run,
    options: &[String],
    tasks: Option<usize>,
    cells_left: usize,
) -> Result<()> {
    let (program, home) =
        (std::env::current_exe()?, format!("{HOME_VARIABLE}={}", workspace.root().display()));
    let task = shell_words::join([
        "exec",
        "env",
        &home,
        KEEP_MEMORY.join("=").as_str(),
        &program.to_string_lossy(),
        SLURM_TASK_COMMAND,
        &run.name,
    ]);
    let ours = [
        "--parsable".to_owned(),
        "--requeue".to_owned(),
        "--open-mode=append".to_owned(),
        format!("--job-name=roadrisk-{}", run.name),
        format!("--array=1-{}", tasks.unwrap_or(USUAL_TASKS).min(cells_left)),
        format!("--signal=B:USR1@{WARNING}"),
        // In a file name, Slurm expands what follows a percent sign.
        format!("--output={}", run.slurm_log().to_string_lossy().replace('%', "%%")),
        format!("--wrap={task}"),
    ];
    let answer = call("sbatch", &[&ours, options].concat())?;
    // On a federation the cluster's name follows the id.
    let id = answer.split(';').next().unwrap_or_default().to_owned();
    run.record_slurm_job(&SlurmJob { id, options: options.to_vec() })
}

pub(super) fn cancel(job: &SlurmJob) -> Result<()> {
    call("scancel", std::slice::from_ref(&job.id)).map(drop)
}

/// Puts the task that this process is back in the queue.
pub(super) fn requeue() -> Result<()> {
    let task = format!("{}_{}", std::env::var("SLURM_ARRAY_JOB_ID")?, std::env::var("SLURM_ARRAY_TASK_ID")?);
    call("scontrol", &["requeue".to_owned(), task]).map(drop)
}

/// Not every cluster confines a task to the cores that it was given.
pub(super) fn cores_given() -> Option<usize> {
    std::env::var("SLURM_CPUS_ON_NODE").ok()?.parse().ok()
}
