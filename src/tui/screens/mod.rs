//! The screens, one to a tab.

mod datasets;
mod launch;
mod log;
mod map;
mod results;
mod runs;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Position, Rect};

pub use self::map::site_as_text;
use super::action::Action;
use super::keymap::{Hint, Keymap};
use super::operation::Done;
use super::state::State;
use super::tab::Tab;
use super::typed::Typed;

/// A screen may change what only it shows. For anything else it returns an action.
pub trait Screen {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State);

    /// The keys that work now.
    fn keys<'a>(&self, state: &'a State) -> Keymap<'a, Self>
    where
        Self: Sized;

    /// Terms and marks, for the help.
    fn explanation(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    fn click(&mut self, _at: Position, _state: &State) -> Action {
        Action::Nothing
    }

    fn wheel_keys(&self) -> WheelKeys {
        WheelKeys { up: KeyCode::Up, down: KeyCode::Down }
    }

    /// Selects the next item whose name matches. `None` if there is none.
    fn find(&mut self, _matches: &dyn Fn(&str) -> bool, _state: &State) -> Option<Action> {
        None
    }

    /// While true, the keys that are not in its table are text.
    fn is_typing(&self) -> bool {
        false
    }

    /// Gets those keys, and anything that is pasted.
    fn take_text(&mut self, _text: Typed, _state: &State) {}

    /// Sees every action, whichever screen it came from.
    fn observe(&mut self, _action: &Action, _state: &State) {}

    /// Sees every operation that succeeds.
    fn observe_done(&mut self, _done: &Done) {}

    /// Starts and collects the jobs that work out what it shows. Returns whether it needs drawing again.
    fn tick(&mut self, _state: &State, _is_shown: bool) -> bool {
        false
    }

    fn is_busy(&self) -> bool {
        false
    }
}

/// The keys that the mouse's wheel stands for.
pub struct WheelKeys {
    pub up: KeyCode,
    pub down: KeyCode,
}

/// A screen's table of keys, for callers that do not know its type.
pub trait AnyScreen: Screen {
    fn hints(&self, state: &State) -> Vec<Hint>;

    /// `None` if the key does nothing now.
    fn press(&mut self, key: KeyEvent, state: &State) -> Option<Action>;
}

impl<S: Screen> AnyScreen for S {
    fn hints(&self, state: &State) -> Vec<Hint> {
        self.keys(state).hints()
    }

    fn press(&mut self, key: KeyEvent, state: &State) -> Option<Action> {
        self.keys(state).press(self, key)
    }
}

pub struct Screens(Vec<(Tab, Box<dyn AnyScreen>)>);

fn screen_of(tab: Tab) -> Box<dyn AnyScreen> {
    match tab {
        Tab::Datasets => Box::<datasets::Datasets>::default(),
        Tab::Launch => Box::<launch::LaunchScreen>::default(),
        Tab::Runs => Box::<runs::Runs>::default(),
        Tab::Results => Box::<results::Results>::default(),
        Tab::Map => Box::<map::Map>::default(),
        Tab::Log => Box::<log::Log>::default(),
    }
}

impl Screens {
    pub fn new() -> Self {
        Self(Tab::ALL.into_iter().map(|tab| (tab, screen_of(tab))).collect())
    }

    pub fn get_mut(&mut self, tab: Tab) -> &mut (dyn AnyScreen + 'static) {
        self.iter_mut().find(|(known, _)| *known == tab).expect("every tab has a screen").1
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Tab, &mut (dyn AnyScreen + 'static))> {
        self.0.iter_mut().map(|(tab, screen)| (*tab, screen.as_mut()))
    }

    pub fn are_busy(&self) -> bool {
        self.0.iter().any(|(_, screen)| screen.is_busy())
    }
}

/// The place of the first match after `current`, going round.
fn next_match<T>(items: &[T], current: usize, matches: impl Fn(&T) -> bool) -> Option<usize> {
    (1..=items.len()).map(|step| (current + step) % items.len()).find(|&index| matches(&items[index]))
}
