//! A model's options: their descriptions, and reading their values.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Context, Result};

use crate::core::dataset::Target;

/// One option of a model, as the help shows it.
pub struct OptionInfo {
    pub name: &'static str,
    pub default: &'static str,
    pub help: &'static str,
}

pub const fn option(name: &'static str, default: &'static str, help: &'static str) -> OptionInfo {
    OptionInfo { name, default, help }
}

pub const LOOKBACK: OptionInfo = option("lookback", "all", "how far back to count: 90d, 6m, 5y or all");
pub const TARGET: OptionInfo =
    option("target", "count", "count, or severity, which weighs fatal 3 and serious 2");
pub const SEVERITY_TARGET: OptionInfo = OptionInfo { default: "severity", ..TARGET };
/// Every model has it.
pub const SHUFFLE: OptionInfo =
    option("shuffle", "no", "yes moves all crashes to links at random, so only a leak beats chance");

pub const LABEL: OptionInfo = option("name", "", "a short name for the arm, in tables and for --against");

/// Every option of one model, given or default.
pub struct ArmOptions<'a>(pub(super) &'a BTreeMap<String, String>);

impl ArmOptions<'_> {
    pub fn text(&self, name: &str) -> Result<&str> {
        self.0.get(name).map(String::as_str).with_context(|| format!("option `{name}` is missing"))
    }

    fn read<T>(
        &self,
        name: &str,
        expected: impl Display,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T> {
        let text = self.text(name)?;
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

    /// `None` for `word`.
    pub fn days_or(&self, name: &str, word: &str) -> Result<Option<i32>> {
        self.read(name, format!("{word}, or {SPAN}"), |text| {
            if text == word { Some(None) } else { days(text).map(Some) }
        })
    }

    pub fn lookback(&self) -> Result<Option<i32>> {
        self.days_or(LOOKBACK.name, "all")
    }

    pub fn target(&self) -> Result<Target> {
        self.choice(TARGET.name, &[("count", Target::Count), ("severity", Target::Severity)])
    }

    pub fn is_shuffled(&self) -> Result<bool> {
        self.choice(SHUFFLE.name, &[("yes", true), ("no", false)])
    }
}

const SPAN: &str = "a span such as 90d, 6m or 5y";
const DAYS_IN: [(char, f64); 4] = [('d', 1.0), ('w', 7.0), ('m', 365.0 / 12.0), ('y', 365.0)];

/// A bare number is days.
pub(super) fn days(text: &str) -> Option<i32> {
    let unit = DAYS_IN.iter().find_map(|&(unit, days)| Some((text.strip_suffix(unit)?, days)));
    let (number, days) = unit.unwrap_or((text, 1.0));
    let days = (number.parse::<f64>().ok()? * days).round();
    (1.0..=100.0 * 365.0).contains(&days).then_some(days as i32)
}
