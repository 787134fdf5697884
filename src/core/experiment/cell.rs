//! Running one cell: fit once, then forecast and score each of its windows.

use std::collections::BTreeMap;

use anyhow::Result;

use super::chance::fell_to_chance;
use super::{Cell, CellResult, DeviceChoice, Health, Spec, VERSION, WindowResult};
use crate::core::dataset::{Day, Segments};
use crate::core::metrics::{Afterwards, CONFORMAL_LEVEL, Calibration, CrashRanks, Outcome, ceilings, score};
use crate::core::models::{Device, Footprint, Forecast, Model, Monitor, Task, Workload};
use crate::core::stats::Sample;

pub fn run_cell(
    spec: &Spec,
    cell: Cell,
    segments: &Segments,
    device: Device,
    monitor: &mut dyn Monitor,
) -> Result<CellResult> {
    run_model(&*spec.arms[cell.arm].build()?, spec, cell, segments, device, monitor)
}

/// The records that the cell is fitted and scored on.
fn records<'a>(spec: &Spec, cell: Cell, segments: &'a Segments) -> &'a Segments {
    if spec.arms[cell.arm].is_shuffled() { segments.permuted() } else { segments }
}

fn run_model(
    model: &dyn Model,
    spec: &Spec,
    cell: Cell,
    segments: &Segments,
    device: Device,
    monitor: &mut dyn Monitor,
) -> Result<CellResult> {
    let segments = records(spec, cell, segments);
    let fold = spec.fold(cell);
    let arm = &spec.arms[cell.arm];
    let cadence = spec.cadence;
    let task = Task {
        dataset: &spec.datasets[cell.dataset].name,
        past: segments.before(fold.validation[0]),
        cadence,
        instances: &fold.instances,
        seed: cell.seed.unwrap_or_default(),
        device,
    };
    let fit = model.fit(&task, monitor)?;
    let outcome = |start: Day| {
        anyhow::Ok(Outcome::new((fit.forecast)(segments.before(start))?, segments, cadence, start))
    };

    // An outside model may have no forecast for these, and then gets no threshold or interval.
    let is_covered = |start: &&Day| segments.dataset.coverage.gap_in(cadence.window(**start)).is_none();
    let mut validation: Vec<Sample> = fold
        .validation
        .iter()
        .filter(is_covered)
        .filter_map(|&start| outcome(start).ok()?.sample())
        .collect();
    let threshold = Sample::joined(&validation).best_threshold();
    let mut latest = validation.pop();
    let mut health = if fit.diverged { Health::Diverged } else { Health::Sound };
    let mut windows = Vec::new();
    for &window in &fold.windows {
        let outcome = outcome(window)?;
        if !outcome.forecast.is_finite() {
            health = Health::Diverged;
        } else if cell.epochs > 0 && outcome.forecast.is_flat() {
            health = health.max(Health::Collapsed);
        }
        let radius = latest.and_then(|earlier| earlier.conformal_radius(CONFORMAL_LEVEL));
        latest = outcome.sample();
        let scores = latest
            .as_ref()
            .map(|sample| score(&outcome, sample, segments, Calibration { threshold, radius }));
        let mut afterwards = None;
        if arm.is_outside() {
            afterwards = Afterwards::of(&outcome, segments, cadence.window(window).last);
        }
        windows.push(WindowResult {
            window,
            digest: digest(&outcome.forecast),
            facts: outcome.facts(),
            scores: scores.unwrap_or_default(),
            ranks: CrashRanks::of(&outcome),
            afterwards,
        });
    }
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
    Ok(CellResult { version: VERSION.to_owned(), health, ceilings, windows: windows.into() })
}

/// The memory that [`run_cell`] takes on the spec's device. Without `segments` it is an upper bound.
pub fn cell_footprint(spec: &Spec, cell: Cell, segments: Option<&Segments>) -> Result<Footprint> {
    /// The dataset, the forecasts and their scoring, as measured on the simulated town.
    const BYTES_PER_SEGMENT: u64 = 1500;
    let instances = &spec.fold(cell).instances;
    let workload = Workload {
        segments: spec.datasets[cell.dataset].segments,
        instances: instances.len(),
        cadence: spec.cadence,
        is_on_gpu: spec.device != DeviceChoice::Cpu,
        past: segments
            .zip(instances.last())
            .map(|(segments, &start)| records(spec, cell, segments).before(start)),
    };
    let mut footprint = Footprint::default();
    if cell.is_trained() {
        footprint = spec.arms[cell.arm].build()?.footprint(&workload);
    }
    footprint.host += BYTES_PER_SEGMENT * workload.segments as u64;
    Ok(footprint)
}

fn digest(forecast: &Forecast) -> String {
    blake3::hash(bytemuck::cast_slice(&forecast.0.concat())).to_hex()[..16].to_owned()
}

#[cfg(test)]
#[path = "cell_tests.rs"]
mod tests;
