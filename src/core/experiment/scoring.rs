//! Scoring a fit on its windows.

use anyhow::Result;

use super::{FittedCell, Fold, Health, WindowResult};
use crate::core::dataset::Day;
use crate::core::metrics::{Afterwards, CONFORMAL_LEVEL, Calibration, CrashRanks, Metric, score};
use crate::core::models::{Arm, Forecast};
use crate::core::stats::{Sample, mean};

impl FittedCell<'_> {
    /// Every metric on each of the fold's windows, with the `extra` one, and what the forecasts show of its health.
    pub fn score(
        &self,
        arm: &Arm,
        fold: &Fold,
        extra: Option<&Metric>,
    ) -> Result<(Vec<WindowResult>, Health)> {
        let Self { segments, cadence, .. } = *self;
        let is_covered = |start: &&Day| segments.dataset.coverage.gap_in(cadence.window(**start)).is_none();
        let mut earlier: Vec<Sample> = Vec::new();
        for &start in fold.validation.iter().filter(is_covered) {
            match self.outcome(start) {
                // A file may have no forecast for these, and then gets no threshold or interval.
                Err(_) if arm.has_predictions() => {}
                outcome => earlier.extend(outcome?.sample()),
            }
        }
        let threshold = Sample::joined(&earlier).best_threshold();
        let mut latest = earlier.pop();
        let mut health = if self.fit.diverged { Health::Diverged } else { Health::Sound };
        let mut windows = Vec::new();
        for &window in &fold.windows {
            let outcome = self.outcome(window)?;
            if !outcome.forecast.is_finite() {
                health = Health::Diverged;
            } else if !self.fit.networks.is_empty() && outcome.forecast.is_flat() {
                health = health.max(Health::Collapsed);
            }
            let radius = latest.and_then(|earlier| earlier.conformal_radius(CONFORMAL_LEVEL));
            latest = outcome.sample();
            let calibration = Calibration { threshold, radius };
            let mut scores = latest
                .as_ref()
                .map(|sample| score(&outcome, sample, segments, calibration))
                .unwrap_or_default();
            if let Some(metric) = extra
                && let Some(rate) = metric.hit_rate_of(&outcome, segments)
            {
                scores.insert(metric.name().to_owned(), rate);
            }
            let mut afterwards = None;
            if arm.is_outside() {
                afterwards = Afterwards::of(&outcome, segments, cadence.window(window).last);
            }
            windows.push(WindowResult {
                window,
                digest: digest(&outcome.forecast),
                facts: outcome.facts(),
                scores,
                ranks: CrashRanks::of(&outcome),
                afterwards,
            });
        }
        Ok((windows, health))
    }

    /// AccHR@20 over its validation block, as a test would be scored. `None` if it diverged.
    pub(super) fn score_validation(&self) -> Result<Option<f64>> {
        let mut rates = Vec::new();
        for &start in &self.validation {
            let outcome = self.outcome(start)?;
            if self.fit.diverged || !outcome.forecast.is_finite() {
                return Ok(None);
            }
            rates.extend(Metric::default().hit_rate_of(&outcome, self.segments));
        }
        Ok((!rates.is_empty()).then(|| mean(&rates)))
    }
}

pub(super) fn digest(forecast: &Forecast) -> String {
    blake3::hash(bytemuck::cast_slice(&forecast.0.concat())).to_hex()[..16].to_owned()
}
