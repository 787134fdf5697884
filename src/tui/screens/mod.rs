//! The screens, one to a tab.

mod datasets;
mod import_form;
mod launch;
mod log;
mod results;
mod runs;

use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::Rect;

use super::state::Shared;

/// Keys, and what they do.
pub type Hint = (&'static str, &'static str);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Datasets,
    Launch,
    Runs,
    Results,
    Log,
}

type Constructor = fn() -> Box<dyn Screen>;

/// In the order of [`Tab`].
pub const TABS: [(Tab, &str, Constructor); 5] = [
    (Tab::Datasets, "Datasets", boxed::<datasets::Datasets>),
    (Tab::Launch, "Launch", boxed::<launch::Launch>),
    (Tab::Runs, "Runs", boxed::<runs::Runs>),
    (Tab::Results, "Results", boxed::<results::Results>),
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

    /// While true, the screen gets every key.
    fn is_typing(&self) -> bool {
        false
    }

    /// Returns whether the screen needs drawing again.
    fn tick(&mut self, _shared: &mut Shared) -> bool {
        false
    }
}

/// Moves a selection among `count` items, stopping at the ends.
fn stepped(index: usize, by: isize, count: usize) -> usize {
    index.saturating_add_signed(by).min(count.saturating_sub(1))
}
