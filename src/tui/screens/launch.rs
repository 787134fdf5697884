//! The launch form, with what it would run and the equivalent command.

use anyhow::Result;
use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};

use super::{Hint, Screen};
use crate::core::experiment::{PRESETS, Preset, Request};
use crate::core::jobs;
use crate::core::models::MODELS;
use crate::core::present::{duration, plan_lines};
use crate::core::store::Workspace;
use crate::tui::job::Job;
use crate::tui::state::Shared;
use crate::tui::widgets::{Field, Form, draw_empty, draw_lines, panel};

const ALL_DATASETS: &str = "all of them";
const TWINS: [&str; 2] = ["links", "two twins for each link, as in the study"];
const MONTHLY: [&str; 2] = ["as the preset does", "by month"];
const SLURM: &str = "slurm";

type Lines = Vec<(String, String)>;

pub struct Launch {
    form: Form,
    job: Job<Request, Lines>,
    preview: Lines,
    /// The model whose options are shown.
    model: usize,
    /// The datasets of a run that was copied, as one choice.
    copied: Option<String>,
}

impl Default for Launch {
    fn default() -> Self {
        let fields = vec![
            Field::choice("dataset", &[]),
            Field::choice("preset", &PRESETS.iter().map(|preset| preset.name).collect::<Vec<_>>()),
            Field::text("arms", ""),
            Field::text("seeds", "5"),
            Field::text("windows", ""),
            Field::choice("predict", &MONTHLY),
            Field::choice("rank", &TWINS),
            Field::choice("device", &["auto", "cpu", "cuda"]),
            Field::text(SLURM, "no; or yes, or sbatch's options"),
            Field::text("name", "the dataset's, and a number"),
        ];
        Self {
            form: Form::new(fields, "Start"),
            job: Job::default(),
            preview: Vec::new(),
            model: 0,
            copied: None,
        }
    }
}

impl Launch {
    fn request(&self, shared: &Shared) -> Result<Request> {
        let form = &self.form;
        let changed = |label, default| Some(form.text(label)).filter(|text| *text != default);
        let datasets = match form.text("dataset") {
            ALL_DATASETS => shared.catalogue.datasets.iter().map(|entry| entry.name.clone()).collect(),
            names => shell_words::split(names)?,
        };
        Ok(Request {
            name: form.parsed("name")?,
            preset: changed("preset", PRESETS[0].name).map(str::to_owned),
            datasets,
            arms: shell_words::split(form.text("arms"))?,
            seeds: form.parsed("seeds")?,
            windows: form.parsed("windows")?,
            twins: form.text("rank") == TWINS[1],
            monthly: form.text("predict") == MONTHLY[1],
            device: changed("device", "auto").map(str::parse).transpose()?,
            workers: None,
            slurm: changed(SLURM, "no")
                .filter(|text| !text.is_empty())
                .map(|text| shell_words::split(text.trim_start_matches("yes")))
                .transpose()?,
        })
    }

    /// A draft that names only a dataset leaves the rest of the form as it is.
    fn take_up(&mut self, draft: &Request) {
        self.form.set("dataset", &draft.datasets.join(" "));
        let Some(preset) = &draft.preset else { return };
        let number = |value: Option<usize>| value.map_or(String::new(), |value| value.to_string());
        let arms: Vec<String> = draft
            .arms
            .iter()
            .map(|arm| {
                if arm.contains([' ', '\'', '"', '\\']) {
                    shell_words::quote(arm).into_owned()
                } else {
                    arm.clone()
                }
            })
            .collect();
        for (label, text) in [
            ("preset", preset.clone()),
            ("arms", arms.join(" ")),
            ("seeds", number(draft.seeds)),
            ("windows", number(draft.windows)),
        ] {
            self.form.set(label, &text);
        }
        self.form.set("predict", MONTHLY[usize::from(draft.monthly)]);
        self.form.set("rank", TWINS[usize::from(draft.twins)]);
        self.form.set("name", "");
    }

    fn start(&mut self, shared: &mut Shared) {
        if let Some(request) = shared.attempt(self.request(shared)) {
            self.job.forget();
            shared.act("starting", move |workspace| {
                let run = jobs::plan(workspace, &request)?.start(workspace)?;
                Ok((format!("started {}; it goes on if you quit", run.name), Some(run.name)))
            });
        }
    }

    fn draw_model(&self, frame: &mut Frame, area: Rect, shared: &Shared) {
        let model = &MODELS[self.model];
        let inner =
            panel(frame, area, &format!("Model {} of {}", self.model + 1, MODELS.len()), shared.theme);
        let options = model
            .all_options()
            .map(|option| (format!("{}={}", option.name, option.default), option.help.to_owned()));
        draw_lines(
            frame,
            inner,
            &[(model.name.to_owned(), model.summary.to_owned())]
                .into_iter()
                .chain(options)
                .collect::<Lines>(),
            shared.theme,
        );
    }
}

fn describe(workspace: &Workspace, request: &Request) -> Result<Lines> {
    let plan = jobs::plan(workspace, request)?;
    let time = jobs::estimate(workspace, &plan.spec)
        .filter(|_| request.slurm.is_none())
        .map(|time| format!("about {} on an idle machine", duration(time)));
    let rest = [
        ("time", time.unwrap_or("not known until these arms have run here".to_owned())),
        ("command", request.command()),
    ];
    let notes = plan.notes.iter().map(|note| ("note", note.clone()));
    Ok(plan_lines(&plan.spec)
        .into_iter()
        .chain(rest.into_iter().chain(notes).map(|(label, text)| (label.to_owned(), text)))
        .collect())
}

impl Screen for Launch {
    fn draw(&mut self, frame: &mut Frame, area: Rect, shared: &Shared) {
        let theme = shared.theme;
        if shared.dataset.is_none() {
            return draw_empty(
                frame,
                area,
                "Launch",
                "There is nothing to run on yet.\nPress 1, then i to import a dataset.",
                theme,
            );
        }
        let [left, right] = Layout::horizontal([
            Constraint::Fill(1),
            Constraint::Percentage(if area.width >= 140 { 50 } else { 0 }),
        ])
        .areas(area);
        let [form, mut plan] =
            Layout::vertical([Constraint::Length(self.form.height() + 2), Constraint::Fill(1)]).areas(left);
        let mut model = right;
        if right.width == 0 && area.height >= 34 {
            [plan, model] = Layout::vertical([Constraint::Length(10), Constraint::Fill(1)]).areas(plan);
        } else if right.width == 0 && self.form.selected() == Some("arms") && !self.form.is_typing() {
            std::mem::swap(&mut plan, &mut model);
        }
        let inner = panel(frame, form, "Launch", theme);
        self.form.draw(frame, inner, theme);
        let inner = panel(frame, plan, "Plan", theme);
        draw_lines(frame, inner, &self.preview, theme);
        self.draw_model(frame, model, shared);
    }

    fn press(&mut self, key: KeyEvent, shared: &mut Shared) {
        match key.code {
            _ if shared.dataset.is_none() => {}
            code @ (KeyCode::Left | KeyCode::Right | KeyCode::Char('a'))
                if self.form.selected() == Some("arms") && !self.form.is_typing() =>
            {
                match code {
                    KeyCode::Left => self.model = (self.model + MODELS.len() - 1) % MODELS.len(),
                    KeyCode::Right => self.model = (self.model + 1) % MODELS.len(),
                    _ => self.form.set(
                        "arms",
                        format!("{} {}", self.form.text("arms"), MODELS[self.model].name).trim(),
                    ),
                }
            }
            _ if self.form.press(key) => self.start(shared),
            _ => {}
        }
    }

    fn click(&mut self, at: Position, shared: &mut Shared) {
        if shared.dataset.is_some() && self.form.click(at) {
            self.start(shared);
        }
    }

    fn hints(&self, shared: &Shared) -> Vec<Hint> {
        let on_arms = self.form.selected() == Some("arms") && !self.form.is_typing();
        let models = [("←→", "model"), ("a", "add it")].into_iter().filter(|_| on_arms);
        self.form.hints().into_iter().chain(models).filter(|_| shared.dataset.is_some()).collect()
    }

    fn explanation(&self) -> &'static [Hint] {
        &[
            ("arms", "such as count:lookback=5y gat-gru:layers=2"),
            ("grid", "a list of values, as gat-gru:layers=1,2,hidden=32,42"),
            ("ensemble", "arms joined by +, averaged by rank"),
            ("window", "a held-out period, counted back from the last covered day"),
            ("cell", "one fit of one arm, with one seed"),
        ]
    }

    fn is_typing(&self) -> bool {
        self.form.is_typing()
    }

    fn tick(&mut self, shared: &mut Shared, is_shown: bool) -> bool {
        let problem = |error: anyhow::Error| vec![("problem".to_owned(), format!("{error:#}"))];
        let mut preview = self.job.finished().map(|(_, lines)| lines.unwrap_or_else(problem));
        if !is_shown || shared.dataset.is_none() {
            self.job.forget();
            return false;
        }
        let draft = shared.draft.take();
        self.copied = draft
            .as_ref()
            .filter(|draft| draft.datasets.len() > 1)
            .map(|draft| draft.datasets.join(" "))
            .or(self.copied.take());
        let mut names: Vec<&str> =
            shared.catalogue.datasets.iter().map(|entry| entry.name.as_str()).collect();
        names.extend((names.len() > 1).then_some(ALL_DATASETS).into_iter().chain(self.copied.as_deref()));
        self.form.set_choices("dataset", &names);
        draft.iter().for_each(|draft| self.take_up(draft));
        if let Ok(preset) = Preset::named(Some(self.form.text("preset"))) {
            self.form.set_placeholder("arms", preset.arms.join(" "));
            self.form.set_placeholder(
                "windows",
                preset.walk(self.form.text("predict") == MONTHLY[1]).windows.to_string(),
            );
        }
        match self.request(shared) {
            Ok(request) => self.job.want(request.clone(), || {
                let workspace = shared.workspace.clone();
                move || describe(&workspace, &request)
            }),
            Err(error) => {
                self.job.forget();
                preview = Some(problem(error));
            }
        }
        preview.is_some_and(|lines| std::mem::replace(&mut self.preview, lines) != self.preview)
    }

    fn is_busy(&self) -> bool {
        self.job.is_busy()
    }
}
