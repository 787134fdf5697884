//! A metric as a user names it: a defined one, a variant of one, or a hit rate at any cut-off.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Serialize, Serializer};

use super::definition::{Budget, Computation, Definition, Direction, Jump, Margin, MetricUnit, Section};
use super::{Credit, DEFINITIONS, Outcome, hit_rate};
use crate::core::dataset::Segments;

const HIT_RATE_PREFIX: &str = "acchr@";
/// One crash's share of a window, where a file of scores does not give it.
const USUAL_STEP: f64 = 0.05;
/// A crash at the top of a day's ranking lifts a precision by about this share of a step, however low it was.
const LEAST_SHARE_OF_STEP: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Variant {
    Plain,
    BestTies,
    WorstTies,
    ZeroForecast,
}

impl Variant {
    pub fn name_of(self, stem: &str) -> String {
        match self {
            Self::Plain => stem.to_owned(),
            Self::BestTies => format!("{stem}:best"),
            Self::WorstTies => format!("{stem}:worst"),
            Self::ZeroForecast => format!("{stem}:zero"),
        }
    }
}

/// A metric's name, and how to read its values.
#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    name: String,
    pub direction: Direction,
    pub unit: MetricUnit,
    pub range: RangeInclusive<f64>,
    margin: Margin,
    jump: Jump,
    /// It moves in the steps of one crash.
    pub is_hit_rate: bool,
    /// For a plain hit rate, the share of the segments that it chooses.
    pub share_chosen: Option<f64>,
    /// For a hit rate with fair ties, by segments or by length.
    budget: Option<Budget>,
}

/// AccHR@20.
impl Default for Metric {
    fn default() -> Self {
        Self::of(&DEFINITIONS[0])
    }
}

impl Metric {
    fn of(definition: &Definition) -> Self {
        Self {
            name: definition.name.to_owned(),
            direction: definition.direction,
            unit: definition.unit,
            range: definition.range.clone(),
            margin: definition.margin,
            jump: definition.jump,
            is_hit_rate: matches!(definition.computation, Computation::HitRate(_)),
            share_chosen: match definition.computation {
                Computation::HitRate(Budget::Segments(share)) => Some(share),
                _ => None,
            },
            budget: match definition.computation {
                Computation::HitRate(budget) => Some(budget),
                _ => None,
            },
        }
    }

    /// The defined metrics of a section, without their variants.
    pub fn all_in(section: Section) -> Vec<Self> {
        DEFINITIONS.iter().filter(|definition| definition.section == section).map(Self::of).collect()
    }

    /// `None` for a name that roadrisk does not define.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        for metric in DEFINITIONS.iter().map(Self::of) {
            if metric.name == name {
                return Some(metric);
            }
            if let Some(zero) = metric.of_zero_forecast().filter(|zero| zero.name == name) {
                return Some(zero);
            }
        }
        let cut_off = name.strip_prefix(HIT_RATE_PREFIX)?;
        let share = |percent: &str| {
            percent
                .parse::<f64>()
                .ok()
                .filter(|&percent| percent > 0.0 && percent <= 100.0)
                .map(|percent| percent / 100.0)
        };
        let share_chosen = share(cut_off);
        let budget = share_chosen
            .map(Budget::Segments)
            .or(cut_off.strip_suffix("km").and_then(share).map(Budget::Length));
        Some(Self { name, share_chosen, budget, ..Self::default() })
    }

    /// On this percentage of the segments.
    pub fn hit_rate(percent: f64) -> Self {
        Self {
            name: format!("{HIT_RATE_PREFIX}{percent}"),
            share_chosen: Some(percent / 100.0),
            budget: Some(Budget::Segments(percent / 100.0)),
            ..Self::default()
        }
    }

    /// One that only a user's file of scores has, so that they must say which way is better.
    pub fn foreign(name: &str, direction: Direction) -> Self {
        Self {
            name: name.to_lowercase(),
            direction,
            unit: MetricUnit::Number,
            range: f64::NEG_INFINITY..=f64::INFINITY,
            margin: Margin::HundredthOfBaseline,
            jump: Jump::Error,
            is_hit_rate: false,
            share_chosen: None,
            budget: None,
        }
    }

    /// The same error, for a forecast of no crashes at all.
    pub fn of_zero_forecast(&self) -> Option<Self> {
        let definition = DEFINITIONS.iter().find(|definition| definition.name == self.name)?;
        matches!(definition.computation, Computation::Error(_))
            .then(|| Self { name: Variant::ZeroForecast.name_of(&self.name), ..self.clone() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether roadrisk can work it out from a forecast.
    pub fn is_computable(&self) -> bool {
        let stem = self.name.split(':').next().unwrap_or_default();
        self.budget.is_some() || DEFINITIONS.iter().any(|definition| definition.name == stem)
    }

    /// Whether it is a sum over the crashes of whether each was caught.
    pub fn has_credits(&self) -> bool {
        self.budget.is_some()
    }

    /// `None` unless it is a hit rate, the window has crashes and the forecast is finite.
    pub fn hit_rate_of(&self, outcome: &Outcome, segments: &Segments) -> Option<f64> {
        hit_rate::hit_rate(outcome, segments, self.budget?).map(|caught| caught.fair)
    }

    /// What each crash adds to a hit rate.
    pub fn credits(&self, outcome: &Outcome, segments: &Segments) -> Option<Vec<Credit>> {
        hit_rate::credits(outcome, segments, self.budget?)
    }

    /// The differences from a baseline with this mean that count as equivalent.
    pub fn default_margin(&self, baseline: f64) -> f64 {
        let margin = match self.margin {
            Margin::OnePoint => 0.01,
            Margin::HundredthOfBaseline => 0.01 * baseline.abs(),
            Margin::HundredthOfShortfall => 0.01 * (1.0 - baseline),
        };
        margin.max(f64::MIN_POSITIVE)
    }

    /// How far a rare event moves one window's score. `step` is one crash's share of a window, and the
    /// `mean` and `variance` are of an arm's windows.
    pub fn jump(&self, step: Option<f64>, mean: f64, variance: f64) -> f64 {
        match self.jump {
            // A share of n crashes has a variance of p(1 - p)/n, which gives 1/n.
            Jump::Hit => step.unwrap_or(variance / (mean * (1.0 - mean)).max(f64::MIN_POSITIVE)).min(1.0),
            Jump::Error => 2.0 * (variance * step.unwrap_or(USUAL_STEP)).sqrt(),
            Jump::Threshold => {
                let size = match self.unit {
                    MetricUnit::Percent => mean.max(LEAST_SHARE_OF_STEP),
                    MetricUnit::Number => mean,
                };
                (3.0 * variance.sqrt()).max(size * step.unwrap_or_default())
            }
        }
    }

    /// An interval that reaches this far each way says nothing of scores up to `highest`.
    pub fn useless_reach(&self, highest: f64) -> f64 {
        if self.range.end().is_finite() {
            (self.range.end() - self.range.start()) / 2.0
        } else {
            (highest - self.range.start()).max(f64::MIN_POSITIVE)
        }
    }

    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(*self.range.start(), *self.range.end())
    }

    /// To what two scores can differ by.
    pub fn clamp_difference(&self, difference: f64) -> f64 {
        let width = self.range.end() - self.range.start();
        difference.clamp(-width, width)
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Serialize for Metric {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.name)
    }
}
