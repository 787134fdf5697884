//! A worker process: it claims cells until none is left, beating as it goes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use signal_hook::consts::{SIGTERM, SIGUSR1};

use super::lanes::run_lanes;
use super::launch::devices;
use super::monitor::CellMonitor;
use super::turns::Turns;
use super::{cores, estimate, slurm};
use crate::core::dataset::Segments;
use crate::core::experiment::{Health, run_cell};
use crate::core::models::Device;
use crate::core::store::{Attempt, EventLog, Run, Workspace};

const BEAT: Duration = Duration::from_millis(250);

struct Worker<'a> {
    workspace: &'a Workspace,
    run: &'a Run,
    attempt: Attempt,
    log: EventLog,
    turns: Turns<'a>,
    /// The signal that asked it to stop, or zero.
    signal: Arc<AtomicUsize>,
    fits_at_once: AtomicUsize,
}

pub fn work(workspace: &Workspace, run: &Run, attempt: &str, device: Device) -> Result<()> {
    Worker::new(workspace, run, run.attempt(attempt), Turns::in_queue(workspace, device))?.work(&[device])
}

/// One task of a Slurm array. Warned of its time limit, it checkpoints and goes back in the queue.
pub fn work_under_slurm(workspace: &Workspace, run: &Run) -> Result<()> {
    let (devices, turns) =
        (devices(run.spec.device)?, Turns::alone(slurm::cores_given().unwrap_or_else(cores)));
    let worker = Worker::new(workspace, run, run.new_attempt()?, turns)?;
    worker.work(&devices)?;
    if worker.signal.load(Relaxed) == SIGUSR1 as usize && !run.is_cancelled() {
        slurm::requeue()
    } else {
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum OnError {
    /// Other lanes may have taken the memory, so the cell is left to be tried alone.
    Retire,
    Record,
}

impl<'a> Worker<'a> {
    fn new(workspace: &'a Workspace, run: &'a Run, attempt: Attempt, turns: Turns<'a>) -> Result<Self> {
        let signal = Arc::default();
        for number in [SIGTERM, SIGUSR1] {
            signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
        }
        Ok(Self { workspace, run, log: attempt.open_log()?, attempt, turns, signal, fits_at_once: 0.into() })
    }

    fn should_stop(&self) -> bool {
        self.signal.load(Relaxed) != 0 || self.run.is_cancelled()
    }

    fn work(&self, devices: &[Device]) -> Result<()> {
        let names: Vec<String> = devices.iter().map(Device::to_string).collect();
        self.log.say(
            false,
            format!(
                "worker {} started on {} as process {}",
                self.attempt.name,
                names.join(", "),
                std::process::id()
            ),
        );
        let (stop, stopped) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                loop {
                    // A missed beat only makes the run look silent for a while.
                    let _ =
                        self.attempt.beat(self.fits_at_once.load(Relaxed) > 0 || !self.turns.is_waiting());
                    self.turns.beat();
                    if stopped.recv_timeout(BEAT) != Err(RecvTimeoutError::Timeout) {
                        break;
                    }
                }
            });
            let _stop_beating_on_return = stop;
            std::thread::scope(|scope| {
                devices.iter().for_each(|&device| drop(scope.spawn(move || self.work_on(device))))
            });
        });
        match self.signal.load(Relaxed) {
            0 if self.run.is_cancelled() => self.log.say(false, "cancelled".to_owned()),
            0 => {}
            number => self.log.say(true, format!("stopped by signal {number}")),
        }
        self.attempt.end()
    }

    fn work_on(&self, device: Device) {
        if device != Device::Cpu {
            self.turns.wait(|| self.should_stop());
            run_lanes(|| device.free_memory(), |settled| self.take_cells(device, settled, OnError::Retire));
        }
        self.take_cells(device, &|| (), OnError::Record);
    }

    fn take_cells(&self, device: Device, settled: &dyn Fn(), on_error: OnError) {
        let (run, mut loaded, mut has_turn) = (self.run, None, false);
        // The second sweep finds cells whose worker died after this one had passed them.
        for (index, &cell) in run.spec.cells.iter().enumerate().cycle().take(2 * run.spec.cells.len()) {
            // A baseline takes moments, so it does not queue behind other runs' training.
            if cell.epochs > 0 && !has_turn && !run.is_settled(index) {
                self.turns.wait(|| self.should_stop() || run.finished_cells().len() == run.spec.cells.len());
                has_turn = true;
            }
            if self.should_stop() {
                return;
            }
            let Some(_claim) = run.claim(index, &self.attempt) else { continue };
            has_turn = false;
            self.fits_at_once.fetch_add(1, Relaxed);
            let outcome = catch_unwind(AssertUnwindSafe(|| self.fit(index, device, &mut loaded, settled)));
            self.fits_at_once.fetch_sub(1, Relaxed);
            let outcome = outcome
                .unwrap_or_else(|_| Err(anyhow!("the fit crashed; the lines above it in the log say how")));
            if let (Err(error), false) = (outcome, self.should_stop()) {
                self.log.say(true, format!("{}: {error:#}", run.spec.describe(cell)));
                if on_error == OnError::Retire || run.mark_error(index, &format!("{error:#}")).is_err() {
                    return;
                }
            }
        }
    }

    /// `loaded` keeps the last area's segments.
    fn fit(
        &self,
        index: usize,
        device: Device,
        loaded: &mut Option<(usize, Segments)>,
        settled: &dyn Fn(),
    ) -> Result<()> {
        let (spec, cell) = (&self.run.spec, self.run.spec.cells[index]);
        let segments = match loaded.take().filter(|(area, _)| *area == cell.area) {
            Some((_, segments)) => segments,
            None => Segments::new(self.workspace.load_dataset(&spec.areas[cell.area].hash)?, spec.twins),
        };
        let ((_, segments), should_stop) = (loaded.insert((cell.area, segments)), || self.should_stop());
        let (started, mut monitor) =
            (Instant::now(), CellMonitor::new(self.run, &self.log, index, &should_stop, settled));
        let result = run_cell(spec, cell, segments, device, &mut monitor)?;
        self.run.publish(index, &result)?;
        monitor.discard_checkpoints();

        let seconds = started.elapsed().as_secs_f64();
        if cell.epochs > 0 && !monitor.was_restored && result.health == Health::Sound {
            let share = if device == Device::Cpu {
                self.turns.threads() as f64
            } else {
                1.0 / self.fits_at_once.load(Relaxed) as f64
            };
            self.workspace.record_speed(&estimate::kind(spec, cell), seconds * share / spec.work(cell));
        }
        let flag = match result.health {
            Health::Sound => "",
            Health::Collapsed => ", collapsed",
            Health::Diverged => ", diverged",
        };
        let resumed = if monitor.was_restored { " from a checkpoint" } else { "" };
        self.log.say(!flag.is_empty(), format!("{}: {seconds:.1} s{resumed}{flag}", spec.describe(cell)));
        Ok(())
    }
}
