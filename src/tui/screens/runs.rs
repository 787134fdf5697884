//! The runs, with the viewed one's cells, live loss and spread between seeds.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Row, Table, TableState};

use super::{Hint, Screen, Tab, stepped};
use crate::core::analysis::seed_spreads;
use crate::core::experiment::{Cell, MAIN_METRIC};
use crate::core::jobs;
use crate::core::present::{counted, duration};
use crate::core::store::{State, Watcher};
use crate::tui::state::{Shared, Viewed};
use crate::tui::widgets::{LossChart, clipped, draw_cell_grid, draw_notice, draw_seed_chart, panel};

/// The cells that differ only by seed: area, fold and arm.
type Group = [usize; 3];

fn group(cell: &Cell) -> Group {
    [cell.area, cell.fold, cell.arm]
}

#[derive(Default)]
pub struct Runs {
    /// Unset, the chart follows the training.
    pinned: Option<Group>,
    chart: LossChart,
}

impl Runs {
    fn groups(watcher: &Watcher) -> Vec<Group> {
        let mut groups: Vec<Group> =
            watcher.run.spec.cells.iter().filter(|cell| cell.epochs > 0).map(group).collect();
        groups.dedup();
        groups
    }

    fn charted(&self, watcher: &Watcher) -> Option<Group> {
        let cells = || {
            watcher
                .run
                .spec
                .cells
                .iter()
                .zip(&watcher.cells)
                .filter(|(_, progress)| !progress.losses.is_empty())
        };
        let live = cells()
            .find(|(_, progress)| progress.is_running)
            .or(cells().next_back())
            .map(|(cell, _)| group(cell));
        let groups = Self::groups(watcher);
        self.pinned.filter(|pinned| groups.contains(pinned)).or(live).or(groups.first().copied())
    }

    fn draw_loss(&self, frame: &mut Frame, area: Rect, watcher: &Watcher, shared: &Shared) {
        let (spec, charted) = (&watcher.run.spec, self.charted(watcher));
        let cells: Vec<_> =
            spec.cells.iter().zip(&watcher.cells).filter(|(cell, _)| Some(group(cell)) == charted).collect();
        let Some(&(&first, _)) = cells.first() else {
            let inner = panel(frame, area, "Loss", shared.theme);
            return draw_notice(
                frame,
                inner,
                "No arm of this run is trained, so there is no loss.",
                shared.theme,
            );
        };
        let title = format!("Loss · {} · window {}", spec.arms[first.arm].name, spec.fold(first).windows[0]);
        let inner = panel(frame, area, &title, shared.theme);
        let series: Vec<&[f32]> = cells
            .iter()
            .map(|(_, progress)| &progress.losses[..])
            .filter(|losses| !losses.is_empty())
            .collect();
        self.chart.draw(frame, inner, &series, first.epochs, shared.theme);
    }

    fn draw_seeds(&self, frame: &mut Frame, area: Rect, viewed: &Viewed, shared: &Shared) {
        let dataset =
            &viewed.watcher.run.spec.areas[self.charted(&viewed.watcher).map_or(0, |[area, ..]| area)].name;
        let mut arms = seed_spreads(&viewed.scores, MAIN_METRIC);
        arms.retain(|arm| arm.dataset == *dataset);
        let windows = arms.iter().map(|arm| arm.windows).max().unwrap_or(0);
        let inner = panel(
            frame,
            area,
            &format!("AccHR@20 by seed · {dataset} · {}", counted(windows, "window")),
            shared.theme,
        );
        draw_seed_chart(frame, inner, &arms, MAIN_METRIC, shared.theme);
    }
}

fn draw_list(frame: &mut Frame, area: Rect, shared: &Shared, watcher: &Watcher) {
    let theme = shared.theme;
    let rows = shared.runs.iter().map(|(run, status)| {
        let share = if run.name == watcher.run.name {
            watcher.progress()
        } else {
            status.cells_done as f64 / status.cells as f64
        };
        let state = match status.state {
            State::Running => Span::styled(
                format!("{:░<6} {:>2}%", "█".repeat((6.0 * share) as usize), (100.0 * share) as usize),
                theme.accent,
            ),
            State::Done => Span::styled("done", theme.good),
            State::Failed => Span::styled("failed", theme.bad),
            state => Span::styled(state.to_string(), theme.warning),
        };
        Row::new([
            Line::raw(clipped(&run.name, area.width.saturating_sub(18).into())),
            Line::from(state).right_aligned(),
        ])
    });
    let table = Table::new(rows, [Constraint::Fill(1), Constraint::Length(11)])
        .highlight_symbol("▸ ")
        .row_highlight_style(ratatui::style::Style::new().bold());
    let inner = panel(frame, area, "Runs", theme);
    frame.render_stateful_widget(table, inner, &mut TableState::new().with_selected(shared.viewed_index()));
}

impl Screen for Runs {
    fn draw(&mut self, frame: &mut Frame, area: Rect, shared: &Shared) {
        let Some(viewed) = &shared.viewed else {
            let inner = panel(frame, area, "Runs", shared.theme);
            return draw_notice(frame, inner, "No runs yet.\nPress 2 to launch one.", shared.theme);
        };
        let watcher = &viewed.watcher;
        let lower = (2 * watcher.run.spec.arms.len() as u16 + 4).clamp(area.height * 2 / 5, area.height / 2);
        let columns =
            Layout::horizontal([Constraint::Length((area.width / 4).clamp(30, 44)), Constraint::Fill(1)]);
        let rows: [Rect; 2] = Layout::vertical([Constraint::Fill(1), Constraint::Length(lower)]).areas(area);
        let [[list, loss], [cells, seeds]] = rows.map(|row| columns.areas(row));

        draw_list(frame, list, shared, watcher);
        self.draw_loss(frame, loss, watcher, shared);
        let left = viewed.time_left().map_or(String::new(), |time| format!(" · {} left", duration(time)));
        let inner = panel(
            frame,
            cells,
            &format!("Cells {}/{}{left}", watcher.status.cells_done, watcher.status.cells),
            shared.theme,
        );
        draw_cell_grid(frame, inner, watcher, shared.theme);
        self.draw_seeds(frame, seeds, viewed, shared);
    }

    fn press(&mut self, key: KeyEvent, shared: &mut Shared) {
        let (Some(viewed), Some(index)) = (&shared.viewed, shared.viewed_index()) else { return };
        let (watcher, run) = (&viewed.watcher, viewed.watcher.run.clone());
        match key.code {
            KeyCode::Up | KeyCode::Down => {
                let next = stepped(index, if key.code == KeyCode::Up { -1 } else { 1 }, shared.runs.len());
                if next != index {
                    self.pinned = None;
                    shared.view(next);
                }
            }
            KeyCode::Left | KeyCode::Right => {
                let groups = Self::groups(watcher);
                let current =
                    groups.iter().position(|&group| Some(group) == self.charted(watcher)).unwrap_or(0);
                self.pinned = groups
                    .get(stepped(current, if key.code == KeyCode::Left { -1 } else { 1 }, groups.len()))
                    .copied();
            }
            KeyCode::Char('f') => self.pinned = None,
            KeyCode::Char('y') => self.chart.is_linear ^= true,
            KeyCode::Char('b') => self.chart.shows_each_seed ^= true,
            KeyCode::Enter => shared.tab = Tab::Results,
            KeyCode::Char('c') if watcher.status.state.is_active() => {
                shared
                    .attempt(jobs::cancel(&run))
                    .into_iter()
                    .for_each(|()| shared.tell(format!("cancelled {}; r resumes it", run.name)));
            }
            KeyCode::Char('r') => drop(shared.attempt(jobs::resume(
                &shared.workspace,
                &mut run.clone(),
                None,
                Default::default(),
            ))),
            _ => {}
        }
    }

    fn hints(&self, shared: &Shared) -> Vec<Hint> {
        let Some(viewed) = &shared.viewed else { return Vec::new() };
        let mut hints = vec![("↑↓", "run"), ("←→", "window"), ("enter", "results")];
        match viewed.watcher.status.state {
            State::Done => {}
            state if state.is_active() => hints.push(("c", "cancel")),
            _ => hints.push(("r", "resume")),
        }
        hints.extend(self.pinned.map(|_| ("f", "follow")));
        hints.extend([("b", "band or lines"), ("y", "log axis")]);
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
