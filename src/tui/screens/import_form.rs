//! The import form. The work runs on another thread, so the workbench stays live.

use std::ffi::OsString;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use clap::Parser;
use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::widgets::LineGauge;

use super::{Hint, typed_path};
use crate::core::import::{self, Options, Progress};
use crate::core::names::check_name;
use crate::core::present::duration;
use crate::tui::Theme;
use crate::tui::job::Job;
use crate::tui::state::Shared;
use crate::tui::widgets::{Field, FilePicker, Form, Picked, draw_notice, panel};

/// Each is an option of `roadrisk import`.
const FILES: [(&str, &str); 4] = [
    ("roads", "OSM PBF, GeoPackage, Shapefile, GeoJSON or GraphML"),
    ("crashes", "CSV, xlsx, Parquet or points; spaces between files"),
    ("casualties", "optional: a row for each casualty"),
    ("boundary", "optional: a polygon to cut the roads to"),
];
const VALUES: [(&str, &str); 3] = [
    ("boundary-name", "optional: its name, in a file of many"),
    ("from", "optional: the first day, as 2015-01-01"),
    ("to", "optional: the last day"),
];
const MORE: &str = "more options";

pub struct ImportForm {
    form: Form,
    picker: FilePicker,
    is_picking: bool,
    job: Job<(), String>,
    progress: Arc<Progress>,
    /// The progress as last drawn.
    shown: Option<(u64, u64)>,
}

impl Default for ImportForm {
    fn default() -> Self {
        let fields = [("name", "what to call the dataset")]
            .into_iter()
            .chain(FILES)
            .chain(VALUES)
            .chain([(MORE, "optional: as --max-snap 30 --traffic aadf.csv")]);
        let form =
            Form::new(fields.map(|(label, placeholder)| Field::text(label, placeholder)).collect(), "Import");
        Self {
            form,
            picker: FilePicker::default(),
            is_picking: false,
            job: Job::default(),
            progress: Arc::default(),
            shown: None,
        }
    }
}

impl ImportForm {
    pub fn is_busy(&self) -> bool {
        self.job.is_busy()
    }

    pub fn is_typing(&self) -> bool {
        self.is_picking || self.form.is_typing()
    }

    fn file_field(&self) -> Option<&'static str> {
        self.form.selected().filter(|label| FILES.iter().any(|(known, _)| known == label))
    }

    fn options(&self) -> Result<(String, Options)> {
        let (name, mut words) = (self.form.text("name").to_owned(), vec![OsString::from("import")]);
        ensure!(!name.is_empty(), "give the dataset a name");
        check_name("dataset", &name)?;
        for (index, (label, _)) in FILES
            .into_iter()
            .chain(VALUES)
            .enumerate()
            .filter(|(_, (label, _))| !self.form.text(label).is_empty())
        {
            // One path as it stands, or several as a shell would split them.
            let text = self.form.text(label);
            let parts = if index >= FILES.len() || typed_path(text).exists() {
                vec![text.to_owned()]
            } else {
                shell_words::split(text)?
            };
            words.extend(
                [format!("--{label}").into()]
                    .into_iter()
                    .chain(parts.iter().map(|part| typed_path(part).into())),
            );
        }
        words.extend(shell_words::split(self.form.text(MORE))?.iter().map(|word| typed_path(word).into()));
        let first_paragraph = |error: clap::Error| {
            let text = error.to_string();
            anyhow!(
                "{}",
                text.split("\n\n")
                    .next()
                    .unwrap_or_default()
                    .split_whitespace()
                    .skip(1)
                    .collect::<Vec<_>>()
                    .join(" ")
            )
        };
        Ok((name, Options::try_parse_from(words).map_err(first_paragraph)?))
    }

    fn start(&mut self, shared: &mut Shared) {
        if let Some((name, options)) = shared.attempt(self.options()) {
            self.progress = Arc::default();
            let (workspace, progress) = (shared.workspace.clone(), self.progress.clone());
            self.job.run((), move || {
                Ok(workspace.save_dataset(&name, &import::import(&options, &progress)?)?.name)
            });
        }
    }

    fn take(&mut self, picked: Picked) {
        self.is_picking = matches!(picked, Picked::NotYet);
        if let (Picked::File(path), Some(label)) = (picked, self.file_field()) {
            self.form.set(
                label,
                format!("{} {}", self.form.text(label), shell_words::quote(&path.to_string_lossy())).trim(),
            );
        }
    }

    pub fn press(&mut self, key: KeyEvent, shared: &mut Shared) {
        if self.is_picking {
            let picked = self.picker.press(key);
            self.take(picked);
        } else if key.code == KeyCode::Char('o') && !self.form.is_typing() && self.file_field().is_some() {
            self.is_picking = true;
            self.picker.open();
        } else if !self.is_busy() && self.form.press(key) {
            self.start(shared);
        }
    }

    pub fn click(&mut self, at: Position, shared: &mut Shared) {
        if self.is_picking {
            let picked = self.picker.click(at);
            self.take(picked);
        } else if !self.is_busy() && self.form.click(at) {
            self.start(shared);
        }
    }

    pub fn hints(&self) -> Vec<Hint> {
        match (self.is_picking, self.form.is_typing()) {
            (true, _) => vec![
                ("↑↓", "select"),
                ("enter", "choose"),
                ("←", "up a folder"),
                ("a-z", "filter"),
                ("esc", "back"),
            ],
            (_, true) => self.form.hints(),
            _ => self
                .form
                .hints()
                .into_iter()
                .chain(self.file_field().map(|_| ("o", "browse")))
                .chain([("esc", "back")])
                .collect(),
        }
    }

    pub fn has_moved(&mut self) -> bool {
        let now = self.job.busy_for().map(|time| (time.as_secs(), (100.0 * self.progress.now().1) as u64));
        std::mem::replace(&mut self.shown, now) != now
    }

    /// The dataset's name, once, when an import has succeeded.
    pub fn finished(&mut self, shared: &mut Shared) -> Option<String> {
        shared.attempt(self.job.finished()?.1)
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, theme: Theme) {
        let inner = panel(frame, area, "Import", theme);
        let [form, rest] =
            Layout::vertical([Constraint::Length(self.form.height()), Constraint::Fill(1)]).areas(inner);
        self.form.draw(frame, form, theme);
        if let Some((time, (stage, share))) = self.job.busy_for().map(|time| (time, self.progress.now())) {
            let gauge = LineGauge::default()
                .ratio(share)
                .label(format!("{stage:<17} {:>5} ", duration(time)))
                .filled_symbol("█")
                .unfilled_symbol("░");
            frame.render_widget(
                gauge.filled_style(theme.accent).unfilled_style(theme.border),
                rest.centered(Constraint::Max(70), Constraint::Length(1)),
            );
        } else {
            draw_notice(
                frame,
                rest,
                "Files may be zipped, and columns are recognised.\nroadrisk import --help lists the other options.",
                theme,
            );
        }
        if self.is_picking {
            self.picker.draw(frame, area.centered(Constraint::Max(76), Constraint::Max(30)), theme);
        }
    }
}
