//! The verdict on a difference.

use std::fmt;

use serde::Serialize;

use crate::core::metrics::Direction;
use crate::core::stats::Interval;

/// What a comparison says of an arm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Better,
    Worse,
    Equivalent,
    Undecided,
    /// It scores more than an honest forecast could.
    LikelyLeak,
}

impl Verdict {
    pub(super) fn of(difference: Interval, direction: Direction, margin: f64) -> Self {
        let gains = [difference.low, difference.high].map(|end| direction.gain(end));
        if gains.iter().all(|&gain| gain > 0.0) {
            Self::Better
        } else if gains.iter().all(|&gain| gain < 0.0) {
            Self::Worse
        } else if gains.iter().all(|gain| gain.abs() < margin) {
            Self::Equivalent
        } else {
            Self::Undecided
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::Equivalent => "equivalent",
            Self::Undecided => "undecided",
            Self::LikelyLeak => "likely leak",
        })
    }
}

/// What an undecided comparison lacks; `None` where there are already enough.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct SampleNeeded {
    pub windows_needed: Option<usize>,
    pub seeds_needed: Option<usize>,
    /// It would take about as many as a run may have, or more.
    #[serde(skip)]
    pub is_out_of_reach: bool,
}
