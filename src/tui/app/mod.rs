//! The workbench as a whole: its state, its screens, and what is drawn around them.

mod actions;
mod input;
#[cfg(test)]
mod random_tests;

use std::time::{Duration, Instant};

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Size};
use ratatui::widgets::{Paragraph, Wrap};

use super::Theme;
use super::action::Prompt;
use super::capabilities::Capabilities;
use super::chrome::{self, Footer, Message};
use super::job::Job;
use super::operation::Done;
use super::poller::Poller;
use super::screens::Screens;
use super::state::State;
use super::tab::Tab;
use super::widgets::draw_notice;
use crate::core::store::{RunState, Workspace};

const SMALLEST: Size = Size::new(40, 10);

pub struct App {
    pub should_quit: bool,
    pub should_suspend: bool,
    /// What to ring the terminal for, and to put in its title.
    pub announcement: Option<String>,
    state: State,
    poller: Poller,
    screens: Screens,
    operations: Vec<RunningOperation>,
    capabilities: Capabilities,
    /// Shown in place of the hints until the next key.
    message: Option<Message>,
    prompt: Option<Prompt>,
    is_help_open: bool,
    /// Turns to the results when the viewed run ends, unless the user has taken over.
    is_following: bool,
    last_search: String,
    /// As last drawn.
    size: Size,
}

struct RunningOperation {
    doing: String,
    /// An import may take minutes, and loses nothing if it is cut short.
    is_import: bool,
    job: Job<(), Done>,
    /// Set from its end until it is reported.
    outcome: Option<anyhow::Result<Done>>,
}

impl App {
    pub fn new(
        workspace: Workspace,
        theme: Theme,
        capabilities: Capabilities,
        follow: Option<String>,
    ) -> Self {
        let mut state = State::new(workspace, theme);
        let is_following = follow.is_some();
        if is_following {
            state.select_run(follow);
            state.tab = Some(Tab::Runs);
        }
        Self {
            should_quit: false,
            should_suspend: false,
            announcement: None,
            state,
            poller: Poller::default(),
            screens: Screens::new(),
            operations: Vec::new(),
            capabilities,
            message: None,
            prompt: None,
            is_help_open: false,
            is_following,
            last_search: String::new(),
            size: Size::ZERO,
        }
    }

    fn tab(&self) -> Tab {
        self.state.tab.unwrap_or(Tab::Datasets)
    }

    /// Returns whether the screen needs drawing again.
    pub fn tick(&mut self) -> bool {
        self.collect_operations();
        let news = self.poller.update(&mut self.state);
        let mut has_changed = self.report_operations();
        self.poller.start_poll(&self.state);
        has_changed |= news.has_changed || !news.problems.is_empty();
        for problem in news.problems {
            self.say(Message::Problem(problem));
        }
        for (name, state) in news.ended {
            let text = format!("{name} {state}");
            self.say(if state == RunState::Done {
                Message::News(text.clone())
            } else {
                Message::Problem(text.clone())
            });
            self.announcement = Some(text);
        }
        let has_ended =
            self.state.viewed.as_ref().is_some_and(|viewed| viewed.watcher.status.state == RunState::Done);
        if self.is_following && has_ended {
            self.state.tab = Some(Tab::Results);
            self.is_following = false;
            has_changed = true;
        }
        for (tab, screen) in self.screens.iter_mut() {
            let is_shown = self.state.tab == Some(tab);
            has_changed |= screen.tick(&self.state, is_shown) && is_shown;
        }
        has_changed
    }

    /// Whether a result is awaited, and so whether to tick again soon.
    pub fn is_busy(&self) -> bool {
        self.poller.is_busy() || !self.operations.is_empty() || self.screens.are_busy()
    }

    /// Whether quitting now would cut short something that must finish.
    pub fn is_writing(&self) -> bool {
        self.operations.iter().any(|operation| !operation.is_import)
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

    fn is_too_small(&self) -> bool {
        self.size.width < SMALLEST.width || self.size.height < SMALLEST.height
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        let area = frame.area();
        self.size = area.as_size();
        if self.is_too_small() {
            let notice = Paragraph::new("Make the terminal larger, or press q").wrap(Wrap { trim: true });
            return frame.render_widget(notice, area);
        }
        let theme = self.state.theme;
        let general_hints = self.general_keys().hints();
        let screen = self.screens.get_mut(self.state.tab.unwrap_or(Tab::Datasets));
        let mut hints = screen.hints(&self.state);
        let footer = match (&self.prompt, &self.message) {
            (Some(prompt), _) => Footer::Prompt(prompt),
            (None, Some(message)) => Footer::Message(message),
            (None, None) if screen.is_typing() => Footer::Hints { own: &hints, always: Vec::new() },
            (None, None) => Footer::Hints { own: &hints, always: Self::essential_keys().hints() },
        };
        let heights =
            [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(footer.height(area.width))];
        let [header, body, bottom] = Layout::vertical(heights).areas(area);
        chrome::draw_header(frame, header, &self.state);
        match self.state.tab {
            Some(_) => screen.draw(frame, body, &self.state),
            None => draw_notice(frame, body, "Reading the workspace…", theme),
        }
        footer.draw(frame, bottom, theme);
        if self.is_help_open {
            hints.extend(general_hints);
            hints.extend(Self::essential_keys().hints());
            hints.extend(Self::control_keys().hints());
            chrome::draw_help(frame, body, &hints, screen.explanation(), theme);
        }
        self.capabilities.adapt(frame.buffer_mut());
    }
}
