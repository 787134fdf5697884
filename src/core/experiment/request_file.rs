//! A request as a TOML file. A mistake is reported with its line.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Preset, Request};
use crate::core::models::trials_of;
use crate::core::names::unknown;
use crate::core::reading::read_text;

impl Request {
    /// `datasets` are those in the workspace.
    pub fn read(path: &Path, datasets: &[String]) -> Result<Self> {
        let read = || {
            let text = read_text(path)?;
            check_names(&text, datasets)?;
            anyhow::Ok(toml::from_str(&text)?)
        };
        read().with_context(|| format!("cannot use the spec {}", path.display()))
    }
}

fn check_names(text: &str, datasets: &[String]) -> Result<()> {
    let line = |offset: usize| format!("line {}", text[..offset].matches('\n').count() + 1);
    let keys: BTreeMap<String, serde_json::Value> =
        serde_json::from_value(serde_json::to_value(Request::default())?)?;
    for (key, value) in DeTable::parse(text)?.get_ref() {
        let name: &str = key.get_ref();
        if !keys.contains_key(name) {
            return Err(unknown("setting", name, keys.keys().map(String::as_str)))
                .context(line(key.span().start));
        }
        let items: &[Spanned<DeValue>] =
            value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items);
        for (item, written) in items.iter().filter_map(|item| Some((item, item.get_ref().as_str()?))) {
            check_value(name, written, datasets).with_context(|| line(item.span().start))?;
        }
    }
    Ok(())
}

fn check_value(setting: &str, written: &str, datasets: &[String]) -> Result<()> {
    match setting {
        "arms" => drop(trials_of(written, None)?),
        "preset" => drop(Preset::named(Some(written))?),
        "datasets" => ensure!(
            datasets.iter().any(|name| name == written),
            unknown("dataset", written, datasets.iter().map(String::as_str))
        ),
        _ => {}
    }
    Ok(())
}
