//! Checks on the measure itself: chance levels, and what else moves a window's score.

use chrono::Datelike;
use serde::Serialize;

use super::scores::mean_over_seeds;
use super::{Metric, Scores};
use crate::core::dataset::{Day, Period};
use crate::core::experiment::CRASHES;
use crate::core::stats::{Estimate, mean};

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
    /// The least-squares change in score for each further crash in a window.
    pub per_crash: Option<f64>,
    pub per_crash_p: Option<f64>,
    pub holiday_windows: usize,
    /// Their mean less the other windows', with Welch's test.
    pub holiday_difference: Option<f64>,
    pub holiday_p: Option<f64>,
}

pub fn controls(scores: &Scores, metric: &str) -> Vec<Control> {
    let control = |(dataset, arm): (&String, &String)| {
        let windows: Vec<(Day, f64)> = scores
            .grid(dataset, arm, metric)
            .iter()
            .map(|(&window, seeds)| (window, mean_over_seeds(seeds)))
            .collect();
        let values: Vec<f64> = windows.iter().map(|(_, value)| *value).collect();
        let crashes: Option<Vec<f64>> =
            windows.iter().map(|(window, _)| scores.of_window(dataset, *window, CRASHES)).collect();
        let [holidays, others] = [true, false].map(|wanted| {
            let chosen =
                windows.iter().filter(|(window, _)| has_holiday(scores.cadence().window(*window)) == wanted);
            chosen.map(|(_, value)| *value).collect::<Vec<f64>>()
        });
        let (chance, slope) =
            (Metric::cutoff(metric), crashes.and_then(|crashes| Estimate::of_slope(&crashes, &values)));
        // A constant's score differs from chance only by the rounding of the number of links chosen.
        let varies = |estimate: &Estimate| estimate.standard_error > 1e-12;
        let above_chance = chance
            .zip(Estimate::of_sample(&values))
            .map(|(chance, one)| Estimate { mean: one.mean - chance, ..one });
        let p = |estimate: Option<Estimate>| estimate.filter(varies).and_then(Estimate::p_value);
        (!windows.is_empty()).then(|| Control {
            dataset: dataset.clone(),
            arm: arm.clone(),
            windows: windows.len(),
            mean: mean(&values),
            step: scores.whole_step(dataset).map(|step| step.min),
            chance,
            chance_p: p(above_chance),
            per_crash: slope.map(|slope| slope.mean),
            per_crash_p: p(slope),
            holiday_windows: holidays.len(),
            holiday_difference: Some(mean(&holidays) - mean(&others)).filter(|gap| gap.is_finite()),
            holiday_p: p(Estimate::of_gap(&holidays, &others)),
        })
    };
    scores
        .datasets
        .iter()
        .flat_map(|dataset| scores.arms.iter().map(move |arm| (dataset, arm)))
        .filter_map(control)
        .collect()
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
    let (cycle, century, within) = (year % 19, year / 100, year % 100);
    let moon = (19 * cycle + century - century / 4 - (century - (century + 8) / 25 + 1) / 3 + 15) % 30;
    let to_sunday = (32 + 2 * (century % 4) + 2 * (within / 4) - moon - within % 4) % 7;
    Some(Day::from_ymd(year, 3, 22)? + (moon + to_sunday - 7 * ((cycle + 11 * moon + 22 * to_sunday) / 451)))
}

#[cfg(test)]
mod tests {
    use super::*;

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
