//! Where each key, click and paste goes, and the keys that work on every screen.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::App;
use crate::tui::action::{Action, Completion, Prompt, Reply};
use crate::tui::chrome::{self, Message};
use crate::tui::cycle::{after, before};
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::tab::Tab;
use crate::tui::typed::Typed;
use crate::tui::widgets::complete_path;

impl App {
    /// They work even while text is being typed.
    pub(super) fn control_keys() -> Keymap<'static, Self> {
        let mut keys = Keymap::<Self>::new();
        keys.change(Keys::control('z'), "suspend", |app, _| app.should_suspend = true);
        keys.change(Keys::control('c'), "quit", |app, _| app.should_quit = true);
        keys
    }

    /// The bottom line always has room for these.
    pub(super) fn essential_keys() -> Keymap<'static, Self> {
        let mut keys = Keymap::<Self>::new();
        keys.change('?', "help", |app, _| app.is_help_open = true);
        keys.change('q', "quit", |app, _| app.should_quit = true);
        keys
    }

    pub(super) fn general_keys(&self) -> Keymap<'static, Self> {
        let mut keys = Keymap::<Self>::new();
        let digits: String = ('1'..='9').take(Tab::ALL.len()).collect();
        let tabs = Keys::new("", [KeyCode::Tab, KeyCode::BackTab]);
        keys.on(
            Keys::chars(format!("1-{} tab", digits.len()), &digits).and(tabs),
            "screen",
            move |app, key| {
                let chosen = match key {
                    KeyCode::Char(digit) => digits.find(digit).map(|index| Tab::ALL[index]),
                    KeyCode::Tab => after(&Tab::ALL, &app.tab()),
                    _ => before(&Tab::ALL, &app.tab()),
                };
                chosen.map_or(Action::Nothing, Action::Show)
            },
        );
        keys.on(Keys::chars("h j k l", "hjkl"), "the arrows", |app, key| {
            app.press_on_screen(KeyEvent::from(match key {
                KeyCode::Char('h') => KeyCode::Left,
                KeyCode::Char('j') => KeyCode::Down,
                KeyCode::Char('k') => KeyCode::Up,
                _ => KeyCode::Right,
            }))
        });
        keys.on(Keys::chars("g G", "gG"), "the ends", |app, key| {
            app.press_on_screen(KeyEvent::from(if key == KeyCode::Char('g') {
                KeyCode::Home
            } else {
                KeyCode::End
            }))
        });
        if !self.last_search.is_empty() {
            keys.on('n', "next match", |app, _| Action::Find {
                tab: app.tab(),
                text: app.last_search.clone(),
            });
        }
        keys.on('t', "next theme", |app, _| app.next_theme().map(|()| Action::Nothing).into());
        keys
    }

    fn next_theme(&mut self) -> anyhow::Result<()> {
        let (name, theme) = self.state.theme.next()?;
        self.state.theme = theme;
        self.say(Message::News(format!("theme {name}; set ROADRISK_THEME to keep it")));
        Ok(())
    }

    /// Returns whether it meant anything.
    pub fn handle(&mut self, event: Event) -> bool {
        if let Event::Resize(..) | Event::FocusGained | Event::FocusLost = event {
            return true;
        }
        let Some(action) = self.interpret(event) else { return false };
        self.is_following = false;
        self.apply(action);
        true
    }

    pub(super) fn interpret(&mut self, event: Event) -> Option<Action> {
        match event {
            Event::Key(key) => {
                self.message = None;
                Some(self.press(key))
            }
            Event::Paste(text) => Some(self.paste(Typed::pasted(&text))),
            Event::Mouse(mouse) => self.point(mouse),
            Event::Resize(..) | Event::FocusGained | Event::FocusLost => None,
        }
    }

    fn press(&mut self, key: KeyEvent) -> Action {
        if let Some(action) = Self::control_keys().press(self, key) {
            return action;
        }
        if let Some(prompt) = self.prompt.take() {
            return answer(prompt, key);
        }
        if std::mem::take(&mut self.is_help_open) {
            return Action::Nothing;
        }
        if !self.screens.get_mut(self.tab()).is_typing() {
            for keys in [Self::essential_keys(), self.general_keys()] {
                if let Some(action) = keys.press(self, key) {
                    return action;
                }
            }
        }
        self.press_on_screen(key)
    }

    fn press_on_screen(&mut self, key: KeyEvent) -> Action {
        let screen = self.screens.get_mut(self.tab());
        if let Some(action) = screen.press(key, &self.state) {
            return action;
        }
        if screen.is_typing() {
            screen.take_text(Typed::Key(key), &self.state);
        }
        Action::Nothing
    }

    /// Pasted text is only ever text. Where there is no field for it, it does nothing.
    fn paste(&mut self, text: Typed) -> Action {
        match &mut self.prompt {
            Some(Prompt { reply: Reply::Text { input, .. }, .. }) => text.edit(input),
            Some(Prompt { reply: Reply::YesOrNo(_), .. }) => {}
            None if self.is_help_open => {}
            None => self.screens.get_mut(self.tab()).take_text(text, &self.state),
        }
        Action::Nothing
    }

    /// `None` if it means nothing now.
    fn point(&mut self, MouseEvent { kind, column, row, .. }: MouseEvent) -> Option<Action> {
        if self.prompt.is_some() || self.is_too_small() {
            return None;
        }
        let screen = self.screens.get_mut(self.tab());
        match kind {
            MouseEventKind::Down(MouseButton::Left) => {
                if std::mem::take(&mut self.is_help_open) {
                    Some(Action::Nothing)
                } else if row == 0 {
                    chrome::tab_at(column, self.state.tab, self.size.width).map(Action::Show)
                } else {
                    Some(screen.click(Position::new(column, row), &self.state))
                }
            }
            MouseEventKind::ScrollUp => screen.press(screen.wheel_keys().up.into(), &self.state),
            MouseEventKind::ScrollDown => screen.press(screen.wheel_keys().down.into(), &self.state),
            _ => None,
        }
    }
}

fn answer(Prompt { question, reply }: Prompt, key: KeyEvent) -> Action {
    let is_plain = (key.modifiers - KeyModifiers::SHIFT).is_empty();
    match (reply, key.code) {
        (Reply::YesOrNo(action), KeyCode::Char('y' | 'Y')) if is_plain => action,
        (Reply::YesOrNo(_), _) | (Reply::Text { .. }, KeyCode::Esc) => Action::Nothing,
        (Reply::Text { input, then, .. }, KeyCode::Enter) => then(input.value().trim()).into(),
        (Reply::Text { mut input, completion, then }, code) => {
            if code == KeyCode::Tab && completion != Completion::Nothing {
                complete_path(&mut input, completion == Completion::PathAmongWords);
            } else {
                Typed::Key(key).edit(&mut input);
            }
            Action::Ask(Box::new(Prompt { question, reply: Reply::Text { input, completion, then } }))
        }
    }
}
