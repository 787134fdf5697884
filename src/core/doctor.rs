//! Checking each device against the CPU on a small case.

use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::demo::import_sample;
use super::jobs::{GpuShare, cores, device_fault};
use crate::core::cuda::{GpuProbe, Obstacle, Variables};
use crate::core::dataset::{Cadence, Segments};
use crate::core::models::{Arm, Device, LearnsFrom, MODELS, Model, Task, instruction_set, set_threads};
use crate::core::store::BEAT;

/// The hidden subcommand that checks one device, and prints what it found.
pub const CHECK_DEVICE_COMMAND: &str = "check-device";
/// A few steps bring every gradient into the forecast.
const EPOCHS: usize = 3;
const TOLERANCE: f64 = 1e-3;
/// A network that corrects a calibrated baseline starts with a gradient that is only rounding error, whose sign Adam
/// follows for a whole step. So it gets one epoch, of several steps, and more room.
const TOLERANCE_OF_CORRECTIONS: f64 = 1e-2;

/// What was found of one device.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub device: String,
    pub name: String,
    pub ok: bool,
    /// A device that is present and cannot be used, rather than one that is absent.
    pub faulty: bool,
    pub detail: String,
}

/// Each device is checked in a process of its own, set up as a worker's is.
pub fn examine() -> Result<Vec<Check>> {
    let GpuProbe { usable, nvrtc, obstacles } = GpuProbe::take();
    let mut devices = vec![(Device::Cpu, format!("{} cores, {}", cores(), instruction_set()))];
    #[cfg(feature = "wgpu")]
    devices.push((Device::SoftwareVulkan, "software Vulkan".to_owned()));
    devices.extend(usable.into_iter().map(|card| (Device::Cuda(card.index), card.name)));

    let scratch = tempfile::tempdir()?;
    let variables = match &nvrtc {
        Some(nvrtc) => nvrtc.toolkit_in(scratch.path())?,
        None => Variables::new(),
    };
    let children =
        devices.iter().map(|(device, _)| start_check(*device, &variables)).collect::<Result<Vec<_>>>()?;
    let mut checks = Vec::new();
    for ((device, name), child) in devices.into_iter().zip(children) {
        let output = child.wait_with_output()?;
        let ok = output.status.success();
        let said = String::from_utf8_lossy(&output.stdout);
        let mut detail =
            said.lines().last().map_or(format!("its check crashed ({})", output.status), str::to_owned);
        if let (Device::Cuda(_), Some(nvrtc)) = (device, &nvrtc) {
            detail += &format!("; compiled by {}", nvrtc.library.display());
        }
        checks.push(Check { device: device.to_string(), name, ok, faulty: !ok, detail });
    }
    for Obstacle { card, wastes_a_gpu, text } in obstacles {
        let (device, name) = match card {
            Some(card) => (Device::Cuda(card.index).to_string(), card.name),
            None => ("cuda".to_owned(), String::new()),
        };
        checks.push(Check { device, name, ok: false, faulty: wastes_a_gpu, detail: text });
    }
    Ok(checks)
}

fn start_check(device: Device, variables: &Variables) -> Result<Child> {
    let mut command = Command::new(super::jobs::program()?);
    command.args([CHECK_DEVICE_COMMAND, &device.to_string()]).envs(variables.clone());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().context("cannot start a check")
}

/// Says how well the device agrees with one CPU core. Call it on the main thread.
pub fn check_device(device: Device) -> Result<String> {
    device_fault::catch();
    let check = std::thread::spawn(move || agreement(device));
    while !check.is_finished() && device_fault::first().is_none() {
        std::thread::sleep(BEAT / 10);
    }
    if let Some(fault) = device_fault::first() {
        bail!("{fault}");
    }
    check.join().ok().context("its check crashed")?
}

fn agreement(device: Device) -> Result<String> {
    let gpu = GpuShare::new(device);
    gpu.open()?;
    device.start()?;
    let segments = &Segments::new(import_sample()?.dataset, false);
    let mut furthest: f64 = 0.0;
    for info in MODELS {
        let brief = |epochs| info.brief_arm(epochs).map(|arm| Arm::parse(&arm)?.build()).transpose();
        let Some(mut model) = brief(EPOCHS)?.filter(|model| model.epochs() > 0) else { continue };
        let mut tolerance = TOLERANCE;
        if model.learns_from() == LearnsFrom::AllRecords {
            model = brief(1)?.unwrap_or(model);
            tolerance = TOLERANCE_OF_CORRECTIONS;
        }
        set_threads(1);
        let expected = forecasts(&*model, segments, Device::Cpu)?;
        set_threads(cores());
        let actual = forecasts(&*model, segments, device)?;
        let errors = actual.iter().zip(expected).map(|(actual, expected)| (actual / expected - 1.0).abs());
        let worst = errors.max_by(f64::total_cmp).unwrap_or_default();
        let name = info.name;
        ensure!(
            worst <= tolerance,
            "its forecasts of {name} differ from the CPU's by {worst:.1e}; use --device cpu"
        );
        ensure!(
            actual == forecasts(&*model, segments, device)?,
            "two equal fits of {name} gave different bits"
        );
        furthest = furthest.max(worst);
    }
    Ok(format!("repeats exactly, and is within {furthest:.1e} of one CPU core"))
}

fn forecasts(model: &dyn Model, segments: &Segments, device: Device) -> Result<Vec<f64>> {
    let cutoff = segments.dataset.coverage.period.last;
    let past = segments.before(cutoff);
    let mut task = Task::new(past, Cadence::Daily, &[cutoff - 180, cutoff - 90]);
    task.device = device;
    Ok((model.fit(&task, &mut |_| ())?.forecast)(past)?.0.concat())
}
