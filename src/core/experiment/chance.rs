//! Whether a fit fell to chance, which is how the replication study's networks failed.

use super::WindowResult;
use crate::core::dataset::{Cadence, Segments, Target};
use crate::core::metrics::{CrashRanks, Metric, Outcome};
use crate::core::models::Forecast;

/// A fit has fallen if it keeps less than this share of the count's lead over chance,
const LEAD_KEPT: f64 = 1.0 / 3.0;
/// and is behind the count by more than this many standard errors, so that few crashes accuse no fit.
const STANDARD_ERRORS: f64 = 2.5;

/// By AccHR@20 over its windows, beside a count of all earlier crashes.
pub(super) fn fell_to_chance(windows: &[WindowResult], segments: &Segments, cadence: Cadence) -> bool {
    let metric = Metric::default();
    let Some(chance) = metric.share_chosen else { return false };
    let mut lead = 0.0;
    let mut counts_lead = 0.0;
    let mut variance = 0.0;
    for window in windows {
        let past = segments.before(window.window);
        let counts = past.totals(past.lookback(None), Target::Count).into_iter().map(f64::from).collect();
        let counted = CrashRanks::of(&Outcome::new(Forecast(vec![counts]), segments, cadence, window.window));
        if let Some(&score) = window.scores.get(metric.name())
            && let Some(counted) = counted.hit_rate(chance, segments.all.len())
            && let Some(crashes) = window.facts.crashes
        {
            lead += score - chance;
            counts_lead += counted - chance;
            // The most that a share of this many crashes can have.
            variance += 0.25 / crashes;
        }
    }
    lead < LEAD_KEPT * counts_lead && counts_lead - lead > STANDARD_ERRORS * variance.sqrt()
}
