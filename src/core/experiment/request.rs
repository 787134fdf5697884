//! What a user asks for, from the command line, the launch form or a TOML file.

use serde::{Deserialize, Serialize};

use super::DeviceChoice;

/// What is left unset takes the preset's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    pub name: Option<String>,
    pub preset: Option<String>,
    pub datasets: Vec<String>,
    pub arms: Vec<String>,
    pub seeds: Option<usize>,
    pub windows: Option<usize>,
    pub twins: bool,
    pub monthly: bool,
    pub device: Option<DeviceChoice>,
    pub workers: Option<usize>,
    /// The options for `sbatch`, if it goes to Slurm.
    pub slurm: Option<Vec<String>>,
}

impl Request {
    /// This request, with `base` filling in what it leaves unset.
    pub fn over(self, base: Self) -> Self {
        let either = |first: Vec<String>, second| if first.is_empty() { second } else { first };
        Self {
            name: self.name.or(base.name),
            preset: self.preset.or(base.preset),
            datasets: either(self.datasets, base.datasets),
            arms: either(self.arms, base.arms),
            seeds: self.seeds.or(base.seeds),
            windows: self.windows.or(base.windows),
            twins: self.twins || base.twins,
            monthly: self.monthly || base.monthly,
            device: self.device.or(base.device),
            workers: self.workers.or(base.workers),
            slurm: self.slurm.or(base.slurm),
        }
    }

    /// The equivalent shell command.
    pub fn command(&self) -> String {
        let mut words = vec!["roadrisk".to_owned(), "run".to_owned()];
        let mut flag = |name: &str, values: Vec<String>| {
            words.extend(values.into_iter().flat_map(|value| [format!("--{name}"), value]))
        };
        flag("preset", Vec::from_iter(self.preset.clone()));
        flag("dataset", self.datasets.clone());
        flag("arm", self.arms.clone());
        for (name, number) in [("seeds", self.seeds), ("windows", self.windows), ("workers", self.workers)] {
            flag(name, Vec::from_iter(number.map(|number| number.to_string())));
        }
        flag("device", Vec::from_iter(self.device.as_ref().map(DeviceChoice::to_string)));
        flag("name", Vec::from_iter(self.name.clone()));
        words.extend(self.twins.then(|| "--twins".to_owned()));
        words.extend(self.monthly.then(|| "--monthly".to_owned()));
        if let Some(options) = &self.slurm {
            words.extend(
                ["--slurm".to_owned()]
                    .into_iter()
                    .chain(options.iter().map(|option| format!("--sbatch={option}"))),
            );
        }
        shell_words::join(words)
    }
}
