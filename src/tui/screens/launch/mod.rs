//! The launch form, with what it would run and the options of each model.

mod fields;
mod preview;

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::widgets::Paragraph;

use self::fields::{LaunchField, LaunchForm};
use self::preview::{Lines, preview};
use super::Screen;
use crate::core::experiment::Request;
use crate::core::models::MODELS;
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
    /// The place in [`MODELS`] of the one whose options are shown.
    model: usize,
}

fn dataset_names(state: &State) -> Vec<String> {
    state.catalogue.datasets.iter().map(|entry| entry.name.clone()).collect()
}

impl LaunchScreen {
    fn start(&mut self) -> Action {
        self.fields.request().map(|request| Action::Do(Operation::Start(Box::new(request)))).into()
    }

    fn is_on_arms(&self) -> bool {
        self.fields.form.selected() == Some(LaunchField::Arms) && !self.fields.form.is_typing()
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

    fn draw_model(&self, frame: &mut Frame, area: Rect, theme: Theme) {
        let model = &MODELS[self.model];
        let inner = panel(frame, area, &format!("Model {} of {}", self.model + 1, MODELS.len()), theme);
        let mut lines = vec![(model.name.to_owned(), model.summary.to_owned())];
        for option in model.all_options() {
            lines.push((format!("{}={}", option.name, option.default), option.help.to_owned()));
        }
        draw_lines(frame, inner, &lines, theme);
    }
}

impl Screen for LaunchScreen {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State) {
        let theme = state.theme;
        if state.dataset().is_none() {
            let text = "There is nothing to run on yet.\nPress 1, then i to import a dataset.";
            return draw_empty(frame, area, "Launch", text, theme);
        }
        let is_wide = area.width >= 140;
        let [left, right] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Percentage(if is_wide { 50 } else { 0 })])
                .areas(area);
        let [form, below] =
            Layout::vertical([Constraint::Length(self.fields.form.height() + 2), Constraint::Fill(1)])
                .areas(left);
        let inner = panel(frame, form, "Launch", theme);
        self.fields.form.draw(frame, inner, theme);
        if is_wide {
            self.draw_plan(frame, below, theme);
            self.draw_model(frame, right, theme);
        } else if area.height >= 34 {
            let [plan, model] = Layout::vertical([Constraint::Length(10), Constraint::Fill(1)]).areas(below);
            self.draw_plan(frame, plan, theme);
            self.draw_model(frame, model, theme);
        } else if self.is_on_arms() {
            self.draw_model(frame, below, theme);
        } else {
            self.draw_plan(frame, below, theme);
        }
    }

    fn keys<'a>(&self, state: &'a State) -> Keymap<'a, Self> {
        let mut keys = Keymap::<Self>::new();
        if state.dataset().is_none() && !self.is_typing() {
            return keys;
        }
        self.fields.form.add_keys(&mut keys, |screen| &mut screen.fields.form, Self::start);
        if self.is_on_arms() {
            keys.change(Keys::sideways(), "model", |screen, key| {
                let step = if key == KeyCode::Left { MODELS.len() - 1 } else { 1 };
                screen.model = (screen.model + step) % MODELS.len();
            });
            keys.change('a', "add it", |screen, _| {
                let form = &mut screen.fields.form;
                form.set(
                    LaunchField::Arms,
                    format!("{} {}", form.text(LaunchField::Arms), MODELS[screen.model].name).trim(),
                );
            });
        }
        keys
    }

    fn click(&mut self, at: Position, state: &State) -> Action {
        if state.dataset().is_some() && self.fields.form.click(at) { self.start() } else { Action::Nothing }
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
        self.fields.form.is_typing()
    }

    fn take_text(&mut self, text: Typed, state: &State) {
        if state.dataset().is_some() {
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
