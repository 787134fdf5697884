//! The workspace's files. There is no daemon and no database: all state is in these folders.

mod attempt;
mod cells;
mod checkpoints;
mod claims;
mod data;
mod dataset_files;
mod datasets;
mod ending;
mod events;
mod faults;
mod filter;
mod fits;
mod heartbeat;
mod json;
mod outputs;
mod overview;
mod packs;
mod process;
mod queue;
mod remarks;
mod revisions;
mod run;
mod searches;
mod slurm_job;
mod speeds;
mod status;
mod trash;
mod watcher;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use attempt::{Attempt, Launching};
pub use cells::scores_of;
pub use claims::{Availability, Claim};
pub use data::check_copies;
pub use datasets::DatasetEntry;
pub use events::{Event, EventLog, LogLine};
pub use filter::{RunFilter, RunOrder};
pub use fits::LoadedRecords;
pub use heartbeat::{Activity, BEAT, CardInUse};
pub use outputs::Destination;
pub use overview::Overview;
pub use packs::Unpacked;
pub use queue::QueueEntry;
pub use remarks::Remarks;
pub use run::{Run, RunIdentity};
pub use searches::Readiness;
pub use slurm_job::{JobState, SlurmJob};
pub use status::{RunState, Status};
pub use trash::Kind;
pub use watcher::{CellProgress, Watcher};

pub const HOME_VARIABLE: &str = "ROADRISK_HOME";

/// Folders are made only when something is stored in them.
#[derive(Clone, Debug)]
pub struct Workspace {
    root: PathBuf,
}

impl Workspace {
    pub fn at(root: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { root: std::path::absolute(root)? })
    }

    /// `ROADRISK_HOME`, else the platform's data folder.
    pub fn locate() -> Result<Self> {
        let chosen = std::env::var_os(HOME_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let usual =
            || directories::ProjectDirs::from("", "", "roadrisk").map(|dirs| dirs.data_dir().to_owned());
        Self::at(
            chosen.or_else(usual).with_context(|| format!("there is no home folder; set {HOME_VARIABLE}"))?,
        )
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where the links to NVRTC that workers load are kept.
    pub fn cuda_folder(&self) -> PathBuf {
        self.root.join("cuda")
    }
}

/// The entries of a list that could be read, and what is wrong with each of the others.
#[derive(Clone, Debug, PartialEq)]
pub struct Listing<T> {
    pub readable: Vec<T>,
    pub problems: Vec<String>,
}

impl<T> FromIterator<Result<T>> for Listing<T> {
    fn from_iter<I: IntoIterator<Item = Result<T>>>(entries: I) -> Self {
        let mut listing = Self { readable: Vec::new(), problems: Vec::new() };
        for entry in entries {
            match entry {
                Ok(entry) => listing.readable.push(entry),
                Err(error) => listing.problems.push(format!("{error:#}")),
            }
        }
        listing
    }
}

pub fn this_host() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

/// The sorted names in a folder that end in `suffix`, without it. A missing folder is empty.
fn names_in(folder: &Path, suffix: &str) -> Vec<String> {
    let names = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<String> = names
        .filter(|name| !name.starts_with('.'))
        .filter_map(|name| Some(name.strip_suffix(suffix)?.to_owned()))
        .collect();
    names.sort();
    names
}
