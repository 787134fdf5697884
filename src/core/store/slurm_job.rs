//! A run's job on a Slurm cluster.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Run, json};
use crate::core::writing::write_file;

/// Clusters ask that the scheduler is not polled more often.
const ASK_AGAIN: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SlurmJob {
    pub id: String,
    /// The user's options for `sbatch`, which a resume uses again.
    pub options: Vec<String>,
}

impl SlurmJob {
    /// Whether any of its tasks is still in the scheduler's queue. `None` if the scheduler does not say.
    pub fn is_listed(&self) -> Option<bool> {
        static ANSWERS: Mutex<BTreeMap<String, (Instant, Option<bool>)>> = Mutex::new(BTreeMap::new());
        let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, answer)) = answers.get(&self.id).filter(|(time, _)| time.elapsed() < ASK_AGAIN) {
            return answer;
        }
        let output =
            Command::new("squeue").args(["--noheader", "--format=%i", "--jobs", &self.id]).output().ok();
        // The scheduler forgets a job some minutes after its end.
        let knows = |output: &std::process::Output| {
            output.status.success() || String::from_utf8_lossy(&output.stderr).contains("Invalid job id")
        };
        let answer = output.filter(knows).map(|output| !output.stdout.trim_ascii().is_empty());
        answers.insert(self.id.clone(), (Instant::now(), answer));
        answer
    }
}

impl Run {
    pub fn slurm_job(&self) -> Option<SlurmJob> {
        json::read(&self.folder.join("slurm.json")).ok()
    }

    pub fn record_slurm_job(&self, job: &SlurmJob) -> Result<()> {
        write_file(&self.folder.join("slurm.json"), json::encode(job)?)
    }

    /// Where every task's own output goes. It is read as one more attempt's log.
    pub fn slurm_log(&self) -> PathBuf {
        self.attempt("slurm").log
    }
}
