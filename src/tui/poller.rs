//! Keeping the state up with the workspace. All reading is done off the drawing thread.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::job::Job;
use super::state::{Catalogue, State, Viewed};
use super::tab::Tab;
use crate::core::meters::{Meter, Meters};
use crate::core::store::RunState;

/// How often the lists are read again, to find what other terminals have done.
const RESCAN: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(240);

#[derive(Default)]
pub struct Poller {
    scan: Job<(), Catalogue>,
    scanned: Option<Instant>,
    /// By the run's name.
    poll: Job<String, Viewed>,
    polled: Option<Instant>,
    /// The run that could not be read, which is not tried again until the lists are.
    unreadable: Option<String>,
    meter_reading: Job<(), Vec<Meter>>,
    meters: Arc<Mutex<Option<Meters>>>,
}

#[derive(Default)]
pub struct News {
    pub has_changed: bool,
    pub problems: Vec<String>,
    /// The runs that have stopped going, other than by being cancelled.
    pub ended: Vec<(String, RunState)>,
}

impl Poller {
    pub fn is_busy(&self) -> bool {
        self.scan.is_busy() || self.poll.is_busy()
    }

    pub fn is_scanning(&self) -> bool {
        self.scan.is_busy()
    }

    /// Takes in what has been read, and reads the lists if that is due.
    pub fn update(&mut self, state: &mut State) -> News {
        let mut news = News::default();
        if self.scanned.is_none_or(|at| at.elapsed() >= RESCAN) && !self.scan.is_busy() {
            self.rescan(state);
            self.read_meters(state);
        }
        if let Some((_, meters)) = self.meter_reading.finished() {
            state.meters = meters.unwrap_or_default();
        }
        // A scan that a later one has overtaken is out of date.
        if let Some((_, Ok(catalogue))) = self.scan.finished()
            && !self.scan.is_busy()
        {
            self.take_catalogue(catalogue, state, &mut news);
            if state.catalogue.is_partial() {
                self.scanned = None;
            }
        }
        self.take_poll(state, &mut news);
        news
    }

    pub fn rescan(&mut self, state: &State) {
        let known = state.catalogue.clone();
        let workspace = state.workspace.clone();
        let viewed = state.viewed.as_ref().map(|viewed| viewed.watcher.status);
        let in_doubt =
            state.listed_run().filter(|listed| viewed.is_some_and(|status| status != listed.status()));
        let in_doubt = in_doubt.map(|listed| listed.identity.name.clone());
        self.scan.run((), move || Ok(known.reread(&workspace, in_doubt.as_deref())));
        self.scanned = Some(Instant::now());
    }

    fn read_meters(&mut self, state: &mut State) {
        let active: Vec<String> = state.catalogue.active().map(|run| run.identity.name.clone()).collect();
        if active.is_empty() {
            state.meters.clear();
            return;
        }
        let meters = self.meters.clone();
        let workspace = state.workspace.clone();
        self.meter_reading.run((), move || {
            let runs = active.iter().filter_map(|name| workspace.run(name).ok());
            let cards = runs.flat_map(|run| run.cards_in_use()).collect();
            let mut meters = meters.lock().unwrap_or_else(PoisonError::into_inner);
            Ok(meters.get_or_insert_with(Meters::open).read(cards))
        });
    }

    fn take_catalogue(&mut self, next: Catalogue, state: &mut State, news: &mut News) {
        if next == *state.catalogue
            && state.tab.is_some()
            && state.run_position().is_some() == state.selected_run.is_some()
        {
            return;
        }
        news.has_changed = true;
        news.problems
            .extend(next.problems.iter().filter(|one| !state.catalogue.problems.contains(one)).cloned());
        self.unreadable = None;
        for was_going in state.catalogue.active() {
            let now = next.run(&was_going.identity.name).filter(|now| now.identity == was_going.identity);
            if let Some(now) = now.map(|now| now.status().state)
                && !now.is_active()
                && now != RunState::Cancelled
            {
                news.ended.push((was_going.identity.name.clone(), now));
            }
        }
        state.catalogue = Arc::new(next);
        state.marked = {
            let listed: HashSet<&String> =
                state.catalogue.runs.iter().map(|run| &run.identity.name).collect();
            state.marked.iter().filter(|name| listed.contains(name)).cloned().collect()
        };

        let catalogue = state.catalogue.clone();
        if state.tab.is_none() {
            state.tab = Some(if catalogue.active().next().is_some() { Tab::Runs } else { Tab::Datasets });
        }
        if state.dataset().is_none() {
            state.selected_dataset = catalogue.datasets.first().map(|entry| entry.name.clone());
        }
        state.list_runs(state.filter.clone(), state.order);
    }

    fn take_poll(&mut self, state: &mut State, news: &mut News) {
        let Some((name, outcome)) = self.poll.finished() else { return };
        if state.selected_run.as_ref() != Some(&name) {
            return;
        }
        match outcome {
            Ok(viewed) => {
                let summary = |viewed: &Viewed| (viewed.watcher.status, viewed.watcher.run.spec.created);
                let is_running = viewed.watcher.status.state == RunState::Running;
                news.has_changed |=
                    is_running || state.viewed.as_ref().map(summary) != Some(summary(&viewed));
                // So that the list, and the bell, do not lag behind what is in view.
                if state
                    .listed_run()
                    .is_some_and(|listed| listed.status().state != viewed.watcher.status.state)
                    && state
                        .viewed
                        .as_ref()
                        .is_some_and(|before| before.watcher.status != viewed.watcher.status)
                {
                    self.scanned = None;
                }
                state.viewed = Some(viewed);
            }
            Err(error) => {
                news.problems.push(format!("{error:#}"));
                self.unreadable = Some(name);
            }
        }
    }

    /// Reads the selected run, if that is due.
    pub fn start_poll(&mut self, state: &State) {
        let Some(name) = state.selected_run.clone() else { return };
        let is_due = match &state.viewed {
            None => true,
            Some(viewed) => {
                let status = viewed.watcher.status;
                let may_have_moved = status.state.is_active()
                    || is_outdated(viewed, state)
                    || state.listed_run().is_none_or(|listed| listed.status() != status);
                may_have_moved && self.polled.is_none_or(|at| at.elapsed() >= POLL)
            }
        };
        if !is_due || self.poll.is_busy() || self.unreadable.as_ref() == Some(&name) {
            return;
        }
        self.polled = Some(Instant::now());
        let known = state.viewed.clone().filter(|viewed| !is_outdated(viewed, state));
        let workspace = state.workspace.clone();
        self.poll.run(name.clone(), move || match known {
            Some(viewed) => viewed.polled(),
            None => Viewed::new(workspace.run(&name)?).polled(),
        });
    }
}

/// Whether another run has taken its name.
fn is_outdated(viewed: &Viewed, state: &State) -> bool {
    state.listed_run().is_some_and(|listed| listed.identity != viewed.watcher.run.identity())
}
