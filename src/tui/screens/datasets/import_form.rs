//! The import form, with its file picker and its progress.

use std::sync::Arc;

use anyhow::Result;
use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::widgets::LineGauge;

use super::import_fields::{ImportField, new_form, read_form};
use super::reading_review::ReadingReview;
use crate::core::import::ImportOptions;
use crate::core::present::duration;
use crate::tui::action::Action;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::operation::Operation;
use crate::tui::state::State;
use crate::tui::typed::Typed;
use crate::tui::widgets::{FilePicker, Form, draw_notice, panel};

pub struct ImportForm {
    pub is_open: bool,
    form: Form<ImportField>,
    picker: FilePicker,
    is_picking: bool,
    /// It is kept, with its corrections, until the form names other files.
    review: Option<ReadingReview>,
    is_reviewing: bool,
    /// The seconds and the percentage of the import, as last drawn.
    shown: Option<(u64, u64)>,
}

impl Default for ImportForm {
    fn default() -> Self {
        Self {
            is_open: false,
            form: new_form(),
            picker: FilePicker::default(),
            is_picking: false,
            review: None,
            is_reviewing: false,
            shown: None,
        }
    }
}

impl ImportForm {
    pub fn is_typing(&self) -> bool {
        self.is_picking || self.form.is_typing() || self.shown_review().is_some_and(ReadingReview::is_typing)
    }

    fn shown_review(&self) -> Option<&ReadingReview> {
        self.review.as_ref().filter(|_| self.is_reviewing)
    }

    pub fn is_busy(&self) -> bool {
        self.review.as_ref().is_some_and(ReadingReview::is_busy)
    }

    pub fn close(&mut self) {
        self.is_open = false;
        self.is_reviewing = false;
    }

    /// The dataset's name and the options, with the corrections that were made to the reading of these files.
    fn options(&mut self) -> Result<(String, ImportOptions)> {
        let (name, mut options) = read_form(&self.form)?;
        let files = |options: &ImportOptions| {
            [&options.roads, &options.crashes, &options.casualties, &options.traffic].map(Vec::clone)
        };
        if let Some(review) = self.review.as_mut().filter(|review| files(&review.options) == files(&options))
        {
            review.take_corrections()?;
            if review.is_corrected {
                options.layout = review.options.layout.clone();
            }
        } else {
            self.review = None;
        }
        Ok((name, options))
    }

    fn open_review(&mut self) -> Result<Action> {
        let (_, options) = self.options()?;
        let is_corrected = self.review.as_ref().is_some_and(|review| review.is_corrected);
        self.review = Some(ReadingReview::open(options, is_corrected));
        self.is_reviewing = true;
        Ok(Action::Nothing)
    }

    fn start(&mut self) -> Result<Action> {
        let (name, mut options) = self.options()?;
        if self.review.as_ref().is_some_and(|review| review.is_corrected) {
            options.command += " # and the corrections that its layout holds";
        }
        self.is_reviewing = false;
        Ok(Action::Do(Operation::Import { name, options: Box::new(options), progress: Arc::default() }))
    }

    /// Adds the picker's file to the field, or enters its folder.
    fn pick(&mut self) {
        if let (Some(path), Some(field)) = (self.picker.choose(), self.form.selected()) {
            let text = format!("{} {}", self.form.text(field), shell_words::quote(&path.to_string_lossy()));
            self.form.set(field, text.trim());
            self.is_picking = false;
        }
    }

    /// `this` finds the form within its screen.
    pub fn add_keys<'a, S: 'a>(
        &self,
        keys: &mut Keymap<'a, S>,
        state: &State,
        this: fn(&mut S) -> &mut Self,
    ) {
        if self.is_picking {
            keys.change(Keys::up_and_down().and(Keys::pages()), "select", move |screen, key| {
                this(screen).picker.move_selection(key);
            });
            keys.change(Keys::new("enter", [KeyCode::Enter, KeyCode::Right]), "choose", move |screen, _| {
                this(screen).pick();
            });
            keys.change(Keys::new("←", [KeyCode::Left]), "up a folder", move |screen, _| {
                this(screen).picker.go_up();
            });
            keys.change(Keys::escape(), "back", move |screen, _| this(screen).is_picking = false);
            return;
        }
        if let Some(review) = self.shown_review() {
            review.add_keys(
                keys,
                move |screen| this(screen).review.as_mut().expect("it is shown"),
                move |screen| this(screen).start().into(),
            );
            if !review.is_typing() {
                keys.change(Keys::escape(), "back", move |screen, _| this(screen).is_reviewing = false);
            }
            return;
        }
        if state.import.is_none() {
            self.form.add_keys(
                keys,
                move |screen| &mut this(screen).form,
                move |screen| this(screen).start().into(),
            );
            if self.form.is_typing() {
                return;
            }
            keys.on('r', "check the reading", move |screen, _| this(screen).open_review().into());
            if self.form.selected().is_some_and(ImportField::takes_files) {
                keys.change('o', "browse", move |screen, _| {
                    this(screen).is_picking = true;
                    this(screen).picker.open();
                });
            }
        }
        keys.change(Keys::escape(), "back", move |screen, _| this(screen).is_open = false);
    }

    pub fn take_text(&mut self, text: Typed) {
        if self.is_picking {
            self.picker.take_text(text);
        } else if let Some(review) = self.review.as_mut().filter(|_| self.is_reviewing) {
            review.take_text(text);
        } else {
            self.form.take_text(text);
        }
    }

    pub fn click(&mut self, at: Position, state: &State) -> Action {
        if self.is_picking {
            if self.picker.click(at) {
                self.pick();
            }
        } else if let Some(review) = self.review.as_mut().filter(|_| self.is_reviewing) {
            if review.click(at) {
                return self.start().into();
            }
        } else if state.import.is_none() && self.form.click(at) {
            return self.start().into();
        }
        Action::Nothing
    }

    pub fn has_moved(&mut self, state: &State) -> bool {
        let now = state
            .import
            .as_ref()
            .map(|import| (import.started.elapsed().as_secs(), (100.0 * import.progress.now().1) as u64));
        let has_review_changed = self.review.as_mut().is_some_and(ReadingReview::tick);
        std::mem::replace(&mut self.shown, now) != now || has_review_changed
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State) {
        let theme = state.theme;
        if let Some(review) = self.review.as_mut().filter(|_| self.is_reviewing) {
            return review.draw(frame, area, theme);
        }
        let inner = panel(frame, area, "Import", theme);
        let height = self.form.height().min(inner.height.saturating_sub(2));
        let [form, rest] = Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(inner);
        self.form.draw(frame, form, theme);
        match &state.import {
            Some(import) => {
                let (stage, share) = import.progress.now();
                let gauge = LineGauge::default()
                    .ratio(share)
                    .label(format!("{stage:<17} {:>5} ", duration(import.started.elapsed())))
                    .filled_symbol("█")
                    .unfilled_symbol("░")
                    .filled_style(theme.accent)
                    .unfilled_style(theme.border);
                frame.render_widget(gauge, rest.centered(Constraint::Max(70), Constraint::Length(1)));
            }
            None => draw_notice(
                frame,
                rest,
                "Press r to see how the files will be read, and to correct it.",
                theme,
            ),
        }
        if self.is_picking {
            self.picker.draw(frame, area.centered(Constraint::Max(76), Constraint::Max(30)), theme);
        }
    }
}
