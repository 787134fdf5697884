//! A worker process: it claims cells until none is left, beating as it goes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};

use super::cores;
use super::lanes::run_lanes;
use crate::core::dataset::Segments;
use crate::core::experiment::{CellResult, Health, run_cell};
use crate::core::models::{Device, set_threads};
use crate::core::store::{Event, EventLog, Run, Workspace};

const BEAT: Duration = Duration::from_millis(250);

struct Worker<'a> {
    workspace: &'a Workspace,
    run: &'a Run,
    log: EventLog,
    device: Device,
}

pub fn work(workspace: &Workspace, run: &Run, attempt: &str, device: Device) -> Result<()> {
    let attempt = run.attempt(attempt);
    let worker = Worker { workspace, run, log: attempt.open_log()?, device };
    worker
        .log
        .say(false, format!("worker {} started on {device} as process {}", attempt.name, std::process::id()));
    let (stop, stopped) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let attempt = &attempt;
        scope.spawn(move || {
            loop {
                // A missed beat only makes the run look silent for a while.
                let _ = attempt.beat();
                // As other workers end, this one takes over their cores.
                set_threads(cores().div_ceil(run.workers_on_this_host().max(1)));
                if stopped.recv_timeout(BEAT) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
            }
        });
        let _stop_beating_on_return = stop;
        if device != Device::Cpu {
            run_lanes(|| device.free_memory(), |settled| worker.take_cells(settled, OnError::Retire));
        }
        worker.take_cells(&|| (), OnError::Record);
    });
    attempt.end()
}

#[derive(Clone, Copy, PartialEq)]
enum OnError {
    /// Other lanes may have taken the memory, so the cell is left to be tried alone.
    Retire,
    Record,
}

impl Worker<'_> {
    /// `settled` is called whenever a fit reports, and so holds its memory.
    fn take_cells(&self, settled: &dyn Fn(), on_error: OnError) {
        let (run, mut loaded) = (self.run, None);
        // The second sweep finds cells whose worker died after this one had passed them.
        for index in (0..run.spec.cells.len()).chain(0..run.spec.cells.len()) {
            let Some(_claim) = run.claim(index) else { continue };
            let (started, label) = (Instant::now(), run.spec.describe(run.spec.cells[index]));
            let outcome = catch_unwind(AssertUnwindSafe(|| self.fit(index, &mut loaded, settled)));
            match outcome
                .unwrap_or_else(|_| Err(anyhow!("the fit crashed; the lines above it in the log say how")))
            {
                Ok(result) => {
                    let flag = match result.health {
                        Health::Sound => "",
                        Health::Collapsed => ", collapsed",
                        Health::Diverged => ", diverged",
                    };
                    self.log.say(
                        !flag.is_empty(),
                        format!("{label}: {:.1} s{flag}", started.elapsed().as_secs_f64()),
                    );
                }
                Err(_) if run.is_cancelled() => return self.log.say(false, "cancelled".to_owned()),
                Err(error) => {
                    self.log.say(true, format!("{label}: {error:#}"));
                    if on_error == OnError::Retire || run.mark_error(index, &format!("{error:#}")).is_err() {
                        return;
                    }
                }
            }
        }
    }

    /// `loaded` keeps the last area's segments.
    fn fit(
        &self,
        index: usize,
        loaded: &mut Option<(usize, Segments)>,
        settled: &dyn Fn(),
    ) -> Result<CellResult> {
        let (spec, cell) = (&self.run.spec, self.run.spec.cells[index]);
        ensure!(!self.run.is_cancelled(), "cancelled");
        let segments = match loaded.take().filter(|(area, _)| *area == cell.area) {
            Some((_, segments)) => segments,
            None => Segments::new(&self.workspace.load_dataset(&spec.areas[cell.area].hash)?, spec.twins),
        };
        let (_, segments) = loaded.insert((cell.area, segments));
        self.log.append(&Event::Begin(index));
        let result = run_cell(spec, cell, segments, self.device, &mut |loss| {
            settled();
            self.log.append(&Event::Loss(index, loss.is_finite().then_some(loss)));
            ensure!(!self.run.is_cancelled(), "cancelled");
            Ok(())
        })?;
        self.run.publish(index, &result)?;
        Ok(result)
    }
}
