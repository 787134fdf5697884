//! Checks on the measure itself: chance levels, and what else moves a window's score.

use chrono::Datelike;
use serde::Serialize;

use super::scores::mean_over_seeds;
use super::{ArmId, DatasetId, Scores};
use crate::core::dataset::{Day, Period};
use crate::core::experiment::FIRST_VERSION;
use crate::core::metrics::Metric;
use crate::core::stats::{Estimate, mean};

/// Whether an arm seems to have seen the crashes that it is scored on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LeakCheck {
    Passed,
    Failed,
}

/// One arm on one dataset, against chance, against the crash count, and on holidays.
#[derive(Clone, Debug, Serialize)]
pub struct Control {
    pub dataset: String,
    pub arm: String,
    pub windows: usize,
    pub mean: f64,
    pub step: Option<f64>,
    /// What a ranking with no knowledge scores, and the t test against it.
    pub chance: Option<f64>,
    pub chance_p: Option<f64>,
    /// For an arm on permuted records, and for any that scores more than an honest forecast could.
    pub leak_check: Option<LeakCheck>,
    /// The least-squares change in score for each further crash in a window.
    pub per_crash: Option<f64>,
    pub per_crash_p: Option<f64>,
    pub holiday_windows: usize,
    /// Their mean less the other windows', with Welch's test.
    pub holiday_difference: Option<f64>,
    pub holiday_p: Option<f64>,
}

pub fn controls(scores: &Scores, metric: &Metric) -> Vec<Control> {
    let mut rows = Vec::new();
    for dataset in scores.datasets() {
        let step = scores.whole_step(dataset).map(|step| step.min);
        for arm in scores.arms().filter(|&arm| !scores.grid(dataset, arm, metric).is_empty()) {
            rows.push(control(scores, dataset, arm, metric, step));
        }
    }
    rows
}

fn control(scores: &Scores, dataset: DatasetId, arm: ArmId, metric: &Metric, step: Option<f64>) -> Control {
    let grid = scores.grid(dataset, arm, metric);
    let values: Vec<f64> = grid.values().map(mean_over_seeds).collect();
    let mut holidays = Vec::new();
    let mut others = Vec::new();
    for (&window, &value) in grid.keys().zip(&values) {
        if has_holiday(scores.cadence().window(window)) {
            holidays.push(value);
        } else {
            others.push(value);
        }
    }
    let crashes: Option<Vec<f64>> =
        grid.keys().map(|&window| scores.facts(dataset, window).crashes).collect();
    let slope = crashes.and_then(|crashes| Estimate::of_slope(&crashes, &values));
    let chance = metric.share_chosen;
    let above_chance = chance
        .zip(Estimate::of_sample(&values))
        .map(|(chance, one)| Estimate { mean: one.mean - chance, ..one });
    // A constant's score differs from chance only by the rounding of the number of links chosen.
    let varies = |estimate: &Estimate| estimate.standard_error > 1e-12;
    let p = |estimate: Option<Estimate>| estimate.filter(varies).and_then(Estimate::p_value);
    Control {
        dataset: scores.dataset_name(dataset).to_owned(),
        arm: scores.label(arm).to_owned(),
        windows: values.len(),
        mean: mean(&values),
        step,
        chance,
        chance_p: p(above_chance),
        leak_check: leak_check(scores, dataset, arm),
        per_crash: slope.map(|slope| slope.mean),
        per_crash_p: p(slope),
        holiday_windows: holidays.len(),
        holiday_difference: Some(mean(&holidays) - mean(&others)).filter(|gap| gap.is_finite()),
        holiday_p: p(Estimate::of_gap(&holidays, &others)),
    }
}

fn leak_check(scores: &Scores, dataset: DatasetId, arm: ArmId) -> Option<LeakCheck> {
    if scores.is_likely_leak(dataset, arm) {
        return Some(LeakCheck::Failed);
    }
    scores.definition(arm).filter(|arm| arm.is_shuffled())?;
    // That version permuted only the targets, which no model can fail.
    if scores.versions.contains_key(FIRST_VERSION) {
        return None;
    }
    let metric = Metric::default();
    // Only the first of two twins ever has a crash, and a model may learn that.
    let chance = metric.share_chosen? * if scores.has_twins { 2.0 } else { 1.0 };
    Some(if scores.beats(dataset, arm, &metric, chance) { LeakCheck::Failed } else { LeakCheck::Passed })
}

/// Whether it holds a day from Christmas Eve to New Year's Day, or from Good Friday to Easter Monday.
fn has_holiday(period: Period) -> bool {
    (period.first.0..=period.last.0).map(Day).any(|day| {
        let is_near_easter = easter(day.year()).is_some_and(|sunday| (-2..=1).contains(&(day - sunday)));
        is_near_easter || matches!((day.date().month(), day.date().day()), (12, 24..) | (1, 1))
    })
}

/// The anonymous Gregorian computus.
fn easter(year: i32) -> Option<Day> {
    let cycle = year % 19;
    let century = year / 100;
    let within = year % 100;
    let moon = (19 * cycle + century - century / 4 - (century - (century + 8) / 25 + 1) / 3 + 15) % 30;
    let to_sunday = (32 + 2 * (century % 4) + 2 * (within / 4) - moon - within % 4) % 7;
    Some(Day::from_ymd(year, 3, 22)? + (moon + to_sunday - 7 * ((cycle + 11 * moon + 22 * to_sunday) / 451)))
}

#[cfg(test)]
mod tests {
    use super::super::ScoreRow;
    use super::*;

    #[test]
    fn the_leak_check_fails_an_arm_that_beats_chance_on_permuted_records() {
        let mut rows = Vec::new();
        for (arm, hit_rate) in [("count", 0.7), ("count:shuffle=yes", 0.23), ("eb:shuffle=yes", 0.35)] {
            for window in (0..26).map(|window| Day(14 * window)) {
                for (metric, value) in [("acchr@20", hit_rate), ("crashes", 30.0)] {
                    let (dataset, arm, metric) = ("a".into(), arm.into(), metric.into());
                    rows.push(ScoreRow { dataset, arm, seed: None, window, metric, value });
                }
            }
        }
        let rows = controls(&Scores::of_rows(rows).unwrap(), &Metric::default());
        let checks: Vec<_> = rows.iter().map(|row| row.leak_check).collect();
        assert_eq!(checks, [None, Some(LeakCheck::Passed), Some(LeakCheck::Failed)]);
    }

    #[test]
    fn holidays_are_christmas_and_easter() {
        assert_eq!(
            [1981, 2019, 2024].map(|year| easter(year).unwrap().to_string()),
            ["1981-04-19", "2019-04-21", "2024-03-31"]
        );
        let fortnight = |first: &str| has_holiday(Period::starting(first.parse().unwrap(), 14));
        assert_eq!(
            ["2023-12-10", "2023-12-11", "2024-01-02", "2024-04-01"].map(fortnight),
            [false, true, false, true]
        );
    }
}
