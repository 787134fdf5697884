//! Checking each device against the CPU on a small case.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;

use super::cores;
use super::sample::import_sample;
use crate::core::dataset::{Cadence, Segments};
use crate::core::models::{Arm, Device, Gpu, Survey, Task, instruction_set, set_threads};

/// Every kernel, and sizes that fill no vector. A few steps bring every gradient into the forecast.
const ARMS: [&str; 4] = [
    "gat-gru:epochs=3",
    "stzitd:epochs=3,heads=2,head-size=5,hidden=21",
    "sage:epochs=3",
    "sage-count:epochs=3",
];
const TOLERANCE: f64 = 1e-3;

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub device: String,
    pub name: String,
    pub ok: bool,
    /// A device that is present and gives wrong results, rather than one that is absent.
    pub faulty: bool,
    pub detail: String,
}

pub fn examine() -> Result<Vec<Check>> {
    let segments = Segments::new(import_sample()?.dataset, false);
    set_threads(1);
    let expected = forecasts(&segments, Device::Cpu)?;
    set_threads(cores());

    let Survey { gpus, problems } = Survey::take();
    let mut devices =
        vec![Gpu { device: Device::Cpu, name: format!("{} cores, {}", cores(), instruction_set()) }];
    #[cfg(feature = "wgpu")]
    devices.push(Gpu { device: Device::SoftwareVulkan, name: "software Vulkan".to_owned() });
    let (usable, blocked): (Vec<_>, Vec<_>) = gpus.into_iter().partition(|_| problems.is_empty());
    devices.extend(usable);

    let check = |Gpu { device, name }| {
        let outcome = catch_unwind(AssertUnwindSafe(|| agreement(&segments, device, &expected)));
        let outcome = outcome.unwrap_or_else(|_| Err(anyhow!("training crashed; see the message above")));
        let (ok, detail) =
            outcome.map_or_else(|error| (false, format!("{error:#}")), |detail| (true, detail));
        Check { device: device.to_string(), name, ok, faulty: !ok, detail }
    };
    let mut checks: Vec<Check> = devices.into_iter().map(check).collect();
    let name = blocked.iter().map(|gpu| gpu.name.as_str()).collect::<Vec<_>>().join(", ");
    let missing = |detail| Check {
        device: "cuda".to_owned(),
        name: name.clone(),
        ok: false,
        faulty: !blocked.is_empty(),
        detail,
    };
    checks.extend(problems.into_iter().map(missing));
    Ok(checks)
}

fn agreement(segments: &Segments, device: Device, expected: &[f64]) -> Result<String> {
    let actual = forecasts(segments, device)?;
    let errors = actual.iter().zip(expected).map(|(actual, expected)| (actual / expected - 1.0).abs());
    let worst = errors.max_by(f64::total_cmp).unwrap_or_default();
    ensure!(worst <= TOLERANCE, "its forecasts differ from the CPU's by {worst:.1e}; use --device cpu");
    ensure!(actual == forecasts(segments, device)?, "two equal fits gave different bits");
    Ok(format!("repeats exactly, and is within {worst:.1e} of one CPU core"))
}

fn forecasts(segments: &Segments, device: Device) -> Result<Vec<f64>> {
    let cutoff = segments.dataset.coverage.period.last;
    let past = segments.before(cutoff);
    let instances = [cutoff - 180, cutoff - 90];
    let task = Task { device, ..Task::new(past, Cadence::Daily, &instances) };
    let forecast = |arm| Ok((Arm::parse(arm)?.build()?.fit(&task, &mut |_| ())?.forecast)(past)?.0.concat());
    Ok(ARMS.into_iter().map(forecast).collect::<Result<Vec<_>>>()?.concat())
}
