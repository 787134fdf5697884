//! The workspace's datasets and runs, as last read.

use std::collections::HashMap;
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use rayon::prelude::*;

use crate::core::store::{DatasetEntry, State, Status, Workspace};

#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub name: String,
    pub status: Status,
    created: DateTime<Utc>,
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

impl Catalogue {
    /// A run that is at rest is read again only if its folder has changed.
    pub fn reread(&self, workspace: &Workspace) -> Self {
        let known: HashMap<&str, &Listed> = self.runs.iter().map(|run| (run.name.as_str(), run)).collect();
        let read = |name: String| {
            let changed = workspace.run_changed(&name);
            let is_at_rest = |run: &&&Listed| {
                run.changed == changed && !run.status.state.is_active() && run.status.state != State::Silent
            };
            match known.get(name.as_str()).filter(is_at_rest) {
                Some(&run) => Ok(run.clone()),
                None => workspace.run(&name).map(|run| Listed {
                    status: run.status(),
                    created: run.spec.created,
                    name,
                    changed,
                }),
            }
        };
        let runs: Vec<_> = workspace.run_names().into_par_iter().with_min_len(100).map(read).collect();
        let mut next = Self::default();
        for run in runs {
            run.map_or_else(|error| next.problems.push(format!("{error:#}")), |run| next.runs.push(run));
        }
        for dataset in workspace.dataset_names().iter().map(|name| workspace.dataset(name)) {
            dataset.map_or_else(
                |error| next.problems.push(format!("{error:#}")),
                |dataset| next.datasets.push(dataset),
            );
        }
        next.runs.sort_by_key(|run| std::cmp::Reverse(run.created));
        next
    }

    pub fn position(&self, run: &str) -> Option<usize> {
        self.runs.iter().position(|listed| listed.name == run)
    }

    pub fn active(&self) -> impl Iterator<Item = &Listed> {
        self.runs.iter().filter(|run| run.status.state.is_active())
    }
}
