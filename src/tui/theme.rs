//! Colour themes, read from TOML.

use std::path::Path;

use anyhow::{Context, Result};
use ratatui::style::{Color, Style};
use serde::{Deserialize, Deserializer};

use crate::core::names::unknown;
use crate::core::present::chart::COLOURS;
use crate::core::reading::read_text;

const BUILT_IN: [(&str, &str); 4] = [
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    ("colour-blind", include_str!("../../themes/colour-blind.toml")),
    ("monochrome", include_str!("../../themes/monochrome.toml")),
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Colour(Color);

impl<'de> Deserialize<'de> for Colour {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(serde::de::Error::custom)
    }
}

impl From<Colour> for Style {
    fn from(colour: Colour) -> Self {
        Self::new().fg(colour.0)
    }
}

impl Colour {
    pub fn bold(self) -> Style {
        Style::from(self).bold()
    }
}

/// Colour is never the only signal: each state also has its own word or mark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Theme {
    pub text: Colour,
    pub dim: Colour,
    pub border: Colour,
    pub accent: Colour,
    pub good: Colour,
    pub bad: Colour,
    pub warning: Colour,
    /// For the arms, in order.
    #[serde(default = "usual_series")]
    series: [Colour; COLOURS],
}

fn usual_series() -> [Colour; COLOURS] {
    Theme::choose(Some("dark")).unwrap_or_default().series
}

impl Theme {
    /// The named theme or file; else `ROADRISK_THEME`; else monochrome under `NO_COLOR`; else dark.
    pub fn choose(name: Option<&str>) -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let name = name.map(str::to_owned).or(variable("ROADRISK_THEME"));
        let name =
            name.as_deref().unwrap_or(if variable("NO_COLOR").is_some() { "monochrome" } else { "dark" });
        let read = || match BUILT_IN.iter().find(|(known, _)| *known == name) {
            Some((_, text)) => Ok(toml::from_str(text)?),
            None if name.ends_with(".toml") => Ok(toml::from_str(&read_text(Path::new(name))?)?),
            None => Err(unknown("theme", name, BUILT_IN.map(|(name, _)| name))),
        };
        read().with_context(|| format!("cannot use theme `{name}`"))
    }

    /// That of the arm in this place.
    pub fn series(self, place: usize) -> Colour {
        self.series[place % COLOURS]
    }

    /// The built-in theme after this one, with its name.
    pub fn next(self) -> Result<(&'static str, Self)> {
        let current =
            BUILT_IN.iter().position(|(name, _)| Self::choose(Some(name)).is_ok_and(|theme| theme == self));
        let name = BUILT_IN[current.map_or(0, |index| (index + 1) % BUILT_IN.len())].0;
        Ok((name, Self::choose(Some(name))?))
    }
}
