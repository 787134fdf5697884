//! The features, and which of them a model asks for.

use crate::core::dataset::{Past, Period};

const HISTORY_DAYS: [i32; 10] = [7, 14, 30, 90, 365, 730, 1095, 1825, 2555, 3285];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Length,
    /// The day of the week, or the month of the year. It is the same for every segment.
    Season,
    /// The degree of the start (0) or end (1) junction.
    Degree(usize),
    /// The step's own crashes.
    Count,
    /// Crashes in this many days, up to the end of the step.
    History(i32),
    /// The step's casualties of one kind.
    Casualties(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct FeatureSet {
    /// The longest history, in days.
    pub history: i32,
}

impl FeatureSet {
    /// In the order of the paper's columns.
    pub fn list(self, past: Past) -> Vec<Feature> {
        let mut features =
            vec![Feature::Length, Feature::Season, Feature::Degree(0), Feature::Degree(1), Feature::Count];
        features.extend(HISTORY_DAYS.into_iter().filter(|&days| days < self.history).map(Feature::History));
        features.push(Feature::History(self.history));
        features.extend(past.recorded().kinds().map(Feature::Casualties));
        features
    }
}

impl Feature {
    /// The segment's own part of the value: zero for [`Feature::Season`].
    pub(super) fn value(self, past: Past, segment: usize, step: Period) -> f64 {
        match self {
            Self::Length => past.segments()[segment].length,
            Self::Season => 0.0,
            Self::Degree(end) => f64::from(past.segments()[segment].degrees[end]),
            Self::Count => past.crashes(segment, step).len() as f64,
            Self::History(days) => past.crashes(segment, Period::ending(step.last, days)).len() as f64,
            Self::Casualties(kind) => {
                past.crashes(segment, step).iter().map(|(_, hurt)| f64::from(hurt.0[kind])).sum()
            }
        }
    }

    /// Days that the records do not cover are unknown, not crash-free, so a history that reaches
    /// into them is scaled up to its full length.
    pub(super) fn coverage_factor(self, past: Past) -> f64 {
        match self {
            Self::History(days) => {
                f64::from(days) / f64::from(past.covered_days(past.lookback(Some(days))).max(1))
            }
            _ => 1.0,
        }
    }
}
