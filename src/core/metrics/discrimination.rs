//! How well a forecast orders every segment-step, with no cut-off.

use super::definition::{Computation, Definition, Direction, FRACTIONS, Jump, Margin, MetricUnit, Section};

pub const AUROC: Definition = Definition {
    name: "auroc",
    section: Section::Ranking,
    direction: Direction::Higher,
    unit: MetricUnit::Percent,
    range: FRACTIONS,
    margin: Margin::OnePoint,
    jump: Jump::Hit,
    computation: Computation::OfSample(|sample, _| Some(sample.auroc())),
};

pub const AVERAGE_PRECISION: Definition = Definition {
    name: "average-precision",
    margin: Margin::HundredthOfBaseline,
    jump: Jump::Threshold,
    computation: Computation::OfSample(|sample, _| Some(sample.average_precision())),
    ..AUROC
};
