//! The fields of the launch form, and the request that they stand for.

use anyhow::{Result, bail};

use crate::core::experiment::{DeviceChoice, PRESETS, Preset, Request};
use crate::tui::widgets::{Form, FormField};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaunchField {
    Dataset,
    Preset,
    Arms,
    Seeds,
    Windows,
    Tune,
    Predict,
    Rank,
    Device,
    Cards,
    Workers,
    Slurm,
    Name,
    Tags,
    Note,
    OnEnd,
}

const BASELINE: &str = "count";
const ALL_DATASETS: &str = "all of them";
const AS_PRESET: &str = "as the preset does";
const BY_MONTH: &str = "by month";
const LINKS: &str = "links";
const TWINS: &str = "two twins for each link, as in the study";

pub struct LaunchForm {
    pub form: Form<LaunchField>,
    /// For each choice of the dataset field, its label and the datasets that it stands for.
    dataset_choices: Vec<(String, Vec<String>)>,
    /// The datasets of a run that was copied, as one more choice.
    copied: Vec<String>,
}

impl Default for LaunchForm {
    fn default() -> Self {
        let presets: Vec<&str> = PRESETS.iter().map(|preset| preset.name).collect();
        let fields = vec![
            FormField::choice(LaunchField::Dataset, "dataset", &[]),
            FormField::choice(LaunchField::Preset, "preset", &presets),
            FormField::text(LaunchField::Arms, "arms", "").with_paths(true),
            FormField::text(LaunchField::Seeds, "seeds", "5"),
            FormField::text(LaunchField::Windows, "windows", ""),
            FormField::text(LaunchField::Tune, "tune", "no; or yes, or a number of trials"),
            FormField::choice(LaunchField::Predict, "predict", &[AS_PRESET, BY_MONTH]),
            FormField::choice(LaunchField::Rank, "rank", &[LINKS, TWINS]),
            FormField::choice(LaunchField::Device, "device", &["auto", "cpu", "cuda"]),
            FormField::text(LaunchField::Cards, "cards", "every GPU; or some, as 0,2"),
            FormField::text(LaunchField::Workers, "workers", "cells at once: one a core, four a GPU"),
            FormField::text(LaunchField::Slurm, "slurm", "no; or yes, or sbatch's options"),
            FormField::text(LaunchField::Name, "name", "the dataset's, and a number"),
            FormField::text(LaunchField::Tags, "tags", "optional: words to find it by"),
            FormField::text(LaunchField::Note, "note", "optional"),
            FormField::text(LaunchField::OnEnd, "on end", "optional: a shell command"),
        ];
        Self { form: Form::new(fields, "Start"), dataset_choices: Vec::new(), copied: Vec::new() }
    }
}

impl LaunchForm {
    /// Offers these datasets, and shows the preset's defaults in the empty fields.
    pub fn refresh(&mut self, datasets: Vec<String>) {
        self.dataset_choices = datasets.iter().map(|name| (name.clone(), vec![name.clone()])).collect();
        if datasets.len() > 1 {
            self.dataset_choices.push((ALL_DATASETS.to_owned(), datasets));
        }
        if self.copied.len() > 1 {
            self.dataset_choices.push((self.copied.join(" "), self.copied.clone()));
        }
        let labels: Vec<&str> = self.dataset_choices.iter().map(|(label, _)| label.as_str()).collect();
        self.form.set_choices(LaunchField::Dataset, &labels);
        if let Ok(preset) = Preset::named(Some(self.form.text(LaunchField::Preset))) {
            self.form.set_placeholder(LaunchField::Arms, preset.arms.join(" "));
            self.form.set_placeholder(
                LaunchField::Windows,
                preset.protocol(self.is_monthly()).windows.to_string(),
            );
        }
    }

    fn is_monthly(&self) -> bool {
        self.form.text(LaunchField::Predict) == BY_MONTH
    }

    pub fn request(&self) -> Result<Request> {
        let form = &self.form;
        let chosen = self.dataset_choices.iter().find(|(label, _)| label == form.text(LaunchField::Dataset));
        let slurm = match &form.words(LaunchField::Slurm)?[..] {
            [] => None,
            [only] if only == "no" => None,
            [first, options @ ..] if first == "yes" => Some(options.to_vec()),
            options => Some(options.to_vec()),
        };
        let (tune, trials) = match form.text(LaunchField::Tune).trim() {
            "" | "no" => (false, None),
            "yes" => (true, None),
            _ => (true, form.parsed(LaunchField::Tune)?),
        };
        let device = match (form.parsed(LaunchField::Device)?, form.text(LaunchField::Cards)) {
            (device, "") => device.filter(|device| *device != DeviceChoice::Auto),
            (Some(DeviceChoice::Cpu), _) => bail!("cards: the device is the CPU"),
            (_, cards) => Some(format!("cuda:{cards}").parse()?),
        };
        Ok(Request {
            tune,
            trials,
            name: form.parsed(LaunchField::Name)?,
            preset: form.parsed(LaunchField::Preset)?.filter(|preset: &String| preset != PRESETS[0].name),
            datasets: chosen.map(|(_, datasets)| datasets.clone()).unwrap_or_default(),
            arms: form.words(LaunchField::Arms)?,
            seeds: form.parsed(LaunchField::Seeds)?,
            windows: form.parsed(LaunchField::Windows)?,
            twins: form.text(LaunchField::Rank) == TWINS,
            monthly: self.is_monthly(),
            device,
            workers: form.parsed(LaunchField::Workers)?,
            slurm,
            tags: form
                .text(LaunchField::Tags)
                .replace(',', " ")
                .split_whitespace()
                .map(str::to_owned)
                .collect(),
            note: form.parsed(LaunchField::Note)?,
            on_end: form.parsed(LaunchField::OnEnd)?,
        })
    }

    /// `datasets` are all those in the workspace.
    pub fn copy(&mut self, request: &Request, datasets: Vec<String>) {
        self.copied = request.datasets.clone();
        self.refresh(datasets);
        let number = |value: Option<usize>| value.map_or(String::new(), |value| value.to_string());
        let arms: Vec<String> = request.arms.iter().map(|arm| quoted_if_needed(arm)).collect();
        let form = &mut self.form;
        form.set(LaunchField::Dataset, &request.datasets.join(" "));
        form.set(LaunchField::Preset, request.preset.as_deref().unwrap_or(PRESETS[0].name));
        form.set(LaunchField::Arms, &arms.join(" "));
        form.set(LaunchField::Tune, &number(request.trials));
        form.set(LaunchField::Seeds, &number(request.seeds));
        form.set(LaunchField::Windows, &number(request.windows));
        form.set(LaunchField::Predict, if request.monthly { BY_MONTH } else { AS_PRESET });
        form.set(LaunchField::Rank, if request.twins { TWINS } else { LINKS });
        form.set(LaunchField::Workers, &number(request.workers));
        form.set(LaunchField::Name, "");
    }

    /// The first that is added takes the place of the preset's arms, so a baseline comes with it.
    pub fn add_arm(&mut self, arm: &str) {
        let earlier = match self.form.text(LaunchField::Arms) {
            "" if !arm.starts_with(BASELINE) => BASELINE,
            earlier => earlier,
        };
        self.form.set(LaunchField::Arms, format!("{earlier} {}", quoted_if_needed(arm)).trim());
        if arm.contains("..") && !arm.contains("../") && self.form.text(LaunchField::Tune).is_empty() {
            self.form.set(LaunchField::Tune, "yes");
        }
    }
}

/// `shell_words` would also quote every `=`.
fn quoted_if_needed(arm: &str) -> String {
    if arm.contains([' ', '\'', '"', '\\']) { shell_words::quote(arm).into_owned() } else { arm.to_owned() }
}
