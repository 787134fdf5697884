//! A table of the keys that work now. Dispatch, the hints and the help all come from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::action::Action;

/// Keys that do one thing, or its opposite, and what the hints call them.
pub struct Keys {
    label: String,
    codes: Vec<KeyCode>,
    modifiers: KeyModifiers,
}

impl Keys {
    pub fn new(label: impl Into<String>, codes: impl Into<Vec<KeyCode>>) -> Self {
        Self { label: label.into(), codes: codes.into(), modifiers: KeyModifiers::NONE }
    }

    pub fn chars(label: impl Into<String>, characters: &str) -> Self {
        Self::new(label, characters.chars().map(KeyCode::Char).collect::<Vec<_>>())
    }

    pub fn control(letter: char) -> Self {
        Self {
            modifiers: KeyModifiers::CONTROL,
            ..Self::new(format!("ctrl-{letter}"), [KeyCode::Char(letter)])
        }
    }

    pub fn enter() -> Self {
        Self::new("enter", [KeyCode::Enter])
    }

    pub fn escape() -> Self {
        Self::new("esc", [KeyCode::Esc])
    }

    pub fn sideways() -> Self {
        Self::new("←→", [KeyCode::Left, KeyCode::Right])
    }

    /// With the keys for the ends.
    pub fn up_and_down() -> Self {
        Self::new("↑↓", [KeyCode::Up, KeyCode::Down, KeyCode::Home, KeyCode::End])
    }

    pub fn pages() -> Self {
        Self::new("pgup pgdn", [KeyCode::PageUp, KeyCode::PageDown])
    }

    /// With more keys that the label leaves out.
    pub fn and(mut self, others: impl Into<Self>) -> Self {
        self.codes.extend(others.into().codes);
        self
    }

    /// Shift is already in the character.
    fn include(&self, key: KeyEvent) -> bool {
        self.codes.contains(&key.code) && key.modifiers - KeyModifiers::SHIFT == self.modifiers
    }
}

impl From<char> for Keys {
    fn from(character: char) -> Self {
        let label = if character == ' ' { "space".to_owned() } else { character.to_string() };
        Self::new(label, [KeyCode::Char(character)])
    }
}

pub struct Hint {
    pub keys: String,
    pub text: &'static str,
}

type Effect<'a, S> = Box<dyn FnOnce(&mut S, KeyCode) -> Action + 'a>;

struct Binding<'a, S> {
    keys: Keys,
    text: &'static str,
    effect: Effect<'a, S>,
}

/// For a screen `S`, with the most useful keys first. Where two bindings share a key, the first wins.
pub struct Keymap<'a, S>(Vec<Binding<'a, S>>);

impl<'a, S> Keymap<'a, S> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// Keys that may change the screen, and ask for an action.
    pub fn on(
        &mut self,
        keys: impl Into<Keys>,
        text: &'static str,
        effect: impl FnOnce(&mut S, KeyCode) -> Action + 'a,
    ) {
        self.0.push(Binding { keys: keys.into(), text, effect: Box::new(effect) });
    }

    /// Keys that only ask for an action.
    pub fn act(&mut self, keys: impl Into<Keys>, text: &'static str, action: impl FnOnce() -> Action + 'a) {
        self.on(keys, text, |_, _| action());
    }

    /// Keys that only change the screen.
    pub fn change(
        &mut self,
        keys: impl Into<Keys>,
        text: &'static str,
        change: impl FnOnce(&mut S, KeyCode) + 'a,
    ) {
        self.on(keys, text, |screen, key| {
            change(screen, key);
            Action::Nothing
        });
    }

    pub fn hints(&self) -> Vec<Hint> {
        let mut hints: Vec<Hint> = Vec::new();
        for binding in &self.0 {
            // The first binding of a key is the one that acts.
            if !hints.iter().any(|hint| hint.keys == binding.keys.label) {
                hints.push(Hint { keys: binding.keys.label.clone(), text: binding.text });
            }
        }
        hints
    }

    /// `None` if the key is not in the table.
    pub fn press(self, screen: &mut S, key: KeyEvent) -> Option<Action> {
        let binding = self.0.into_iter().find(|binding| binding.keys.include(key))?;
        Some((binding.effect)(screen, key.code))
    }
}
