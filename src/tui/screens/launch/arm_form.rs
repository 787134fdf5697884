//! One arm, with a field for each of its model's options.

use anyhow::{Context, Result, ensure};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::widgets::{Paragraph, Wrap};

use crate::core::models::{LABEL, MODELS, ModelInfo, OptionInfo, PYTHON_OPTIONS, trials_of};
use crate::tui::Theme;
use crate::tui::typed::typed_path;
use crate::tui::widgets::{Form, FormField, panel};

const OWN_FILE: &str = "your own Python file";
const HOW: &str = "A list, as 16,32, makes a grid. A range, as 0.001..0.03, is tuned.";
const HELP_HEIGHT: u16 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum ArmField {
    Model,
    File,
    /// Those that the user's file reads.
    OwnOptions,
    /// By its name.
    Option(&'static str),
}

pub struct ArmForm {
    pub form: Form<ArmField>,
    /// The one that the fields are for. `None` is the user's file.
    model: Option<&'static ModelInfo>,
    /// As last drawn.
    pub area: Rect,
}

impl Default for ArmForm {
    fn default() -> Self {
        Self::of(MODELS.iter().find(|model| model.name == "road-gnn"))
    }
}

fn options_of(model: Option<&'static ModelInfo>) -> Vec<&'static OptionInfo> {
    let mut options: Vec<_> =
        model.map_or(PYTHON_OPTIONS.iter().collect(), |model| model.all_options().collect());
    options.push(&LABEL);
    options
}

impl ArmForm {
    fn of(model: Option<&'static ModelInfo>) -> Self {
        let names: Vec<&str> = MODELS.iter().map(|model| model.name).chain([OWN_FILE]).collect();
        let mut fields = vec![FormField::choice(ArmField::Model, "model", &names)];
        if model.is_none() {
            fields.push(FormField::text(ArmField::File, "file", "as mine.py").with_paths(true));
            fields.push(FormField::text(ArmField::OwnOptions, "its options", "as lr=0.01,0.003,depth=4"));
        }
        for option in options_of(model) {
            let field = FormField::text(ArmField::Option(option.name), option.name, option.default);
            fields.push(field.with_paths(option.name == "file"));
        }
        let mut form = Form::new(fields, "Add this arm");
        form.verb = "add it";
        form.set(ArmField::Model, model.map_or(OWN_FILE, |model| model.name));
        Self { form, model, area: Rect::ZERO }
    }

    /// Gives it the fields of the model that is chosen.
    pub fn refresh(&mut self) {
        let chosen = MODELS.iter().find(|model| model.name == self.form.text(ArmField::Model));
        if chosen.map(|model| model.name) != self.model.map(|model| model.name) {
            *self = Self::of(chosen);
        }
    }

    /// As `--arm` takes it.
    pub fn arm(&self) -> Result<String> {
        let mut text = self.form.text(ArmField::Model).to_owned();
        let mut settings = Vec::new();
        if self.model.is_none() {
            let path = typed_path(self.form.words(ArmField::File)?.first().context("give the file")?);
            ensure!(path.is_file(), "there is no file {}", path.display());
            text = path.to_string_lossy().into_owned();
            settings.extend(self.form.parsed::<String>(ArmField::OwnOptions)?);
        }
        for option in options_of(self.model) {
            let value = self.form.words(ArmField::Option(option.name))?.concat();
            settings.extend((!value.is_empty()).then(|| format!("{}={value}", option.name)));
        }
        if !settings.is_empty() {
            text = format!("{text}:{}", settings.join(","));
        }
        trials_of(&text, None).map(|_| text)
    }

    fn help(&self) -> String {
        let summary =
            self.model.map_or("a class with fit and forecast; see the manual", |model| model.summary);
        let selected = options_of(self.model)
            .into_iter()
            .find(|option| self.form.selected() == Some(ArmField::Option(option.name)));
        match selected {
            Some(option) => format!("{}: {}\n{HOW}", option.name, option.help),
            None => format!("{summary}\n{HOW}"),
        }
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, is_active: bool, theme: Theme) {
        self.area = area;
        let inner = panel(frame, area, if is_active { "Arm" } else { "Arm · press a to make one" }, theme);
        let options = options_of(self.model);
        let widest = options.iter().map(|option| option.default.len()).max().unwrap_or(0).min(16);
        for option in options {
            let help = option.help;
            self.form.set_placeholder(
                ArmField::Option(option.name),
                format!("{:widest$}  {help}", option.default),
            );
        }
        let height = self.form.height().min(inner.height.saturating_sub(HELP_HEIGHT));
        let [form, help] =
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).spacing(1).areas(inner);
        self.form.has_focus = is_active;
        self.form.draw(frame, form, theme);
        frame.render_widget(Paragraph::new(self.help()).style(theme.dim).wrap(Wrap { trim: true }), help);
    }
}
