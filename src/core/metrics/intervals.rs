//! Split conformal intervals, over every segment-step and over those with a crash.

use super::definition::{
    Computation, Definition, Direction, FRACTIONS, Jump, Margin, MetricUnit, NOT_NEGATIVE, Section,
};

pub const CONFORMAL_LEVEL: f64 = 0.9;

pub const COVERAGE: Definition = Definition {
    name: "coverage",
    section: Section::Intervals,
    direction: Direction::Higher,
    unit: MetricUnit::Percent,
    range: FRACTIONS,
    margin: Margin::OnePoint,
    jump: Jump::Threshold,
    computation: Computation::OfSample(|sample, calibration| Some(sample.mean(covers(calibration.radius?)))),
};

pub const WIDTH: Definition = Definition {
    name: "width",
    section: Section::Intervals,
    direction: Direction::Lower,
    unit: MetricUnit::Number,
    range: NOT_NEGATIVE,
    margin: Margin::HundredthOfBaseline,
    jump: Jump::Threshold,
    computation: Computation::OfSample(|sample, calibration| Some(sample.mean(width(calibration.radius?)))),
};

pub const COVERAGE_OF_CRASHES: Definition = Definition {
    name: "coverage:crash",
    computation: Computation::OfSample(|sample, calibration| {
        Some(sample.mean_of_events(covers(calibration.radius?)))
    }),
    ..COVERAGE
};

pub const WIDTH_AT_CRASHES: Definition = Definition {
    name: "width:crash",
    computation: Computation::OfSample(|sample, calibration| {
        Some(sample.mean_of_events(width(calibration.radius?)))
    }),
    ..WIDTH
};

fn covers(radius: f64) -> impl Fn(f64, f64) -> f64 {
    move |predicted, observed| f64::from((observed - predicted).abs() <= radius)
}

/// An interval stops at zero.
fn width(radius: f64) -> impl Fn(f64, f64) -> f64 {
    move |predicted, _observed| (predicted + radius).max(0.0) - (predicted - radius).max(0.0)
}
