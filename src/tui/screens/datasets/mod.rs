//! The datasets, their crashes over time, and their import reports.

mod import_fields;
mod import_form;
mod reading_review;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::Line;

use self::import_form::ImportForm;
use super::{Screen, next_match};
use crate::core::present::{dataset_table, report_lines, tally_tables};
use crate::core::store::DatasetEntry;
use crate::tui::Theme;
use crate::tui::action::Action;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::operation::{Done, Operation};
use crate::tui::state::State;
use crate::tui::tab::Tab;
use crate::tui::typed::Typed;
use crate::tui::widgets::{
    ListView, Scroll, draw_empty, draw_months, moved, panel, table_lines, wrapped_lines,
};

#[derive(Default)]
pub struct Datasets {
    list: ListView,
    scroll: Scroll,
    import: ImportForm,
}

fn select(index: Option<usize>, state: &State) -> Action {
    match index.and_then(|index| state.catalogue.datasets.get(index)) {
        Some(entry) => Action::SelectDataset(entry.name.clone()),
        None => Action::Nothing,
    }
}

impl Datasets {
    fn draw_report(&mut self, frame: &mut Frame, area: Rect, entry: &DatasetEntry, theme: Theme) {
        let is_wide = area.width >= 120;
        let [report, side] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(if is_wide { 40 } else { 0 })])
                .areas(area);
        let tallies = tally_tables(&entry.report);
        let inner = panel(frame, report, &format!("Import report · {}", entry.name), theme);
        let mut lines = wrapped_lines(&report_lines(&entry.report), inner.width, theme.text, theme);
        if is_wide {
            let inner = panel(frame, side, "Used and rejected", theme);
            self.scroll.clone().draw(frame, inner, &table_lines(&tallies, inner.width, theme), theme);
        } else {
            lines.push(Line::default());
            lines.extend(table_lines(&tallies, inner.width, theme));
        }
        self.scroll.draw(frame, inner, &lines, theme);
    }
}

impl Screen for Datasets {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State) {
        let theme = state.theme;
        if self.import.is_open {
            return self.import.draw(frame, area, state);
        }
        let Some(entry) = state.dataset() else {
            let text = "No datasets yet.\nPress i to import roads and crashes, or d to try a simulated town.";
            return draw_empty(frame, area, "Datasets", text, theme);
        };
        let datasets = &state.catalogue.datasets;
        let heights = [
            Constraint::Length((datasets.len() + 3).min(usize::from(area.height / 3)) as u16),
            Constraint::Length((area.height / 3).min(16)),
            Constraint::Fill(1),
        ];
        let [list, months, report] = Layout::vertical(heights).areas(area);
        let inner = panel(frame, list, "Datasets", theme);
        self.list.draw_table(
            frame,
            inner,
            &dataset_table(datasets),
            state.dataset_position(),
            theme,
            |_, _| theme.text,
        );
        draw_months(frame, months, &entry.report, theme);
        self.draw_report(frame, report, entry, theme);
    }

    fn keys<'a>(&self, state: &'a State) -> Keymap<'a, Self> {
        let mut keys = Keymap::<Self>::new();
        if self.import.is_open {
            self.import.add_keys(&mut keys, state, |screen| &mut screen.import);
            return keys;
        }
        if !state.removed.is_empty() {
            keys.act('u', "undo", || Action::Undo);
        }
        if let Some(entry) = state.dataset() {
            keys.on(Keys::up_and_down(), "select", |_, key| {
                select(
                    moved(state.dataset_position().unwrap_or(0), key, state.catalogue.datasets.len()),
                    state,
                )
            });
            keys.act(Keys::enter(), "launch on it", || Action::LaunchOn(entry.name.clone()));
            keys.act('m', "map", || Action::Show(Tab::Map));
        }
        keys.change('i', "import", |screen, _| screen.import.is_open = true);
        if let Some(DatasetEntry { name, hash, .. }) = state.dataset() {
            keys.act('x', "remove", move || {
                let removal = Operation::RemoveDataset { name: name.clone(), hash: hash.clone() };
                Action::confirm(format!("Remove dataset {name}? Its runs keep their data."), removal)
            });
            keys.act('/', "search", || Action::Search);
            keys.change(Keys::pages(), "report", |screen, key| screen.scroll.press(key));
        }
        keys.act('d', "demo", || Action::Do(Operation::StartDemo));
        keys
    }

    fn click(&mut self, at: Position, state: &State) -> Action {
        if self.import.is_open {
            self.import.click(at, state)
        } else {
            select(self.list.hit(at, state.catalogue.datasets.len()), state)
        }
    }

    fn find(&mut self, matches: &dyn Fn(&str) -> bool, state: &State) -> Option<Action> {
        let found =
            next_match(&state.catalogue.datasets, state.dataset_position()?, |entry| matches(&entry.name))?;
        Some(select(Some(found), state))
    }

    fn is_typing(&self) -> bool {
        self.import.is_open && self.import.is_typing()
    }

    fn take_text(&mut self, text: Typed, state: &State) {
        if self.import.is_open && state.import.is_none() {
            self.import.take_text(text);
        }
    }

    fn observe_done(&mut self, done: &Done) {
        if let Done::Imported(_) = done {
            self.import.close();
        }
    }

    fn tick(&mut self, state: &State, _is_shown: bool) -> bool {
        self.import.has_moved(state)
    }

    fn is_busy(&self) -> bool {
        self.import.is_busy()
    }
}
