//! The datasets, their crashes over time, and their import reports.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};

use super::import_form::ImportForm;
use super::{Hint, SEARCH, Screen, Tab, next_match};
use crate::core::experiment::Request;
use crate::core::jobs;
use crate::core::present::{Sheet, dataset_sheet, report_lines, tally_sheets};
use crate::core::store::Kind;
use crate::tui::state::Shared;
use crate::tui::widgets::{
    List, Scroll, draw_empty, draw_months, draw_sheet, moved, panel, sheet_lines, wrapped_lines,
};

#[derive(Default)]
pub struct Datasets {
    list: List,
    scroll: Scroll,
    import: ImportForm,
    is_importing: bool,
}

fn selected(shared: &Shared) -> usize {
    shared
        .catalogue
        .datasets
        .iter()
        .position(|entry| Some(&entry.name) == shared.dataset.as_ref())
        .unwrap_or(0)
}

fn select(index: Option<usize>, shared: &mut Shared) {
    shared.dataset = index
        .and_then(|index| shared.catalogue.datasets.get(index))
        .map(|entry| entry.name.clone())
        .or(shared.dataset.take());
}

impl Screen for Datasets {
    fn draw(&mut self, frame: &mut Frame, area: Rect, shared: &Shared) {
        let (theme, datasets) = (shared.theme, &shared.catalogue.datasets);
        if self.is_importing {
            return self.import.draw(frame, area, theme);
        }
        let Some(entry) = datasets.get(selected(shared)) else {
            return draw_empty(
                frame,
                area,
                "Datasets",
                "No datasets yet.\nPress i to import roads and crashes, or d to try a simulated town.",
                theme,
            );
        };
        let heights = [
            Constraint::Length((datasets.len() as u16 + 3).min(area.height / 3)),
            Constraint::Length((area.height / 3).min(16)),
            Constraint::Fill(1),
        ];
        let [list, months, report] = Layout::vertical(heights).areas(area);
        let inner = panel(frame, list, "Datasets", theme);
        draw_sheet(frame, inner, &dataset_sheet(datasets), (&mut self.list, Some(selected(shared))), theme);
        draw_months(frame, months, &entry.report, theme);

        let tallies: Vec<Sheet> = tally_sheets(&entry.report);
        let [report, side] = Layout::horizontal([
            Constraint::Fill(1),
            Constraint::Length(if area.width >= 120 { 40 } else { 0 }),
        ])
        .areas(report);
        let inner = panel(frame, report, &format!("Import report · {}", entry.name), theme);
        let mut lines = wrapped_lines(&report_lines(&entry.report), inner.width, theme);
        match side.width {
            0 => lines.extend([Default::default()].into_iter().chain(sheet_lines(
                &tallies,
                inner.width,
                theme,
            ))),
            _ => {
                let inner = panel(frame, side, "Used and rejected", theme);
                self.scroll.clone().draw(frame, inner, sheet_lines(&tallies, inner.width, theme), theme);
            }
        }
        self.scroll.draw(frame, inner, lines, theme);
    }

    fn press(&mut self, key: KeyEvent, shared: &mut Shared) {
        match (key.code, shared.dataset.clone()) {
            (KeyCode::Esc, _) if self.is_importing && !self.import.is_typing() => self.is_importing = false,
            _ if self.is_importing => self.import.press(key, shared),
            (KeyCode::Char('i'), _) => self.is_importing = true,
            (KeyCode::Char('d'), _) => shared.act("starting the demo", |workspace| {
                Ok((
                    "the town is simulated".to_owned(),
                    Some(jobs::plan_demo(workspace)?.start(workspace)?.name),
                ))
            }),
            (KeyCode::Char('x'), Some(name)) => {
                shared.confirm('x', format!("Remove dataset {name}? Its runs keep their data."))
            }
            (KeyCode::Char('m'), Some(_)) => shared.tab = Some(Tab::Map),
            (KeyCode::Enter, Some(name)) => {
                (shared.draft, shared.tab) =
                    (Some(Request { datasets: vec![name], ..Request::default() }), Some(Tab::Launch))
            }
            (KeyCode::PageUp | KeyCode::PageDown, _) => self.scroll.press(key.code),
            (code, _) => select(moved(selected(shared), code, shared.catalogue.datasets.len()), shared),
        }
    }

    fn click(&mut self, at: Position, shared: &mut Shared) {
        if self.is_importing { self.import.click(at, shared) } else { select(self.list.hit(at), shared) }
    }

    fn answer(&mut self, _: char, _: &str, shared: &mut Shared) {
        shared.dataset.clone().into_iter().for_each(|name| shared.remove(Kind::Dataset, name));
    }

    fn find(&mut self, matches: &dyn Fn(&str) -> bool, shared: &mut Shared) -> bool {
        let found = next_match(selected(shared), shared.catalogue.datasets.len(), |index| {
            matches(&shared.catalogue.datasets[index].name)
        });
        select(found, shared);
        found.is_some()
    }

    fn hints(&self, shared: &Shared) -> Vec<Hint> {
        let undo = shared.can_undo().then_some(("u", "undo"));
        match (self.is_importing, shared.dataset.is_some()) {
            (true, _) => self.import.hints(),
            (false, false) => [("i", "import"), ("d", "demo")].into_iter().chain(undo).collect(),
            (false, true) => {
                let keys = [
                    ("↑↓", "select"),
                    ("enter", "launch on it"),
                    ("m", "map"),
                    ("i", "import"),
                    ("x", "remove"),
                    SEARCH,
                    ("pgup pgdn", "report"),
                    ("d", "demo"),
                ];
                undo.into_iter().chain(keys).collect()
            }
        }
    }

    fn is_typing(&self) -> bool {
        self.is_importing && self.import.is_typing()
    }

    fn tick(&mut self, shared: &mut Shared, _: bool) -> bool {
        let has_moved = self.import.has_moved();
        if let Some(name) = self.import.finished(shared) {
            shared.tell(format!("imported {name}; press enter to launch a run on it"));
            (shared.dataset, self.is_importing) = (Some(name), false);
            shared.rescan();
        }
        has_moved
    }

    fn is_busy(&self) -> bool {
        self.import.is_busy()
    }
}
