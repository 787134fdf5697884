//! Choosing a file by walking the folders.

use std::path::{Path, PathBuf};

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::Clear;

use super::{ListView, moved, panel};
use crate::core::reading::file_name;
use crate::tui::Theme;
use crate::tui::typed::Typed;

/// In the order in which they are listed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Entry {
    Parent,
    Folder(PathBuf),
    File(PathBuf),
}

/// It opens where it was last left.
#[derive(Default)]
pub struct FilePicker {
    folder: PathBuf,
    entries: Vec<Entry>,
    filter: String,
    selected: usize,
    list: ListView,
}

fn entries_of(folder: &Path) -> Vec<Entry> {
    let mut entries = vec![Entry::Parent];
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        let is_file = entry.file_type().is_ok_and(|kind| kind.is_file()) || !entry.path().is_dir();
        entries.push(if is_file { Entry::File(entry.path()) } else { Entry::Folder(entry.path()) });
    }
    entries.sort();
    entries
}

impl FilePicker {
    pub fn open(&mut self) {
        self.enter(self.folder.join("."));
    }

    pub fn go_up(&mut self) {
        self.enter(self.folder.join(".."));
    }

    fn enter(&mut self, folder: PathBuf) {
        self.folder = folder.canonicalize().unwrap_or(folder);
        self.entries = entries_of(&self.folder);
        self.filter.clear();
        self.selected = 0;
    }

    fn shown(&self) -> Vec<Entry> {
        let passes = |entry: &&Entry| match entry {
            Entry::Parent => self.filter.is_empty(),
            Entry::Folder(path) | Entry::File(path) => file_name(path).to_lowercase().contains(&self.filter),
        };
        self.entries.iter().filter(passes).cloned().collect()
    }

    /// Enters the selected folder, or gives the selected file.
    pub fn choose(&mut self) -> Option<PathBuf> {
        match self.shown().into_iter().nth(self.selected)? {
            Entry::Parent => self.go_up(),
            Entry::Folder(path) => self.enter(path),
            Entry::File(path) => {
                let here = std::env::current_dir().unwrap_or_default();
                return Some(path.strip_prefix(here).unwrap_or(&path).to_owned());
            }
        }
        None
    }

    pub fn move_selection(&mut self, key: KeyCode) {
        self.selected = moved(self.selected, key, self.shown().len()).unwrap_or(0);
    }

    /// Text filters the entries.
    pub fn take_text(&mut self, text: Typed) {
        match text {
            Typed::Paste(text) => self.filter += &text.to_lowercase(),
            Typed::Key(key) => match key.code {
                KeyCode::Char(letter) => self.filter.extend(letter.to_lowercase()),
                KeyCode::Backspace if self.filter.is_empty() => self.go_up(),
                KeyCode::Backspace => {
                    self.filter.pop();
                }
                _ => return,
            },
        }
        self.selected = 0;
    }

    /// Selects the entry there, and returns whether there was one.
    pub fn click(&mut self, at: Position) -> bool {
        let Some(index) = self.list.hit(at, self.shown().len()) else { return false };
        self.selected = index;
        true
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, theme: Theme) {
        frame.render_widget(Clear, area);
        let title = format!("{} · type to filter", self.folder.join(&self.filter).display());
        let inner = panel(frame, area, &title, theme);
        let shown = self.shown();
        self.list.draw(frame, inner, &shown, Some(self.selected), theme, |entry| match entry {
            Entry::Parent => Line::styled("../", theme.accent),
            Entry::Folder(path) => Line::styled(format!("{}/", file_name(path)), theme.accent),
            Entry::File(path) => Line::raw(file_name(path)),
        });
    }
}
