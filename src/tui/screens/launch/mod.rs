//! The launch form, with what it would run and a form for one arm.

mod arm_form;
mod fields;
mod preview;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::widgets::Paragraph;

use self::arm_form::ArmForm;
use self::fields::{LaunchField, LaunchForm};
use self::preview::{Lines, preview};
use super::Screen;
use crate::core::experiment::Request;
use crate::tui::Theme;
use crate::tui::action::Action;
use crate::tui::job::Job;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::operation::{Done, Operation};
use crate::tui::state::State;
use crate::tui::typed::Typed;
use crate::tui::widgets::{draw_empty, draw_lines, panel, wrapped_lines};

#[derive(Default)]
pub struct LaunchScreen {
    fields: LaunchForm,
    job: Job<Request, Lines>,
    /// What the form would run, or what is wrong with it.
    preview: Option<Result<Lines, String>>,
    arm: ArmForm,
    is_making_arm: bool,
    /// Whether the form of an arm was in view, as last drawn.
    shows_arm: bool,
}

/// With this many columns, the form of an arm is always in view.
const WIDE: u16 = 120;
const LEAST_PLAN_HEIGHT: u16 = 9;

fn dataset_names(state: &State) -> Vec<String> {
    state.catalogue.datasets.iter().map(|entry| entry.name.clone()).collect()
}

impl LaunchScreen {
    fn start(&mut self) -> Action {
        self.fields.request().map(|request| Action::Do(Operation::Start(Box::new(request)))).into()
    }

    fn add_arm(&mut self) -> Action {
        let arm = match self.arm.arm() {
            Ok(arm) => arm,
            Err(error) => return Action::Fail(error),
        };
        self.fields.add_arm(&arm);
        self.is_making_arm = false;
        Action::Tell(format!("added {arm}; a makes another, and s starts the run"))
    }

    fn draw_plan(&self, frame: &mut Frame, area: Rect, theme: Theme) {
        let inner = panel(frame, area, "Plan", theme);
        match &self.preview {
            Some(Ok(lines)) => draw_lines(frame, inner, lines, theme),
            Some(Err(problem)) => {
                let lines =
                    wrapped_lines(&[("problem".to_owned(), problem.clone())], inner.width, theme.bad, theme);
                frame.render_widget(Paragraph::new(lines), inner);
            }
            None => {}
        }
    }
}

impl Screen for LaunchScreen {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State) {
        let theme = state.theme;
        if state.dataset().is_none() {
            let text = "There is nothing to run on yet.\nPress 1, then i to import a dataset.";
            return draw_empty(frame, area, "Launch", text, theme);
        }
        let is_wide = area.width >= WIDE;
        self.shows_arm = is_wide || self.is_making_arm;
        if self.is_making_arm && !is_wide {
            return self.arm.draw(frame, area, true, theme);
        }
        let [left, right] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Percentage(if is_wide { 55 } else { 0 })])
                .areas(area);
        let height =
            (self.fields.form.height() + 2).min(left.height.saturating_sub(LEAST_PLAN_HEIGHT).max(6));
        let [form, below] = Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(left);
        let inner = panel(frame, form, "Launch", theme);
        self.fields.form.has_focus = !self.is_making_arm;
        self.fields.form.draw(frame, inner, theme);
        self.draw_plan(frame, below, theme);
        if is_wide {
            self.arm.draw(frame, right, self.is_making_arm, theme);
        }
    }

    fn keys<'a>(&self, state: &'a State) -> Keymap<'a, Self> {
        let mut keys = Keymap::<Self>::new();
        if state.dataset().is_none() && !self.is_typing() {
            return keys;
        }
        if self.is_making_arm {
            self.arm.form.add_keys(&mut keys, |screen| &mut screen.arm.form, Self::add_arm);
        } else {
            self.fields.form.add_keys(&mut keys, |screen| &mut screen.fields.form, Self::start);
        }
        match (self.is_typing(), self.is_making_arm) {
            (true, _) => {}
            (false, true) => keys.change(Keys::escape(), "back", |screen, _| screen.is_making_arm = false),
            (false, false) => keys.change('a', "make an arm", |screen, _| screen.is_making_arm = true),
        }
        keys
    }

    fn click(&mut self, at: Position, state: &State) -> Action {
        if state.dataset().is_none() {
            return Action::Nothing;
        }
        self.is_making_arm = self.shows_arm && self.arm.area.contains(at);
        match self.is_making_arm {
            true if self.arm.form.click(at) => self.add_arm(),
            false if self.fields.form.click(at) => self.start(),
            _ => Action::Nothing,
        }
    }

    fn explanation(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("arms", "such as count:lookback=5y gat-gru:layers=2"),
            ("grid", "a list of values, as gat-gru:layers=1,2,hidden=32,42"),
            ("ensemble", "arms joined by +, averaged by rank"),
            ("window", "a held-out period, counted back from the last covered day"),
            ("cell", "one fit of one arm, with one seed"),
        ]
    }

    fn is_typing(&self) -> bool {
        if self.is_making_arm { self.arm.form.is_typing() } else { self.fields.form.is_typing() }
    }

    fn take_text(&mut self, text: Typed, state: &State) {
        if self.is_making_arm {
            self.arm.form.take_text(text);
        } else if state.dataset().is_some() {
            self.fields.form.take_text(text);
        }
    }

    fn observe(&mut self, action: &Action, state: &State) {
        match action {
            Action::LaunchOn(dataset) => {
                self.fields.refresh(dataset_names(state));
                self.fields.form.set(LaunchField::Dataset, dataset);
            }
            Action::EditCopy(request) => self.fields.copy(request, dataset_names(state)),
            _ => {}
        }
    }

    fn observe_done(&mut self, _done: &Done) {
        // The name that the form has may now be taken, or free.
        self.job.forget();
    }

    fn tick(&mut self, state: &State, is_shown: bool) -> bool {
        let mut latest = self.job.finished().map(|(_, lines)| lines);
        if !is_shown || state.dataset().is_none() {
            self.job.forget();
            return false;
        }
        self.arm.refresh();
        self.fields.refresh(dataset_names(state));
        match self.fields.request() {
            Ok(request) => self.job.want(request.clone(), || {
                let workspace = state.workspace.clone();
                move || preview(&workspace, &request)
            }),
            Err(error) => {
                self.job.forget();
                latest = Some(Err(error));
            }
        }
        let Some(latest) = latest else { return false };
        let latest = Some(latest.map_err(|error| format!("{error:#}")));
        std::mem::replace(&mut self.preview, latest) != self.preview
    }

    fn is_busy(&self) -> bool {
        self.job.is_busy()
    }
}
