//! The days that the records cover. A day that they do not cover is unknown, not crash-free.

use chrono::Datelike;
use rayon::prelude::*;

use super::super::ImportOptions;
use super::super::rejects::Reason;
use super::{CrashFile, kept, kept_mut};
use crate::core::dataset::{Cadence, Coverage, DAYS_IN_YEAR, Day, Period};

/// A silence shorter than this may be a holiday or a lockdown.
const SHORTEST_GAP: i32 = 28;
/// A silence is a gap when this many records would be expected in it; chance gives one in e^25.
const MISSING_FROM_A_GAP: f64 = 25.0;
/// At either end of the records less proof is needed, since less is lost by a mistake.
const MISSING_FROM_AN_END: f64 = 10.0;
/// Stray dates are at most this share of all, and of what their days would usually hold.
const SHARE_OF_STRAYS: f64 = 0.01;
/// Records are thin below this share of the usual. The pandemic's worst half-years kept more.
const THIN: f64 = 1.0 / 3.0;
/// Reporting that was phased in reaches this share of the usual before it is complete.
const THIN_AT_FIRST: f64 = 0.5;
const FEWEST_THIN_MONTHS: usize = 6;
const FEWEST_THIN_MONTHS_AT_AN_END: usize = 2;

/// Rejects the rows with stray dates or in thin stretches, and returns the coverage. `None` without crashes.
pub fn settle(
    files: &mut [CrashFile],
    options: &ImportOptions,
    finest: Cadence,
    notes: &mut Vec<String>,
) -> Option<Coverage> {
    let mut days = Vec::new();
    for row in kept(files) {
        days.extend(std::iter::repeat_n(finest.step(row.day?, 0).first, row.count as usize));
    }
    days.par_sort_unstable();
    let mut records = Records { days, finest };
    let body = records.without_strays()?;
    records.days.retain(|&day| body.contains(day));
    let thin = if options.keep_thin { Vec::new() } else { records.thin_stretches() };
    for stretch in &thin {
        notes.push(format!(
            "{stretch} has {} crashes, far fewer than usual, so its records are taken as incomplete; --keep-thin uses them",
            records.within(*stretch)
        ));
    }
    records.days.retain(|&day| !thin.iter().any(|stretch| stretch.contains(day)));
    for row in kept_mut(files) {
        match row.day {
            Some(day) if !body.contains(day) => row.rejected = Some(Reason::StrayDate),
            Some(day) if thin.iter().any(|stretch| stretch.contains(day)) => {
                row.rejected = Some(Reason::ThinRecords)
            }
            _ => {}
        }
    }
    // Rows that missed the network still show that records were being kept on their days.
    let is_witness =
        |reason| !matches!(reason, Some(Reason::FutureDate | Reason::StrayDate | Reason::ThinRecords));
    let dated = || {
        files
            .iter()
            .flat_map(|file| &file.rows.all)
            .filter(|row| is_witness(row.rejected))
            .filter_map(|row| row.day)
    };
    let from = options.from.map(|from| finest.step(from - 1, 1).first).or(dated().min());
    let to = options.to.map(|to| finest.step(to + 1, -1).last).or(dated().max());
    let coverage = records.coverage(from?, to?, &thin)?;
    if let Some(to) = options.to.filter(|&to| finest.step(to + 1, -1).last > coverage.period.last) {
        notes.push(format!(
            "the records end on {}, so the days from then to {to} are not covered",
            coverage.period.last
        ));
    }
    Some(coverage)
}

struct Records {
    /// Of each crash, sorted. A record speaks for its whole step of `finest`.
    days: Vec<Day>,
    finest: Cadence,
}

impl Records {
    fn span(&self) -> Option<Period> {
        Some(Period { first: *self.days.first()?, last: self.finest.step(*self.days.last()?, 0).last })
    }

    fn within(&self, period: Period) -> usize {
        let before = |day: Day| self.days.partition_point(|&own| own < day);
        before(period.last + 1).saturating_sub(before(period.first))
    }

    /// Crashes a day, over the part of the period that lies within the records.
    fn rate(&self, period: Period) -> Option<f64> {
        let period = period.overlap(self.span()?);
        (period.days() > 0).then(|| self.within(period) as f64 / f64::from(period.days()))
    }

    fn year_around(day: Day) -> Period {
        Period::starting(day - 182, 365)
    }

    /// Each silence between two records, with the number of records before it.
    fn silences(&self) -> impl Iterator<Item = (usize, Period)> {
        let between =
            |pair: &[Day]| Period { first: self.finest.step(pair[0], 0).last + 1, last: pair[1] - 1 };
        let distinct = self.days.windows(2).enumerate().filter(|(_, pair)| pair[0] != pair[1]);
        distinct
            .map(move |(index, pair)| (index + 1, between(pair)))
            .filter(|(_, silence)| silence.days() >= SHORTEST_GAP)
    }

    /// What a silence would have held, by the quietest of the days before it, those after it, and the same
    /// season of other years. So a January with no cyclists is quiet, and not missing.
    fn expected_in(&self, silence: Period) -> f64 {
        let reach = silence.days().max(SHORTEST_GAP);
        let beside = [Period::ending(silence.first - 1, reach), Period::starting(silence.last + 1, reach)];
        let years_on = |years: i32| {
            Period::starting(silence.first + (f64::from(years) * DAYS_IN_YEAR) as i32, silence.days())
        };
        let other_years = (-5..=5).map(years_on).filter(|period| period.overlap(silence).days() == 0);
        let mut seasonal: Vec<f64> = other_years.filter_map(|period| self.rate(period)).collect();
        seasonal.sort_unstable_by(f64::total_cmp);
        let rates = beside
            .into_iter()
            .filter_map(|period| self.rate(period))
            .chain(seasonal.get(seasonal.len() / 2).copied());
        rates.reduce(f64::min).unwrap_or(0.0) * f64::from(silence.days())
    }

    /// The period that is left without the few records that lie far before or after the rest.
    fn without_strays(&self) -> Option<Period> {
        let span = self.span()?;
        let total = self.days.len();
        let few = (SHARE_OF_STRAYS * total as f64).max(3.0).min(total as f64 / 10.0) as usize;
        let (inner_first, inner_last) = (self.days[few], self.days[total - 1 - few]);
        let inner = Self { days: self.days[few..total - few].to_vec(), finest: self.finest };
        let mean_rate = inner.rate(Period { first: inner_first, last: inner_last }).unwrap_or(0.0);
        let mut body = span;
        for (before, silence) in self.silences() {
            // A winter can be long and silent, but comes every year.
            let expected = if silence.days() >= 365 {
                mean_rate * f64::from(silence.days())
            } else {
                inner.expected_in(silence)
            };
            let are_strays = |count: usize, beyond: Period| {
                count <= few
                    && expected >= MISSING_FROM_AN_END
                    && count as f64 <= (0.05 * mean_rate * f64::from(beyond.days())).max(2.0)
            };
            if are_strays(before, Period { first: span.first, last: silence.last }) {
                body.first = silence.last + 1;
            } else if body.last == span.last
                && are_strays(total - before, Period { first: silence.first, last: span.last })
            {
                body.last = silence.first - 1;
            }
        }
        Some(body)
    }

    /// Runs of months that hold some crashes, but far fewer than those months usually do.
    fn thin_stretches(&self) -> Vec<Period> {
        let Some(span) = self.span() else { return Vec::new() };
        let months = (0..).map(|offset| Cadence::Monthly.step(span.first, offset).overlap(span));
        let months: Vec<Period> = months.take_while(|month| month.days() > 0).collect();
        let season = |month: &Period| month.first.date().month0() as usize;
        // Each year weighs by its crashes, so that thin years have little say in what is usual.
        let mut crashes_and_days = [(0.0, 0.0); 12];
        for month in &months {
            let weight = self.rate(Self::year_around(month.first)).unwrap_or(0.0);
            crashes_and_days[season(month)].0 += weight * self.within(*month) as f64;
            crashes_and_days[season(month)].1 += weight * f64::from(month.days());
        }
        let usual = |month: &Period| {
            let (crashes, days) = crashes_and_days[season(month)];
            if days > 0.0 { f64::from(month.days()) * crashes / days } else { 0.0 }
        };
        let shortfalls: Vec<f64> =
            months.iter().map(|month| THIN_AT_FIRST * usual(month) - self.within(*month) as f64).collect();
        let mut stretches = Vec::new();
        for run in runs_above_zero(&shortfalls) {
            let stretch = Period { first: months[run.start].first, last: months[run.end - 1].last };
            let expected: f64 = months[run.clone()].iter().map(usual).sum();
            let found = self.within(stretch) as f64;
            let is_at_an_end = run.start == 0 || run.end == months.len();
            let is_long =
                run.len() >= if is_at_an_end { FEWEST_THIN_MONTHS_AT_AN_END } else { FEWEST_THIN_MONTHS };
            let share = if run.start == 0 && run.len() >= FEWEST_THIN_MONTHS { THIN_AT_FIRST } else { THIN };
            if is_long
                && found > 0.0
                && found < share * expected
                && expected - found >= 2.0 * MISSING_FROM_A_GAP
            {
                stretches.push(stretch);
            }
        }
        stretches
    }

    /// `from` and `to` stand, unless the records fall silent well within them.
    fn coverage(&self, from: Day, to: Day, thin: &[Period]) -> Option<Coverage> {
        let span = self.span()?;
        let to = self.finest.step(to, 0).last;
        let is_covered = |silence: Period| {
            self.expected_in(silence) < MISSING_FROM_AN_END
                && thin.iter().all(|stretch| stretch.overlap(silence).days() == 0)
        };
        let period = Period {
            first: if is_covered(Period { first: from, last: span.first - 1 }) {
                from.min(span.first)
            } else {
                span.first
            },
            last: if is_covered(Period { first: span.last + 1, last: to }) {
                to.max(span.last)
            } else {
                span.last
            },
        };
        let is_gap = |silence: &Period| {
            self.expected_in(*silence) >= MISSING_FROM_A_GAP
                || thin.iter().any(|stretch| stretch.overlap(*silence).days() > 0)
        };
        Some(Coverage { period, gaps: self.silences().map(|(_, silence)| silence).filter(is_gap).collect() })
    }
}

/// The stretches whose sums are as large as they can be, and above zero.
fn runs_above_zero(values: &[f64]) -> Vec<std::ops::Range<usize>> {
    let mut runs = Vec::new();
    let mut start = 0;
    while start < values.len() {
        let (mut sum, mut best, mut end) = (0.0, 0.0, start);
        for (index, value) in values.iter().enumerate().skip(start) {
            sum += value;
            // A run ends where its shortfall has been made good, or a year after it last grew.
            if sum <= 0.0 || index > end + 12 {
                break;
            }
            if sum > best {
                (best, end) = (sum, index + 1);
            }
        }
        runs.extend((end > start).then_some(start..end));
        start = end.max(start + 1);
    }
    runs
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::Poisson;

    use super::*;

    fn day(text: &str) -> Day {
        text.parse().unwrap()
    }

    /// Simulated from 2012 to 2019, with this many crashes expected on each day.
    fn records(seed: u64, rate: impl Fn(Day) -> f64) -> Records {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut days = Vec::new();
        for day in (day("2012-01-01").0..=day("2019-12-31").0).map(Day).filter(|&day| rate(day) > 0.0) {
            days.extend(std::iter::repeat_n(
                day,
                random.sample::<f64, _>(Poisson::new(rate(day)).unwrap()) as usize,
            ));
        }
        Records { days, finest: Cadence::Daily }
    }

    fn gaps(records: &Records) -> Vec<Period> {
        let span = records.span().unwrap();
        records.coverage(span.first, span.last, &[]).unwrap().gaps
    }

    #[test]
    fn sound_records_of_any_size_season_and_trend_are_left_whole() {
        let winter = |day: Day| {
            [0.0, 0.02, 0.3, 1.0, 2.0, 3.0, 3.0, 3.0, 2.0, 1.0, 0.5, 0.1][day.date().month0() as usize]
        };
        let lockdown =
            |day: Day| if day.year() == 2017 && (3..=5).contains(&day.date().month()) { 0.15 } else { 1.0 };
        let decline = |day: Day| 0.9f64.powi(day.year() - 2012);
        for seed in 0..20 {
            for scale in [0.02, 0.2, 2.0] {
                for shape in [&(|_| 1.0) as &dyn Fn(Day) -> f64, &winter, &lockdown, &decline] {
                    let records = records(seed, |day| scale * shape(day));
                    assert_eq!(records.without_strays(), records.span(), "{seed} {scale}");
                    assert_eq!([records.thin_stretches(), gaps(&records)], [[], []], "{seed} {scale}");
                }
            }
        }
    }

    #[test]
    fn a_missing_month_or_year_is_a_gap() {
        for missing in [Period::starting(day("2015-03-01"), 31), Period::starting(day("2015-01-01"), 365)] {
            let found = gaps(&records(1, |day| if missing.contains(day) { 0.0 } else { 3.0 }));
            assert!(found.len() == 1 && found[0].overlap(missing) == missing, "{found:?}");
        }
    }

    #[test]
    fn strays_do_not_stretch_the_period() {
        for scale in [0.05, 2.0] {
            let mut records = records(2, |_| scale);
            let span = records.span();
            records.days.extend(["1919-05-01", "2001-01-01", "2021-06-01", "2026-05-01"].map(day));
            records.days.sort();
            assert_eq!(records.without_strays(), span);
        }
    }

    #[test]
    fn years_of_partial_coverage_are_thin() {
        for thin in [["2012-01-01", "2015-12-31"], ["2015-01-01", "2015-12-31"], ["2019-09-01", "2019-12-31"]]
        {
            let thin = Period { first: day(thin[0]), last: day(thin[1]) };
            let records = records(3, |day| if thin.contains(day) { 0.1 } else { 2.0 });
            assert_eq!(records.thin_stretches(), [thin.overlap(records.span().unwrap())]);
        }
    }

    #[test]
    fn days_past_the_last_record_are_not_covered() {
        let last = |rate: f64| {
            let records = records(4, |own| if own > day("2019-12-05") { 0.0 } else { rate });
            records.coverage(day("2012-01-01"), day("2019-12-31"), &[]).unwrap().period.last
        };
        assert_eq!([last(25.0), last(0.05)], [day("2019-12-05"), day("2019-12-31")]);
    }
}
