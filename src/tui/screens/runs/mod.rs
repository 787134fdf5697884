//! The runs, with the viewed one's arms and their curves.

mod arm_table;
mod epochs;
mod list;
mod managing;
mod panels;

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};

use self::epochs::EpochControls;
use self::panels::Panel;
use super::Screen;
use crate::core::api::MapQuery;
use crate::core::metrics::Metric;
use crate::core::present::{Curves, View};
use crate::core::progress::{Board, Showing, Stage};
use crate::tui::action::Action;
use crate::tui::cycle::after;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::state::{State, Viewed};
use crate::tui::tab::Tab;
use crate::tui::widgets::{ListView, draw_empty, moved};

/// With less, the column under the list is left out.
const ROOM_FOR_NOTES: u16 = 17;

#[derive(Default)]
pub struct Runs {
    list: ListView,
    arms: ListView,
    /// Unset, the screen follows the training.
    stage: Option<Stage>,
    /// The entrant whose curves are foremost. Unset, the best that is trained.
    focus: Option<usize>,
    /// The one that comes first. Unset, the most telling.
    first_panel: Option<Panel>,
    epochs: EpochControls,
}

/// What is shown of the viewed run.
struct Shown<'a> {
    viewed: &'a Viewed,
    board: &'a Board,
    /// A place among the board's rows.
    row: usize,
}

impl<'a> Shown<'a> {
    fn focus(&self) -> &'a Showing {
        &self.board.rows[self.row]
    }

    fn curves(&self) -> Curves<'a> {
        let Viewed { watcher, progress, labels, .. } = self.viewed;
        Curves { watcher, progress, labels, board: self.board }
    }

    fn forecast(&self) -> MapQuery {
        MapQuery {
            run: self.viewed.watcher.run.identity(),
            dataset: self.board.stage.dataset,
            arm: self.viewed.progress.entrants[self.focus().entrant].arm,
            against: 0,
            metric: Metric::default(),
            window: None,
            link: None,
        }
    }
}

fn select(index: Option<usize>, state: &State) -> Action {
    match index.and_then(|index| state.runs.get(index)) {
        Some(run) => Action::SelectRun(run.identity.name.clone()),
        None => Action::Nothing,
    }
}

impl Runs {
    fn shown<'a>(&self, state: &'a State) -> Option<Shown<'a>> {
        let viewed = state.viewed.as_ref()?;
        let boards = &viewed.progress.boards;
        let is_training = |board: &&Board| {
            board.rows.iter().flat_map(|row| &row.fits).any(|&cell| viewed.watcher.cells[cell].is_running)
        };
        let chosen = boards.iter().find(|board| Some(board.stage) == self.stage);
        let has_curves = |board: &&Board| board.rows.iter().any(|row| !row.fits.is_empty());
        let latest = boards.iter().rfind(has_curves).filter(|_| viewed.watcher.status.state.is_active());
        let board = chosen.or_else(|| boards.iter().find(is_training)).or(latest).or(boards.first())?;
        let focused = board.rows.iter().position(|row| Some(row.entrant) == self.focus);
        let row = focused.or_else(|| board.rows.iter().position(|row| !row.fits.is_empty())).unwrap_or(0);
        Some(Shown { viewed, board, row })
    }

    fn add_viewing_keys<'a>(&self, keys: &mut Keymap<'a, Self>, shown: Shown<'a>) {
        let Shown { viewed, board, row } = shown;
        keys.change(Keys::chars("[ ]", "[]"), "arm", move |screen, key| {
            let direction = if key == KeyCode::Char('[') { KeyCode::Up } else { KeyCode::Down };
            screen.focus = moved(row, direction, board.rows.len()).map(|row| board.rows[row].entrant);
        });
        let panels = self.panels(&shown);
        keys.change('v', "chart", move |screen, _| screen.first_panel = panels.get(1).copied());
        if viewed.progress.boards.len() > 1 {
            keys.change('d', "dataset, fold", move |screen, _| {
                screen.stage =
                    after(&Vec::from_iter(viewed.progress.boards.iter().map(|one| one.stage)), &board.stage);
            });
        }
        if self.stage.is_some() || self.focus.is_some() {
            keys.change('f', "follow", |screen, _| (screen.stage, screen.focus) = (None, None));
        }
        let query = shown.forecast();
        keys.act('m', "map it", || Action::ShowForecast(Box::new(query)));
        keys.change('w', "workers' log", |screen, _| {
            screen.first_panel = Some(Panel::Log).filter(|_| screen.first_panel != Some(Panel::Log));
        });
        if board.rows.iter().any(|row| !row.fits.is_empty()) {
            self.epochs.add_keys(keys, |screen| &mut screen.epochs);
        }
    }
}

impl Screen for Runs {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State) {
        let theme = state.theme;
        if state.runs.is_empty() && !state.catalogue.runs.is_empty() {
            let text = format!("No run matches `{}`.\nPress esc to see them all.", state.filter.text);
            return draw_empty(frame, area, "Runs", &text, theme);
        }
        if state.selected_run.is_none() {
            return draw_empty(frame, area, "Runs", "No runs yet.\nPress 2 to launch one.", theme);
        }
        let shown = self.shown(state);
        let rows = shown.as_ref().map_or(0, |shown| shown.board.rows.len().min(100) as u16);
        let table_height = (rows.max(2) + 3).min(area.height * 2 / 5 + 1);
        let [top, table] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(table_height)]).areas(area);
        let width = (area.width / 4).clamp(28, 46).min(area.width / 2);
        let [left, charts] = Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]).areas(top);
        let list_height = match left.height {
            ..ROOM_FOR_NOTES => left.height,
            height => (state.runs.len().min(100) as u16 + 2).clamp(5, height * 3 / 5),
        };
        let [list, notes] =
            Layout::vertical([Constraint::Length(list_height), Constraint::Fill(1)]).areas(left);
        list::draw_runs(frame, list, state, &mut self.list);
        list::draw_about(frame, notes, state);
        let Some(shown) = shown else {
            draw_empty(frame, table, "Arms", "", theme);
            return draw_empty(frame, charts, "Curves", "Reading the run…", theme);
        };
        self.draw_panels(frame, charts, &shown, theme);
        arm_table::draw(frame, table, &shown, &mut self.arms, theme);
    }

    fn keys<'a>(&self, state: &'a State) -> Keymap<'a, Self> {
        let mut keys = Keymap::<Self>::new();
        if !state.removed.is_empty() {
            keys.act('u', "undo", || Action::Undo);
        }
        if let Some(listed) = state.listed_run() {
            keys.on(Keys::up_and_down().and(Keys::pages()), "run", |_, key| {
                select(moved(state.run_position().unwrap_or(0), key, state.runs.len()), state)
            });
            keys.act(Keys::enter(), "results", || Action::Show(Tab::Results));
            managing::add_key_for_state(&mut keys, listed, state);
            if let Some(shown) = self.shown(state) {
                self.add_viewing_keys(&mut keys, shown);
            }
            keys.act('L', "leaderboard", || Action::ShowView(View::LEADERBOARD));
            managing::add_keys_of_run(&mut keys, listed);
        }
        managing::add_keys_of_list(&mut keys, state);
        keys
    }

    fn click(&mut self, at: Position, state: &State) -> Action {
        self.epochs.click(at);
        if let Some(Shown { board, .. }) = self.shown(state)
            && let Some(row) = self.arms.hit(at, board.rows.len())
        {
            self.focus = Some(board.rows[row].entrant);
        }
        select(self.list.hit(at, state.runs.len()), state)
    }

    fn observe(&mut self, action: &Action, state: &State) {
        if let Action::SelectRun(name) = action
            && state.selected_run.as_ref() != Some(name)
        {
            self.stage = None;
            self.focus = None;
        }
    }

    fn explanation(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("cells", "■ done  ▶ running  · waiting  – dropped  ✕ failed fit  ! error"),
            ("curves", "the seeds' median; ◆ its best epoch, ┄ the baseline"),
            ("validation", "AccHR@20 to choose by; after fold 0 it overlaps test windows"),
            ("filter", "as  lr<0.01 dataset=town #tag !failed  or any word"),
        ]
    }
}
