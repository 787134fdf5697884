//! A forecast beside what happened.

use std::collections::BTreeMap;

use super::{CrashStep, WindowFacts};
use crate::core::dataset::{Cadence, Day, Segments};
use crate::core::models::Forecast;
use crate::core::stats::{Histogram, Sample, range};

/// One window's forecast and crashes, ready to be scored.
pub struct Outcome {
    pub forecast: Forecast,
    /// For each step, the segments that had crashes, and how many.
    pub(super) truth: Vec<Vec<(usize, f64)>>,
    /// For each of the forecast's lists; none if it is not finite.
    pub(super) rankings: Vec<Histogram>,
}

pub(super) struct StepWithCrashes {
    pub index: usize,
    pub crashes: f64,
    /// Each such step has an equal share of the window, which is divided among its crashes.
    pub share_of_one_crash: f64,
}

impl Outcome {
    pub fn new(forecast: Forecast, segments: &Segments, cadence: Cadence, window: Day) -> Self {
        let mut rankings = Vec::new();
        if forecast.is_finite() {
            for values in &forecast.0 {
                rankings.push(Histogram::new(values.iter().map(|&value| (value, 1.0))));
            }
        }
        Self { truth: truth(segments, cadence, window), rankings, forecast }
    }

    /// Every segment on every step. `None` if the forecast is not finite.
    pub fn sample(&self) -> Option<Sample> {
        let repeats = self.truth.len().checked_div(self.rankings.len())? as f64;
        let predictions =
            self.rankings.iter().flat_map(Histogram::iter).map(|(value, count)| (value, count * repeats));
        let mut events = Vec::new();
        for (step, crashes) in self.truth.iter().enumerate() {
            events.extend(crashes.iter().map(|&(segment, count)| (self.forecast.step(step)[segment], count)));
        }
        Some(Sample { predictions: Histogram::new(predictions), events })
    }

    pub fn facts(&self) -> WindowFacts {
        let steps = self.steps_with_crashes();
        WindowFacts {
            crashes: Some(steps.iter().fold(0.0, |sum, step| sum + step.crashes)),
            step: range(steps.iter().map(|step| step.share_of_one_crash))
                .map(|(min, max)| CrashStep { min, max }),
        }
    }

    pub(super) fn steps_with_crashes(&self) -> Vec<StepWithCrashes> {
        let count = self.truth.iter().filter(|crashes| !crashes.is_empty()).count() as f64;
        let mut steps = Vec::new();
        for (index, on_segments) in self.truth.iter().enumerate() {
            if !on_segments.is_empty() {
                let crashes: f64 = on_segments.iter().map(|(_, count)| count).sum();
                steps.push(StepWithCrashes { index, crashes, share_of_one_crash: 1.0 / (crashes * count) });
            }
        }
        steps
    }
}

fn truth(segments: &Segments, cadence: Cadence, window: Day) -> Vec<Vec<(usize, f64)>> {
    let mut truth = Vec::new();
    for step in cadence.targets(window) {
        let mut counts = BTreeMap::new();
        for crash in segments.all_crashes(step) {
            let segment = crash.link as usize * segments.copies;
            *counts.entry(segment).or_insert(0.0) += 1.0;
        }
        truth.push(Vec::from_iter(counts));
    }
    truth
}
