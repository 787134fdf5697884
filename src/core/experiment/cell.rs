//! Running one cell: fit once, then forecast and score each of its windows.

use anyhow::Result;

use super::{Cell, CellResult, DeviceChoice, Health, Spec, WindowResult};
use crate::core::dataset::{Day, Segments};
use crate::core::metrics::{CONFORMAL_LEVEL, Calibration, CrashRanks, Outcome, score};
use crate::core::models::{Device, Footprint, Forecast, Monitor, Task, Workload};
use crate::core::stats::Sample;

pub fn run_cell(
    spec: &Spec,
    cell: Cell,
    segments: &Segments,
    device: Device,
    monitor: &mut dyn Monitor,
) -> Result<CellResult> {
    let fold = spec.fold(cell);
    let arm = &spec.arms[cell.arm];
    let cadence = spec.cadence;
    let task = Task {
        dataset: &spec.datasets[cell.dataset].name,
        past: segments.before(fold.validation[0]),
        cadence,
        instances: &fold.instances,
        is_shuffled: arm.is_shuffled(),
        seed: cell.seed.unwrap_or_default(),
        device,
    };
    let fit = arm.build()?.fit(&task, monitor)?;
    let outcome = |start: Day| {
        anyhow::Ok(Outcome::new(
            (fit.forecast)(segments.before(start))?,
            segments,
            cadence,
            start,
            task.is_shuffled,
        ))
    };

    // An outside model may have no forecast for these, and then gets no threshold or interval.
    let mut validation: Vec<Sample> =
        fold.validation.iter().filter_map(|&start| outcome(start).ok()?.sample()).collect();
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
        windows.push(WindowResult {
            window,
            digest: digest(&outcome.forecast),
            facts: outcome.facts(),
            scores: scores.unwrap_or_default(),
            ranks: CrashRanks::of(&outcome),
        });
    }
    Ok(CellResult { health, windows: windows.into() })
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
        past: segments.zip(instances.last()).map(|(segments, &start)| segments.before(start)),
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
