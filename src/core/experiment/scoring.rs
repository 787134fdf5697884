//! Scoring a forecast against the crashes of its window.

use std::collections::BTreeMap;

use crate::core::dataset::{Cadence, Day, Segments};
use crate::core::models::Forecast;
use crate::core::stats::{Budget, Credit, Selection, range};

pub const MAIN_METRIC: &str = "acchr@20";
pub const HIT_RATES: [(&str, Budget); 4] = [
    (MAIN_METRIC, Budget::Segments(0.20)),
    ("acchr@5", Budget::Segments(0.05)),
    ("acchr@1", Budget::Segments(0.01)),
    ("acchr@20km", Budget::Length(0.20)),
];
pub const CRASHES: &str = "crashes";
/// The least and most that one crash can move a window's hit rate.
pub const STEP_MIN: &str = "step:min";
pub const STEP_MAX: &str = "step:max";
/// One where the fit diverged or collapsed, and absent elsewhere.
pub const FAILED: &str = "failed";

/// A window with no crashes, or a forecast that is not finite, gets no hit rates.
pub fn score(
    forecast: &Forecast,
    segments: &Segments,
    cadence: Cadence,
    window: Day,
) -> BTreeMap<String, f64> {
    let crashes_in = |step| {
        let counts =
            (0..segments.all.len()).map(|segment| (segment, segments.crashes(segment, step).len() as f64));
        counts.filter(|(_, count)| *count > 0.0).collect::<Vec<_>>()
    };
    let steps: Vec<Vec<(usize, f64)>> = cadence.targets(window).map(crashes_in).collect();
    let totals: Vec<f64> =
        steps.iter().map(|crashes| crashes.iter().fold(0.0, |sum, (_, count)| sum + count)).collect();
    let mut scores = BTreeMap::from([(CRASHES.to_owned(), totals.iter().sum())]);

    // Each step with a crash has an equal share of the window, divided among its crashes.
    let busy: Vec<usize> = (0..steps.len()).filter(|&step| totals[step] > 0.0).collect();
    let weight = |step: usize| 1.0 / (totals[step] * busy.len() as f64);
    let Some((least, most)) = range(busy.iter().map(|&step| weight(step))) else { return scores };
    scores.extend([(STEP_MIN.to_owned(), least), (STEP_MAX.to_owned(), most)]);
    if !forecast.is_finite() {
        return scores;
    }
    let lengths: Vec<f64> = segments.all.iter().map(|segment| segment.length).collect();
    for (name, budget) in HIT_RATES {
        let tops: Vec<Selection> =
            forecast.0.iter().map(|values| Selection::new(values, &lengths, budget)).collect();
        let caught: Vec<(Credit, f64)> =
            busy.iter().map(|&step| (tops[step % tops.len()].caught(&steps[step]), totals[step])).collect();
        let rate = |part: fn(&Credit) -> f64| {
            caught.iter().map(|(credit, total)| part(credit) / total).sum::<f64>() / busy.len() as f64
        };
        scores.insert(name.to_owned(), rate(|credit| credit.fair));
        scores.insert(format!("{name}:best"), rate(|credit| credit.best));
        scores.insert(format!("{name}:worst"), rate(|credit| credit.worst));
    }
    scores
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::dataset::fixtures;

    fn scored(forecast: Vec<Vec<f64>>, window: i32) -> BTreeMap<String, f64> {
        let ends: Vec<_> = (0..5).map(|link| [link, link + 1]).collect();
        let dataset = fixtures::dataset(&ends, &[(100, 0), (100, 0), (100, 1), (100, 2), (103, 1)]);
        score(&Forecast(forecast), &Segments::new(&dataset, false), Cadence::Daily, Day(window))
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
    fn no_hit_rate_without_crashes_or_finite_scores() {
        assert_eq!(
            scored(vec![vec![1.0; 5]], 200).into_iter().collect::<Vec<_>>(),
            [(CRASHES.to_owned(), 0.0)]
        );
        assert!(!scored(vec![vec![1.0, f64::NAN, 1.0, 1.0, 1.0]], 100).contains_key(MAIN_METRIC));
    }
}
