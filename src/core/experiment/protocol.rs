//! Walk-forward protocols: which periods are held out, and which instances each fit learns from.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::core::dataset::{Cadence, Coverage, Day, Period};
use crate::core::names::unknown;

/// Distances are in steps of the cadence.
pub struct Preset {
    pub name: &'static str,
    pub summary: &'static str,
    pub cadence: Cadence,
    pub arms: &'static [&'static str],
    pub windows: usize,
    window_spacing: i32,
    windows_per_fit: usize,
    /// The instances that the earliest fit learns from. Later fits add those that have ended since.
    first_instances: i32,
    instance_spacing: i32,
}

const PAPER: Preset = Preset {
    name: "paper",
    summary: "six fortnights 90 days apart, with a fresh fit for each",
    cadence: Cadence::Daily,
    arms: &["count", "eb", "gat-gru"],
    windows: 6,
    window_spacing: 90,
    windows_per_fit: 1,
    first_instances: 6,
    instance_spacing: 90,
};

/// The first is the default.
pub const PRESETS: &[Preset] = &[
    PAPER,
    Preset {
        name: "thorough",
        summary: "52 fortnights back to back, refitted every 26",
        windows: 52,
        window_spacing: 14,
        windows_per_fit: 26,
        ..PAPER
    },
];

/// One fit: the first days of its training instances and of the windows that it is scored on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fold {
    pub instances: Vec<Day>,
    pub windows: Vec<Day>,
}

impl Preset {
    pub fn named(name: Option<&str>) -> Result<&'static Self> {
        let Some(name) = name else { return Ok(&PRESETS[0]) };
        PRESETS
            .iter()
            .find(|preset| preset.name == name)
            .ok_or_else(|| unknown("preset", name, PRESETS.iter().map(|p| p.name)))
    }

    /// Counts `windows` back from the last covered day. Without `learned` arms, folds have no instances.
    pub fn folds(&self, coverage: &Coverage, windows: usize, learned: bool) -> Result<Vec<Fold>> {
        let folds = self.lay_out(coverage.period.last, windows, learned);
        let earliest =
            |folds: &[Fold]| self.span(*folds[0].instances.first().unwrap_or(&folds[0].windows[0])).first;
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
        for &start in folds.iter().flat_map(|fold| fold.instances.iter().chain(&fold.windows)) {
            let gap = coverage.gap_in(self.span(start));
            ensure!(
                gap.is_none(),
                "the records have a gap from {}, where the period from {start} needs them; import the missing days, or import again with --to before the gap",
                gap.map_or(String::new(), |gap| gap.to_string())
            );
        }
        Ok(folds)
    }

    /// The days that are read and predicted for a window or instance.
    fn span(&self, start: Day) -> Period {
        Period {
            first: self.moved(start, -(self.cadence.steps_in() as i32)),
            last: self.cadence.window(start).last,
        }
    }

    fn moved(&self, day: Day, steps: i32) -> Day {
        self.cadence.step(day, steps).first
    }

    fn lay_out(&self, last_day: Day, windows: usize, learned: bool) -> Vec<Fold> {
        let latest = self.moved(last_day + 1, -(self.cadence.steps_out() as i32));
        let starts: Vec<Day> =
            (0..windows as i32).rev().map(|back| self.moved(latest, -back * self.window_spacing)).collect();
        let fold = |windows: &[Day]| {
            let grid =
                (-self.first_instances..).map(|index| self.moved(starts[0], index * self.instance_spacing));
            let instances = grid.take_while(|&start| learned && self.cadence.window(start).last < windows[0]);
            Fold { instances: instances.collect(), windows: windows.to_vec() }
        };
        starts.chunks(self.windows_per_fit).map(fold).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(text: &str) -> Day {
        text.parse().unwrap()
    }

    fn coverage(first: &str, last: &str) -> Coverage {
        Coverage { period: Period { first: day(first), last: day(last) }, gaps: Vec::new() }
    }

    #[test]
    fn the_default_gives_the_papers_dates() {
        let folds = PAPER.folds(&coverage("2022-01-01", "2024-10-20"), 6, true).unwrap();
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
        let folds = Preset::named(Some("thorough"))
            .unwrap()
            .folds(&coverage("2009-01-01", "2018-12-31"), 52, true)
            .unwrap();
        let shape: Vec<_> = folds.iter().map(|fold| (fold.instances.len(), fold.windows.len())).collect();
        assert_eq!(shape, [(6, 26), (10, 26)]);
        assert_eq!((folds[0].windows[0], folds[1].windows[25]), (day("2017-01-03"), day("2018-12-18")));
    }

    #[test]
    fn short_records_and_gaps_are_refused_with_advice() {
        let error = PAPER.folds(&coverage("2022-01-02", "2024-10-20"), 6, true).unwrap_err().to_string();
        assert!(error.contains("from 2022-01-01") && error.contains("--windows 5"), "{error}");
        assert!(PAPER.folds(&coverage("2023-06-01", "2024-10-20"), 6, false).is_ok());

        let gaps = vec![Period::starting(day("2024-01-20"), 40)];
        let error =
            PAPER.folds(&Coverage { gaps, ..coverage("2020-01-01", "2024-10-20") }, 6, false).unwrap_err();
        assert!(error.to_string().contains("gap from 2024-01-20"));
    }
}
