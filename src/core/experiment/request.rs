//! What a user asks for, from the command line, the launch form or a TOML file.

use serde::{Deserialize, Serialize};

use super::DeviceChoice;

/// An experiment as a user asks for it. What is left unset takes the preset's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    pub name: Option<String>,
    pub preset: Option<String>,
    pub datasets: Vec<String>,
    pub arms: Vec<String>,
    /// Whether the lists and ranges in its arms are searched on validation, and only the winners tested.
    pub tune: bool,
    /// The most that each search tries. It implies `tune`.
    pub trials: Option<usize>,
    pub seeds: Option<usize>,
    pub windows: Option<usize>,
    pub twins: bool,
    pub monthly: bool,
    pub device: Option<DeviceChoice>,
    pub workers: Option<usize>,
    /// The options for `sbatch`, if it goes to Slurm.
    pub slurm: Option<Vec<String>>,
    pub tags: Vec<String>,
    pub note: Option<String>,
    /// A shell command for when it is done, or has failed.
    pub on_end: Option<String>,
}

impl Request {
    pub fn is_search(&self) -> bool {
        self.tune || self.trials.is_some()
    }

    /// This request, with `base` filling in what it leaves unset.
    pub fn over(self, base: Self) -> Self {
        let either = |first: Vec<String>, second| if first.is_empty() { second } else { first };
        Self {
            name: self.name.or(base.name),
            preset: self.preset.or(base.preset),
            datasets: either(self.datasets, base.datasets),
            arms: either(self.arms, base.arms),
            tune: self.tune || base.tune,
            trials: self.trials.or(base.trials),
            seeds: self.seeds.or(base.seeds),
            windows: self.windows.or(base.windows),
            twins: self.twins || base.twins,
            monthly: self.monthly || base.monthly,
            device: self.device.or(base.device),
            workers: self.workers.or(base.workers),
            slurm: self.slurm.or(base.slurm),
            tags: either(self.tags, base.tags),
            note: self.note.or(base.note),
            on_end: self.on_end.or(base.on_end),
        }
    }

    /// The same, for a shell.
    pub fn command(&self) -> String {
        let mut words = vec!["roadrisk".to_owned(), if self.is_search() { "tune" } else { "run" }.to_owned()];
        let mut option = |name: &str, values: &[String]| {
            for value in values {
                words.extend([format!("--{name}"), value.clone()]);
            }
        };
        let number = |value: Option<usize>| Vec::from_iter(value.map(|value| value.to_string()));
        option("preset", self.preset.as_slice());
        option("dataset", &self.datasets);
        option("arm", &self.arms);
        option("trials", &number(self.trials));
        option("seeds", &number(self.seeds));
        option("windows", &number(self.windows));
        option("workers", &number(self.workers));
        option("device", self.device.as_ref().map(ToString::to_string).as_slice());
        option("name", self.name.as_slice());
        option("tag", &self.tags);
        option("note", self.note.as_slice());
        option("on-end", self.on_end.as_slice());
        if self.twins {
            words.push("--twins".to_owned());
        }
        if self.monthly {
            words.push("--monthly".to_owned());
        }
        if let Some(options) = &self.slurm {
            words.push("--slurm".to_owned());
            words.extend(options.iter().map(|option| format!("--sbatch={option}")));
        }
        shell_words::join(words)
    }
}
