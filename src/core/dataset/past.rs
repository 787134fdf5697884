//! The only view of a dataset that models get: it ends before a cut-off.

use super::{Casualties, Day, Neighbours, Period, Recorded, Segment, Segments};

#[derive(Clone, Copy)]
pub struct Past<'a> {
    segments: &'a Segments,
    cutoff: Day,
}

impl<'a> Past<'a> {
    pub(super) fn new(segments: &'a Segments, cutoff: Day) -> Self {
        Self { segments, cutoff }
    }

    /// The first day that is not known.
    pub fn cutoff(self) -> Day {
        self.cutoff
    }

    /// An earlier view. It cannot move the cut-off forward.
    pub fn before(self, cutoff: Day) -> Self {
        Self { cutoff: cutoff.min(self.cutoff), ..self }
    }

    pub fn segments(self) -> &'a [Segment] {
        &self.segments.all
    }

    pub fn neighbours(self) -> &'a Neighbours {
        &self.segments.neighbours
    }

    pub fn recorded(self) -> Recorded {
        self.segments.recorded
    }

    /// The last `days` before the cut-off, or all the records.
    pub fn lookback(self, days: Option<i32>) -> Period {
        let all = Period { first: self.segments.coverage.period.first, last: self.cutoff - 1 };
        days.map_or(all, |days| Period::ending(all.last, days))
    }

    pub fn covered_days(self, period: Period) -> i32 {
        self.segments.coverage.days_within(self.known(period))
    }

    pub fn crashes(self, segment: usize, period: Period) -> &'a [(Day, Casualties)] {
        self.segments.crashes(segment, self.known(period))
    }

    /// The crashes of every segment in the period.
    pub fn counts(self, period: Period) -> Vec<u32> {
        (0..self.segments().len()).map(|segment| self.crashes(segment, period).len() as u32).collect()
    }

    fn known(self, period: Period) -> Period {
        Period { last: period.last.min(self.cutoff - 1), ..period }
    }
}
