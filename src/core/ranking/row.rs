//! One line of a ranking, and putting the lines in order.

use super::estimates::Estimates;
use super::sites::{Site, Sites};
use super::{RankOptions, Reason, Record};
use crate::core::dataset::Dataset;

/// Of the map: the very top, the rest of the high-injury network, the next, and the others.
pub const BANDS: usize = 4;

/// Rates are crashes a year, weighted by severity if that was asked for.
#[derive(Clone, Debug)]
pub struct Row {
    /// Tied sites share one.
    pub rank: usize,
    /// The same in any ranking of these sites.
    pub index: usize,
    pub site: Site,
    /// What it is ranked by.
    pub score: f64,
    /// Over the years that `observed` is.
    pub record: Record,
    pub observed: f64,
    /// For a site like this, from the other sites.
    pub predicted: f64,
    pub expected: f64,
    /// For the next twelve months. It needs two years of records.
    pub interval: Option<[f64; 2]>,
    /// There are none unless a regression made the ranking.
    pub reasons: Vec<Reason>,
    /// These two are of this site and all above it. The first is of the length, or of the junctions.
    pub share_of_network: f64,
    pub share_of_crashes: f64,
    /// One of [`BANDS`], by where its middle lies in the network's length or its junctions.
    pub band: usize,
}

/// The percentage at which each band but the last ends.
pub fn band_ends(top: f64) -> [f64; BANDS - 1] {
    [top / 5.0, top, (3.0 * top).min(100.0)]
}

impl Row {
    pub fn excess(&self) -> f64 {
        self.expected - self.predicted
    }

    /// Whether it is in the headline's share: the high-injury network.
    pub fn is_in_network(&self) -> bool {
        self.band < 2
    }

    pub fn why(&self, between: &str) -> String {
        let words = |Reason { cause, factor }: &Reason| {
            format!("×{factor:.*} {cause}", if *factor < 0.1 { 2 } else { 1 })
        };
        Vec::from_iter(self.reasons.iter().map(words)).join(between)
    }
}

/// With the best first.
pub(super) fn rows(
    dataset: &Dataset,
    mut sites: Sites,
    estimates: &Estimates,
    intervals: Option<Vec<[f64; 2]>>,
    mut reasons: Option<Vec<Vec<Reason>>>,
    options: &RankOptions,
) -> Vec<Row> {
    let mut records = vec![Record::empty(dataset.recorded); sites.list.len()];
    for (crash, site) in sites.crashes(dataset, estimates.period) {
        if let Some(site) = site {
            records[site].add(crash);
        }
    }
    let weights = sites.totals(dataset, estimates.period, |crash| options.weight(crash.casualties));
    let mut order = Vec::from_iter(0..sites.list.len());
    order.sort_by(|&a, &b| {
        estimates.scores[b]
            .total_cmp(&estimates.scores[a])
            .then(estimates.expected[b].total_cmp(&estimates.expected[a]))
    });
    let mut rows: Vec<Row> = Vec::with_capacity(order.len());
    let mut cost = 0.0;
    let mut weight = 0.0;
    for index in order {
        let score = estimates.scores[index];
        let middle = 100.0 * (cost + sites.cost(index) / 2.0) / sites.whole_cost;
        cost += sites.cost(index);
        weight += weights.by_site[index];
        rows.push(Row {
            rank: rows.last().filter(|last| last.score == score).map_or(rows.len() + 1, |last| last.rank),
            index,
            site: std::mem::take(&mut sites.list[index]),
            score,
            record: records[index],
            observed: estimates.observed[index],
            predicted: estimates.predicted[index],
            expected: estimates.expected[index],
            interval: intervals.as_ref().map(|all| all[index]),
            reasons: reasons.as_mut().map(|all| std::mem::take(&mut all[index])).unwrap_or_default(),
            share_of_network: (cost / sites.whole_cost).min(1.0),
            share_of_crashes: (weight / weights.all.max(f64::MIN_POSITIVE)).min(1.0),
            band: band_ends(options.top).into_iter().filter(|&end| middle > end).count(),
        });
    }
    rows
}
