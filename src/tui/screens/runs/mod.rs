//! The runs, with the viewed one's cells, live loss, spread between seeds and log.

mod panels;

use anyhow::Context;
use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};

use super::{Screen, next_match};
use crate::core::experiment::SeedGroup;
use crate::core::store::{RunState, Watcher};
use crate::tui::action::Action;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::operation::Operation;
use crate::tui::state::{Listed, State};
use crate::tui::tab::Tab;
use crate::tui::widgets::{ListView, LossChart, draw_empty, moved};

#[derive(Default)]
pub struct Runs {
    list: ListView,
    /// Unset, the chart follows the training.
    pinned: Option<SeedGroup>,
    chart: LossChart,
    /// On a short screen the log takes the seed chart's place.
    prefers_log: bool,
}

/// Those that have a loss, in order.
fn trained_groups(watcher: &Watcher) -> Vec<SeedGroup> {
    let trained = watcher.run.spec.cells.iter().filter(|cell| cell.is_trained());
    let mut groups: Vec<SeedGroup> = trained.map(|cell| cell.seed_group()).collect();
    groups.sort_unstable();
    groups.dedup();
    groups
}

fn select(index: Option<usize>, state: &State) -> Action {
    match index.and_then(|index| state.catalogue.runs.get(index)) {
        Some(run) => Action::SelectRun(run.identity.name.clone()),
        None => Action::Nothing,
    }
}

fn ask_for_seeds(watcher: &Watcher) -> Action {
    let run = watcher.run.identity();
    Action::ask("seeds in all", (2 * watcher.run.spec.seeds.len()).to_string(), |text| {
        let seeds = text.parse().ok().with_context(|| format!("`{text}` is not a number of seeds"))?;
        Ok(Action::Do(Operation::Resume { run, seeds: Some(seeds) }))
    })
}

impl Runs {
    fn charted(&self, watcher: &Watcher) -> Option<SeedGroup> {
        let trained =
            || watcher.run.spec.cells.iter().zip(&watcher.cells).filter(|(cell, _)| cell.is_trained());
        if trained().any(|(cell, _)| Some(cell.seed_group()) == self.pinned) {
            return self.pinned;
        }
        let begun = || trained().filter(|(_, progress)| !progress.losses.is_empty());
        let running = begun().find(|(_, progress)| progress.is_running);
        let (cell, _) = running.or_else(|| begun().next_back()).or_else(|| trained().next())?;
        Some(cell.seed_group())
    }

    fn pin_neighbour(&mut self, watcher: &Watcher, key: KeyCode) {
        let groups = trained_groups(watcher);
        let charted = self.charted(watcher);
        let current = groups.iter().position(|&group| Some(group) == charted).unwrap_or(0);
        let direction = if key == KeyCode::Char('[') { KeyCode::Up } else { KeyCode::Down };
        self.pinned = moved(current, direction, groups.len()).map(|index| groups[index]);
    }

    fn add_chart_keys<'a>(&self, keys: &mut Keymap<'a, Self>, watcher: &'a Watcher) {
        if self.pinned.is_some() {
            keys.change('f', "follow", |screen, _| screen.pinned = None);
        }
        keys.change(Keys::chars("[ ]", "[]"), "window", |screen, key| screen.pin_neighbour(watcher, key));
        self.chart.add_keys(keys, |screen| &mut screen.chart);
    }
}

impl Screen for Runs {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State) {
        let theme = state.theme;
        if state.selected_run.is_none() {
            return draw_empty(frame, area, "Runs", "No runs yet.\nPress 2 to launch one.", theme);
        }
        let arms =
            state.viewed.as_ref().map_or(0, |viewed| viewed.watcher.run.spec.arms.len().min(100) as u16);
        let lower_height = (2 * arms + 4).max(9).min(area.height * 2 / 5 + 1);
        let is_tall = area.height >= 34;
        let log_height = if is_tall { area.height / 5 } else { 0 };
        let [top, middle, log] = Layout::vertical([
            Constraint::Fill(1),
            Constraint::Length(lower_height),
            Constraint::Length(log_height),
        ])
        .areas(area);
        let columns = Layout::horizontal([
            Constraint::Length((area.width / 4).clamp(30, 44).min(area.width / 2)),
            Constraint::Fill(1),
        ]);
        let [list, loss] = columns.areas(top);
        let [cells, seeds] = columns.areas(middle);
        let Some(viewed) = &state.viewed else {
            panels::draw_runs(frame, list.union(cells), state, &mut self.list);
            return draw_empty(frame, loss.union(seeds), "Loss", "Reading the run…", theme);
        };
        let charted = self.charted(&viewed.watcher);
        panels::draw_runs(frame, list, state, &mut self.list);
        panels::draw_loss(frame, loss, &viewed.watcher, charted, &mut self.chart, theme);
        panels::draw_cells(frame, cells, viewed, theme);
        if self.prefers_log && !is_tall {
            panels::draw_log(frame, seeds, viewed, theme);
        } else {
            panels::draw_seeds(frame, seeds, viewed, charted.map_or(0, |group| group.dataset), theme);
            panels::draw_log(frame, log, viewed, theme);
        }
    }

    fn keys<'a>(&self, state: &'a State) -> Keymap<'a, Self> {
        let mut keys = Keymap::<Self>::new();
        if !state.removed.is_empty() {
            keys.act('u', "undo", || Action::Undo);
        }
        let Some(Listed { identity: run, status, .. }) = state.listed_run() else { return keys };
        let watcher = state.viewed.as_ref().map(|viewed| &viewed.watcher);
        keys.on(Keys::up_and_down().and(Keys::pages()), "run", |_, key| {
            select(moved(state.run_position().unwrap_or(0), key, state.catalogue.runs.len()), state)
        });
        keys.act(Keys::enter(), "results", || Action::Show(Tab::Results));
        let resume = || Action::Do(Operation::Resume { run: run.clone(), seeds: None });
        match watcher.map_or(status.state, |watcher| watcher.status.state) {
            RunState::Done | RunState::Removed => {}
            RunState::Queued | RunState::Running => {
                keys.act('c', "cancel", || Action::Do(Operation::Cancel(run.clone())));
            }
            RunState::Damaged => keys.act('r', "repair", resume),
            RunState::Failed => keys.act('r', "retry", resume),
            RunState::Cancelled | RunState::Interrupted | RunState::Silent => keys.act('r', "resume", resume),
        }
        if let Some(watcher) = watcher.filter(|watcher| self.charted(watcher).is_some()) {
            self.add_chart_keys(&mut keys, watcher);
        }
        if let Some(watcher) =
            watcher.filter(|watcher| watcher.run.spec.cells.iter().any(|cell| cell.seed.is_some()))
        {
            keys.act('a', "add seeds", || ask_for_seeds(watcher));
        }
        keys.act('/', "search", || Action::Search);
        keys.act(' ', "mark to compare", || Action::ToggleMark(run.name.clone()));
        if let Some(watcher) = watcher {
            keys.act('e', "edit a copy", || Action::EditCopy(Box::new(watcher.run.spec.request())));
        }
        keys.act('x', "remove", || {
            Action::confirm(format!("Remove run {}?", run.name), Operation::RemoveRun(run.clone()))
        });
        keys.change('w', "workers' log", |screen, _| screen.prefers_log = !screen.prefers_log);
        keys
    }

    fn click(&mut self, at: Position, state: &State) -> Action {
        self.chart.click(at);
        select(self.list.hit(at, state.catalogue.runs.len()), state)
    }

    fn find(&mut self, matches: &dyn Fn(&str) -> bool, state: &State) -> Option<Action> {
        let is_wanted = |run: &Listed| matches(&format!("{} {}", run.identity.name, run.status.state));
        Some(select(Some(next_match(&state.catalogue.runs, state.run_position()?, is_wanted)?), state))
    }

    fn observe(&mut self, action: &Action, state: &State) {
        if let Action::SelectRun(name) = action
            && state.selected_run.as_ref() != Some(name)
        {
            self.pinned = None;
        }
    }

    fn explanation(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("cells", "■ done  ▶ running  · waiting  ✕ diverged or at chance  ! error"),
            ("seeds", "● a seed's mean  ✕ one with a failed fit  ┃ no seeds"),
            ("", "┼ the mean  ─ its 95% t interval over seeds"),
        ]
    }
}
