//! The import form. The work runs on another thread, so the workbench stays live.

use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use crossterm::event::KeyEvent;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};

use crate::core::import::{self, Options};
use crate::core::names::check_name;
use crate::core::present::duration;
use crate::tui::Theme;
use crate::tui::state::Shared;
use crate::tui::widgets::{Field, Form, draw_notice, panel};

pub struct ImportForm {
    pub form: Form,
    work: Option<(Instant, JoinHandle<Result<String>>)>,
}

impl Default for ImportForm {
    fn default() -> Self {
        let fields = vec![
            Field::text("name", "what to call the dataset"),
            Field::text("roads", "GeoJSON, GeoPackage, Shapefile or GraphML"),
            Field::text("crashes", "CSV files, with spaces between them"),
            Field::text("casualties", "optional: STATS19 casualty files"),
            Field::text("from", "optional: the first day, as 2015-01-01"),
            Field::text("to", "optional: the last day"),
            Field::text("max snap", &format!("{} metres", import::DEFAULT_MAX_SNAP)),
        ];
        Self { form: Form::new(fields, "Import"), work: None }
    }
}

/// One path as it stands, or several as a shell would split them.
fn paths(text: &str) -> Result<Vec<PathBuf>> {
    let expand = |word: &str| match (word.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(word),
    };
    Ok(if expand(text).is_file() {
        vec![expand(text)]
    } else {
        shell_words::split(text)?.iter().map(|word| expand(word)).collect()
    })
}

impl ImportForm {
    pub fn is_busy(&self) -> bool {
        self.work.is_some()
    }

    fn options(&self) -> Result<(String, Options)> {
        let form = &self.form;
        let (name, roads) = (form.text("name").to_owned(), paths(form.text("roads"))?);
        ensure!(!name.is_empty(), "give the dataset a name");
        check_name("dataset", &name)?;
        let options = Options {
            roads: roads.first().filter(|_| roads.len() == 1).context("name one file of roads")?.clone(),
            crashes: paths(form.text("crashes"))?,
            casualties: paths(form.text("casualties"))?,
            from: form.parsed("from")?,
            to: form.parsed("to")?,
            max_snap: form.parsed("max snap")?,
            ..Options::default()
        };
        Ok((name, options))
    }

    pub fn press(&mut self, key: KeyEvent, shared: &mut Shared) {
        if !self.is_busy()
            && self.form.press(key)
            && let Some((name, options)) = shared.attempt(self.options())
        {
            let workspace = shared.workspace.clone();
            let work = move || Ok(workspace.save_dataset(&name, &import::import(&options)?)?.name);
            self.work = Some((Instant::now(), std::thread::spawn(work)));
        }
    }

    /// The dataset's name, once, when an import has succeeded.
    pub fn finished(&mut self, shared: &mut Shared) -> Option<String> {
        let (_, work) = self.work.take_if(|(_, work)| work.is_finished())?;
        shared.attempt(work.join().unwrap_or_else(|_| Err(anyhow!("the import crashed"))))
    }

    pub fn draw(&self, frame: &mut Frame, area: Rect, theme: Theme) {
        let inner = panel(frame, area, "Import", theme);
        let [form, rest] =
            Layout::vertical([Constraint::Length(self.form.height()), Constraint::Fill(1)]).areas(inner);
        self.form.draw(frame, form, theme);
        let notice = match &self.work {
            Some((started, _)) => format!("Importing… {}", duration(started.elapsed())),
            None => "The usual column names are recognised.\nFor others, and for coordinate systems, see roadrisk import --help.".to_owned(),
        };
        draw_notice(frame, rest, &notice, theme);
    }
}
