//! The days that the records cover.

use serde::{Deserialize, Serialize};

use super::{Cadence, Day, Period};

/// The days on which a crash would have been recorded. A gap is unknown, not crash-free.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub period: Period,
    pub gaps: Vec<Period>,
}

/// A silence shorter than this may be a holiday or a lockdown.
const SHORTEST_GAP: i32 = 28;
/// A silence is a gap when this many records would be expected in it; chance gives one in e^25.
const RECORDS_MISSING_FROM_A_GAP: f64 = 25.0;

impl Coverage {
    /// Works out the coverage from the sorted days of the records, within the bounds that the user
    /// gave. A record speaks for its whole step of `finest`. `None` without records.
    pub fn infer(days: &[Day], from: Option<Day>, to: Option<Day>, finest: Cadence) -> Option<Self> {
        let step_end = |day: Day| finest.step(day, 0).last;
        let first = *days.first()?;
        let last = step_end(*days.last()?);
        let to = to.map(step_end);
        let is_gap = |silence: Period| {
            let inside = Period { first, last }.overlap(silence).days();
            let daily = days.len() as f64 / f64::from(last - first + 1 - inside);
            silence.days() >= SHORTEST_GAP && daily * f64::from(silence.days()) >= RECORDS_MISSING_FROM_A_GAP
        };
        let period = Period {
            first: from.filter(|&from| !is_gap(Period { first: from, last: first - 1 })).unwrap_or(first),
            last: to.filter(|&to| !is_gap(Period { first: last + 1, last: to })).unwrap_or(last),
        };
        let silences = days.windows(2).map(|pair| Period { first: step_end(pair[0]) + 1, last: pair[1] - 1 });
        Some(Self { period, gaps: silences.filter(|&silence| is_gap(silence)).collect() })
    }

    pub fn days_within(&self, period: Period) -> i32 {
        let missing: i32 = self.gaps.iter().map(|gap| gap.overlap(period).days()).sum();
        self.period.overlap(period).days() - missing
    }

    pub fn gap_in(&self, period: Period) -> Option<Period> {
        self.gaps.iter().copied().find(|gap| gap.overlap(period).days() > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_year_is_a_gap_and_a_quiet_month_in_a_village_is_not() {
        let city: Vec<_> = (0..365).chain(730..1095).map(Day).collect();
        let coverage = Coverage::infer(&city, None, None, Cadence::Daily).unwrap();
        assert_eq!(coverage.gaps, [Period { first: Day(365), last: Day(729) }]);
        assert_eq!(coverage.days_within(Period::ending(Day(799), 1000)), 365 + 70);

        let village: Vec<_> = (0..30).map(|n| Day(n * 40)).collect();
        assert_eq!(Coverage::infer(&village, None, None, Cadence::Daily).unwrap().gaps, []);
    }

    #[test]
    fn a_bound_far_past_the_records_does_not_make_crash_free_days() {
        let days: Vec<_> = (0..365).map(Day).collect();
        let last = |to| Coverage::infer(&days, None, Some(Day(to)), Cadence::Daily).unwrap().period.last;
        assert_eq!(last(367), Day(367));
        assert_eq!(last(900), Day(364));
    }
}
