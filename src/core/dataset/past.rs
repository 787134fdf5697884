//! The only view of a dataset that models get: it ends before a cut-off.

use super::{
    Casualties, Coverage, Crash, Day, Neighbours, Network, Period, Recorded, Segment, Segments, Source,
    Target,
};

/// The segments as they were known before a cutoff. Models read crashes only through it.
#[derive(Clone, Copy)]
pub struct Past<'a> {
    segments: &'a Segments,
    cutoff: Day,
}

impl Segments {
    /// What was known on the morning of `cutoff`.
    pub fn before(&self, cutoff: Day) -> Past<'_> {
        Past { segments: self, cutoff }
    }
}

impl<'a> Past<'a> {
    /// The first day that is not known.
    pub fn cutoff(self) -> Day {
        self.cutoff
    }

    /// An earlier view. It cannot move the cut-off forward.
    pub fn before(self, cutoff: Day) -> Self {
        Self { cutoff: cutoff.min(self.cutoff), ..self }
    }

    /// What a leak would do.
    #[cfg(test)]
    pub fn with_the_next(self, days: i32) -> Self {
        Self { cutoff: self.cutoff + days, ..self }
    }

    pub fn segments(self) -> &'a [Segment] {
        &self.segments.all
    }

    pub fn neighbours(self) -> &'a Neighbours {
        &self.segments.neighbours
    }

    pub fn recorded(self) -> Recorded {
        self.segments.dataset.recorded
    }

    /// It may reach past the cut-off, and says nothing of crashes.
    pub fn coverage(self) -> &'a Coverage {
        &self.segments.dataset.coverage
    }

    pub fn network(self) -> &'a Network {
        &self.segments.dataset.network
    }

    pub fn classes(self) -> &'a [String] {
        &self.segments.classes
    }

    /// The segments of each link. Link `l` has those from `l × copies`, and the first has its crashes.
    pub fn copies(self) -> usize {
        self.segments.copies
    }

    /// From a value for each link to one for each segment. A link's crashes all go to its first twin.
    pub fn on_first_twins(self, links: impl IntoIterator<Item = f64>) -> impl Iterator<Item = f64> {
        let copies = self.copies();
        links.into_iter().flat_map(move |link| [link, 0.0].into_iter().take(copies))
    }

    /// The positions of a source's covariates.
    pub fn covariates_from(self, source: Source) -> impl Iterator<Item = usize> + 'a {
        let all = self.segments.dataset.covariates.iter().enumerate();
        all.filter(move |(_, covariate)| covariate.source == source).map(|(index, _)| index)
    }

    pub fn covariate_name(self, index: usize) -> &'a str {
        &self.segments.dataset.covariates[index].name
    }

    /// As it stood before the cut-off; NaN where it is missing.
    pub fn covariate(self, index: usize, segment: usize) -> f32 {
        self.segments.dataset.covariates[index].before(self.cutoff, segment / self.copies())
    }

    /// The last `days` before the cut-off, or all the records. Records by month give whole months.
    pub fn lookback(self, days: Option<i32>) -> Period {
        let all = Period { first: self.segments.dataset.coverage.period.first, last: self.cutoff - 1 };
        days.map_or(all, |days| self.span_to(all.last, days))
    }

    /// The `days` that end on `last`. Records by month give whole months.
    pub fn span_to(self, last: Day, days: i32) -> Period {
        self.recorded().finest_cadence().span_to(last, days)
    }

    pub fn covered_days(self, period: Period) -> i32 {
        self.segments.dataset.coverage.days_within(self.known(period))
    }

    pub fn crashes(self, segment: usize, period: Period) -> &'a [(Day, Casualties)] {
        self.segments.crashes(segment, self.known(period))
    }

    pub fn all_crashes(self, period: Period) -> &'a [Crash] {
        self.segments.all_crashes(self.known(period))
    }

    /// Every segment's total over the period.
    pub fn totals(self, period: Period, target: Target) -> Vec<u32> {
        let mut totals = vec![0; self.segments().len()];
        for crash in self.all_crashes(period) {
            totals[crash.link as usize * self.copies()] += target.weight(crash.casualties);
        }
        totals
    }

    /// What turns a total of `target` into a number of crashes.
    pub fn crashes_per_unit(self, target: Target) -> f64 {
        if target == Target::Count {
            return 1.0;
        }
        let crashes = self.all_crashes(self.lookback(None));
        let units: f64 = crashes.iter().map(|crash| f64::from(target.weight(crash.casualties))).sum();
        crashes.len() as f64 / units.max(1.0)
    }

    fn known(self, period: Period) -> Period {
        Period { last: period.last.min(self.cutoff - 1), ..period }
    }
}
