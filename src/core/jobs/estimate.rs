//! How long a run will take, from how fast its arms last ran in this workspace.

use std::collections::HashMap;
use std::time::Duration;

use super::cores;
use crate::core::experiment::{Cell, DeviceChoice, Spec};
use crate::core::store::Workspace;

/// Core-seconds for one segment in one pass of the default `gat-gru` on a recent server processor.
const CPU_GUESS: f64 = 5e-6;
/// The same in a GPU's seconds, from counts of instructions. It is never shown as a time.
const GPU_GUESS: f64 = 1e-7;

/// What makes cells equally fast for each unit of [`Spec::work`].
pub(super) fn kind(spec: &Spec, cell: Cell) -> String {
    let members = spec.arm_of(cell).members.iter();
    let settings = members.map(|member| {
        (&member.model, member.options.iter().filter(|(name, _)| *name != "epochs").collect::<Vec<_>>())
    });
    format!("{} {:?} {:?}", spec.device.kind(), spec.cadence, settings.collect::<Vec<_>>())
}

/// `None` on a GPU where these arms have not run before.
pub fn estimate(workspace: &Workspace, spec: &Spec) -> Option<Duration> {
    let work = ComputeTime::of(workspace, spec, &spec.cells);
    let seconds = match spec.device {
        DeviceChoice::Cpu => work.seconds / cores() as f64,
        _ if work.is_guessed => return None,
        _ => work.seconds,
    };
    Duration::try_from_secs_f64(1.0 + seconds).ok()
}

/// The time that one core or one card would take.
pub(super) struct ComputeTime {
    pub seconds: f64,
    is_guessed: bool,
}

impl ComputeTime {
    pub fn of(workspace: &Workspace, spec: &Spec, cells: &[Cell]) -> Self {
        let guess = if spec.device == DeviceChoice::Cpu { CPU_GUESS } else { GPU_GUESS };
        let mut speeds = HashMap::new();
        let mut work = Self { seconds: 0.0, is_guessed: false };
        for &cell in cells.iter().filter(|cell| cell.is_trained()) {
            let speed =
                *speeds.entry(&spec.arm_of(cell).name).or_insert_with(|| workspace.speed(&kind(spec, cell)));
            work.seconds += speed.unwrap_or(guess) * spec.work(cell);
            work.is_guessed |= speed.is_none();
        }
        work
    }
}
