//! The share of the crashes that the top of a list holds.

use serde::Serialize;

use super::estimates::Subject;
use crate::core::dataset::Period;
use crate::core::stats::{Histogram, TopK};

/// With fewer crashes, chance alone moves a share by more than 14 points either way.
pub const FEWEST_HELD_OUT: f64 = 50.0;

/// The share of the crashes on the sites at the top. For junctions it is a share of the crashes at junctions.
#[derive(Clone, Debug, Serialize)]
pub struct Headline {
    /// Of the network's length, or of its junctions.
    pub top: f64,
    /// Those that make up that share: the high-injury network.
    pub sites: usize,
    pub in_sample: f64,
    pub in_sample_period: Period,
    /// With the ranking made from the records before `held_out_period`. `None` where it would rest on too few crashes.
    pub held_out: Option<f64>,
    pub held_out_period: Period,
    /// Those that count, in that period. With unequal weights it is as many as would be equally precise.
    pub held_out_crashes: usize,
}

/// The share of the period's crashes on the top of a list with these `scores`, and the crashes that it rests on.
pub fn held_out(
    Subject { segments, sites, options, .. }: Subject,
    scores: Option<&[f64]>,
    period: Period,
) -> (Option<f64>, usize) {
    let totals = |power: i32| {
        sites.totals(&segments.dataset, period, |crash| options.weight(crash.casualties).powi(power))
    };
    let later = totals(1);
    let crashes = (later.all.powi(2) / totals(2).all.max(f64::MIN_POSITIVE)).round();
    let share = scores.filter(|_| crashes >= FEWEST_HELD_OUT).map(|scores| {
        let items = scores.iter().enumerate().map(|(site, &score)| (score, sites.cost(site)));
        let top = TopK::new(&Histogram::new(items.clone()), options.top / 100.0 * sites.whole_cost);
        top.caught(items.zip(later.by_site.iter().copied())).fair / later.all
    });
    (share.filter(|share| share.is_finite()), crashes as usize)
}
