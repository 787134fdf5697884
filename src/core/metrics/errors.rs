//! How far a forecast's counts are from the observed ones.

use super::definition::{
    Computation, Definition, Direction, FRACTIONS, Jump, Margin, MetricUnit, NOT_NEGATIVE, Section,
};
use crate::core::stats::Sample;

pub const MAE: Definition = Definition {
    name: "mae",
    section: Section::Errors,
    direction: Direction::Lower,
    unit: MetricUnit::Number,
    range: NOT_NEGATIVE,
    margin: Margin::HundredthOfBaseline,
    jump: Jump::Error,
    computation: Computation::Error(Sample::mean_absolute_error),
};

pub const RMSE: Definition =
    Definition { name: "rmse", computation: Computation::Error(Sample::root_mean_squared_error), ..MAE };

pub const MAPE: Definition = Definition {
    name: "mape",
    unit: MetricUnit::Percent,
    jump: Jump::Threshold,
    computation: Computation::Error(Sample::mean_relative_error),
    ..MAE
};

pub const ZERO_RATE: Definition = Definition {
    name: "zero-rate",
    section: Section::Errors,
    direction: Direction::Higher,
    unit: MetricUnit::Percent,
    range: FRACTIONS,
    margin: Margin::HundredthOfShortfall,
    jump: Jump::Error,
    computation: Computation::Error(Sample::true_zero_rate),
};
