//! What the screens may read. Nothing here waits for a file.

mod catalogue;
mod viewed;

use std::sync::Arc;
use std::time::Instant;

pub use self::catalogue::{Catalogue, Listed};
pub use self::viewed::Viewed;
use super::Theme;
use super::operation::Removed;
use super::tab::Tab;
use crate::core::import::Progress;
use crate::core::meters::Meter;
use crate::core::store::{DatasetEntry, Workspace};

pub struct State {
    pub workspace: Workspace,
    pub theme: Theme,
    /// `None` until the workspace has been read.
    pub tab: Option<Tab>,
    pub catalogue: Arc<Catalogue>,
    /// The name of the dataset that the list and the map are on.
    pub selected_dataset: Option<String>,
    pub selected_run: Option<String>,
    /// The selected run, once it has been read.
    pub viewed: Option<Viewed>,
    /// Runs that are compared with the selected one.
    pub marked: Vec<String>,
    pub meters: Vec<Meter>,
    /// What this workbench has removed, with the latest last.
    pub removed: Vec<Removed>,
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

    /// The selected one's place in the catalogue.
    pub fn run_position(&self) -> Option<usize> {
        self.catalogue.position(self.selected_run.as_ref()?)
    }

    pub fn listed_run(&self) -> Option<&Listed> {
        self.catalogue.runs.get(self.run_position()?)
    }

    /// What was read of another run is put away at once, so that no key can act on it.
    pub fn select_run(&mut self, name: Option<String>) {
        if self.selected_run != name {
            self.viewed = None;
        }
        self.selected_run = name;
    }
}
