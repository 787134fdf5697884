//! Days, periods, and which days a set of records covers.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};

use super::Cadence;

pub const DAYS_IN_YEAR: f64 = 365.25;

/// A calendar day, counted from 1970-01-01.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "NaiveDate", into = "NaiveDate")]
pub struct Day(pub i32);

impl Day {
    pub fn from_ymd(year: i32, month: u32, day: u32) -> Option<Self> {
        NaiveDate::from_ymd_opt(year, month, day).map(Self::from)
    }

    pub fn date(self) -> NaiveDate {
        NaiveDate::from_epoch_days(self.0).unwrap_or(NaiveDate::MIN)
    }

    pub fn year(self) -> i32 {
        self.date().year()
    }

    /// Monday is 0 and Sunday 6.
    pub fn weekday(self) -> u32 {
        self.date().weekday().num_days_from_monday()
    }
}

impl From<NaiveDate> for Day {
    fn from(date: NaiveDate) -> Self {
        Self(date.to_epoch_days())
    }
}

impl From<Day> for NaiveDate {
    fn from(day: Day) -> Self {
        day.date()
    }
}

impl FromStr for Day {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let date = text.parse::<NaiveDate>().ok().filter(|date| date.year() >= 1000);
        date.map(Self::from).ok_or_else(|| anyhow::anyhow!("`{text}` is not a day written as 2019-12-31"))
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.date().fmt(f)
    }
}

impl fmt::Debug for Day {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Add<i32> for Day {
    type Output = Self;

    fn add(self, days: i32) -> Self {
        Self(self.0.saturating_add(days))
    }
}

impl Sub<i32> for Day {
    type Output = Self;

    fn sub(self, days: i32) -> Self {
        Self(self.0.saturating_sub(days))
    }
}

impl Sub for Day {
    type Output = i32;

    fn sub(self, earlier: Self) -> i32 {
        self.0.saturating_sub(earlier.0)
    }
}

/// The days from `first` to `last`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    pub first: Day,
    pub last: Day,
}

impl Period {
    pub fn starting(first: Day, days: i32) -> Self {
        Self { first, last: first + (days - 1) }
    }

    pub fn ending(last: Day, days: i32) -> Self {
        Self { first: last - (days - 1), last }
    }

    pub fn days(self) -> i32 {
        (self.last - self.first).saturating_add(1).max(0)
    }

    pub fn contains(self, day: Day) -> bool {
        self.first <= day && day <= self.last
    }

    /// Has no days when the two are apart.
    pub fn overlap(self, other: Self) -> Self {
        Self { first: self.first.max(other.first), last: self.last.min(other.last) }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} to {}", self.first, self.last)
    }
}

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
        let (first, last, to) = (*days.first()?, step_end(*days.last()?), to.map(step_end));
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
