use super::*;
use crate::core::dataset::{Cadence, Day, fixtures};
use crate::core::models::Forecast;

const CALIBRATED: Calibration = Calibration { threshold: Some(1.5), radius: Some(1.0) };

fn outcome(forecast: Vec<Vec<f64>>, window: i32) -> (Outcome, Segments) {
    let ends: Vec<_> = (0..5).map(|link| [link, link + 1]).collect();
    let dataset = fixtures::dataset(&ends, &[(100, 0), (100, 0), (100, 1), (100, 2), (103, 1)]);
    let segments = Segments::new(dataset, false);
    (Outcome::new(Forecast(forecast), &segments, Cadence::Daily, Day(window)), segments)
}

fn scored(forecast: Vec<Vec<f64>>, window: i32) -> BTreeMap<String, f64> {
    let (outcome, segments) = outcome(forecast, window);
    let scores = score(&outcome, &outcome.sample().unwrap(), &segments, CALIBRATED);
    assert_eq!(CrashRanks::of(&outcome).hit_rate(0.2, 5), scores.get("acchr@20").copied());
    scores
}

#[test]
fn days_with_crashes_count_equally() {
    let forecast = vec![vec![9.0, 1.0, 1.0, 1.0, 1.0]];
    assert_eq!(scored(forecast.clone(), 100)["acchr@20"], 0.25);
    let step = Some(CrashStep { min: 0.125, max: 0.5 });
    assert_eq!(outcome(forecast, 100).0.facts(), WindowFacts { crashes: Some(5.0), step });
}

#[test]
fn each_day_uses_its_own_ranking() {
    let mut forecast = vec![vec![9.0, 1.0, 1.0, 1.0, 1.0]; 14];
    forecast[3][1] = 10.0;
    assert_eq!(scored(forecast, 100)["acchr@20"], 0.75);
}

#[test]
fn a_constant_scores_a_fifth_between_its_worst_and_best() {
    let scores = scored(vec![vec![0.0; 5]], 100);
    assert_eq!(["acchr@20:worst", "acchr@20", "acchr@20:best"].map(|name| scores[name]), [0.0, 0.2, 0.75]);
}

#[test]
fn a_length_budget_ranks_per_metre_and_ties_a_score_proportional_to_length() {
    assert_eq!(scored(vec![vec![1.0, 1.5, 2.0, 2.5, 3.0]], 100)["acchr@20km"], 0.875);
    assert!((scored(vec![vec![0.1, 0.2, 0.3, 0.4, 0.5]], 100)["acchr@20km"] - 0.2).abs() < 1e-12);
}

#[test]
fn no_hit_rate_without_crashes_or_finite_scores() {
    assert!(!scored(vec![vec![1.0; 5]], 200).keys().any(|name| name.starts_with("acchr")));
    assert_eq!(outcome(vec![vec![1.0; 5]], 200).0.facts(), WindowFacts { crashes: Some(0.0), step: None });
    let (broken, _) = outcome(vec![vec![1.0, f64::NAN, 1.0, 1.0, 1.0]], 100);
    assert!(broken.sample().is_none() && CrashRanks::of(&broken).hit_rate(0.2, 5).is_none());
}

#[test]
fn every_score_is_of_a_known_metric_and_within_its_range() {
    let scores = scored(vec![vec![9.0, 2.0, 1.0, 0.0, 0.1]], 100);
    for (name, value) in &scores {
        assert!(Metric::named(name).unwrap().range.contains(value), "{name} is {value}");
    }
    assert!(DEFINITIONS.iter().all(|definition| scores.contains_key(definition.name)));
    assert!(
        WindowFacts::NAMES
            .into_iter()
            .chain(["failed", "auroc:zero"])
            .all(|name| Metric::named(name).is_none())
    );
}

#[test]
fn no_metric_prefers_a_poor_forecast_to_a_perfect_one() {
    let mut perfect = vec![vec![0.0; 5]; 14];
    perfect[0] = vec![4.0, 2.0, 2.0, 0.0, 0.0];
    perfect[3][1] = 2.0;
    // Half the size is exact, and the whole is above the threshold.
    let exact = perfect.iter().map(|step| step.iter().map(|count| count / 2.0).collect()).collect();
    let exact = scored(exact, 100);
    let called = scored(perfect, 100);
    let poor = scored(vec![vec![0.0, 0.0, 0.0, 9.0, 9.0]], 100);
    for definition in DEFINITIONS.iter().filter(|definition| definition.name != "width:crash") {
        let good = if definition.section == Section::Classification { &called } else { &exact };
        let gain = definition.direction.gain(good[definition.name] - poor[definition.name]);
        assert!(gain > 0.0, "{}", definition.name);
    }
}
