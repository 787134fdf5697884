//! A model's options: their descriptions, and reading their values.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Context, Result};

pub struct OptionInfo {
    pub name: &'static str,
    pub default: &'static str,
    pub help: &'static str,
}

/// Every option of one model, given or default.
pub struct Options<'a>(pub(super) &'a BTreeMap<String, String>);

impl Options<'_> {
    fn read<T>(
        &self,
        name: &str,
        expected: impl Display,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T> {
        let text = self.0.get(name).with_context(|| format!("option `{name}` is missing"))?;
        parse(text).with_context(|| format!("`{name}={text}` must be {expected}"))
    }

    pub fn number<T: FromStr + PartialOrd + Display>(
        &self,
        name: &str,
        range: RangeInclusive<T>,
    ) -> Result<T> {
        let expected = format!("a number from {} to {}", range.start(), range.end());
        self.read(name, expected, |text| text.parse().ok().filter(|value| range.contains(value)))
    }

    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let expected = choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(" or ");
        self.read(name, expected, |text| {
            choices.iter().find(|choice| choice.0 == text).map(|choice| choice.1)
        })
    }

    pub fn days(&self, name: &str) -> Result<i32> {
        self.read(name, SPAN, days)
    }

    /// `None` for `all`.
    pub fn days_or_all(&self, name: &str) -> Result<Option<i32>> {
        self.read(name, format!("all, or {SPAN}"), |text| {
            if text == "all" { Some(None) } else { days(text).map(Some) }
        })
    }
}

const SPAN: &str = "a span such as 90d, 6m or 5y";
const DAYS_IN: [(char, f64); 4] = [('d', 1.0), ('w', 7.0), ('m', 365.0 / 12.0), ('y', 365.0)];

/// A bare number is days.
fn days(text: &str) -> Option<i32> {
    let unit = DAYS_IN.iter().find_map(|&(unit, days)| Some((text.strip_suffix(unit)?, days)));
    let (number, days) = unit.unwrap_or((text, 1.0));
    let days = (number.parse::<f64>().ok()? * days).round();
    (1.0..=100.0 * 365.0).contains(&days).then_some(days as i32)
}
