//! What the screens share: the workspace as last read, and the run in view.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Theme;
use super::screens::Tab;
use crate::core::analysis::Scores;
use crate::core::store::{DatasetEntry, Run, State, Status, Watcher, Workspace};

/// How often the lists are read again, to find what other terminals have added.
const RESCAN: Duration = Duration::from_secs(2);

pub struct Shared {
    pub workspace: Workspace,
    pub theme: Theme,
    pub tab: Tab,
    pub datasets: Vec<DatasetEntry>,
    /// The dataset that the launch form should take up.
    pub chosen_dataset: Option<String>,
    /// Newest first.
    pub runs: Vec<(Run, Status)>,
    pub viewed: Option<Viewed>,
    /// Shown in place of the hints until the next key; true for an error.
    pub message: Option<(bool, String)>,
    scanned: Option<Instant>,
}

pub struct Viewed {
    pub watcher: Watcher,
    /// Over complete windows only.
    pub scores: Scores,
    /// When it was first seen to be moving, and how far it had got.
    first_seen: Option<(Instant, f64)>,
}

impl Viewed {
    /// Returns whether anything changed.
    fn poll(&mut self) -> Result<bool> {
        let summary = |watcher: &Watcher| (watcher.status, watcher.results.iter().flatten().count());
        let before = summary(&self.watcher);
        let lines = self.watcher.poll()?;
        for line in &lines {
            let level = if line.is_error { log::Level::Error } else { log::Level::Info };
            log::log!(target: &self.watcher.run.name, level, "{}", line.text);
        }
        let has_changed = summary(&self.watcher) != before;
        if has_changed || self.scores.arms.is_empty() {
            self.scores = Scores::of_runs(&[("", &self.watcher.run.spec, &self.watcher.results)])?;
        }
        let is_running = self.watcher.status.state == State::Running;
        self.first_seen =
            is_running.then(|| self.first_seen.unwrap_or((Instant::now(), self.watcher.progress())));
        Ok(has_changed || is_running || !lines.is_empty())
    }

    pub fn time_left(&self) -> Option<Duration> {
        let ((since, from), now) = (self.first_seen?, self.watcher.progress());
        let elapsed = Some(since.elapsed()).filter(|elapsed| elapsed.as_secs() >= 2 && now > from)?;
        Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - now) / (now - from)).ok()
    }
}

impl Shared {
    pub fn new(workspace: Workspace, theme: Theme) -> Self {
        let (datasets, runs) = (Vec::new(), Vec::new());
        Self {
            workspace,
            theme,
            tab: Tab::Datasets,
            datasets,
            chosen_dataset: None,
            runs,
            viewed: None,
            message: None,
            scanned: None,
        }
    }

    /// Returns whether anything changed.
    pub fn refresh(&mut self) -> bool {
        let mut has_changed = self.scanned.is_none_or(|at| at.elapsed() >= RESCAN) && self.rescan();
        let Some(viewed) = self.viewed.as_mut().filter(|viewed| viewed.watcher.status.state != State::Done)
        else {
            return has_changed;
        };
        let (outcome, status, index) = (viewed.poll(), viewed.watcher.status, self.viewed_index());
        index.into_iter().for_each(|index| self.runs[index].1 = status);
        has_changed |= self.attempt(outcome).unwrap_or(true);
        has_changed
    }

    pub fn rescan(&mut self) -> bool {
        self.scanned = Some(Instant::now());
        let summary = |shared: &Self| {
            (shared.datasets.clone(), shared.runs.iter().map(|(_, status)| *status).collect::<Vec<_>>())
        };
        let before = summary(self);
        let datasets = self.workspace.datasets();
        self.datasets = self.attempt(datasets).unwrap_or_default();

        let mut known: std::collections::HashMap<String, (Run, Status)> =
            self.runs.drain(..).map(|entry| (entry.0.name.clone(), entry)).collect();
        for name in self.workspace.run_names() {
            let entry = match known.remove(&name) {
                Some(entry) if entry.1.state == State::Done => Some(entry),
                Some((run, _)) => Some(run.with_status()),
                None => self.attempt(self.workspace.run(&name)).map(Run::with_status),
            };
            self.runs.extend(entry);
        }
        self.runs.sort_by_key(|(run, _)| std::cmp::Reverse(run.spec.created));
        if self.viewed_index().is_none() {
            self.view(self.runs.iter().position(|(_, status)| status.state.is_active()).unwrap_or(0));
        }
        summary(self) != before
    }

    pub fn viewed_index(&self) -> Option<usize> {
        self.index_of(&self.viewed.as_ref()?.watcher.run.name)
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        self.runs.iter().position(|(run, _)| run.name == name)
    }

    pub fn view(&mut self, index: usize) {
        let open = |(run, _): &(Run, Status)| Viewed {
            watcher: Watcher::new(run.clone()),
            scores: Scores::default(),
            first_seen: None,
        };
        self.viewed = self.runs.get(index).map(open);
        if let Some(outcome) = self.viewed.as_mut().map(Viewed::poll) {
            self.attempt(outcome);
        }
    }

    /// Turns to a run that has just been started.
    pub fn show_run(&mut self, name: &str) {
        self.rescan();
        if let Some(index) = self.index_of(name).filter(|&index| Some(index) != self.viewed_index()) {
            self.view(index);
        }
        self.tab = Tab::Runs;
    }

    pub fn tell(&mut self, text: impl Into<String>) {
        let text = text.into();
        log::info!(target: "workbench", "{text}");
        self.message = Some((false, text));
    }

    /// Shows an error to the user.
    pub fn attempt<T>(&mut self, outcome: Result<T>) -> Option<T> {
        let report = |error: anyhow::Error| {
            let message = Some((true, format!("{error:#}")));
            if message != self.message {
                log::error!(target: "workbench", "{error:#}");
            }
            self.message = message;
        };
        outcome.map_err(report).ok()
    }
}
