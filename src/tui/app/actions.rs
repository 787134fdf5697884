//! Applying actions to the state, and running operations.

use std::time::Instant;

use super::{App, RunningOperation};
use crate::tui::action::Action;
use crate::tui::chrome::Message;
use crate::tui::job::Job;
use crate::tui::operation::{Done, Operation};
use crate::tui::state::RunningImport;
use crate::tui::tab::Tab;

impl App {
    pub(super) fn apply(&mut self, action: Action) {
        for (_, screen) in self.screens.iter_mut() {
            screen.observe(&action, &self.state);
        }
        match action {
            Action::Nothing | Action::SetMetric(_) | Action::SetRankingArm(_) => {}
            Action::Show(tab) => self.state.tab = Some(tab),
            Action::SelectRun(name) => self.state.select_run(Some(name)),
            Action::SelectDataset(name) => self.state.selected_dataset = Some(name),
            Action::ToggleMark(name) if self.state.marked.contains(&name) => {
                self.state.marked.retain(|marked| *marked != name);
            }
            Action::ToggleMark(name) => self.state.marked.push(name),
            Action::SetMarks(names) => self.state.marked = names,
            Action::FilterRuns(filter) => match filter.check_settings(self.state.catalogue.overviews()) {
                Ok(()) => self.state.list_runs(filter, self.state.order),
                Err(error) => self.apply(Action::Fail(error)),
            },
            Action::SortRuns(order) => self.state.list_runs(self.state.filter.clone(), order),
            Action::ShowView(_) => self.state.tab = Some(Tab::Results),
            Action::ShowForecast(_) => self.state.tab = Some(Tab::Map),
            Action::Tell(text) => self.message = Some(Message::News(text)),
            Action::LaunchOn(_) | Action::EditCopy(_) => self.state.tab = Some(Tab::Launch),
            Action::Search => {
                let tab = self.tab();
                self.apply(Action::ask("search", "", move |text| {
                    Ok(Action::Find { tab, text: text.to_lowercase() })
                }));
            }
            Action::Find { tab, text } => self.find(tab, text),
            Action::Ask(prompt) => self.prompt = Some(*prompt),
            Action::Do(operation) => self.start(operation),
            Action::Undo => {
                if let Some(removed) = self.state.removed.pop() {
                    self.start(Operation::all_of(removed.into_iter().map(Operation::Restore).collect()));
                }
            }
            Action::Fail(error) => self.say(Message::Problem(format!("{error:#}"))),
        }
    }

    fn find(&mut self, tab: Tab, text: String) {
        match self.screens.get_mut(tab).find(&|name| name.to_lowercase().contains(&text), &self.state) {
            Some(action) => {
                self.apply(action);
                self.message = Some(Message::News("n finds the next".to_owned()));
            }
            None => self.message = Some(Message::Problem(format!("nothing here matches `{text}`"))),
        }
        self.last_search = text;
    }

    fn start(&mut self, operation: Operation) {
        let doing = operation.doing();
        if self.operations.iter().any(|running| running.doing == doing) {
            self.message = Some(Message::Problem(format!("still {doing}; try again when that is done")));
            return;
        }
        let mut is_import = false;
        if let Operation::Import { progress, .. } = &operation {
            self.state.import = Some(RunningImport { progress: progress.clone(), started: Instant::now() });
            is_import = true;
        }
        self.message = Some(Message::News(format!("{doing}…")));
        let workspace = self.state.workspace.clone();
        let mut job = Job::default();
        job.run((), move || operation.perform(&workspace));
        self.operations.push(RunningOperation { doing, is_import, job, outcome: None });
    }

    /// Reads the lists again after each operation that has ended.
    pub(super) fn collect_operations(&mut self) {
        for running in &mut self.operations {
            if let Some((_, outcome)) = running.job.finished() {
                running.outcome = Some(outcome);
                self.poller.rescan(&self.state);
            }
        }
    }

    /// An outcome waits until the lists show it, so that the next key acts on what its message names.
    /// Returns whether any was reported.
    pub(super) fn report_operations(&mut self) -> bool {
        if self.poller.is_scanning() {
            return false;
        }
        let mut has_reported = false;
        for running in std::mem::take(&mut self.operations) {
            let Some(outcome) = running.outcome else {
                self.operations.push(running);
                continue;
            };
            has_reported = true;
            if running.is_import {
                self.state.import = None;
            }
            match outcome {
                Ok(done) => self.finish(done),
                Err(error) => self.apply(Action::Fail(error)),
            }
        }
        has_reported
    }

    fn finish(&mut self, done: Done) {
        for (_, screen) in self.screens.iter_mut() {
            screen.observe_done(&done);
        }
        let text = match done {
            Done::Imported(name) => {
                self.state.selected_dataset = Some(name.clone());
                format!("imported {name}; press enter to launch a run on it")
            }
            Done::Started { run, mut notes } => {
                notes.insert(0, format!("started {run}; it goes on if you quit"));
                // Otherwise the rest of what is being typed would be taken for that screen's keys.
                if !self.screens.get_mut(self.tab()).is_typing() {
                    self.state.tab = Some(Tab::Runs);
                }
                self.state.reveal_run(run);
                notes.join("; ")
            }
            Done::Removed(removed) => {
                let text = format!("removed {}; u brings it back", removed.name);
                self.state.removed.push(vec![removed]);
                text
            }
            Done::Renamed { from, to } => {
                self.state.reveal_run(to.clone());
                format!("renamed {from} to {to}")
            }
            Done::Several(outcomes) => return self.finish_several(outcomes),
            Done::Other(text) => text,
        };
        self.say(Message::News(text));
    }

    /// What was removed together is brought back together.
    fn finish_several(&mut self, outcomes: Vec<anyhow::Result<Done>>) {
        let count = outcomes.len();
        let mut removed = Vec::new();
        let mut problems = Vec::new();
        for outcome in outcomes {
            match outcome {
                Ok(Done::Removed(one)) => removed.push(one),
                Ok(_) => {}
                Err(error) => problems.push(format!("{error:#}")),
            }
        }
        let mut text = format!("done for {} of {count} runs", count - problems.len());
        if !removed.is_empty() {
            text = format!("removed {} of {count} runs; u brings them back", removed.len());
            self.state.removed.push(removed);
        }
        self.say(match problems.first() {
            Some(first) => Message::Problem(format!("{text}; {first}")),
            None => Message::News(text),
        });
    }

    /// It also goes in the log.
    pub(super) fn say(&mut self, message: Message) {
        if self.message.as_ref() != Some(&message) {
            match &message {
                Message::News(text) => log::info!(target: "workbench", "{text}"),
                Message::Problem(text) => log::error!(target: "workbench", "{text}"),
            }
        }
        self.message = Some(message);
    }
}
