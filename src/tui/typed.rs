//! Text that the user types or pastes.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use crossterm::event::{Event, KeyEvent};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

/// Longer than any path, or any list of arms.
const LONGEST_PASTE: usize = 10_000;

#[derive(Clone, Debug)]
pub enum Typed {
    Key(KeyEvent),
    Paste(String),
}

impl Typed {
    /// Every field is one line, so a line break becomes a space.
    pub fn pasted(text: &str) -> Self {
        let line = text.trim_matches(['\r', '\n']).chars().map(|c| if c.is_control() { ' ' } else { c });
        Self::Paste(line.take(LONGEST_PASTE).collect())
    }

    pub fn edit(self, input: &mut Input) {
        match self {
            Self::Key(key) => {
                input.handle_event(&Event::Key(key));
            }
            Self::Paste(text) => {
                let mut characters: Vec<char> = input.value().chars().collect();
                characters.splice(input.cursor()..input.cursor(), text.chars());
                *input = Input::new(String::from_iter(characters))
                    .with_cursor(input.cursor() + text.chars().count());
            }
        }
    }
}

/// A path as a shell would take it.
pub fn typed_path(text: &str) -> PathBuf {
    match (text.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => text.into(),
    }
}

/// A path to save to. An answer to a prompt never replaces a file.
pub fn new_file(text: &str) -> Result<PathBuf> {
    let path = std::path::absolute(typed_path(text))?;
    ensure!(!path.exists(), "{} already exists; choose another name", path.display());
    Ok(path)
}
