//! The screens, one to a tab.

mod datasets;
mod import_form;
mod launch;
mod log;
mod map;
mod results;
mod runs;

use std::path::PathBuf;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Position, Rect};

use super::state::Shared;

/// Keys, and what they do.
pub type Hint = (&'static str, &'static str);

/// A screen that gives this hint is asked to [`Screen::find`].
pub const SEARCH: Hint = ("/", "search");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Datasets,
    Launch,
    Runs,
    Results,
    Map,
    Log,
}

type Constructor = fn() -> Box<dyn Screen>;

/// In the order of [`Tab`].
pub const TABS: [(Tab, &str, Constructor); 6] = [
    (Tab::Datasets, "Datasets", boxed::<datasets::Datasets>),
    (Tab::Launch, "Launch", boxed::<launch::Launch>),
    (Tab::Runs, "Runs", boxed::<runs::Runs>),
    (Tab::Results, "Results", boxed::<results::Results>),
    (Tab::Map, "Map", boxed::<map::Map>),
    (Tab::Log, "Log", boxed::<log::Log>),
];

fn boxed<S: Screen + Default + 'static>() -> Box<dyn Screen> {
    Box::<S>::default()
}

pub fn all() -> Vec<Box<dyn Screen>> {
    TABS.iter().map(|(_, _, new)| new()).collect()
}

pub trait Screen {
    fn draw(&mut self, frame: &mut Frame, area: Rect, shared: &Shared);

    fn press(&mut self, key: KeyEvent, shared: &mut Shared);

    /// The keys that work now, most useful first.
    fn hints(&self, shared: &Shared) -> Vec<Hint>;

    /// Terms and marks, for the help.
    fn explanation(&self) -> &'static [Hint] {
        &[]
    }

    fn click(&mut self, _at: Position, _shared: &mut Shared) {}

    fn scroll(&mut self, is_up: bool, shared: &mut Shared) {
        self.press(if is_up { KeyCode::Up } else { KeyCode::Down }.into(), shared);
    }

    /// The answer to the question that `key` asked. A yes is empty, and a no never arrives.
    fn answer(&mut self, _key: char, _text: &str, _shared: &mut Shared) {}

    /// Selects the next item whose name matches, and returns whether there was one.
    fn find(&mut self, _matches: &dyn Fn(&str) -> bool, _shared: &mut Shared) -> bool {
        false
    }

    /// While true, the screen gets every key.
    fn is_typing(&self) -> bool {
        false
    }

    /// Starts and collects its jobs. Returns whether it needs drawing again.
    fn tick(&mut self, _shared: &mut Shared, _is_shown: bool) -> bool {
        false
    }

    fn is_busy(&self) -> bool {
        false
    }
}

/// The first match after `current`, going round.
fn next_match(current: usize, count: usize, matches: impl Fn(usize) -> bool) -> Option<usize> {
    (1..=count).map(|step| (current + step) % count).find(|&index| matches(index))
}

/// A path as a shell would take it.
fn typed_path(text: &str) -> PathBuf {
    text.strip_prefix("~/")
        .zip(std::env::home_dir())
        .map_or_else(|| text.into(), |(rest, home)| home.join(rest))
}

/// A path to save to. An answer to a prompt never replaces a file.
fn new_file(text: &str) -> anyhow::Result<PathBuf> {
    let path = std::path::absolute(typed_path(text))?;
    anyhow::ensure!(!path.exists(), "{} already exists; choose another name", path.display());
    Ok(path)
}
