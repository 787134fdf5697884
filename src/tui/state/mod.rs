//! What the screens may read. Nothing here waits for a file.

mod catalogue;
mod viewed;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

pub use self::catalogue::{Catalogue, Listed};
pub use self::viewed::Viewed;
use super::Theme;
use super::operation::Removed;
use super::tab::Tab;
use crate::core::import::Progress;
use crate::core::meters::Meter;
use crate::core::store::{DatasetEntry, RunFilter, RunOrder, Workspace};

pub struct State {
    pub workspace: Workspace,
    pub theme: Theme,
    /// `None` until the workspace has been read.
    pub tab: Option<Tab>,
    pub catalogue: Arc<Catalogue>,
    pub filter: RunFilter,
    pub order: RunOrder,
    /// The catalogue's runs that the filter lets through, in that order.
    pub runs: Vec<Listed>,
    /// The name of the dataset that the list and the map are on.
    pub selected_dataset: Option<String>,
    pub selected_run: Option<String>,
    /// The selected run, once it has been read.
    pub viewed: Option<Viewed>,
    /// Runs that are compared with the selected one, and that capital keys act on.
    pub marked: Vec<String>,
    pub meters: Vec<Meter>,
    /// What each of this workbench's removals took, with the latest last.
    pub removed: Vec<Vec<Removed>>,
    pub import: Option<RunningImport>,
}

pub struct RunningImport {
    pub progress: Arc<Progress>,
    pub started: Instant,
}

impl State {
    pub fn new(workspace: Workspace, theme: Theme) -> Self {
        Self {
            workspace,
            theme,
            tab: None,
            catalogue: Arc::default(),
            filter: RunFilter::default(),
            order: RunOrder::default(),
            runs: Vec::new(),
            selected_dataset: None,
            selected_run: None,
            viewed: None,
            marked: Vec::new(),
            meters: Vec::new(),
            removed: Vec::new(),
            import: None,
        }
    }

    /// The selected one's place in the catalogue.
    pub fn dataset_position(&self) -> Option<usize> {
        self.catalogue.datasets.iter().position(|entry| Some(&entry.name) == self.selected_dataset.as_ref())
    }

    pub fn dataset(&self) -> Option<&DatasetEntry> {
        self.catalogue.datasets.get(self.dataset_position()?)
    }

    /// The selected one's place among the runs that are listed.
    pub fn run_position(&self) -> Option<usize> {
        self.runs.iter().position(|run| Some(&run.identity.name) == self.selected_run.as_ref())
    }

    /// If the selected run is no longer listed, the first that is going is selected, or else the first.
    pub fn list_runs(&mut self, filter: RunFilter, order: RunOrder) {
        self.runs =
            self.catalogue.runs.iter().filter(|run| filter.lets_through(&run.overview)).cloned().collect();
        self.runs.sort_by(|a, b| order.compare(&a.overview, &b.overview));
        self.filter = filter;
        self.order = order;
        if self.run_position().is_none() {
            let first = self.runs.iter().find(|run| run.status().state.is_active()).or(self.runs.first());
            self.select_run(first.map(|run| run.identity.name.clone()));
        }
    }

    /// Selects it, and drops a filter that would hide it.
    pub fn reveal_run(&mut self, name: String) {
        self.select_run(Some(name));
        if self.run_position().is_none() {
            self.list_runs(RunFilter::default(), self.order);
        }
    }

    /// In the catalogue's order.
    pub fn marked_runs(&self) -> Vec<&Listed> {
        let marked: HashSet<&String> = self.marked.iter().collect();
        self.catalogue.runs.iter().filter(|run| marked.contains(&run.identity.name)).collect()
    }

    pub fn listed_run(&self) -> Option<&Listed> {
        self.runs.get(self.run_position()?)
    }

    /// What was read of another run is put away at once, so that no key can act on it.
    pub fn select_run(&mut self, name: Option<String>) {
        if self.selected_run != name {
            self.viewed = None;
        }
        self.selected_run = name;
    }
}
