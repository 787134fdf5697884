//! The frame around the screens: tabs, hints, help, and the keys that work everywhere.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph, Wrap};

use super::Theme;
use super::screens::{self, Hint, Screen, TABS, Tab};
use super::state::Shared;
use super::widgets::{draw_lines, panel};
use crate::core::store::{State, Workspace};
use crate::core::writing::printable;

const EVERYWHERE: [Hint; 5] = [
    ("1-5, tab", "change screen"),
    ("h j k l", "the arrow keys"),
    ("t", "next theme"),
    ("?", "this help"),
    ("q", "quit; runs go on"),
];
const SMALLEST: (u16, u16) = (40, 10);

pub struct App {
    pub should_quit: bool,
    shared: Shared,
    /// In the order of [`TABS`].
    screens: Vec<Box<dyn Screen>>,
    is_help_open: bool,
    /// Turns to the results when the viewed run ends, unless the user has taken over.
    is_following: bool,
}

impl App {
    pub fn new(workspace: Workspace, theme: Theme, follow: Option<String>) -> Self {
        let mut shared = Shared::new(workspace, theme);
        shared.rescan();
        if shared.runs.iter().any(|(_, status)| status.state.is_active()) {
            shared.tab = Tab::Runs;
        }
        follow.iter().for_each(|name| shared.show_run(name));
        Self {
            should_quit: false,
            shared,
            screens: screens::all(),
            is_help_open: false,
            is_following: follow.is_some(),
        }
    }

    /// Returns whether the screen needs drawing again.
    pub fn tick(&mut self) -> bool {
        let mut has_changed = self.shared.refresh();
        for screen in &mut self.screens {
            has_changed |= screen.tick(&mut self.shared);
        }
        if self.is_following
            && self.shared.viewed.as_ref().is_some_and(|viewed| viewed.watcher.status.state == State::Done)
        {
            (self.shared.tab, self.is_following, has_changed) = (Tab::Results, false, true);
        }
        has_changed
    }

    pub fn press(&mut self, key: KeyEvent) {
        let current = self.shared.tab as usize;
        let screen = &mut self.screens[current];
        (self.shared.message, self.is_following) = (None, false);
        if key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL) {
            self.should_quit = true;
            return;
        }
        if screen.is_typing() {
            return screen.press(key, &mut self.shared);
        }
        let was_help_open = std::mem::take(&mut self.is_help_open);
        let arrow = |code| KeyEvent { code, ..key };
        match key.code {
            _ if was_help_open => {}
            KeyCode::Char('q') => self.should_quit = true,
            KeyCode::Char('?') => self.is_help_open = true,
            KeyCode::Char('t') => {
                if let Some((name, theme)) = self.shared.attempt(self.shared.theme.next()) {
                    self.shared.theme = theme;
                    self.shared.tell(format!("theme {name}; set ROADRISK_THEME to keep it"));
                }
            }
            KeyCode::Char(digit @ '1'..='9') => {
                self.shared.tab = TABS.get(digit as usize - '1' as usize).map_or(self.shared.tab, |tab| tab.0)
            }
            KeyCode::Tab => self.shared.tab = TABS[(current + 1) % TABS.len()].0,
            KeyCode::BackTab => self.shared.tab = TABS[(current + TABS.len() - 1) % TABS.len()].0,
            KeyCode::Char('h') => screen.press(arrow(KeyCode::Left), &mut self.shared),
            KeyCode::Char('j') => screen.press(arrow(KeyCode::Down), &mut self.shared),
            KeyCode::Char('k') => screen.press(arrow(KeyCode::Up), &mut self.shared),
            KeyCode::Char('l') => screen.press(arrow(KeyCode::Right), &mut self.shared),
            _ => screen.press(key, &mut self.shared),
        }
        let current = self.shared.tab as usize;
        self.screens[current].tick(&mut self.shared);
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        let (area, theme) = (frame.area(), self.shared.theme);
        if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
            return frame.render_widget(
                Paragraph::new("Make the terminal larger, or press q").wrap(Wrap { trim: true }),
                area,
            );
        }
        let footer_height = self
            .shared
            .message
            .as_ref()
            .map_or(1, |(_, text)| (text.len() as u16 / (area.width - 8) + 1).min(4));
        let [header, body, footer] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(footer_height)])
                .areas(area);
        self.draw_header(frame, header);
        let screen = &mut self.screens[self.shared.tab as usize];
        screen.draw(frame, body, &self.shared);
        let hints = screen.hints(&self.shared);
        let line = match &self.shared.message {
            Some((is_error, text)) => {
                Line::styled(format!(" {}", printable(text)), if *is_error { theme.bad } else { theme.good })
            }
            None => hint_line(&hints, !screen.is_typing(), footer.width, theme),
        };
        frame.render_widget(Paragraph::new(line).wrap(Wrap { trim: false }), footer);
        if self.is_help_open {
            draw_help(frame, body, &hints, screen.explanation(), theme);
        }
        // Users' text has passed through many widgets, so the last word on control characters is here.
        for cell in
            frame.buffer_mut().content.iter_mut().filter(|cell| cell.symbol().contains(char::is_control))
        {
            cell.set_char(char::REPLACEMENT_CHARACTER);
        }
    }

    fn draw_header(&self, frame: &mut Frame, area: Rect) {
        let theme = self.shared.theme;
        let tabs = TABS.iter().zip(1..).map(|(&(tab, name, _), number)| match tab == self.shared.tab {
            true => Span::styled(format!(" [{number} {name}]"), theme.accent.bold()),
            false => Span::styled(format!("  {number} {name} "), theme.dim),
        });
        let line: Line = [Span::styled(" roadrisk ", theme.text.bold())].into_iter().chain(tabs).collect();
        let active = self.shared.runs.iter().filter(|(_, status)| status.state.is_active()).count();
        let activity = Line::styled(format!("{active} running "), theme.accent).right_aligned();
        if active > 0 && line.width() + activity.width() < usize::from(area.width) {
            frame.render_widget(activity, area);
        }
        frame.render_widget(line, area);
    }
}

/// As many of the screen's hints as fit, and then help and quit.
fn hint_line(hints: &[Hint], with_general: bool, width: u16, theme: Theme) -> Line<'static> {
    let general: &[Hint] = if with_general { &[("?", "help"), ("q", "quit")] } else { &[] };
    let spans = |&(keys, action): &Hint| {
        [Span::styled(format!(" {keys} "), theme.accent), Span::styled(format!("{action} "), theme.dim)]
    };
    let lines = (0..=hints.len())
        .rev()
        .map(|count| hints[..count].iter().chain(general).flat_map(spans).collect::<Line>());
    lines.into_iter().find(|line| line.width() <= usize::from(width)).unwrap_or_default()
}

fn draw_help(frame: &mut Frame, area: Rect, hints: &[Hint], explanation: &[Hint], theme: Theme) {
    let groups = [hints, &EVERYWHERE, explanation]
        .into_iter()
        .filter(|group| !group.is_empty())
        .collect::<Vec<_>>()
        .join(&("", ""));
    let lines: Vec<_> = groups.into_iter().map(|(label, text)| (label.to_owned(), text.to_owned())).collect();
    let area = area.centered(Constraint::Length(78), Constraint::Length(lines.len() as u16 + 2));
    frame.render_widget(Clear, area);
    let inner = panel(frame, area, "Help · any key closes it", theme);
    draw_lines(frame, inner, &lines, theme);
}
