//! Where a window's crashes stood in the ranking.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::core::stats::top_count;

/// It gives the hit rate at any cut-off. Each entry is the segments above some crashes, the segments
/// tied with them, and their share of the window.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CrashRanks(Vec<(u32, u32, f64)>);

impl CrashRanks {
    pub fn of(outcome: &Outcome) -> Self {
        if outcome.rankings.is_empty() {
            return Self::default();
        }
        let mut shares = BTreeMap::new();
        for step in outcome.steps_with_crashes() {
            let ranking = &outcome.rankings[step.index % outcome.rankings.len()];
            for &(segment, count) in &outcome.truth[step.index] {
                let (above, tied) = ranking.place(outcome.forecast.step(step.index)[segment]);
                *shares.entry((above as u32, tied as u32)).or_insert(0.0) += count * step.share_of_one_crash;
            }
        }
        Self(shares.into_iter().map(|((above, tied), share)| (above, tied, share)).collect())
    }

    /// With this share of the segments chosen. `None` if there were no crashes.
    pub fn hit_rate(&self, share_chosen: f64, segments: usize) -> Option<f64> {
        let chosen = top_count(share_chosen, segments);
        let credit = |&(above, tied, share): &(u32, u32, f64)| {
            share * ((chosen - f64::from(above)) / f64::from(tied)).clamp(0.0, 1.0)
        };
        self.0.iter().map(credit).reduce(|sum, credit| sum + credit)
    }
}
