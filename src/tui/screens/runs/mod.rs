//! The runs, with the viewed one's cells, live loss, spread between seeds and log.

mod panels;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};

use super::{Hint, SEARCH, Screen, Tab, next_match};
use crate::core::experiment::Cell;
use crate::core::jobs;
use crate::core::store::{Kind, Run, State, Watcher};
use crate::tui::state::Shared;
use crate::tui::widgets::{List, LossChart, draw_empty, moved};

/// The cells that differ only by seed: area, fold and arm.
type Group = [usize; 3];

fn group(cell: &Cell) -> Group {
    [cell.area, cell.fold, cell.arm]
}

fn groups(watcher: &Watcher) -> Vec<Group> {
    let mut groups: Vec<Group> =
        watcher.run.spec.cells.iter().filter(|cell| cell.epochs > 0).map(group).collect();
    groups.sort_unstable();
    groups.dedup();
    groups
}

fn selected(shared: &Shared) -> usize {
    shared.selected_run.as_ref().and_then(|name| shared.catalogue.position(name)).unwrap_or(0)
}

fn resume(mut run: Run, seeds: Option<usize>, shared: &mut Shared) {
    shared.act("resuming", move |workspace| {
        let mut said = vec![format!("resumed {}", run.name)];
        said.extend(jobs::resume(workspace, &mut run, jobs::Changes { seeds, ..Default::default() })?);
        Ok((said.join("; "), None))
    });
}

#[derive(Default)]
pub struct Runs {
    list: List,
    /// Unset, the chart follows the training.
    pinned: Option<Group>,
    chart: LossChart,
    /// On a short screen the log takes the seed chart's place.
    prefers_log: bool,
}

impl Runs {
    fn charted(&self, watcher: &Watcher) -> Option<Group> {
        let cells = || watcher.run.spec.cells.iter().zip(&watcher.cells).filter(|(cell, _)| cell.epochs > 0);
        let begun = || cells().filter(|(_, progress)| !progress.losses.is_empty());
        let live = begun()
            .find(|(_, progress)| progress.is_running)
            .or_else(|| begun().next_back())
            .or_else(|| cells().next());
        self.pinned
            .filter(|pinned| cells().any(|(cell, _)| group(cell) == *pinned))
            .or(live.map(|(cell, _)| group(cell)))
    }

    fn select(&mut self, index: Option<usize>, shared: &mut Shared) {
        if let Some(run) = index
            .filter(|&index| index != selected(shared))
            .and_then(|index| shared.catalogue.runs.get(index))
        {
            (shared.selected_run, self.pinned) = (Some(run.name.clone()), None);
        }
    }
}

impl Screen for Runs {
    fn draw(&mut self, frame: &mut Frame, area: Rect, shared: &Shared) {
        if shared.selected_run.is_none() {
            return draw_empty(frame, area, "Runs", "No runs yet.\nPress 2 to launch one.", shared.theme);
        }
        let arms =
            shared.viewed.as_ref().map_or(0, |viewed| viewed.watcher.run.spec.arms.len().min(100) as u16);
        let (lower, log) = (
            (2 * arms + 4).max(9).min(area.height * 2 / 5 + 1),
            if area.height >= 34 { area.height / 5 } else { 0 },
        );
        let [top, middle, mut log] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(lower), Constraint::Length(log)])
                .areas(area);
        let columns = Layout::horizontal([
            Constraint::Length((area.width / 4).clamp(30, 44).min(area.width / 2)),
            Constraint::Fill(1),
        ]);
        let [[list, loss], [cells, mut seeds]] = [top, middle].map(|row| columns.areas(row));
        let Some(viewed) = &shared.viewed else {
            panels::draw_runs(frame, list.union(cells), shared, (&mut self.list, selected(shared)));
            return draw_empty(frame, loss.union(seeds), "Loss", "Reading the run…", shared.theme);
        };
        if self.prefers_log && log.height == 0 {
            std::mem::swap(&mut log, &mut seeds);
        }
        let charted = self.charted(&viewed.watcher);
        panels::draw_runs(frame, list, shared, (&mut self.list, selected(shared)));
        panels::draw_loss(frame, loss, &viewed.watcher, (charted, &mut self.chart), shared.theme);
        panels::draw_cells(frame, cells, viewed, shared.theme);
        panels::draw_seeds(frame, seeds, viewed, charted.map_or(0, |[area, ..]| area), shared.theme);
        panels::draw_log(frame, log, viewed, shared.theme);
    }

    fn press(&mut self, key: KeyEvent, shared: &mut Shared) {
        self.select(moved(selected(shared), key.code, shared.catalogue.runs.len()), shared);
        let Some(Watcher { run, status, .. }) = shared.viewed.as_ref().map(|viewed| &viewed.watcher) else {
            return;
        };
        let (run, state) = (run.clone(), status.state);
        match key.code {
            KeyCode::Char(bracket @ ('[' | ']')) => {
                let (groups, charted) = shared
                    .viewed
                    .as_ref()
                    .map(|viewed| (groups(&viewed.watcher), self.charted(&viewed.watcher)))
                    .unwrap_or_default();
                let current = groups.iter().position(|&group| Some(group) == charted).unwrap_or(0);
                self.pinned =
                    moved(current, if bracket == '[' { KeyCode::Up } else { KeyCode::Down }, groups.len())
                        .map(|index| groups[index]);
            }
            KeyCode::Char('f') => self.pinned = None,
            KeyCode::Char('w') => self.prefers_log ^= true,
            KeyCode::Enter => shared.tab = Some(Tab::Results),
            KeyCode::Char(' ') if shared.marked.contains(&run.name) => {
                shared.marked.retain(|name| *name != run.name)
            }
            KeyCode::Char(' ') => shared.marked.push(run.name),
            KeyCode::Char('e') => (shared.draft, shared.tab) = (Some(run.spec.request()), Some(Tab::Launch)),
            KeyCode::Char('a') => shared.ask('a', "seeds in all", (2 * run.spec.seeds.len()).to_string()),
            KeyCode::Char('x') => shared.confirm('x', format!("Remove run {}?", run.name)),
            KeyCode::Char('r') if !state.is_active() && state != State::Done => resume(run, None, shared),
            KeyCode::Char('c') if state.is_active() => shared.act("cancelling", move |_| {
                jobs::cancel(&run).map(|()| (format!("cancelled {}; r resumes it", run.name), None))
            }),
            code => self.chart.press(code),
        }
    }

    fn click(&mut self, at: Position, shared: &mut Shared) {
        self.select(self.list.hit(at), shared);
        self.chart.click(at);
    }

    fn answer(&mut self, key: char, text: &str, shared: &mut Shared) {
        let Some(run) = shared.viewed.as_ref().map(|viewed| viewed.watcher.run.clone()) else { return };
        if key == 'x' {
            shared.remove(Kind::Run, run.name);
        } else if let Some(seeds) =
            shared.attempt(text.parse().map_err(|_| anyhow::anyhow!("`{text}` is not a number of seeds")))
        {
            resume(run, Some(seeds), shared);
        }
    }

    fn find(&mut self, matches: &dyn Fn(&str) -> bool, shared: &mut Shared) -> bool {
        let runs = &shared.catalogue.runs;
        let found = next_match(selected(shared), runs.len(), |index| {
            matches(&format!("{} {}", runs[index].name, runs[index].status.state))
        });
        self.select(found, shared);
        found.is_some()
    }

    fn hints(&self, shared: &Shared) -> Vec<Hint> {
        let mut hints = Vec::from_iter(shared.can_undo().then_some(("u", "undo")));
        let Some(viewed) = &shared.viewed else { return hints };
        hints.extend([("↑↓", "run"), ("enter", "results")]);
        match viewed.watcher.status.state {
            State::Done => {}
            state if state.is_active() => hints.push(("c", "cancel")),
            State::Failed => hints.push(("r", "retry")),
            _ => hints.push(("r", "resume")),
        }
        if self.charted(&viewed.watcher).is_some() {
            hints.extend(self.pinned.map(|_| ("f", "follow")));
            hints.extend([
                ("[ ]", "window"),
                ("←→", "cursor"),
                ("+ -", "zoom"),
                ("s", "smooth"),
                ("b", "band or lines"),
                ("y", "log axis"),
                ("a", "add seeds"),
            ]);
        }
        hints.extend([
            SEARCH,
            ("space", "mark to compare"),
            ("e", "edit a copy"),
            ("x", "remove"),
            ("w", "workers' log"),
        ]);
        hints
    }

    fn explanation(&self) -> &'static [Hint] {
        &[
            ("cells", "■ done  ▶ running  · waiting  ✕ diverged or collapsed  ! error"),
            ("seeds", "● a seed's mean  ✕ one with a failed fit  ┃ no seeds"),
            ("", "┼ the mean  ─ its 95% t interval over seeds"),
        ]
    }
}
