//! The workspace's datasets and runs, as last read.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use rayon::prelude::*;

use crate::core::store::{DatasetEntry, Listing, Overview, RunIdentity, RunState, Status, Workspace};

/// While a run with more cells is going, its best score is not worked out again at each look.
const MOST_CELLS_FOLLOWED: usize = 2000;

#[derive(Clone, Debug)]
pub struct Listed {
    pub identity: RunIdentity,
    pub overview: Arc<Overview>,
    changed: Option<SystemTime>,
    has_best: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalogue {
    pub datasets: Vec<DatasetEntry>,
    /// Newest first.
    pub runs: Vec<Listed>,
    /// What could not be read.
    pub problems: Vec<String>,
}

impl PartialEq for Listed {
    fn eq(&self, other: &Self) -> bool {
        (&self.identity, self.changed, self.has_best, self.status(), &self.overview.remarks)
            == (&other.identity, other.changed, other.has_best, other.status(), &other.overview.remarks)
    }
}

impl Listed {
    pub fn status(&self) -> Status {
        self.overview.status
    }

    /// A run that is at rest is read again only if its folder has changed. Its results wait for the second look,
    /// so that the first is quick.
    fn read(workspace: &Workspace, name: &str, known: Option<&Self>) -> Result<Self> {
        let changed = workspace.run_changed(name);
        let is_at_rest =
            |known: &&Self| !known.status().state.is_active() && known.status().state != RunState::Silent;
        let unchanged = known.filter(|known| known.changed == changed);
        let mut overview = match unchanged.filter(is_at_rest) {
            Some(known) if known.has_best => return Ok(known.clone()),
            Some(known) => Overview::clone(&known.overview),
            None => Overview::of(workspace.run(name)?),
        };
        let Status { state, cells, .. } = overview.status;
        match known {
            Some(known)
                if known.has_best
                    && (unchanged.is_some() || state.is_active() && cells > MOST_CELLS_FOLLOWED) =>
            {
                overview.best = known.overview.best;
            }
            Some(_) => overview = overview.with_best(),
            None => {}
        }
        Ok(Self {
            identity: overview.run.identity(),
            overview: Arc::new(overview),
            changed,
            has_best: known.is_some(),
        })
    }
}

impl Catalogue {
    /// The run in `doubt` is read again even if its folder is unchanged, as it is after damage.
    pub fn reread(&self, workspace: &Workspace, doubt: Option<&str>) -> Self {
        let doubted =
            doubt.and_then(|name| self.run(name)).map(|run| Listed { changed: None, ..run.clone() });
        let known: HashMap<&str, &Listed> =
            self.runs.iter().chain(&doubted).map(|run| (run.identity.name.as_str(), run)).collect();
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

    /// Whether another look would add to it.
    pub fn is_partial(&self) -> bool {
        self.runs.iter().any(|run| !run.has_best)
    }

    pub fn run(&self, name: &str) -> Option<&Listed> {
        self.runs.iter().find(|listed| listed.identity.name == name)
    }

    pub fn overviews(&self) -> impl Iterator<Item = &Overview> {
        self.runs.iter().map(|run| &*run.overview)
    }

    pub fn active(&self) -> impl Iterator<Item = &Listed> {
        self.runs.iter().filter(|run| run.status().state.is_active())
    }
}
