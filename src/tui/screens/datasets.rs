//! The datasets and their import reports.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};

use super::import_form::ImportForm;
use super::{Hint, Screen, Tab, stepped};
use crate::core::jobs;
use crate::core::present::dataset_sheet;
use crate::tui::state::Shared;
use crate::tui::widgets::{draw_lines, draw_notice, draw_sheet, panel};

#[derive(Default)]
pub struct Datasets {
    selected: usize,
    import: ImportForm,
    is_importing: bool,
}

impl Screen for Datasets {
    fn draw(&mut self, frame: &mut Frame, area: Rect, shared: &Shared) {
        let theme = shared.theme;
        if self.is_importing {
            return self.import.draw(frame, area, theme);
        }
        self.selected = stepped(self.selected, 0, shared.datasets.len());
        let Some(entry) = shared.datasets.get(self.selected) else {
            let inner = panel(frame, area, "Datasets", theme);
            return draw_notice(
                frame,
                inner,
                "No datasets yet.\nPress i to import roads and crashes, or d to try a simulated town.",
                theme,
            );
        };
        let list_height = (shared.datasets.len() as u16 + 3).min(area.height / 2);
        let [list, report] =
            Layout::vertical([Constraint::Length(list_height), Constraint::Fill(1)]).areas(area);
        let inner = panel(frame, list, "Datasets", theme);
        draw_sheet(frame, inner, &dataset_sheet(&shared.datasets), Some(self.selected), theme);
        let inner = panel(frame, report, &entry.name, theme);
        draw_lines(frame, inner, &entry.report.lines(), theme);
    }

    fn press(&mut self, key: KeyEvent, shared: &mut Shared) {
        match key.code {
            KeyCode::Esc if self.is_importing && !self.import.form.is_typing() => self.is_importing = false,
            _ if self.is_importing => self.import.press(key, shared),
            KeyCode::Up => self.selected = stepped(self.selected, -1, shared.datasets.len()),
            KeyCode::Down => self.selected = stepped(self.selected, 1, shared.datasets.len()),
            KeyCode::Char('i') => self.is_importing = true,
            KeyCode::Char('d') => {
                if let Some(run) = shared.attempt(jobs::start_demo(&shared.workspace)) {
                    shared.show_run(&run.name);
                }
            }
            KeyCode::Enter if !shared.datasets.is_empty() => {
                shared.chosen_dataset = shared.datasets.get(self.selected).map(|entry| entry.name.clone());
                shared.tab = Tab::Launch;
            }
            _ => {}
        }
    }

    fn hints(&self, shared: &Shared) -> Vec<Hint> {
        match (self.is_importing, shared.datasets.is_empty()) {
            (true, _) if self.is_typing() => self.import.form.hints(),
            (true, _) => [self.import.form.hints(), vec![("esc", "back")]].concat(),
            (false, true) => vec![("i", "import"), ("d", "demo")],
            (false, false) => {
                vec![("↑↓", "select"), ("enter", "launch on it"), ("i", "import"), ("d", "demo")]
            }
        }
    }

    fn is_typing(&self) -> bool {
        self.is_importing && self.import.form.is_typing()
    }

    fn tick(&mut self, shared: &mut Shared) -> bool {
        let was_busy = self.import.is_busy();
        if let Some(name) = self.import.finished(shared) {
            shared.rescan();
            self.selected = shared.datasets.iter().position(|entry| entry.name == name).unwrap_or(0);
            self.is_importing = false;
            shared.tell(format!("imported {name}; press enter to launch a run on it"));
        }
        was_busy
    }
}
