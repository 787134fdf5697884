//! Scoring a forecast against the crashes of its window.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::core::dataset::{Cadence, Day, Segments};
use crate::core::models::{Forecast, permutation};
use crate::core::stats::{Credit, Levels, Sample, Selection, range, top_count};

pub const MAIN_METRIC: &str = "acchr@20";
/// With the share of the segments that each may choose.
const BY_SEGMENT: [(&str, f64); 3] = [(MAIN_METRIC, 0.20), ("acchr@5", 0.05), ("acchr@1", 0.01)];
const BY_LENGTH: (&str, f64) = ("acchr@20km", 0.20);
pub const HIT_RATES: [&str; 4] = [BY_SEGMENT[0].0, BY_SEGMENT[1].0, BY_SEGMENT[2].0, BY_LENGTH.0];
/// Each also has a `:zero` twin, for a forecast of no crashes at all.
pub const ERRORS: [&str; 4] = ["mae", "rmse", "mape", "zero-rate"];
pub const RANKING: [&str; 2] = ["auroc", "average-precision"];
pub const CLASSIFICATION: [&str; 5] = ["balanced-accuracy", "precision", "recall", "specificity", "f1"];
pub const INTERVALS: [&str; 4] = ["coverage", "width", "coverage:crash", "width:crash"];
pub const CONFORMAL_LEVEL: f64 = 0.9;
pub const CRASHES: &str = "crashes";
/// The least and most that one crash can move a window's hit rate.
pub const STEP_MIN: &str = "step:min";
pub const STEP_MAX: &str = "step:max";
/// One where the fit diverged or collapsed, and absent elsewhere.
pub const FAILED: &str = "failed";

/// Where a window's crashes stood in the ranking, which gives the hit rate at any cut-off: the
/// segments above, the segments tied, and the crashes' share of the window.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Places(Vec<(u32, u32, f64)>);

impl Places {
    pub fn hit_rate(&self, share: f64, segments: usize) -> Option<f64> {
        let chosen = top_count(share, segments);
        let credit = |&(above, tied, weight): &(u32, u32, f64)| {
            weight * ((chosen - f64::from(above)) / f64::from(tied)).clamp(0.0, 1.0)
        };
        self.0.iter().map(credit).reduce(|sum, credit| sum + credit)
    }
}

/// A forecast beside what happened.
pub struct Outcome {
    pub forecast: Forecast,
    /// For each step, the segments that had crashes, and how many.
    truth: Vec<Vec<(usize, f64)>>,
    /// For each of the forecast's lists; none if it is not finite.
    rankings: Vec<Levels>,
}

/// What was settled on earlier periods that the model was not fitted on.
#[derive(Clone, Copy, Default)]
pub struct Calibration {
    pub threshold: Option<f64>,
    pub radius: Option<f64>,
}

impl Outcome {
    pub fn new(
        forecast: Forecast,
        segments: &Segments,
        cadence: Cadence,
        window: Day,
        is_shuffled: bool,
    ) -> Self {
        let mut destination = Vec::new();
        if is_shuffled {
            destination = vec![0; segments.all.len()];
            permutation(segments.all.len(), window)
                .into_iter()
                .enumerate()
                .for_each(|(to, from)| destination[from] = to);
        }
        let crashes_in = |step| {
            let mut counts = BTreeMap::new();
            for segment in
                segments.all_crashes(step).iter().map(|crash| crash.link as usize * segments.copies)
            {
                *counts.entry(destination.get(segment).copied().unwrap_or(segment)).or_insert(0.0) += 1.0;
            }
            Vec::from_iter(counts)
        };
        let lists = if forecast.is_finite() { &forecast.0[..] } else { &[] };
        let rankings =
            lists.iter().map(|values| Levels::new(values.iter().map(|&value| (value, 1.0)))).collect();
        Self { truth: cadence.targets(window).map(crashes_in).collect(), rankings, forecast }
    }

    /// Every segment on every step.
    pub fn sample(&self) -> Option<Sample> {
        let repeats = self.truth.len().checked_div(self.rankings.len())? as f64;
        let cells =
            self.rankings.iter().flat_map(Levels::iter).map(|(value, cells)| (value, cells * repeats));
        let events = self.truth.iter().enumerate().flat_map(|(step, crashes)| {
            crashes.iter().map(move |&(segment, count)| (self.forecast.step(step)[segment], count))
        });
        Some(Sample { cells: Levels::new(cells), events: events.collect() })
    }

    /// Each step with a crash has an equal share of the window, divided among its crashes. These are
    /// those steps, with the share of one crash.
    fn busy_steps(&self) -> Vec<(usize, f64)> {
        let totals = self.truth.iter().map(|crashes| crashes.iter().map(|(_, count)| count).sum::<f64>());
        let busy: Vec<(usize, f64)> = totals.enumerate().filter(|(_, total)| *total > 0.0).collect();
        busy.iter().map(|&(step, total)| (step, 1.0 / (total * busy.len() as f64))).collect()
    }

    pub fn places(&self) -> Places {
        let mut places = BTreeMap::new();
        for (step, weight) in self.busy_steps().into_iter().filter(|_| !self.rankings.is_empty()) {
            for &(segment, count) in &self.truth[step] {
                let (above, tied) =
                    self.rankings[step % self.rankings.len()].place(self.forecast.step(step)[segment]);
                *places.entry((above as u32, tied as u32)).or_insert(0.0) += count * weight;
            }
        }
        Places(places.into_iter().map(|((above, tied), weight)| (above, tied, weight)).collect())
    }

    /// A window with no crashes, or a forecast that is not finite, gets no hit rates.
    pub fn hit_rates(&self, segments: &Segments) -> BTreeMap<String, f64> {
        let crashes = self.truth.iter().flatten().fold(0.0, |sum, (_, count)| sum + count);
        let (mut scores, busy) = (BTreeMap::from([(CRASHES.to_owned(), crashes)]), self.busy_steps());
        let Some((least, most)) = range(busy.iter().map(|(_, weight)| *weight)) else { return scores };
        scores.extend([(STEP_MIN.to_owned(), least), (STEP_MAX.to_owned(), most)]);
        if self.rankings.is_empty() {
            return scores;
        }
        let mut rate =
            |name: &str, rankings: &[Levels], budget: f64, item: &dyn Fn(usize, usize) -> (f64, f64)| {
                let caught = |&(step, _): &(usize, f64)| {
                    let crashes =
                        self.truth[step].iter().map(|&(segment, count)| (item(step, segment), count));
                    let total: f64 = crashes.clone().map(|(_, count)| count).sum();
                    (Selection::new(&rankings[step % rankings.len()], budget).caught(crashes), total)
                };
                let caught: Vec<(Credit, f64)> = busy.iter().map(caught).collect();
                let mean = |part: fn(&Credit) -> f64| {
                    caught.iter().map(|(credit, total)| part(credit) / total).sum::<f64>() / busy.len() as f64
                };
                scores.insert(name.to_owned(), mean(|credit| credit.fair));
                scores.insert(format!("{name}:best"), mean(|credit| credit.best));
                scores.insert(format!("{name}:worst"), mean(|credit| credit.worst));
            };
        for (name, share) in BY_SEGMENT {
            rate(name, &self.rankings, top_count(share, segments.all.len()), &|step, segment| {
                (self.forecast.step(step)[segment], 1.0)
            });
        }
        // Single precision, so that a score proportional to length ties despite the division.
        let per_metre = |step: usize, segment: usize| {
            let length = segments.all[segment].length;
            (f64::from((self.forecast.step(step)[segment] / length) as f32), length)
        };
        let ranking = |step| Levels::new((0..segments.all.len()).map(|segment| per_metre(step, segment)));
        let rankings: Vec<Levels> = (0..self.rankings.len()).map(ranking).collect();
        rate(BY_LENGTH.0, &rankings, BY_LENGTH.1 * rankings[0].total(), &per_metre);
        scores
    }
}

/// Every metric but the hit rates. One that the sample cannot give is left out.
pub fn other_metrics(sample: &Sample, calibration: Calibration) -> impl Iterator<Item = (String, f64)> {
    let mut scores: Vec<(&str, f64)> = ERRORS.into_iter().zip(sample.errors(1.0)).collect();
    scores.extend(RANKING.into_iter().zip([sample.auroc(), sample.average_precision()]));
    if let Some(rates) = calibration
        .threshold
        .filter(|_| !sample.events.is_empty())
        .map(|threshold| sample.confusion(threshold))
    {
        scores.extend(CLASSIFICATION.into_iter().zip([
            rates.balanced_accuracy(),
            rates.precision,
            rates.recall,
            rates.specificity,
            rates.f1(),
        ]));
    }
    if let Some(radius) = calibration.radius {
        let covers = |predicted: f64, observed: f64| f64::from((observed - predicted).abs() <= radius);
        let width = |predicted: f64, _| predicted + radius - (predicted - radius).max(0.0);
        let figures = [
            sample.mean(covers),
            sample.mean(width),
            sample.mean_of_events(covers),
            sample.mean_of_events(width),
        ];
        scores.extend(INTERVALS.into_iter().zip(figures));
    }
    let zero =
        ERRORS.into_iter().zip(sample.errors(0.0)).map(|(name, value)| (format!("{name}:zero"), value));
    scores
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .chain(zero)
        .filter(|(_, value)| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::dataset::fixtures;

    fn scored(forecast: Vec<Vec<f64>>, window: i32) -> BTreeMap<String, f64> {
        let ends: Vec<_> = (0..5).map(|link| [link, link + 1]).collect();
        let dataset = fixtures::dataset(&ends, &[(100, 0), (100, 0), (100, 1), (100, 2), (103, 1)]);
        let segments = Segments::new(dataset, false);
        let outcome = Outcome::new(Forecast(forecast), &segments, Cadence::Daily, Day(window), false);
        let scores = outcome.hit_rates(&segments);
        assert_eq!(outcome.places().hit_rate(0.2, 5), scores.get(MAIN_METRIC).copied());
        scores
    }

    #[test]
    fn days_with_crashes_count_equally() {
        let scores = scored(vec![vec![9.0, 1.0, 1.0, 1.0, 1.0]], 100);
        assert_eq!(
            [MAIN_METRIC, CRASHES, STEP_MIN, STEP_MAX].map(|name| scores[name]),
            [0.25, 5.0, 0.125, 0.5]
        );
    }

    #[test]
    fn each_day_uses_its_own_ranking() {
        let mut forecast = vec![vec![9.0, 1.0, 1.0, 1.0, 1.0]; 14];
        forecast[3][1] = 10.0;
        assert_eq!(scored(forecast, 100)[MAIN_METRIC], 0.75);
    }

    #[test]
    fn a_constant_scores_a_fifth_between_its_worst_and_best() {
        let scores = scored(vec![vec![0.0; 5]], 100);
        assert_eq!(
            ["acchr@20:worst", MAIN_METRIC, "acchr@20:best"].map(|name| scores[name]),
            [0.0, 0.2, 0.75]
        );
    }

    #[test]
    fn a_length_budget_ranks_per_metre_and_ties_a_score_proportional_to_length() {
        assert_eq!(scored(vec![vec![1.0, 1.5, 2.0, 2.5, 3.0]], 100)["acchr@20km"], 0.875);
        assert!((scored(vec![vec![0.1, 0.2, 0.3, 0.4, 0.5]], 100)["acchr@20km"] - 0.2).abs() < 1e-12);
    }

    #[test]
    fn no_hit_rate_without_crashes_or_finite_scores() {
        assert_eq!(
            scored(vec![vec![1.0; 5]], 200).into_iter().collect::<Vec<_>>(),
            [(CRASHES.to_owned(), 0.0)]
        );
        assert!(!scored(vec![vec![1.0, f64::NAN, 1.0, 1.0, 1.0]], 100).contains_key(MAIN_METRIC));
    }
}
