//! A worker process. Its threads fit cells until none is left, while its main thread beats and watches
//! for a fault of the GPU.

use std::os::unix::process::CommandExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use anyhow::{Result, anyhow};
use signal_hook::consts::{SIGTERM, SIGUSR1};

use super::device_fault::{self, DeviceFault};
use super::dispatch::{Dispatched, Dispatcher, Work};
use super::ending::announce_if_over;
use super::gpu_share::GpuShare;
use super::host_queue::{HostQueue, Resource};
use super::monitor::CellMonitor;
use super::{Assignment, estimate};
use crate::core::dataset::Segments;
use crate::core::experiment::{CellResult, Health, Records, run_cell};
use crate::core::models::{Device, stop_python_models};
use crate::core::store::{Activity, Attempt, BEAT, EventLog, Run, Workspace, check_copies, this_host};

struct Worker<'a> {
    workspace: &'a Workspace,
    run: &'a Run,
    assignment: Assignment,
    attempt: Attempt,
    log: EventLog,
    queue: HostQueue<'a>,
    gpu: Option<GpuShare>,
    /// The signal that asked it to stop, or zero.
    signal: Arc<AtomicUsize>,
    /// It stays set, though the run may be resumed before the worker has ended.
    is_cancelled: AtomicBool,
    cells_in_hand: AtomicUsize,
    /// Why its GPU takes no more fits.
    refusal: OnceLock<String>,
}

/// Call it on the main thread. If its GPU fails it does not return.
pub fn work(workspace: &Workspace, run: &Run, attempt: &str, assignment: Assignment) -> Result<()> {
    let signal = Arc::default();
    for number in [SIGTERM, SIGUSR1] {
        signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
    }
    let mut gpu = None;
    if assignment.device != Device::Cpu {
        device_fault::catch();
        gpu = Some(GpuShare::new(assignment.device));
    }
    let resource = match (assignment.cores, &gpu) {
        (Some(cores), _) => Resource::Granted { cores },
        (None, Some(gpu)) => Resource::Gpu(gpu.identity()),
        (None, None) => Resource::Cores,
    };
    let attempt = run.attempt(attempt);
    let worker = Worker {
        workspace,
        run,
        assignment,
        log: attempt.open_log()?,
        attempt,
        queue: HostQueue::new(workspace, resource),
        gpu,
        signal,
        is_cancelled: false.into(),
        cells_in_hand: 0.into(),
        refusal: OnceLock::new(),
    };
    worker.work();
    Ok(())
}

impl Worker<'_> {
    fn should_stop(&self) -> bool {
        if self.run.is_cancelled() {
            self.is_cancelled.store(true, Relaxed);
        }
        self.signal.load(Relaxed) != 0 || self.is_cancelled.load(Relaxed)
    }

    fn work(&self) {
        let place =
            format!("{} of {} as process {}", self.assignment.device, this_host(), std::process::id());
        self.log.say(false, format!("worker {} started on {place}", self.attempt.name));
        let dispatcher = Dispatcher::new(self.run, &self.attempt, &self.queue, self.gpu.as_ref());
        let dispatcher = &Mutex::new(dispatcher);
        std::thread::scope(|scope| {
            let (is_working, all_have_ended) = mpsc::channel::<()>();
            for is_working in vec![is_working; self.assignment.cells_at_once] {
                scope.spawn(move || {
                    self.take_cells(dispatcher);
                    drop(is_working);
                });
            }
            let mut is_over = false;
            while !is_over {
                self.beat();
                if self.should_stop() {
                    stop_python_models();
                }
                is_over = all_have_ended.recv_timeout(BEAT) == Err(RecvTimeoutError::Disconnected);
                if let (Some(gpu), Some(fault)) = (&self.gpu, device_fault::first()) {
                    self.survive(gpu, fault);
                }
            }
        });
        if let (Some(gpu), Some(refusal)) = (&self.gpu, self.refusal.get()) {
            self.give_up(gpu, refusal);
        }
        // Cells that were added meanwhile have their own workers, but those may have died.
        if !self.should_stop() && self.has_gained_cells() {
            self.start_afresh(Some(self.assignment.clone()));
        }
        match self.signal.load(Relaxed) {
            0 if self.is_cancelled.load(Relaxed) => self.log.say(false, "cancelled".to_owned()),
            0 => {}
            number => self.log.say(true, format!("stopped by signal {number}")),
        }
        self.end();
    }

    fn end(&self) {
        self.attempt.end();
        if self.signal.load(Relaxed) == 0 {
            announce_if_over(self.workspace, self.run, &self.log);
        }
    }

    fn has_gained_cells(&self) -> bool {
        let mut latest = self.run.clone();
        latest.refresh().unwrap_or(false)
            && (self.run.spec.cells.len()..latest.spec.cells.len()).any(|cell| !latest.is_settled(cell))
    }

    fn beat(&self) {
        let activity = Activity {
            is_working: self.cells_in_hand.load(Relaxed) > 0 || !self.queue.is_waiting(),
            card: self.gpu.as_ref().and_then(GpuShare::card_in_use),
        };
        // A missed beat only makes the run look silent for a while.
        let _ = self.attempt.beat(&activity);
        self.queue.beat();
    }

    fn survive(&self, gpu: &GpuShare, fault: &DeviceFault) -> ! {
        let fits = gpu.fits_admitted();
        if *fault != DeviceFault::OutOfMemory || fits < 2 {
            self.give_up(gpu, &fault.to_string());
        }
        let cells_at_once = fits / 2;
        let text =
            format!("{} {fault} with {fits} cells at once; going on with {cells_at_once}", gpu.description());
        self.log.say(false, text);
        self.start_afresh(Some(Assignment { cells_at_once, ..self.assignment.clone() }))
    }

    /// It goes on to the run's next card, since that card's own worker may have ended by now.
    fn give_up(&self, gpu: &GpuShare, cause: &str) -> ! {
        if !self.run.has_fault(&gpu.identity()) {
            let message = format!("{} {cause}", gpu.description());
            // If it cannot be stored, the log still has it.
            let _ = self.run.record_fault(&gpu.identity(), &message);
            self.log.say(true, message);
        }
        self.start_afresh(self.assignment.on_next_card())
    }

    /// A new program reads the spec again, and only a new one can use CUDA after a fault. It replaces this
    /// one in the same process, so the run never looks dead and Slurm keeps track of it.
    fn start_afresh(&self, next: Option<Assignment>) -> ! {
        self.run.release_claims(&self.attempt);
        self.queue.leave();
        if let Some(next) = next.filter(|_| !self.should_stop()) {
            let error = match next.command(self.workspace, self.run, &self.attempt) {
                Ok(mut command) => command.exec().into(),
                Err(error) => error,
            };
            self.log.say(true, format!("cannot start again: {error}"));
        }
        self.end();
        // The other threads are halted inside the GPU's libraries, whose exit handlers could wait for them.
        signal_hook::low_level::exit(1)
    }

    fn take_cells(&self, dispatcher: &Mutex<Dispatcher>) {
        while let Some(Dispatched { index, work, .. }) = &self.next_cell(dispatcher) {
            self.cells_in_hand.fetch_add(1, Relaxed);
            let outcome = match work {
                Ok(Work::Dropped) => self.drop_trial(*index),
                Ok(Work::Fit { run, segments }) => catch_unwind(AssertUnwindSafe(|| {
                    self.fit(run, *index, segments)
                }))
                .unwrap_or_else(|_| Err(anyhow!("the fit crashed; the lines above it in the log say how"))),
                Err(error) => Err(anyhow!("{error:#}")),
            };
            self.cells_in_hand.fetch_sub(1, Relaxed);
            if let Err(error) = outcome
                && !self.should_stop()
            {
                self.log
                    .say(true, format!("{}: {error:#}", self.run.spec.describe(self.run.spec.cells[*index])));
                if self.run.mark_error(*index, &format!("{error:#}")).is_err() {
                    return;
                }
            }
        }
    }

    fn next_cell(&self, dispatcher: &Mutex<Dispatcher>) -> Option<Dispatched> {
        let mut dispatcher = dispatcher.lock().unwrap_or_else(PoisonError::into_inner);
        match dispatcher.next(&|| self.should_stop() || self.refusal.get().is_some()) {
            Ok(next) => next,
            Err(refusal) => {
                self.refusal.get_or_init(|| format!("{refusal:#}"));
                None
            }
        }
    }

    fn drop_trial(&self, index: usize) -> Result<()> {
        self.run.publish(index, &CellResult::dropped())?;
        self.run.discard_checkpoints(self.run.spec.first_round_of(index));
        Ok(())
    }

    fn fit(&self, run: &Run, index: usize, segments: &Segments) -> Result<()> {
        let spec = &run.spec;
        let cell = spec.cells[index];
        let device = if cell.is_trained() { self.assignment.device } else { Device::Cpu };
        check_copies(spec.arm_of(cell))?;
        let others = run.load_others(cell)?;
        let started = Instant::now();
        let should_stop = || self.should_stop();
        let mut monitor = CellMonitor::new(run, &self.log, index, segments, &should_stop);
        let finished = run_cell(spec, cell, Records { own: segments, others: &others }, device, &mut monitor);
        if spec.arm_of(cell).has_network() {
            device.release_memory()?;
        }
        device_fault::halt_if_any();
        if self.should_stop() {
            monitor.save_checkpoints();
        }
        let finished = finished?;
        let has_next_round = cell.trial.is_some_and(|trial| !trial.is_last());
        if has_next_round {
            monitor.save_checkpoints();
        }
        run.keep(index, &finished)?;
        if !has_next_round {
            run.discard_checkpoints(spec.first_round_of(index));
        }
        let result = finished.result;

        let seconds = started.elapsed().as_secs_f64();
        if cell.is_trained()
            && cell.trial.is_none()
            && !monitor.was_restored
            && result.health != Health::Diverged
        {
            let share = match &self.gpu {
                Some(gpu) => 1.0 / gpu.fits_admitted() as f64,
                None => self.queue.threads() as f64,
            };
            self.workspace.record_speed(&estimate::kind(spec, cell), seconds * share / spec.work(cell));
        }
        let flag = match result.health {
            Health::Sound => "",
            Health::AtChance => ", fell to chance",
            Health::Collapsed => ", collapsed",
            Health::Diverged => ", diverged",
        };
        let resumed = if monitor.was_restored { " from a checkpoint" } else { "" };
        let stopped = match &finished.networks[..] {
            [only] if (1..cell.epochs).contains(&only.epoch) && result.health != Health::Diverged => {
                format!(", kept epoch {} of {}", only.epoch, only.curve.epochs())
            }
            _ => String::new(),
        };
        self.log.say(
            !flag.is_empty(),
            format!("{}: {seconds:.1} s{resumed}{stopped}{flag}", spec.describe(cell)),
        );
        Ok(())
    }
}
