//! Scoring a forecast against the crashes of its window. Each metric is defined once, here.

mod afterwards;
mod ceiling;
mod classification;
mod crash_ranks;
mod definition;
mod discrimination;
mod errors;
mod facts;
mod hit_rate;
mod intervals;
mod metric;
mod outcome;

use std::collections::BTreeMap;

pub use afterwards::Afterwards;
pub use ceiling::ceilings;
pub use crash_ranks::CrashRanks;
pub use definition::{Calibration, Direction, MetricUnit, Section};
use definition::{Computation, Definition};
pub use facts::{CrashStep, WindowFacts};
pub use hit_rate::Credit;
pub use intervals::CONFORMAL_LEVEL;
pub use metric::Metric;
use metric::Variant;
pub use outcome::Outcome;

use super::dataset::Segments;
use super::stats::Sample;

/// The first is the default. Tables list them in this order.
const DEFINITIONS: &[Definition] = &[
    hit_rate::TOP_20,
    hit_rate::TOP_5,
    hit_rate::TOP_1,
    hit_rate::TOP_20_BY_LENGTH,
    discrimination::AUROC,
    discrimination::AVERAGE_PRECISION,
    errors::MAE,
    errors::RMSE,
    errors::MAPE,
    errors::ZERO_RATE,
    classification::BALANCED_ACCURACY,
    classification::PRECISION,
    classification::RECALL,
    classification::SPECIFICITY,
    classification::F1,
    intervals::COVERAGE,
    intervals::WIDTH,
    intervals::COVERAGE_OF_CRASHES,
    intervals::WIDTH_AT_CRASHES,
];

/// Every metric that the window can give, by name. `sample` is the outcome's.
pub fn score(
    outcome: &Outcome,
    sample: &Sample,
    segments: &Segments,
    calibration: Calibration,
) -> BTreeMap<String, f64> {
    let mut scores = BTreeMap::new();
    for definition in DEFINITIONS {
        let mut record = |variant: Variant, value: f64| {
            if value.is_finite() {
                scores.insert(variant.name_of(definition.name), value);
            }
        };
        match definition.computation {
            Computation::HitRate(budget) => {
                if let Some(rate) = hit_rate::hit_rate(outcome, segments, budget) {
                    record(Variant::Plain, rate.fair);
                    record(Variant::BestTies, rate.best);
                    record(Variant::WorstTies, rate.worst);
                }
            }
            Computation::Error(error) => {
                record(Variant::Plain, error(sample, 1.0));
                record(Variant::ZeroForecast, error(sample, 0.0));
            }
            Computation::OfSample(compute) => {
                if let Some(value) = compute(sample, calibration) {
                    record(Variant::Plain, value);
                }
            }
        }
    }
    scores
}

#[cfg(test)]
mod tests;
