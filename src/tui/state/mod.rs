//! What the screens share. Nothing here waits for a file: all reading is done by jobs.

mod catalogue;
mod viewed;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use tui_input::Input;

pub use self::catalogue::{Catalogue, Listed};
pub use self::viewed::Viewed;
use super::Theme;
use super::job::Job;
use super::screens::Tab;
use crate::core::experiment::Request;
use crate::core::jobs::{self, Meter, Meters};
use crate::core::store::{Kind, Workspace};

/// How often the lists are read again, to find what other terminals have done.
const RESCAN: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(240);

/// A question on the bottom line. The screen gets the answer with the key that asked it.
pub struct Prompt {
    pub key: char,
    pub label: String,
    /// `None` for a question of yes or no.
    pub input: Option<Input>,
}

/// What an action has to say, and the run to turn to.
pub type Outcome = (String, Option<String>);

#[derive(Default)]
struct Jobs {
    scan: Job<(), Catalogue>,
    poll: Job<String, Viewed>,
    meters: Job<(), Vec<Meter>>,
    action: Job<&'static str, Outcome>,
    scanned: Option<Instant>,
    polled: Option<Instant>,
    gauges: Arc<Mutex<Option<Meters>>>,
}

pub struct Shared {
    pub workspace: Workspace,
    pub theme: Theme,
    /// `None` until the workspace has been read.
    pub tab: Option<Tab>,
    pub catalogue: Arc<Catalogue>,
    /// The dataset that the map and the launch form are on.
    pub dataset: Option<String>,
    /// What the launch form should take up.
    pub draft: Option<Request>,
    pub selected_run: Option<String>,
    pub viewed: Option<Viewed>,
    /// Runs that are compared with the selected one.
    pub marked: Vec<String>,
    pub meters: Vec<Meter>,
    /// Shown in place of the hints until the next key; true for an error.
    pub message: Option<(bool, String)>,
    pub prompt: Option<Prompt>,
    removed: Vec<(Kind, String)>,
    jobs: Jobs,
}

impl Shared {
    pub fn new(workspace: Workspace, theme: Theme) -> Self {
        Self {
            workspace,
            theme,
            tab: None,
            catalogue: Arc::default(),
            dataset: None,
            draft: None,
            selected_run: None,
            viewed: None,
            marked: Vec::new(),
            meters: Vec::new(),
            message: None,
            prompt: None,
            removed: Vec::new(),
            jobs: Jobs::default(),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.jobs.scan.is_busy() || self.jobs.poll.is_busy() || self.is_acting()
    }

    pub fn is_acting(&self) -> bool {
        self.jobs.action.is_busy()
    }

    /// Returns whether anything changed.
    pub fn refresh(&mut self) -> bool {
        let outcome = self.jobs.action.finished();
        let has_acted = outcome.is_some();
        if let Some((text, run)) = outcome.and_then(|(_, outcome)| self.attempt(outcome)) {
            self.tell(text);
            run.into_iter().for_each(|name| self.show_run(name));
        }
        if has_acted {
            self.rescan();
        }
        has_acted | self.refresh_lists() | self.refresh_run()
    }

    pub fn rescan(&mut self) {
        let (known, workspace) = (self.catalogue.clone(), self.workspace.clone());
        self.jobs.scan.run((), move || Ok(known.reread(&workspace)));
        self.jobs.scanned = Some(Instant::now());
    }

    fn read_meters(&mut self) {
        let active: Vec<String> = self.catalogue.active().map(|run| run.name.clone()).collect();
        if active.is_empty() {
            return self.meters.clear();
        }
        let (gauges, workspace) = (self.jobs.gauges.clone(), self.workspace.clone());
        self.jobs.meters.run((), move || {
            let runs = active.iter().filter_map(|name| workspace.run(name).ok());
            let cards = runs.flat_map(|run| run.cards_in_use()).collect();
            let mut gauges = gauges.lock().unwrap_or_else(PoisonError::into_inner);
            Ok(gauges.get_or_insert_with(Meters::open).read(cards))
        });
    }

    fn refresh_lists(&mut self) -> bool {
        if self.jobs.scanned.is_none_or(|at| at.elapsed() >= RESCAN) && !self.jobs.scan.is_busy() {
            self.rescan();
            self.read_meters();
        }
        if let Some((_, meters)) = self.jobs.meters.finished() {
            self.meters = meters.unwrap_or_default();
        }
        // A scan that an action has overtaken is out of date.
        let Some((_, Ok(next))) = self.jobs.scan.finished().filter(|_| !self.jobs.scan.is_busy()) else {
            return false;
        };
        let has_changed = next != *self.catalogue || self.tab.is_none();
        next.problems
            .iter()
            .filter(|problem| !self.catalogue.problems.contains(problem))
            .cloned()
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|problem| self.say(true, problem));
        self.tab.get_or_insert(if next.active().next().is_some() { Tab::Runs } else { Tab::Datasets });
        if self.selected_run.as_ref().is_none_or(|name| next.position(name).is_none()) {
            self.selected_run = next.active().chain(&next.runs).next().map(|run| run.name.clone());
        }
        if next.datasets.iter().all(|entry| Some(&entry.name) != self.dataset.as_ref()) {
            self.dataset = next.datasets.first().map(|entry| entry.name.clone());
        }
        self.marked.retain(|name| next.position(name).is_some());
        self.catalogue = Arc::new(next);
        has_changed
    }

    fn refresh_run(&mut self) -> bool {
        let mut has_changed = self
            .viewed
            .take_if(|viewed| Some(&viewed.watcher.run.name) != self.selected_run.as_ref())
            .is_some();
        if has_changed {
            // The run that was just put away may be the next one wanted.
            self.jobs.poll.forget();
        }
        if let Some((_, outcome)) =
            self.jobs.poll.finished().filter(|(name, _)| Some(name) == self.selected_run.as_ref())
        {
            let status = self.viewed.as_ref().map(|viewed| viewed.watcher.status);
            self.viewed = self.attempt(outcome).or(self.viewed.take());
            has_changed |= self.viewed.as_ref().is_none_or(|viewed| {
                Some(viewed.watcher.status) != status
                    || viewed.watcher.status.state == crate::core::store::State::Running
            });
        }
        let Some(name) = self.selected_run.clone() else { return has_changed };
        let listed = self.catalogue.position(&name).map(|index| self.catalogue.runs[index].status);
        let is_due = self.jobs.polled.is_none_or(|at| at.elapsed() >= POLL) && !self.jobs.poll.is_busy();
        if is_due
            && self.viewed.as_ref().is_some_and(|viewed| {
                viewed.watcher.status.state.is_active() || Some(viewed.watcher.status) != listed
            })
        {
            self.jobs.poll.forget();
            self.jobs.polled = Some(Instant::now());
        }
        // A run that has gained seeds has a new spec.
        let (known, workspace) = (
            self.viewed
                .as_ref()
                .filter(|viewed| listed.is_none_or(|status| status.cells <= viewed.watcher.status.cells)),
            &self.workspace,
        );
        self.jobs.poll.want(name.clone(), || {
            let (known, workspace) = (known.cloned(), workspace.clone());
            move || known.map_or_else(|| workspace.run(&name).map(Viewed::new), Ok)?.polled()
        });
        has_changed
    }

    pub fn show_run(&mut self, name: String) {
        (self.selected_run, self.tab) = (Some(name), Some(Tab::Runs));
    }

    /// Does something that may take a while. `doing` is shown meanwhile.
    pub fn act(
        &mut self,
        doing: &'static str,
        action: impl FnOnce(&Workspace) -> Result<Outcome> + Send + 'static,
    ) {
        if !self.is_acting() {
            let workspace = self.workspace.clone();
            self.jobs.action.run(doing, move || action(&workspace));
            self.message = Some((false, format!("{doing}…")));
        }
    }

    pub fn ask(&mut self, key: char, label: &str, suggestion: impl Into<String>) {
        self.prompt =
            Some(Prompt { key, label: format!("{label}:"), input: Some(Input::new(suggestion.into())) });
    }

    pub fn confirm(&mut self, key: char, question: String) {
        self.prompt = Some(Prompt { key, label: format!("{question} y or n"), input: None });
    }

    pub fn remove(&mut self, kind: Kind, name: String) {
        self.removed.push((kind, name.clone()));
        self.act("removing", move |workspace| {
            jobs::remove(workspace, kind, &name).map(|()| (format!("removed {name}; u brings it back"), None))
        });
    }

    pub fn can_undo(&self) -> bool {
        !self.removed.is_empty()
    }

    pub fn undo(&mut self) {
        if let Some((kind, name)) = self.removed.pop_if(|_| !self.jobs.action.is_busy()) {
            self.act("restoring", move |workspace| {
                workspace.restore(kind, &name).map(|()| (format!("restored {name}"), None))
            });
        }
    }

    pub fn tell(&mut self, text: impl Into<String>) {
        self.say(false, text.into());
    }

    fn say(&mut self, is_error: bool, text: String) {
        if self.message.as_ref().is_none_or(|(_, shown)| *shown != text) {
            log::log!(target: "workbench", if is_error { log::Level::Error } else { log::Level::Info }, "{text}");
        }
        self.message = Some((is_error, text));
    }

    /// Shows an error to the user.
    pub fn attempt<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.say(true, format!("{error:#}"))).ok()
    }
}
