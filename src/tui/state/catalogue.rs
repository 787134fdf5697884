//! The workspace's datasets and runs, as last read.

use std::collections::HashMap;
use std::time::SystemTime;

use anyhow::Result;
use rayon::prelude::*;

use crate::core::store::{DatasetEntry, Listing, RunIdentity, RunState, Status, Workspace};

#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub identity: RunIdentity,
    pub status: Status,
    changed: Option<SystemTime>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalogue {
    pub datasets: Vec<DatasetEntry>,
    /// Newest first.
    pub runs: Vec<Listed>,
    /// What could not be read.
    pub problems: Vec<String>,
}

impl Listed {
    /// A run that is at rest is read again only if its folder has changed.
    fn read(workspace: &Workspace, name: &str, known: Option<&Self>) -> Result<Self> {
        let changed = workspace.run_changed(name);
        if let Some(known) = known
            && known.changed == changed
            && !known.status.state.is_active()
            && known.status.state != RunState::Silent
        {
            return Ok(known.clone());
        }
        let run = workspace.run(name)?;
        Ok(Self { identity: run.identity(), status: run.status(), changed })
    }
}

impl Catalogue {
    /// The run in `doubt` is read again even if its folder is unchanged, as it is after damage.
    pub fn reread(&self, workspace: &Workspace, doubt: Option<&str>) -> Self {
        let mut known: HashMap<&str, &Listed> =
            self.runs.iter().map(|run| (run.identity.name.as_str(), run)).collect();
        if let Some(name) = doubt {
            known.remove(name);
        }
        let read = |name: String| Listed::read(workspace, &name, known.get(name.as_str()).copied());
        let runs: Vec<_> = workspace.run_names().into_par_iter().with_min_len(100).map(read).collect();
        let mut runs: Listing<Listed> = runs.into_iter().collect();
        runs.readable.sort_by_key(|run| std::cmp::Reverse(run.identity.created));
        let datasets = workspace.datasets();
        Self {
            datasets: datasets.readable,
            runs: runs.readable,
            problems: [runs.problems, datasets.problems].concat(),
        }
    }

    pub fn position(&self, run: &str) -> Option<usize> {
        self.runs.iter().position(|listed| listed.identity.name == run)
    }

    pub fn active(&self) -> impl Iterator<Item = &Listed> {
        self.runs.iter().filter(|run| run.status.state.is_active())
    }
}
