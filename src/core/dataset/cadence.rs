//! How time is cut into the steps that models read and predict.

use chrono::{Datelike, Months, NaiveDate};
use serde::{Deserialize, Serialize};

use super::{DAYS_IN_YEAR, Day, Period};

/// Whether a time step is a day or a month.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cadence {
    /// 20 days in, 14 out.
    Daily,
    /// 12 months in, one out.
    Monthly,
}

impl Cadence {
    pub fn steps_in(self) -> usize {
        match self {
            Self::Daily => 20,
            Self::Monthly => 12,
        }
    }

    pub fn steps_out(self) -> usize {
        match self {
            Self::Daily => 14,
            Self::Monthly => 1,
        }
    }

    pub fn mean_days(self) -> f64 {
        match self {
            Self::Daily => 1.0,
            Self::Monthly => DAYS_IN_YEAR / 12.0,
        }
    }

    /// The step `offset` steps after the one that holds `day`.
    pub fn step(self, day: Day, offset: i32) -> Period {
        match self {
            Self::Daily => Period::starting(day + offset, 1),
            Self::Monthly => Period {
                first: month_start(day, offset),
                last: month_start(day, offset.saturating_add(1)) - 1,
            },
        }
    }

    /// The whole steps, at least one, that end with the one that holds `last` and come nearest to `days`.
    pub fn span_to(self, last: Day, days: i32) -> Period {
        match self {
            Self::Daily => Period::ending(last, days),
            Self::Monthly => {
                let months = (f64::from(days) / self.mean_days()).round().max(1.0) as i32;
                Period { first: month_start(last, 1 - months), last }
            }
        }
    }

    /// The steps that are read to predict from `start`.
    pub fn inputs(self, start: Day) -> impl Iterator<Item = Period> {
        (-(self.steps_in() as i32)..0).map(move |offset| self.step(start, offset))
    }

    /// The steps that are predicted from `start`.
    pub fn targets(self, start: Day) -> impl Iterator<Item = Period> {
        (0..self.steps_out() as i32).map(move |offset| self.step(start, offset))
    }

    /// The first day of the window that is `offset` back-to-back windows after the one from `start`.
    pub fn window_start(self, start: Day, offset: i32) -> Day {
        self.step(start, offset * self.steps_out() as i32).first
    }

    /// All the days that are predicted from `start`.
    pub fn window(self, start: Day) -> Period {
        Period { first: start, last: self.step(start, self.steps_out() as i32 - 1).last }
    }

    /// A step's place in its cycle, from zero: the day of the week, or the month of the year.
    pub fn season(self, step: Period) -> u32 {
        match self {
            Self::Daily => step.first.weekday(),
            Self::Monthly => step.first.date().month0(),
        }
    }
}

fn month_start(day: Day, offset: i32) -> Day {
    let first = (day - day.date().day0() as i32).date();
    let months = Months::new(offset.unsigned_abs());
    let moved = if offset < 0 { first.checked_sub_months(months) } else { first.checked_add_months(months) };
    moved.unwrap_or(NaiveDate::MIN).into()
}
