//! Forecasting again from a finished cell, with no training.

use anyhow::{Context, Result, ensure};

use super::scoring::digest;
use super::{Cell, CellResult, FittedCell, Health, Records, Spec};
use crate::core::metrics::{Calibration, score};
use crate::core::models::{Device, KeptNetwork, Monitor};

/// A GPU's forecasts differ from the CPU's in their last digits. These scores may then be this share apart.
const SAME_SCORES: [(&str, f64); 2] = [("mae", 1e-3), ("auroc", 5e-3)];

struct Kept<'a>(std::slice::Iter<'a, KeptNetwork>);

impl Monitor for Kept<'_> {
    fn loss(&mut self, _: f32) {}

    fn recall(&mut self) -> Result<Option<KeptNetwork>> {
        Ok(Some(self.0.next().context("its weights were not kept")?.clone()))
    }
}

/// On the CPU. It is refused unless it gives the forecasts that were scored.
pub fn recall<'a>(
    spec: &'a Spec,
    cell: Cell,
    records: Records<'a>,
    networks: &[KeptNetwork],
    result: &CellResult,
) -> Result<FittedCell<'a>> {
    let model = spec.arm_of(cell).build()?;
    let mut fitted = FittedCell::new(&*model, spec, cell, records, Device::Cpu, &mut Kept(networks.iter()))?;
    fitted.fit.diverged = result.health == Health::Diverged;
    let scored = &result.windows[0];
    let outcome = fitted.outcome(scored.window)?;
    if digest(&outcome.forecast) != scored.digest && !fitted.fit.diverged {
        let scores =
            outcome.sample().map(|sample| score(&outcome, &sample, fitted.segments, Calibration::default()));
        let is_same = |(name, tolerance): (&str, f64)| match (
            scored.scores.get(name),
            scores.as_ref().and_then(|all| all.get(name)),
        ) {
            (Some(then), Some(now)) => (then - now).abs() <= tolerance * then.abs(),
            (then, now) => then == now,
        };
        ensure!(
            SAME_SCORES.into_iter().all(is_same),
            "it was fitted by roadrisk {}, and gives other forecasts in this version; run it again",
            result.version
        );
    }
    Ok(fitted)
}
