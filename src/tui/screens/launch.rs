//! The launch form, with what it would run and the equivalent command.

use anyhow::Result;
use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};

use super::{Hint, Screen};
use crate::core::experiment::{PRESETS, Preset, Request};
use crate::core::jobs::{self, Plan};
use crate::core::models::MODELS;
use crate::core::present::plan_lines;
use crate::tui::state::Shared;
use crate::tui::widgets::{Field, Form, draw_lines, draw_notice, panel};

const ALL_DATASETS: &str = "all of them";
const TWINS: &str = "two twins for each link, as in the study";

pub struct Launch {
    form: Form,
    /// The request that was last checked, and what came of it.
    preview: Option<(Request, Vec<(String, String)>)>,
}

impl Default for Launch {
    fn default() -> Self {
        let fields = vec![
            Field::choice("dataset", &[]),
            Field::choice("preset", &PRESETS.iter().map(|preset| preset.name).collect::<Vec<_>>()),
            Field::text("arms", ""),
            Field::text("seeds", "5"),
            Field::text("windows", ""),
            Field::choice("rank", &["links", TWINS]),
            Field::choice("device", &["auto", "cpu", "cuda"]),
            Field::text("name", "the dataset's, and a number"),
        ];
        Self { form: Form::new(fields, "Start"), preview: None }
    }
}

impl Launch {
    fn request(&self, shared: &Shared) -> Result<Request> {
        let form = &self.form;
        let changed = |label, default| Some(form.text(label)).filter(|text| *text != default);
        let chosen = |name: &String| [ALL_DATASETS, name].contains(&form.text("dataset"));
        Ok(Request {
            name: form.parsed("name")?,
            preset: changed("preset", PRESETS[0].name).map(str::to_owned),
            datasets: shared.datasets.iter().map(|entry| entry.name.clone()).filter(chosen).collect(),
            arms: form.text("arms").split_whitespace().map(str::to_owned).collect(),
            seeds: form.parsed("seeds")?,
            windows: form.parsed("windows")?,
            twins: form.text("rank") == TWINS,
            device: changed("device", "auto").map(str::parse).transpose()?,
            ..Request::default()
        })
    }
}

fn describe(request: &Request, plan: Result<Plan>) -> Vec<(String, String)> {
    match plan {
        Err(error) => vec![("problem".to_owned(), format!("{error:#}"))],
        Ok(plan) => {
            let notes = plan.notes.iter().map(|note| ("note".to_owned(), note.clone()));
            plan_lines(&plan.spec)
                .into_iter()
                .chain(notes)
                .chain([("command".to_owned(), request.command())])
                .collect()
        }
    }
}

impl Screen for Launch {
    fn draw(&mut self, frame: &mut Frame, area: Rect, shared: &Shared) {
        let theme = shared.theme;
        if shared.datasets.is_empty() {
            let inner = panel(frame, area, "Launch", theme);
            return draw_notice(
                frame,
                inner,
                "There is nothing to run on yet.\nPress 1, then i to import a dataset.",
                theme,
            );
        }
        let mut models = Vec::new();
        for model in MODELS {
            let options = model.all_options().map(|option| format!("{}={}", option.name, option.default));
            models.push((model.name.to_owned(), model.summary.to_owned()));
            models.extend(
                Some((String::new(), options.collect::<Vec<_>>().join(" ")))
                    .filter(|(_, options)| !options.is_empty()),
            );
        }
        let [form, plan, reference] = if area.width >= 140 {
            let [left, right] = Layout::horizontal([Constraint::Fill(1); 2]).areas(area);
            let [form, plan] =
                Layout::vertical([Constraint::Length(self.form.height() + 2), Constraint::Fill(1)])
                    .areas(left);
            [form, plan, right]
        } else {
            let plan = if area.height >= 30 { Constraint::Length(9) } else { Constraint::Percentage(100) };
            Layout::vertical([Constraint::Min(self.form.height() + 2), plan, Constraint::Fill(1000)])
                .areas(area)
        };
        let inner = panel(frame, form, "Launch", theme);
        self.form.draw(frame, inner, theme);
        let inner = panel(frame, plan, "Plan", theme);
        draw_lines(frame, inner, self.preview.as_ref().map_or(&[], |(_, lines)| lines), theme);
        let inner = panel(frame, reference, "Models and their defaults", theme);
        draw_lines(frame, inner, &models, theme);
    }

    fn press(&mut self, key: KeyEvent, shared: &mut Shared) {
        if !shared.datasets.is_empty() && self.form.press(key) {
            let started = self
                .request(shared)
                .and_then(|request| jobs::plan(&shared.workspace, &request)?.start(&shared.workspace));
            if let Some(run) = shared.attempt(started) {
                self.preview = None;
                shared.show_run(&run.name);
            }
        }
    }

    fn hints(&self, shared: &Shared) -> Vec<Hint> {
        if shared.datasets.is_empty() { Vec::new() } else { self.form.hints() }
    }

    fn explanation(&self) -> &'static [Hint] {
        &[
            ("arms", "such as count:lookback=5y gat-gru:layers=2"),
            ("window", "a held-out period, counted back from the last covered day"),
            ("cell", "one fit of one arm, with one seed"),
        ]
    }

    fn is_typing(&self) -> bool {
        self.form.is_typing()
    }

    fn tick(&mut self, shared: &mut Shared) -> bool {
        if shared.tab != super::Tab::Launch || shared.datasets.is_empty() {
            return self.preview.take().is_some();
        }
        let mut names: Vec<&str> = shared.datasets.iter().map(|entry| entry.name.as_str()).collect();
        names.extend((names.len() > 1).then_some(ALL_DATASETS));
        self.form.set_choices("dataset", &names, shared.chosen_dataset.take().as_deref());
        if let Ok(preset) = Preset::named(Some(self.form.text("preset"))) {
            self.form.set_placeholder("arms", preset.arms.join(" "));
            self.form.set_placeholder("windows", preset.walk(false).windows.to_string());
        }
        let preview = match self.request(shared) {
            Ok(request) if self.preview.as_ref().is_some_and(|(checked, _)| *checked == request) => {
                return false;
            }
            Ok(request) => (request.clone(), describe(&request, jobs::plan(&shared.workspace, &request))),
            Err(error) => (Request::default(), describe(&Request::default(), Err(error))),
        };
        self.preview.replace(preview.clone()) != Some(preview)
    }
}
