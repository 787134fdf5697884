//! What must be said of every metric.

use std::ops::RangeInclusive;

use crate::core::stats::Sample;

pub(super) const FRACTIONS: RangeInclusive<f64> = 0.0..=1.0;
pub(super) const NOT_NEGATIVE: RangeInclusive<f64> = 0.0..=f64::INFINITY;

pub(super) struct Definition {
    pub name: &'static str,
    pub section: Section,
    pub direction: Direction,
    pub unit: MetricUnit,
    pub range: RangeInclusive<f64>,
    pub margin: Margin,
    pub jump: Jump,
    pub computation: Computation,
}

/// The table of the metrics view that a metric is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Ranking,
    Errors,
    Classification,
    Intervals,
}

impl Section {
    pub const ALL: [Self; 4] = [Self::Ranking, Self::Errors, Self::Classification, Self::Intervals];
}

/// Which values of a metric are the better ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Higher,
    Lower,
}

impl Direction {
    /// A difference, turned so that above zero is better.
    pub fn gain(self, difference: f64) -> f64 {
        match self {
            Self::Higher => difference,
            Self::Lower => -difference,
        }
    }
}

/// How a metric's values are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricUnit {
    Percent,
    Number,
}

/// The differences that count as equivalent, unless the user says otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Margin {
    /// 0.01, for shares that use much of their range.
    OnePoint,
    /// For values whose size depends on how rare crashes are.
    HundredthOfBaseline,
    /// For shares that are always close to one.
    HundredthOfShortfall,
}

/// What moves a window's score seldom but far, so that a few windows may not show it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Jump {
    /// One crash, in a share of the window's crashes.
    Hit,
    /// One crash, in a sum of errors.
    Error,
    /// A threshold that falls elsewhere, or a crash at the very top of the ranking.
    Threshold,
}

#[derive(Clone, Copy)]
pub(super) enum Computation {
    /// It also has `:best` and `:worst`, for how the ties at the cut-off could fall.
    HitRate(Budget),
    /// Of the forecast times a factor. It also has `:zero`, for a forecast of no crashes at all.
    Error(fn(&Sample, f64) -> f64),
    /// `None`, or a value that is not finite, is no score.
    OfSample(fn(&Sample, Calibration) -> Option<f64>),
}

/// The share of the network that a hit rate may choose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Budget {
    Segments(f64),
    Length(f64),
}

/// What was settled on earlier periods that the model was not fitted on.
#[derive(Clone, Copy, Default)]
pub struct Calibration {
    /// A forecast at or above this calls a crash.
    pub threshold: Option<f64>,
    /// Half the width of a conformal interval.
    pub radius: Option<f64>,
}
