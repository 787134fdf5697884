//! The workbench as a whole: which screen has the keys, and the keys that work everywhere.

use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position};
use ratatui::widgets::{Paragraph, Wrap};
use tui_input::backend::crossterm::EventHandler;

use super::capabilities::Capabilities;
use super::screens::{self, Screen, TABS, Tab};
use super::state::Shared;
use super::widgets::draw_notice;
use super::{Theme, chrome};
use crate::core::store::{State, Workspace};

const SMALLEST: (u16, u16) = (40, 10);
const VIM_KEYS: [(char, KeyCode); 6] = [
    ('h', KeyCode::Left),
    ('j', KeyCode::Down),
    ('k', KeyCode::Up),
    ('l', KeyCode::Right),
    ('g', KeyCode::Home),
    ('G', KeyCode::End),
];

pub struct App {
    pub should_quit: bool,
    shared: Shared,
    capabilities: Capabilities,
    /// In the order of [`TABS`].
    screens: Vec<Box<dyn Screen>>,
    is_help_open: bool,
    /// Turns to the results when the viewed run ends, unless the user has taken over.
    is_following: bool,
    last_search: String,
    width: u16,
}

impl App {
    pub fn new(
        workspace: Workspace,
        theme: Theme,
        capabilities: Capabilities,
        follow: Option<String>,
    ) -> Self {
        let (mut shared, is_following) = (Shared::new(workspace, theme), follow.is_some());
        follow.into_iter().for_each(|name| shared.show_run(name));
        Self {
            should_quit: false,
            shared,
            capabilities,
            screens: screens::all(),
            is_help_open: false,
            is_following,
            last_search: String::new(),
            width: 0,
        }
    }

    /// Returns whether the screen needs drawing again.
    pub fn tick(&mut self) -> bool {
        let mut has_changed = self.shared.refresh();
        if self.is_following
            && self.shared.viewed.as_ref().is_some_and(|viewed| viewed.watcher.status.state == State::Done)
        {
            (self.shared.tab, self.is_following, has_changed) = (Some(Tab::Results), false, true);
        }
        for (screen, (tab, ..)) in self.screens.iter_mut().zip(TABS) {
            let is_shown = self.shared.tab == Some(tab);
            has_changed |=
                screen.tick(&mut self.shared, is_shown) && (is_shown || self.shared.message.is_some());
        }
        has_changed
    }

    /// Whether a result is awaited, and so whether to tick again soon.
    pub fn is_busy(&self) -> bool {
        self.shared.is_busy() || self.screens.iter().any(|screen| screen.is_busy())
    }

    /// Quitting now would cut short something that writes.
    pub fn is_acting(&self) -> bool {
        self.shared.is_acting()
    }

    /// Gives quick work the time to finish, so that the next frame need not say that it is waiting.
    pub fn settle(&mut self, patience: Duration) {
        let started = Instant::now();
        self.tick();
        while self.is_busy() && started.elapsed() < patience {
            std::thread::sleep(Duration::from_micros(300));
            self.tick();
        }
    }

    fn current(&self) -> usize {
        self.shared.tab.map_or(0, |tab| tab as usize)
    }

    /// Returns whether it meant anything.
    pub fn handle(&mut self, event: Event) -> bool {
        match event {
            Event::Key(key) => self.press(key),
            Event::Mouse(mouse) => return self.point(mouse),
            _ => {}
        }
        true
    }

    fn point(&mut self, MouseEvent { kind, column, row, .. }: MouseEvent) -> bool {
        let current = self.current();
        match kind {
            _ if self.shared.prompt.is_some() => return false,
            MouseEventKind::Down(MouseButton::Left) if std::mem::take(&mut self.is_help_open) => {}
            MouseEventKind::Down(MouseButton::Left) if row == 0 => {
                self.shared.tab = chrome::tab_at(column, self.shared.tab, self.width).or(self.shared.tab)
            }
            MouseEventKind::Down(MouseButton::Left) => {
                self.screens[current].click(Position::new(column, row), &mut self.shared)
            }
            MouseEventKind::ScrollUp | MouseEventKind::ScrollDown => {
                self.screens[current].scroll(kind == MouseEventKind::ScrollUp, &mut self.shared)
            }
            _ => return false,
        }
        self.is_following = false;
        true
    }

    fn press(&mut self, key: KeyEvent) {
        let current = self.current();
        let (screen, shared) = (&mut self.screens[current], &mut self.shared);
        (shared.message, self.is_following) = (None, false);
        let turn = |by: usize| Some(TABS[(current + by) % TABS.len()].0);
        match key.code {
            KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => self.should_quit = true,
            _ if shared.prompt.is_some() => self.answer(key),
            _ if screen.is_typing() => screen.press(key, shared),
            _ if std::mem::take(&mut self.is_help_open) => {}
            KeyCode::Char('q') => self.should_quit = true,
            KeyCode::Char('?') => self.is_help_open = true,
            KeyCode::Char('u')
                if shared.can_undo() && [Some(Tab::Datasets), Some(Tab::Runs)].contains(&shared.tab) =>
            {
                shared.undo()
            }
            KeyCode::Char('/') if screen.hints(shared).contains(&screens::SEARCH) => {
                shared.ask('/', "search", "")
            }
            KeyCode::Char('n') if !self.last_search.is_empty() => self.search(),
            KeyCode::Char('t') => {
                if let Some((name, theme)) = shared.attempt(shared.theme.next()) {
                    shared.theme = theme;
                    shared.tell(format!("theme {name}; set ROADRISK_THEME to keep it"));
                }
            }
            KeyCode::Char(digit @ '1'..='9') => {
                shared.tab = TABS.get(digit as usize - '1' as usize).map(|tab| tab.0).or(shared.tab)
            }
            KeyCode::Tab => shared.tab = turn(1),
            KeyCode::BackTab => shared.tab = turn(TABS.len() - 1),
            typed => {
                let code = VIM_KEYS
                    .iter()
                    .find(|(letter, _)| KeyCode::Char(*letter) == typed)
                    .map_or(typed, |(_, code)| *code);
                screen.press(KeyEvent { code, ..key }, shared);
            }
        }
    }

    fn answer(&mut self, key: KeyEvent) {
        let (Some(mut prompt), current) = (self.shared.prompt.take(), self.current()) else { return };
        match (&mut prompt.input, key.code) {
            (Some(input), KeyCode::Enter) if prompt.key == '/' => {
                self.last_search = input.value().trim().to_lowercase();
                self.search();
            }
            (Some(input), KeyCode::Enter) => {
                self.screens[current].answer(prompt.key, input.value().trim(), &mut self.shared)
            }
            (None, KeyCode::Char('y' | 'Y')) => {
                self.screens[current].answer(prompt.key, "", &mut self.shared)
            }
            (None, _) | (_, KeyCode::Esc) => {}
            (Some(input), _) => {
                input.handle_event(&Event::Key(key));
                self.shared.prompt = Some(prompt);
            }
        }
    }

    fn search(&mut self) {
        let (current, wanted) = (self.current(), &self.last_search);
        match self.screens[current].find(&|name| name.to_lowercase().contains(wanted), &mut self.shared) {
            true => self.shared.message = Some((false, "n finds the next".to_owned())),
            false => self.shared.message = Some((true, format!("nothing here matches `{wanted}`"))),
        }
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        let (area, shared, current) = (frame.area(), &self.shared, self.current());
        self.width = area.width;
        if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
            return frame.render_widget(
                Paragraph::new("Make the terminal larger, or press q").wrap(Wrap { trim: true }),
                area,
            );
        }
        let heights = [
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(chrome::footer_height(shared, area.width)),
        ];
        let ([header, body, footer], screen) =
            (Layout::vertical(heights).areas(area), &mut self.screens[current]);
        chrome::draw_header(frame, header, shared);
        match shared.tab {
            Some(_) => screen.draw(frame, body, shared),
            None => draw_notice(frame, body, "Reading the workspace…", shared.theme),
        }
        let hints = screen.hints(shared);
        chrome::draw_footer(frame, footer, shared, &hints, screen.is_typing());
        if self.is_help_open {
            chrome::draw_help(frame, body, &hints, screen.explanation(), shared.theme);
        }
        self.capabilities.adapt(frame.buffer_mut());
    }
}
