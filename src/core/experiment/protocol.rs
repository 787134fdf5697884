//! Walk-forward protocols: which periods are held out, and which instances each fit learns from.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::core::dataset::{Cadence, Coverage, Day, Period};

/// Distances are in steps of the cadence.
#[derive(Clone, Copy)]
pub struct Protocol {
    pub cadence: Cadence,
    pub windows: usize,
    pub(super) window_spacing: i32,
    pub(super) windows_per_fit: usize,
    /// The instances that the earliest fit learns from. Later fits add those that have ended since.
    pub(super) first_instances: i32,
    pub(super) instance_spacing: i32,
    /// The periods just before a fit's first window, which it does not learn from.
    pub(super) validation: i32,
    /// Whether the records must also cover the steps that are read before each period.
    pub(super) needs_lead_in: bool,
}

/// One fit: the first days of its training instances, of the periods that set its thresholds and
/// intervals, and of the windows that it is scored on. Its validation block is derived from these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fold {
    pub instances: Vec<Day>,
    pub validation: Vec<Day>,
    pub windows: Vec<Day>,
}

impl Fold {
    /// The first day of each of its periods, in order.
    pub fn starts(&self) -> impl Iterator<Item = Day> {
        self.instances.iter().chain(&self.validation).chain(&self.windows).copied()
    }
}

impl Protocol {
    /// Counts `windows` back from the last covered day. Without `learned` arms, folds have no instances.
    pub fn folds(&self, coverage: &Coverage, windows: usize, learned: bool) -> Result<Vec<Fold>> {
        let folds = self.lay_out(coverage.period.last, windows, learned);
        let earliest = |folds: &[Fold]| {
            let Fold { instances, validation, windows } = &folds[0];
            self.span(*instances.first().unwrap_or(&windows[0])).first.min(validation[0])
        };
        if earliest(&folds) < coverage.period.first {
            let fits = |&fewer: &usize| {
                earliest(&self.lay_out(coverage.period.last, fewer, learned)) >= coverage.period.first
            };
            let advice = (1..windows)
                .take_while(fits)
                .last()
                .map_or(String::new(), |most| format!(", or use --windows {most}"));
            bail!(
                "too little history: {windows} windows{} need records from {}, and these cover {}; import earlier years{advice}",
                if learned { " and their training instances" } else { "" },
                earliest(&folds),
                coverage.period
            );
        }
        for start in folds.iter().flat_map(Fold::starts) {
            let gap = coverage.gap_in(self.span(start));
            ensure!(
                gap.is_none(),
                "the records have a gap from {}, where the period from {start} needs them; import the missing days, or import again with --to before the gap",
                gap.map_or(String::new(), |gap| gap.to_string())
            );
        }
        Ok(folds)
    }

    /// The fold of the window that starts on `cutoff`, with as many of its instances as the records have.
    pub fn fold_from(&self, cutoff: Day, coverage: &Coverage) -> Fold {
        let mut fold = self.lay_out(self.cadence.window(cutoff).last, 1, true).remove(0);
        fold.instances.retain(|&start| coverage.days_within(self.span(start)) == self.span(start).days());
        fold
    }

    /// The days that are read and predicted for a window or instance.
    fn span(&self, start: Day) -> Period {
        Period {
            first: self.moved(start, if self.needs_lead_in { -(self.cadence.steps_in() as i32) } else { 0 }),
            last: self.cadence.window(start).last,
        }
    }

    fn moved(&self, day: Day, steps: i32) -> Day {
        self.cadence.step(day, steps).first
    }

    pub(super) fn lay_out(&self, last_day: Day, windows: usize, learned: bool) -> Vec<Fold> {
        let latest = self.cadence.window_start(last_day + 1, -1);
        let starts: Vec<Day> =
            (0..windows as i32).rev().map(|back| self.moved(latest, -back * self.window_spacing)).collect();
        let fold = |windows: &[Day]| {
            let grid =
                (-self.first_instances..).map(|index| self.moved(starts[0], index * self.instance_spacing));
            let validation: Vec<Day> =
                (-self.validation..0).map(|back| self.cadence.window_start(windows[0], back)).collect();
            let instances =
                grid.take_while(|&start| learned && self.cadence.window(start).last < validation[0]);
            Fold { instances: instances.collect(), validation, windows: windows.to_vec() }
        };
        starts.chunks(self.windows_per_fit).map(fold).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::Preset;
    use super::*;

    fn protocol(preset: &str) -> Protocol {
        Preset::named(Some(preset)).unwrap().protocol(false)
    }

    fn day(text: &str) -> Day {
        text.parse().unwrap()
    }

    fn coverage(first: &str, last: &str) -> Coverage {
        Coverage { period: Period { first: day(first), last: day(last) }, gaps: Vec::new() }
    }

    #[test]
    fn the_default_gives_the_papers_dates() {
        let folds = protocol("paper").folds(&coverage("2022-01-01", "2024-10-20"), 6, true).unwrap();
        let windows: Vec<_> = folds.iter().map(|fold| fold.windows[0].to_string()).collect();
        assert_eq!(
            windows,
            ["2023-07-15", "2023-10-13", "2024-01-11", "2024-04-10", "2024-07-09", "2024-10-07"]
        );
        assert_eq!(folds.iter().map(|fold| fold.instances.len()).collect::<Vec<_>>(), [6, 7, 8, 9, 10, 11]);
        assert_eq!((folds[5].instances[0], folds[5].instances[10]), (day("2022-01-21"), day("2024-07-09")));
    }

    #[test]
    fn thorough_refits_on_instances_that_have_ended() {
        let folds = protocol("thorough").folds(&coverage("2009-01-01", "2018-12-31"), 52, true).unwrap();
        let shape: Vec<_> = folds.iter().map(|fold| (fold.instances.len(), fold.windows.len())).collect();
        assert_eq!(shape, [(6, 26), (10, 26)]);
        assert_eq!((folds[0].windows[0], folds[1].windows[25]), (day("2017-01-03"), day("2018-12-18")));
    }

    #[test]
    fn warsaw_splits_one_year_into_eight_two_and_two() {
        let folds = protocol("warsaw").folds(&coverage("2024-01-01", "2024-12-31"), 2, true).unwrap();
        let months = |numbers: std::ops::RangeInclusive<u32>| {
            numbers.map(|month| Day::from_ymd(2024, month, 1).unwrap()).collect()
        };
        assert_eq!(
            folds,
            [Fold { instances: months(1..=8), validation: months(9..=10), windows: months(11..=12) }]
        );
    }

    #[test]
    fn short_records_and_gaps_are_refused_with_advice() {
        let error =
            protocol("paper").folds(&coverage("2022-01-02", "2024-10-20"), 6, true).unwrap_err().to_string();
        assert!(error.contains("from 2022-01-01") && error.contains("--windows 5"), "{error}");
        assert!(protocol("paper").folds(&coverage("2023-06-01", "2024-10-20"), 6, false).is_ok());

        let gaps = vec![Period::starting(day("2024-01-20"), 40)];
        let error = protocol("paper")
            .folds(&Coverage { gaps, ..coverage("2020-01-01", "2024-10-20") }, 6, false)
            .unwrap_err();
        assert!(error.to_string().contains("gap from 2024-01-20"));
    }

    #[test]
    fn a_gap_in_the_validation_months_is_refused() {
        let gaps = vec![Period { first: day("2024-09-01"), last: day("2024-10-31") }];
        let coverage = Coverage { gaps, ..coverage("2024-01-01", "2024-12-31") };
        for learned in [false, true] {
            let error = protocol("warsaw").folds(&coverage, 2, learned).unwrap_err();
            assert!(error.to_string().contains("gap from 2024-09-01"), "{error}");
        }
    }
}
