//! Each site's predicted and expected crashes a year, from what was known at a cut-off.

use anyhow::{Result, ensure};

use super::sites::{JUNCTION_REACH, Sites};
use super::{Forecasts, RankBy, RankOptions, Unit};
use crate::core::dataset::{DAYS_IN_YEAR, Day, Past, Segments};
use crate::core::models::{Model, Prior};

/// Severity is mostly chance, so a site's own mix counts for half only at this many crashes.
const SEVERITY_PRIOR: f64 = 30.0;
/// Likewise for where along a link its crashes happen.
const POSITION_PRIOR: f64 = 3.0;
/// A reason that moves the prediction by less is not worth giving.
const LEAST_LOG_FACTOR: f64 = 0.15;

/// What is expected at each site, and the score that ranks it.
pub struct Estimates {
    pub predicted: Vec<f64>,
    pub expected: Vec<f64>,
    /// What the sites are sorted by.
    pub scores: Vec<f64>,
    prior: Prior,
}

impl Estimates {
    pub fn new(
        segments: &Segments,
        cutoff: Day,
        model: &dyn Model,
        forecasts: Forecasts,
        sites: &Sites,
        options: &RankOptions,
    ) -> Result<Self> {
        let past = segments.before(cutoff);
        let has_records = !past.coverage().is_empty();
        let (prior, forecast) =
            rayon::join(|| has_records.then(|| model.prior(past)), || forecasts(segments, cutoff));
        let records = past.lookback(None);
        let forecast = forecast?;
        // With no crashes of a site's own to look at, what is expected is what is predicted.
        let prior = prior.unwrap_or_else(|| Prior {
            rates: forecast.iter().map(|yearly| yearly / DAYS_IN_YEAR).collect(),
            reasons: Vec::new(),
        });
        let shares = end_shares(past, sites, options.unit);
        let mut predicted = vec![0.0; sites.list.len()];
        let mut expected = vec![0.0; sites.list.len()];
        for (link, end) in (0..forecast.len()).flat_map(|link| [(link, 0), (link, 1)]) {
            if let Some(site) = sites.at_end(past.network(), link, end) {
                let [usual, own] = shares[2 * link + end];
                predicted[site] += usual * prior.rates[link] * DAYS_IN_YEAR;
                expected[site] += own * forecast[link];
            }
        }
        let (weights, all_weight) = sites.totals(past, records, |hurt| options.weight(hurt));
        let (counts, all) = sites.totals(past, records, |_| 1.0);
        ensure!(all > 0.0 || !has_records, "there are no crashes before {}", past.cutoff());
        for site in (0..sites.list.len()).filter(|_| has_records) {
            predicted[site] *= all_weight / all;
            expected[site] *=
                (weights[site] + SEVERITY_PRIOR * all_weight / all) / (counts[site] + SEVERITY_PRIOR);
        }
        let score = |site: usize| match options.by {
            RankBy::Density => {
                expected[site] / (sites.list[site].length / 1000.0).max(shortest_km(options.unit))
            }
            RankBy::Expected => expected[site],
            RankBy::Excess => expected[site] - predicted[site],
        };
        Ok(Self { scores: (0..sites.list.len()).map(score).collect(), predicted, expected, prior })
    }

    pub fn reasons(&self, link: usize) -> Vec<(&'static str, f64)> {
        let mut reasons: Vec<_> = self
            .prior
            .reasons
            .iter()
            .map(|(reason, logs)| (*reason, logs[link]))
            .filter(|(_, log)| log.abs() > LEAST_LOG_FACTOR)
            .collect();
        reasons.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        reasons.into_iter().take(3).map(|(reason, log)| (reason, log.exp())).collect()
    }
}

/// A shorter site is ranked as if it were this long, or slivers would lead the list.
fn shortest_km(unit: Unit) -> f64 {
    match unit {
        Unit::Links => 0.05,
        Unit::Junctions => 1.0,
        Unit::Corridors => 0.4,
    }
}

/// For each end of each link, the share of the link's crashes that go to the site there: usually, and
/// given the link's own record.
fn end_shares(past: Past, sites: &Sites, unit: Unit) -> Vec<[f64; 2]> {
    let network = past.network();
    let links = past.segments().len();
    if unit != Unit::Junctions {
        return vec![[0.5; 2]; 2 * links];
    }
    let mut at_ends = vec![0.0; 2 * links];
    let mut on_links = vec![0.0; links];
    for crash in past.all_crashes(past.lookback(None)) {
        on_links[crash.link as usize] += 1.0;
        if let Some(end) = sites.end_of(network, crash) {
            at_ends[2 * crash.link as usize + end] += 1.0;
        }
    }
    let length = |link: usize| past.segments()[link].length;
    let zones: Vec<f64> = (0..2 * links)
        .map(|end| {
            sites.at_end(network, end / 2, end % 2).map_or(0.0, |_| JUNCTION_REACH.min(length(end / 2) / 2.0))
        })
        .collect();
    let [near, all, zone_metres] = [&at_ends, &on_links, &zones].map(|values| values.iter().sum::<f64>());
    // Crashes for each metre at junctions, and elsewhere.
    let dense = (near + 0.5) / zone_metres;
    let sparse = (all - near + 0.5) / ((0..links).map(length).sum::<f64>() - zone_metres).max(1.0);
    let share = |end: usize| {
        let link = end / 2;
        let both = zones[end] + zones[end ^ 1];
        let usual = dense * zones[end] / (dense * both + sparse * (length(link) - both));
        [usual, (at_ends[end] + POSITION_PRIOR * usual) / (on_links[link] + POSITION_PRIOR)]
    };
    (0..2 * links).map(share).collect()
}
