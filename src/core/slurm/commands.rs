//! `sbatch`, `squeue`, `sacct`, `scancel` and `scontrol`.

use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::SbatchOptions;
use super::options::VARIABLES;

/// A job array that has been submitted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct JobId {
    pub id: String,
    /// On another cluster, the same id is another job.
    #[serde(default)]
    pub cluster: Option<String>,
}

/// Asks the scheduler whether it would take a job with these options.
pub fn check(options: &SbatchOptions) -> Result<()> {
    sbatch(&["--test-only".to_owned(), "--wrap=true".to_owned()], options).map(drop)
}

/// `options` come after `defaults`, and so win.
pub fn submit(defaults: &[String], options: &SbatchOptions) -> Result<JobId> {
    let answer = sbatch(&[&["--parsable".to_owned()], defaults].concat(), options)?;
    // A site's wrapper may print a banner first.
    let answer = answer.lines().last().unwrap_or_default();
    Ok(match answer.split_once(';') {
        Some((id, cluster)) => JobId { id: id.to_owned(), cluster: Some(cluster.to_owned()) },
        None => JobId { id: answer.to_owned(), cluster: None },
    })
}

fn sbatch(defaults: &[String], options: &SbatchOptions) -> Result<String> {
    let mut command = Command::new("sbatch");
    command.args(["--nodes=1", "--ntasks=1"]).args(defaults).args(options.words());
    // They are among the options by now, unless another spelling has replaced them.
    for (variable, _) in VARIABLES {
        command.env_remove(variable);
    }
    answer_of(&mut command)
}

pub fn requeue_this_task() -> Result<()> {
    let task = format!("{}_{}", std::env::var("SLURM_ARRAY_JOB_ID")?, std::env::var("SLURM_ARRAY_TASK_ID")?);
    answer_of(Command::new("scontrol").args(["requeue", &task])).map(drop)
}

impl JobId {
    /// Whether any of its tasks is still in the queue. `None` if the scheduler does not say.
    pub fn is_listed(&self) -> Option<bool> {
        let arguments = ["--all", "--noheader", "--format=%i", "--jobs", &self.id];
        let output = self.command("squeue").args(arguments).output().ok()?;
        if output.status.success() {
            // With `--clusters` there is also a line that names the cluster.
            Some(
                String::from_utf8_lossy(&output.stdout).lines().any(|line| line.trim().starts_with(&self.id)),
            )
        } else {
            // The scheduler forgets a job some minutes after its end.
            complaint(&output).contains("Invalid job id").then_some(false)
        }
    }

    /// Why a job that has ended did not complete, and the fix. `None` also where no accounts are kept.
    pub fn cause_of_end(&self) -> Option<String> {
        let arguments = ["--noheader", "--parsable2", "--format=State", "--jobs", &self.id];
        let states = answer_of(self.command("sacct").args(arguments)).ok()?;
        let causes = [
            ("OUT_OF_MEMORY", "ran out of memory; resume with --slurm --sbatch=--mem=SIZE"),
            ("TIMEOUT", "reached its time limit"),
            ("DEADLINE", "reached its deadline"),
            ("NODE_FAIL", "lost its node"),
            ("PREEMPTED", "was preempted"),
            ("CANCELLED", "was cancelled in Slurm"),
        ];
        let (_, cause) = causes.iter().find(|(state, _)| states.contains(state))?;
        Some(format!("Slurm job {} {cause}", self.id))
    }

    pub fn cancel(&self) -> Result<()> {
        answer_of(self.command("scancel").arg(&self.id)).map(drop)
    }

    /// Variables such as `SQUEUE_STATES` would filter the job out, so they are left behind.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let prefix = format!("{}_", program.to_uppercase());
        for (variable, _) in std::env::vars_os() {
            if variable.to_string_lossy().starts_with(&prefix) {
                command.env_remove(variable);
            }
        }
        if let Some(cluster) = &self.cluster {
            command.arg(format!("--clusters={cluster}"));
        }
        command
    }
}

fn answer_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output =
        command.output().with_context(|| format!("cannot run {program}; is this a Slurm login node?"))?;
    ensure!(output.status.success(), "{program} refused: {}", complaint(&output));
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn complaint(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).trim().to_owned()
}
