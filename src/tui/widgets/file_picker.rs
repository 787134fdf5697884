//! Choosing a file by walking the folders.

use std::path::PathBuf;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::Clear;

use super::{List, moved, panel};
use crate::core::reading::file_name;
use crate::tui::Theme;

const UP: &str = "..";

pub enum Picked {
    NotYet,
    Nothing,
    File(PathBuf),
}

/// It opens where it was last left.
#[derive(Default)]
pub struct FilePicker {
    folder: PathBuf,
    /// Folders first: whether it is a file, and its path.
    entries: Vec<(bool, PathBuf)>,
    filter: String,
    selected: usize,
    list: List,
}

impl FilePicker {
    pub fn open(&mut self) {
        self.enter(self.folder.join("."));
    }

    fn enter(&mut self, folder: PathBuf) {
        (self.folder, self.filter, self.selected) =
            (folder.canonicalize().unwrap_or(folder), String::new(), 0);
        let entries = self
            .folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let is_file = |entry: &std::fs::DirEntry| {
            entry.file_type().is_ok_and(|kind| kind.is_file()) || !entry.path().is_dir()
        };
        self.entries = entries.map(|entry| (is_file(&entry), entry.path())).collect();
        self.entries.sort();
        self.entries.insert(0, (false, self.folder.join(UP)));
    }

    fn shown(&self) -> Vec<&(bool, PathBuf)> {
        self.entries
            .iter()
            .filter(|(_, path)| {
                self.filter.is_empty() || file_name(path).to_lowercase().contains(&self.filter)
            })
            .collect()
    }

    fn choose(&mut self) -> Picked {
        match self.shown().get(self.selected).map(|entry| (*entry).clone()) {
            Some((true, path)) => {
                return Picked::File(
                    std::env::current_dir()
                        .ok()
                        .and_then(|here| Some(path.strip_prefix(here).ok()?.to_owned()))
                        .unwrap_or(path),
                );
            }
            Some((false, path)) => self.enter(path),
            None => {}
        }
        Picked::NotYet
    }

    pub fn press(&mut self, key: KeyEvent) -> Picked {
        match key.code {
            KeyCode::Esc => return Picked::Nothing,
            KeyCode::Enter | KeyCode::Right => return self.choose(),
            KeyCode::Backspace if self.filter.pop().is_some() => self.selected = 0,
            KeyCode::Left | KeyCode::Backspace => self.enter(self.folder.join(UP)),
            KeyCode::Char(letter) => {
                (self.filter, self.selected) = (format!("{}{}", self.filter, letter.to_lowercase()), 0)
            }
            code => self.selected = moved(self.selected, code, self.shown().len()).unwrap_or(self.selected),
        }
        Picked::NotYet
    }

    pub fn click(&mut self, at: Position) -> Picked {
        self.list.hit(at).map(|index| self.selected = index).map_or(Picked::NotYet, |()| self.choose())
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, theme: Theme) {
        frame.render_widget(Clear, area);
        let inner = panel(frame, area, &self.folder.join(&self.filter).to_string_lossy(), theme);
        let mut list = std::mem::take(&mut self.list);
        let shown = self.shown();
        list.draw(frame, inner, (Some(self.selected), shown.len()), theme, |index| match shown[index] {
            (true, path) => Line::raw(file_name(path)),
            (false, path) => Line::styled(
                format!("{}/", if path.ends_with(UP) { UP.to_owned() } else { file_name(path) }),
                theme.accent,
            ),
        });
        self.list = list;
    }
}
