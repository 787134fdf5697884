//! An arm: a model with its options, written `model` or `model:option=value,option=value`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{MODELS, Model, ModelInfo, Options};
use crate::core::names::unknown;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    /// As the user typed it.
    pub name: String,
    pub model: String,
    /// Every option, with the defaults filled in.
    pub options: BTreeMap<String, String>,
}

fn model_info(name: &str) -> Result<&'static ModelInfo> {
    MODELS
        .iter()
        .find(|info| info.name == name)
        .ok_or_else(|| unknown("model", name, MODELS.iter().map(|info| info.name)))
}

fn defaults(info: &ModelInfo) -> BTreeMap<String, String> {
    info.options
        .iter()
        .copied()
        .flatten()
        .map(|option| (option.name.to_owned(), option.default.to_owned()))
        .collect()
}

impl Arm {
    pub fn parse(text: &str) -> Result<Self> {
        let read = || {
            let (model, settings) = text.split_once(':').unwrap_or((text, ""));
            let info = model_info(model.trim())?;
            let (mut options, mut given) = (defaults(info), Vec::new());
            for setting in settings.split(',').filter(|setting| !setting.trim().is_empty()) {
                let (name, value) =
                    setting.split_once('=').with_context(|| format!("write `{setting}` as option=value"))?;
                let name = name.trim();
                ensure!(
                    options.contains_key(name),
                    unknown("option", name, options.keys().map(String::as_str))
                );
                ensure!(!given.contains(&name), "option `{name}` is given twice");
                given.push(name);
                options.insert(name.to_owned(), value.trim().to_owned());
            }
            let arm = Self { name: text.to_owned(), model: info.name.to_owned(), options };
            arm.build().map(|_| arm)
        };
        read().with_context(|| format!("cannot use arm `{text}`"))
    }

    pub fn build(&self) -> Result<Box<dyn Model>> {
        let info = model_info(&self.model)?;
        // A stored arm lacks the options that were added after it.
        let mut options = defaults(info);
        options.extend(self.options.clone());
        (info.build)(&Options(&options))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_are_resolved_and_the_name_is_kept() {
        let arm = Arm::parse("gat-gru: epochs=50").unwrap();
        assert_eq!(
            (arm.name.as_str(), arm.options["epochs"].as_str(), arm.options["hidden"].as_str()),
            ("gat-gru: epochs=50", "50", "32")
        );
        assert_eq!(arm.build().unwrap().epochs(), 50);
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, message) in [
            ("gatgru", "did you mean `gat-gru`?"),
            ("gat-gru:epoch=5", "did you mean `epochs`?"),
            ("gat-gru:epochs=0", "a number from 1 to"),
            ("gat-gru:lr=nan", "a number from"),
            ("gat-gru:epochs=1,epochs=2", "given twice"),
            ("count:lookback=-1y", "such as 90d"),
            ("count:5y", "option=value"),
        ] {
            let error = format!("{:#}", Arm::parse(text).unwrap_err());
            assert!(error.contains(message), "{error}");
        }
    }
}
