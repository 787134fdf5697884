//! Running one cell: fit once, then forecast and score each of its windows.

use std::collections::BTreeMap;

use anyhow::Result;

use super::chance::fell_to_chance;
use super::{Cell, CellResult, DeviceChoice, FittedCell, Health, Records, Spec, VERSION};
use crate::core::dataset::Segments;
use crate::core::metrics::ceilings;
use crate::core::models::{Device, Footprint, KeptNetwork, Model, Monitor, Workload};

/// What running a cell gives.
pub struct FinishedCell {
    pub result: CellResult,
    /// Those of a trial have their curves, and no weights.
    pub networks: Vec<KeptNetwork>,
}

pub fn run_cell(
    spec: &Spec,
    cell: Cell,
    records: Records,
    device: Device,
    monitor: &mut dyn Monitor,
) -> Result<FinishedCell> {
    run_model(&*spec.arm_of(cell).build()?, spec, cell, records, device, monitor)
}

fn run_model(
    model: &dyn Model,
    spec: &Spec,
    cell: Cell,
    records: Records,
    device: Device,
    monitor: &mut dyn Monitor,
) -> Result<FinishedCell> {
    let fitted = FittedCell::new(model, spec, cell, records, device, monitor)?;
    if cell.trial.is_some() {
        let result = CellResult::of_trial(fitted.score_validation()?);
        let networks = fitted.fit.networks.iter().map(|kept| kept.borrow().without_numbers());
        return Ok(FinishedCell { result, networks: networks.collect() });
    }
    let FittedCell { segments, cadence, .. } = fitted;
    let arm = spec.arm_of(cell);
    let fold = spec.fold(cell);
    let (windows, mut health) = fitted.score(arm, fold, None)?;
    let is_learned = cell.is_trained() || arm.is_outside();
    if health == Health::Sound
        && is_learned
        && !arm.is_shuffled()
        && fell_to_chance(&windows, segments, cadence)
    {
        health = Health::AtChance;
    }
    let ceilings = match fold.windows.last() {
        Some(&last) if arm.is_outside() => ceilings(segments, cadence.window(last).last),
        _ => BTreeMap::new(),
    };
    if arm.has_python() && cell.fold + 1 == spec.datasets[cell.dataset].folds.len() {
        // Its process will be gone when the next window is asked for.
        fitted.forecast(segments.dataset.coverage.period.last + 1)?;
    }
    let networks: Vec<KeptNetwork> = fitted.fit.networks.iter().map(|kept| kept.take()).collect();
    let validation = match &networks[..] {
        [only] if arm.members.len() == 1 => only.validated().map(|scores| scores.hit_rate.into()),
        _ if arm.is_outside() => None,
        _ => fitted.hit_rate_on_block(&spec.instances_of_networks(cell)?, fold.windows[0])?,
    };
    let result =
        CellResult { version: VERSION.to_owned(), health, ceilings, validation, windows: windows.into() };
    Ok(FinishedCell { result, networks })
}

/// The memory that [`run_cell`] takes on the spec's device. Without `segments` it is an upper bound.
pub fn cell_footprint(spec: &Spec, cell: Cell, segments: Option<&Segments>) -> Result<Footprint> {
    /// The dataset, the forecasts and their scoring, as measured on the simulated town.
    const BYTES_PER_SEGMENT: u64 = 1500;
    let mut all_segments = spec.datasets[cell.dataset].segments;
    let mut footprint = Footprint::default();
    if cell.is_trained() {
        let arm = spec.arm_of(cell);
        let model = arm.build()?;
        let split = spec.rough_split(cell);
        let other_links: Vec<usize> =
            spec.others_of(&*model, cell.dataset).iter().map(|other| other.links).collect();
        let segments =
            segments.map(|segments| if arm.is_shuffled() { segments.permuted() } else { segments });
        footprint = model.footprint(&Workload {
            segments: all_segments,
            split: &split,
            other_links: &other_links,
            cadence: spec.cadence,
            is_on_gpu: spec.device != DeviceChoice::Cpu,
            past: segments.zip(split.instances.last()).map(|(segments, &start)| segments.before(start)),
        });
        all_segments += other_links.iter().sum::<usize>();
    }
    footprint.host += BYTES_PER_SEGMENT * all_segments as u64;
    Ok(footprint)
}

#[cfg(test)]
#[path = "cell_tests.rs"]
mod tests;
