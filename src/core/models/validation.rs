//! Scoring a network on its validation block while it trains.
//!
//! One forecast, made as the block begins, is scored on every period of it. That costs a third of one
//! training pass, where a forecast for each period would cost more than an epoch.

use std::collections::BTreeMap;

use burn::backend::Flex;
use burn::prelude::TensorData;
use serde::{Deserialize, Serialize};

use super::kernels::{Kernels, Likelihood, Matrix, SIMD_WIDTH, Targets, padded};
use super::logits::Logits;
use super::{Forecast, Task};
use crate::core::dataset::{Period, Target};
use crate::core::stats::{TopK, top_count};

const SHARE_CHOSEN: f64 = 0.2;

/// A network's scores on its validation block, after some epoch. Both are finite.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validated {
    /// By the network's own likelihood, on the scale of its training loss.
    pub loss: f32,
    /// AccHR@20.
    pub hit_rate: f32,
}

/// The crashes of a validation block.
pub struct Validation {
    steps: Vec<Step>,
}

struct Step {
    /// Which of a forecast's steps stands for it: one with the same day of the week.
    ahead: usize,
    crashes: BTreeMap<usize, Hit>,
}

/// What happened on one segment in one step.
#[derive(Clone, Copy, Default)]
struct Hit {
    crashes: u32,
    target: u32,
}

impl Validation {
    /// `None` if the block has no crashes.
    pub fn of(task: &Task, target: Target) -> Option<Self> {
        let past = task.until_test;
        let step = |period: Period| {
            let mut crashes: BTreeMap<usize, Hit> = BTreeMap::new();
            for crash in past.all_crashes(period) {
                let hit = crashes.entry(crash.link as usize * past.copies()).or_default();
                hit.crashes += 1;
                hit.target += target.weight(crash.casualties);
            }
            Step {
                ahead: (period.first - task.split.held_out_from) as usize % task.cadence.steps_out(),
                crashes,
            }
        };
        let periods = task.split.validation.iter().flat_map(|&start| task.cadence.targets(start));
        let steps: Vec<Step> = periods.map(step).collect();
        steps.iter().any(|step| !step.crashes.is_empty()).then_some(Self { steps })
    }

    /// `None` unless the loss and the forecast are finite.
    pub fn score(&self, forecast: &Forecast, loss: f32) -> Option<Validated> {
        (loss.is_finite() && forecast.is_finite())
            .then(|| Validated { loss, hit_rate: self.hit_rate(forecast) })
    }

    /// AccHR@20, of a forecast that is finite.
    pub fn hit_rate(&self, forecast: &Forecast) -> f32 {
        let top = |scores: &Vec<f64>| TopK::of_scores(scores, top_count(SHARE_CHOSEN, scores.len()));
        let tops: Vec<TopK> = forecast.0.iter().map(top).collect();
        let mut sum = 0.0;
        let mut steps = 0.0;
        for step in self.steps.iter().filter(|step| !step.crashes.is_empty()) {
            let mut caught = 0.0;
            let mut all = 0.0;
            for (&segment, hit) in &step.crashes {
                let chance = tops[step.ahead % tops.len()].chance(forecast.step(step.ahead)[segment]);
                caught += chance * f64::from(hit.crashes);
                all += f64::from(hit.crashes);
            }
            sum += caught / all;
            steps += 1.0;
        }
        (sum / steps) as f32
    }

    /// The mean over every segment and step. It is the loss of no crashes anywhere, put right where there were some.
    pub fn likelihood_loss(&self, logits: &Logits) -> f32 {
        let likelihood = logits.likelihood;
        let mut hits = Vec::new();
        for step in &self.steps {
            for (&segment, hit) in &step.crashes {
                hits.push((segment, step.ahead % logits.steps, likelihood.target(hit.target)));
            }
        }
        // The cells with crashes are packed into full rows.
        let blocks = likelihood.blocks();
        let mut packed = vec![0.0; blocks * padded(hits.len())];
        let mut observed = vec![-1.0; padded(hits.len())];
        for (cell, &(segment, ahead, target)) in hits.iter().enumerate() {
            observed[cell] = target;
            for block in 0..blocks {
                let at = (cell / SIMD_WIDTH * blocks + block) * SIMD_WIDTH + cell % SIMD_WIDTH;
                packed[at] = logits.get(segment, block, ahead);
            }
        }
        let unobserved = observed.iter().map(|&target| target.min(0.0)).collect();
        let added = summed_loss(packed.clone(), observed, SIMD_WIDTH, likelihood)
            - summed_loss(packed, unobserved, SIMD_WIDTH, likelihood);

        let width = padded(logits.steps);
        let quiet_row: Vec<f32> =
            (0..width).map(|step| if step < logits.steps { 0.0 } else { -1.0 }).collect();
        let quiet = summed_loss(logits.values.clone(), quiet_row.repeat(logits.rows()), width, likelihood);
        (quiet / logits.steps as f32 + added / self.steps.len() as f32) / logits.rows() as f32
    }

    /// The cross-entropy of where the crashes fell, for a forecast that is the same on every step.
    pub fn share_loss(&self, rates: &[f64]) -> f32 {
        let total: f64 = rates.iter().sum();
        let mut loss = 0.0;
        let mut all = 0.0;
        for (&segment, hit) in self.steps.iter().flat_map(|step| &step.crashes) {
            loss -= f64::from(hit.target) * (rates[segment] / total).ln();
            all += f64::from(hit.target);
        }
        (loss / all) as f32
    }
}

/// `counts` has rows of `width`, and is negative in the padding.
fn summed_loss(logits: Vec<f32>, counts: Vec<f32>, width: usize, likelihood: Likelihood) -> f32 {
    let rows = counts.len() / width;
    let matrix = |values: Vec<f32>| {
        let shape = [rows, values.len() / rows];
        Matrix::<Flex>::from_data(TensorData::new(values, shape), &Default::default())
    };
    let targets = Targets { counts: matrix(counts), weight: 1.0, likelihood };
    Flex::loss(matrix(logits), &targets).0.into_scalar()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::dataset::{Cadence, Day, Segments, fixtures};

    #[test]
    fn the_scores_are_those_of_every_step_taken_one_by_one() {
        let segments = Segments::new(fixtures::awkward(50, 3000), false);
        let task = Task::new(segments.before(Day(1400)), Cadence::Daily, &[Day(1220), Day(1310)]);
        let likelihood = Likelihood::ZeroInflatedTweedie { power: None };
        let values = (0..50 * 64).map(|at| (at * 7919 % 13) as f32 / 6.0 - 2.0).collect();
        let logits = Logits { values, width: 64, steps: 14, likelihood };
        let forecast = logits.means();

        let mut losses = Vec::new();
        let mut hit_rates = Vec::new();
        for day in task.split.validation.iter().flat_map(|&start| Cadence::Daily.targets(start)) {
            let ahead = (day.first - task.split.held_out_from) as usize % 14;
            let mut counts = vec![-1.0; 50 * 16];
            for (segment, total) in task.past.totals(day, Target::Severity).into_iter().enumerate() {
                counts[16 * segment + ahead] = total as f32;
            }
            losses.push(f64::from(summed_loss(logits.values.clone(), counts, 16, likelihood)) / 50.0);
            let scores = forecast.step(ahead);
            let chance = |link: u32| {
                let above = scores.iter().filter(|&&other| other > scores[link as usize]).count() as f64;
                let tied = scores.iter().filter(|&&other| other == scores[link as usize]).count() as f64;
                ((10.0 - above) / tied).clamp(0.0, 1.0)
            };
            let chances: Vec<f64> =
                task.past.all_crashes(day).iter().map(|crash| chance(crash.link)).collect();
            if !chances.is_empty() {
                hit_rates.push(crate::core::stats::mean(&chances));
            }
        }
        let validation = Validation::of(&task, Target::Severity).unwrap();
        let scored = validation.score(&forecast, validation.likelihood_loss(&logits)).unwrap();
        assert!((f64::from(scored.loss) - crate::core::stats::mean(&losses)).abs() < 1e-5);
        assert!((f64::from(scored.hit_rate) - crate::core::stats::mean(&hit_rates)).abs() < 1e-6);
    }
}
