//! How an import would read each file, beside its first rows. Any setting can be typed over.

use anyhow::Result;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::widgets::{Row, Table};

use crate::core::api;
use crate::core::import::{DryRun, FileView, ImportOptions, Progress, Setting};
use crate::core::present::outcome_lines;
use crate::core::writing::printable;
use crate::tui::Theme;
use crate::tui::action::Action;
use crate::tui::job::Job;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::typed::Typed;
use crate::tui::widgets::{Form, FormField, Scroll, clipped, draw_empty, panel, width_of, wrapped_lines};

const WIDEST_LABEL: usize = 26;
const WIDEST_CELL: usize = 22;

pub struct ReadingReview {
    /// With the user's corrections in their layout.
    pub options: ImportOptions,
    pub is_corrected: bool,
    job: Job<(), DryRun>,
    files: Vec<FileView>,
    /// What would come of the import, or why it would stop.
    outcome: Result<Vec<(String, String)>, String>,
    /// The file that is shown, its settings as they were decided, and a field for each.
    file: usize,
    settings: Vec<Setting>,
    form: Form<usize>,
    scroll: Scroll,
}

fn label(setting: &Setting) -> String {
    let text = match &setting.path[..] {
        [group, field] if group == "columns" => field.clone(),
        [_, header, value] => format!("{} = {value}", clipped(header, 8)),
        path => path.join(" "),
    };
    clipped(&printable(&text), WIDEST_LABEL)
}

impl ReadingReview {
    pub fn open(options: ImportOptions, is_corrected: bool) -> Self {
        let mut review = Self {
            options,
            is_corrected,
            job: Job::default(),
            files: Vec::new(),
            outcome: Ok(Vec::new()),
            file: 0,
            settings: Vec::new(),
            form: Form::new(Vec::new(), "Import"),
            scroll: Scroll::default(),
        };
        review.read_again();
        review
    }

    fn read_again(&mut self) {
        let options = self.options.clone();
        self.job.run((), move || Ok(api::dry_run(&options, &Progress::default())));
    }

    fn show(&mut self, file: usize) {
        let selected = self.form.selected().map(|index| self.settings[index].path.clone());
        self.file = file % self.files.len().max(1);
        self.settings =
            self.files.get(self.file).map(|file| file.reading.settings(file.role)).unwrap_or_default();
        let fields = self
            .settings
            .iter()
            .enumerate()
            .map(|(index, setting)| FormField::text(index, &label(setting), "–"));
        self.form = Form::new(fields.collect(), "Import");
        for (index, setting) in self.settings.iter().enumerate() {
            self.form.set(index, &printable(&setting.text));
            if selected.as_ref() == Some(&setting.path) {
                self.form.select(index);
            }
        }
    }

    /// Puts what has been typed into the layout. Returns whether anything was.
    pub fn take_corrections(&mut self) -> Result<bool> {
        let mut has_any = false;
        for (index, setting) in self.settings.iter_mut().enumerate() {
            if self.form.text(index) != printable(&setting.text).trim() {
                setting.text = self.form.text(index).to_owned();
                self.options.layout.correct(&self.files[self.file], setting)?;
                self.is_corrected = true;
                has_any = true;
            }
        }
        Ok(has_any)
    }

    /// Returns whether it has changed.
    pub fn tick(&mut self) -> bool {
        if self.form.is_typing() {
            return false;
        }
        match self.take_corrections() {
            Ok(false) => {}
            Ok(true) => {
                self.read_again();
                return true;
            }
            Err(error) => {
                self.outcome = Err(format!("{error:#}"));
                return true;
            }
        }
        let Some(((), finished)) = self.job.finished() else { return false };
        let DryRun { files, outcome } =
            finished.unwrap_or_else(|error| DryRun { files: Vec::new(), outcome: Err(error) });
        self.outcome = outcome.map(|report| outcome_lines(&report)).map_err(|error| format!("{error:#}"));
        // A setting that makes its file unreadable must stay in view, to be mended.
        if files.len() >= self.files.len() || self.outcome.is_ok() {
            self.files = files;
            self.show(self.file);
        }
        true
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_busy()
    }

    pub fn is_typing(&self) -> bool {
        self.form.is_typing()
    }

    /// `this` finds the review within its screen.
    pub fn add_keys<'a, S: 'a>(
        &self,
        keys: &mut Keymap<'a, S>,
        this: impl Fn(&mut S) -> &mut Self + Copy + 'a,
        import: impl Fn(&mut S) -> Action + Copy + 'a,
    ) {
        if self.settings.is_empty() {
            return;
        }
        self.form.add_keys(keys, move |screen| &mut this(screen).form, import);
        if !self.is_typing() {
            keys.change('f', "next file", move |screen, _| {
                let review = this(screen);
                review.show(review.file + 1);
            });
            keys.change(Keys::pages(), "outcome", move |screen, key| this(screen).scroll.press(key));
        }
    }

    pub fn take_text(&mut self, text: Typed) {
        self.form.take_text(text);
    }

    /// Returns whether that was the button.
    pub fn click(&mut self, at: Position) -> bool {
        self.form.click(at)
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, theme: Theme) {
        let Some(file) = self.files.get(self.file) else {
            let text = self.outcome.as_ref().err().map_or("Reading the files…", String::as_str);
            return draw_empty(frame, area, "Reading", text, theme);
        };
        let [top, bottom] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length((area.height / 3).min(14))])
                .areas(area);
        let [left, right] =
            Layout::horizontal([Constraint::Length((area.width / 2).min(64)), Constraint::Fill(1)])
                .areas(top);
        let name = file.reading.file.as_deref().unwrap_or_default();
        let title = format!("{} · {} of {}", printable(name), self.file + 1, self.files.len());
        let inner = panel(frame, left, &title, theme);
        self.form.draw(frame, inner, theme);
        let inner = panel(frame, right, "Its first rows, turned sideways", theme);
        self.draw_rows(frame, inner, file, theme);

        let (title, lines, style) = match &self.outcome {
            _ if self.is_busy() => ("Reading again…", Vec::new(), theme.dim),
            Ok(lines) => ("What would come of it", lines.clone(), theme.text),
            Err(problem) => ("It would stop", vec![("error".to_owned(), problem.clone())], theme.bad),
        };
        let inner = panel(frame, bottom, title, theme);
        self.scroll.draw(frame, inner, &wrapped_lines(&lines, inner.width, style, theme), theme);
    }

    /// The selected setting's columns come first, and then the others that are used.
    fn draw_rows(&self, frame: &mut Frame, area: Rect, file: &FileView, theme: Theme) {
        let selected = self.form.selected().map(|index| &self.settings[index]);
        let fields_of = |header: &String| {
            file.reading
                .columns
                .iter()
                .filter(|(_, headers)| headers.0.contains(header))
                .map(|(field, _)| field.name())
                .collect::<Vec<_>>()
        };
        let mut columns: Vec<_> = file
            .columns
            .iter()
            .map(|(header, values)| {
                let fields = fields_of(header);
                let is_selected = selected
                    .and_then(|setting| setting.path.get(1))
                    .is_some_and(|key| key == header || fields.contains(key));
                (is_selected, !fields.is_empty(), header, values)
            })
            .collect();
        columns.sort_by_key(|&(is_selected, is_used, ..)| (!is_selected, !is_used));
        columns.truncate(area.height.into());
        let cells = |header: &String, values: &[String]| -> Vec<String> {
            std::iter::once(header).chain(values).map(|text| clipped(&printable(text), WIDEST_CELL)).collect()
        };
        let lines: Vec<Vec<String>> =
            columns.iter().map(|(.., header, values)| cells(header, values)).collect();
        let mut widths = Vec::new();
        let mut room = usize::from(area.width);
        for index in 0..lines.first().map_or(0, Vec::len) {
            let width = lines.iter().map(|line| width_of(&line[index])).max().unwrap_or(0).max(1);
            if index > 1 && width > room {
                break;
            }
            widths.push(width.min(room) as u16);
            room = room.saturating_sub(width + 1);
        }
        let rows = lines.into_iter().zip(&columns).map(|(line, column)| {
            Row::new(line).style(match column {
                (true, ..) => theme.accent,
                (_, true, ..) => theme.text,
                _ => theme.dim,
            })
        });
        frame.render_widget(Table::new(rows, widths), area);
    }
}
