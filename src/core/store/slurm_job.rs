//! A run's job on a Slurm cluster, and what the scheduler last said of it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Run, json};
use crate::core::slurm::JobId;
use crate::core::writing::write_file;

/// Clusters ask that the scheduler is not polled, so the wait doubles with each answer.
const SHORTEST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The array job that a run was submitted as.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SlurmJob {
    #[serde(flatten)]
    pub id: JobId,
    /// The user's options for `sbatch`, which a resume uses again.
    pub options: Vec<String>,
    /// The number of tasks, if the user chose it.
    #[serde(default)]
    pub tasks: Option<usize>,
    /// The run has since been resumed outside Slurm. The options are kept for its return.
    #[serde(default)]
    pub has_moved: bool,
}

/// What Slurm says of a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobState {
    /// Some task is pending or running.
    Listed,
    Ended(JobEnd),
    /// The scheduler does not answer.
    Unknown,
}

/// Why a job stopped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobEnd {
    pub cause: Option<String>,
}

struct SlurmAnswer {
    state: JobState,
    given: Instant,
    holds_for: Duration,
}

impl Run {
    /// The last that was submitted, even if the run has left Slurm since.
    pub fn last_slurm_job(&self) -> Option<SlurmJob> {
        json::read(&self.folder.join("slurm.json")).ok()
    }

    pub fn slurm_job(&self) -> Option<SlurmJob> {
        self.last_slurm_job().filter(|job| !job.has_moved)
    }

    pub fn record_slurm_job(&self, job: &SlurmJob) -> Result<()> {
        self.check_in_place()?;
        if !job.has_moved {
            // A cluster's ids start again when it is set up afresh.
            let _ = std::fs::remove_file(self.job_end_file(&job.id));
        }
        write_file(&self.folder.join("slurm.json"), json::encode(job)?)
    }

    /// Where the tasks' own output goes, to be read with the workers' logs.
    pub fn slurm_log_folder(&self) -> PathBuf {
        self.folder.join("attempts")
    }

    fn job_end_file(&self, job: &JobId) -> PathBuf {
        let cluster = job.cluster.as_deref().unwrap_or("slurm");
        self.folder.join("attempts").join(format!("{cluster}-{}.ended", job.id))
    }

    /// How its job ended, if that has been seen. It asks no one.
    pub(super) fn job_end(&self) -> Option<JobEnd> {
        json::read(&self.job_end_file(&self.slurm_job()?.id)).ok()
    }

    /// `None` if the run is not on Slurm. The answer may be a minute old.
    pub fn job_state(&self) -> Option<JobState> {
        static ANSWERS: Mutex<BTreeMap<JobId, SlurmAnswer>> = Mutex::new(BTreeMap::new());
        let job = self.slurm_job()?.id;
        if let Some(end) = self.job_end() {
            return Some(JobState::Ended(end));
        }
        let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
        let holds_for = match answers.get(&job) {
            Some(last) if last.given.elapsed() < last.holds_for => return Some(last.state.clone()),
            Some(last) => LONGEST_WAIT.min(2 * last.holds_for),
            None => SHORTEST_WAIT,
        };
        let state = self.ask_scheduler(&job);
        answers.insert(job, SlurmAnswer { state: state.clone(), given: Instant::now(), holds_for });
        Some(state)
    }

    /// For when something is done on the answer.
    pub fn fresh_job_state(&self) -> Option<JobState> {
        match self.job_end() {
            Some(end) => Some(JobState::Ended(end)),
            None => Some(self.ask_scheduler(&self.slurm_job()?.id)),
        }
    }

    /// An end is stored, so that the scheduler is never asked about that job again.
    fn ask_scheduler(&self, job: &JobId) -> JobState {
        match job.is_listed() {
            Some(true) => JobState::Listed,
            None => JobState::Unknown,
            Some(false) => {
                let end = JobEnd { cause: job.cause_of_end() };
                // Someone who may only read the workspace asks again.
                let _ = json::encode(&end).and_then(|text| write_file(&self.job_end_file(job), text));
                JobState::Ended(end)
            }
        }
    }
}
