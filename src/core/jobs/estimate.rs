//! How long a run will take, from how fast its arms last ran in this workspace.

use std::time::Duration;

use super::cores;
use crate::core::experiment::{Cell, DeviceChoice, Spec};
use crate::core::store::Workspace;

/// Core-seconds for one segment in one pass of the default `gat-gru` on a recent server processor.
const FIRST_GUESS: f64 = 5e-6;

/// What makes cells equally fast for each unit of [`Spec::work`].
pub(super) fn kind(spec: &Spec, cell: Cell) -> String {
    let members = spec.arms[cell.arm].members.iter();
    let settings = members.map(|member| {
        (&member.model, member.options.iter().filter(|(name, _)| *name != "epochs").collect::<Vec<_>>())
    });
    format!("{} {:?} {:?}", spec.device, spec.cadence, settings.collect::<Vec<_>>())
}

/// `None` on a GPU where these arms have not run before.
pub fn estimate(workspace: &Workspace, spec: &Spec) -> Option<Duration> {
    let on_cpu = spec.device == DeviceChoice::Cpu;
    let (mut speeds, mut seconds) = (vec![None; spec.arms.len()], 0.0);
    for &cell in spec.cells.iter().filter(|cell| cell.epochs > 0) {
        let speed = speeds[cell.arm]
            .get_or_insert_with(|| workspace.speed(&kind(spec, cell)).or(on_cpu.then_some(FIRST_GUESS)));
        seconds += (*speed)? * spec.work(cell);
    }
    Duration::try_from_secs_f64(1.0 + seconds / if on_cpu { cores() as f64 } else { 1.0 }).ok()
}
