//! How the records before a fit's first test window are divided between training and validation.

use anyhow::Result;

use super::ArmOptions;
use super::options::{OptionInfo, option};
use crate::core::dataset::{Cadence, Coverage, Day, Period};

const VALIDATION_DAYS: i32 = 366;
/// The start of the records is only read as history, since nothing could be known of its first days.
const HISTORY_ONLY_DAYS: i32 = 90;
/// The periods that the scaling of features is taken from, where there are many.
const PERIODS_SAMPLED: usize = 8;

pub const PERIOD_OPTIONS: [OptionInfo; 2] = [
    option("train", "preset", "the preset's few periods, or all: every period before the validation block"),
    option("batch", "4", "with train=all, the periods in each of Adam's steps"),
];

/// Each list holds the first days of periods as long as a window, in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    /// Those that the preset trains on.
    pub instances: Vec<Day>,
    /// Those that no fit trains on: the last year, or the last half of shorter records, less the `instances`.
    pub validation: Vec<Day>,
    /// Where the validation block begins.
    pub held_out_from: Day,
    /// Every one before the validation block.
    pub all_periods: Vec<Day>,
}

impl Split {
    pub fn new(coverage: &Coverage, cadence: Cadence, instances: &[Day], test_from: Day) -> Self {
        let is_covered = |period: Period| coverage.days_within(period) == period.days();
        let history = (test_from - coverage.period.first).max(0);
        let earliest = test_from - VALIDATION_DAYS.min(history / 2);
        let mut validation = Vec::new();
        let mut start = cadence.window_start(test_from, -1);
        while start >= earliest {
            let window = cadence.window(start);
            let in_the_way = instances.iter().find(|&&one| cadence.window(one).overlap(window).days() > 0);
            if in_the_way.is_none() && is_covered(window) {
                validation.push(start);
            }
            start = cadence.window_start(*in_the_way.unwrap_or(&start), -1);
        }
        validation.reverse();

        let held_out_from = validation.first().copied().unwrap_or(test_from);
        let earlier = (1..).map(|back| cadence.window_start(held_out_from, -back));
        let mut all_periods: Vec<Day> = earlier
            .take_while(|&start| start >= coverage.period.first + HISTORY_ONLY_DAYS)
            .filter(|&start| is_covered(cadence.window(start)))
            .collect();
        all_periods.reverse();
        Self { instances: instances.to_vec(), validation, held_out_from, all_periods }
    }
}

/// Which periods a network learns from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Periods {
    /// All at once, in one step.
    OfPreset,
    All {
        batch: usize,
    },
}

impl Periods {
    pub fn new(options: &ArmOptions) -> Result<Self> {
        let all = Self::All { batch: options.number("batch", 1..=64)? };
        options.choice("train", &[("preset", Self::OfPreset), ("all", all)])
    }

    pub fn starts(self, split: &Split) -> &[Day] {
        match self {
            Self::OfPreset => &split.instances,
            Self::All { .. } => &split.all_periods,
        }
    }

    /// The periods of each step. Those of one step are spread over the years.
    pub fn mini_batches(self, split: &Split) -> Vec<Vec<Day>> {
        let starts = self.starts(split);
        let count = match self {
            Self::OfPreset => 1,
            Self::All { batch } => starts.len().div_ceil(batch),
        };
        (0..count).map(|first| starts.iter().copied().skip(first).step_by(count).collect()).collect()
    }

    /// Few enough to hold at once.
    pub fn sample(self, split: &Split) -> Vec<Day> {
        let starts = self.starts(split);
        let spacing = match self {
            Self::OfPreset => 1,
            Self::All { .. } => starts.len().div_ceil(PERIODS_SAMPLED).max(1),
        };
        starts.iter().copied().skip((starts.len() + spacing - 1) % spacing).step_by(spacing).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coverage(days: i32, gaps: &[Period]) -> Coverage {
        Coverage { period: Period::starting(Day(0), days), gaps: gaps.to_vec() }
    }

    #[test]
    fn validation_is_the_last_year_less_what_any_fit_trains_on() {
        let instances: Vec<Day> = (1..=6).rev().map(|back| Day(2000 - 90 * back)).collect();
        let gap = Period::starting(Day(1000), 30);
        let split = Split::new(&coverage(3000, &[gap]), Cadence::Daily, &instances, Day(2000));
        assert_eq!((split.validation.len(), split.validation[19]), (20, Day(1986)));
        assert_eq!((split.held_out_from, split.all_periods[0]), (Day(1660), Day(92)));
        let window = |start: &Day| Cadence::Daily.window(*start);
        for trained in split.instances.iter().chain(&split.all_periods).map(window) {
            assert!(split.validation.iter().all(|start| window(start).overlap(trained).days() == 0));
            assert_eq!(trained.overlap(gap).days(), 0);
        }
    }

    #[test]
    fn short_records_keep_half_for_training() {
        let split = Split::new(&coverage(500, &[]), Cadence::Daily, &[], Day(400));
        assert_eq!((split.held_out_from, split.validation.len(), split.all_periods.len()), (Day(204), 14, 8));
    }

    #[test]
    fn mini_batches_hold_every_period_once() {
        let split =
            Split::new(&coverage(3000, &[]), Cadence::Monthly, &[], Day::from_ymd(1977, 1, 1).unwrap());
        let batches = Periods::All { batch: 4 }.mini_batches(&split);
        assert!(batches.iter().all(|batch| (3..=4).contains(&batch.len())));
        let mut all = batches.concat();
        all.sort();
        assert_eq!((all.len(), &all), (69, &split.all_periods));
        assert_eq!(Periods::All { batch: 4 }.sample(&split).last(), all.last());
    }
}
