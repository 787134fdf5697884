//! The days that the records cover.

use serde::{Deserialize, Serialize};

use super::{Day, Period};

/// The days on which a crash would have been recorded. A gap is unknown, not crash-free.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub period: Period,
    pub gaps: Vec<Period>,
}

impl Coverage {
    /// Of a town that has roads and no crash records, as it stands on `today`.
    pub fn nothing_before(today: Day) -> Self {
        Self { period: Period::starting(today, 0), gaps: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.period.days() == 0
    }

    pub fn days_within(&self, period: Period) -> i32 {
        let missing: i32 = self.gaps.iter().map(|gap| gap.overlap(period).days()).sum();
        self.period.overlap(period).days() - missing
    }

    pub fn gap_in(&self, period: Period) -> Option<Period> {
        self.gaps.iter().copied().find(|gap| gap.overlap(period).days() > 0)
    }
}
