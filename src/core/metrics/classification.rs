//! Calling a crash wherever the forecast reaches the threshold that was chosen on validation.

use super::definition::{
    Calibration, Computation, Definition, Direction, FRACTIONS, Jump, Margin, MetricUnit, Section,
};
use crate::core::stats::{Confusion, Sample};

pub const BALANCED_ACCURACY: Definition = defined("balanced-accuracy", Margin::OnePoint, |sample, at| {
    Some(confusion(sample, at)?.balanced_accuracy())
});
pub const PRECISION: Definition =
    defined("precision", Margin::HundredthOfBaseline, |sample, at| Some(confusion(sample, at)?.precision));
pub const RECALL: Definition =
    defined("recall", Margin::OnePoint, |sample, at| Some(confusion(sample, at)?.recall));
pub const SPECIFICITY: Definition =
    defined("specificity", Margin::OnePoint, |sample, at| Some(confusion(sample, at)?.specificity));
pub const F1: Definition =
    defined("f1", Margin::HundredthOfBaseline, |sample, at| Some(confusion(sample, at)?.f1()));

const fn defined(
    name: &'static str,
    margin: Margin,
    compute: fn(&Sample, Calibration) -> Option<f64>,
) -> Definition {
    Definition {
        name,
        section: Section::Classification,
        direction: Direction::Higher,
        unit: MetricUnit::Percent,
        range: FRACTIONS,
        margin,
        jump: Jump::Threshold,
        computation: Computation::OfSample(compute),
    }
}

fn confusion(sample: &Sample, calibration: Calibration) -> Option<Confusion> {
    if sample.events.is_empty() {
        return None;
    }
    Some(sample.confusion(calibration.threshold?))
}
