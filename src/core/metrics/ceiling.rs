//! The most that an honest ranking can expect to score.

use std::collections::BTreeMap;

use super::{Metric, Section};
use crate::core::dataset::{Day, Segments, Target};
use crate::core::stats::top_count;

/// Longer would blur the changes in a network, and shorter would loosen the ceiling.
const HINDSIGHT_DAYS: i32 = 5 * 365;

/// For each hit rate, the share of the crashes up to `last` on the segments that had the most of them.
/// That choice gains from the crashes' luck, so on average it beats knowing every true rate.
pub fn ceilings(segments: &Segments, last: Day) -> BTreeMap<String, f64> {
    let past = segments.before(last + 1);
    let mut totals = past.totals(past.lookback(Some(HINDSIGHT_DAYS)), Target::Count);
    totals.sort_unstable_by(|a, b| b.cmp(a));
    let all: u32 = totals.iter().sum();
    let mut ceilings = BTreeMap::new();
    for metric in Metric::all_in(Section::Ranking) {
        if let Some(share) = metric.share_chosen
            && all > 0
        {
            let caught: u32 = totals[..top_count(share, totals.len()) as usize].iter().sum();
            ceilings.insert(metric.to_string(), f64::from(caught) / f64::from(all));
        }
    }
    ceilings
}
