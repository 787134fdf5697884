//! Handing a worker's threads their next cell, once it has its turn and its room.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::backlog::Backlog;
use super::gpu_share::{Admission, GpuShare};
use super::host_queue::HostQueue;
use crate::core::dataset::Segments;
use crate::core::experiment::{Cell, Spec, cell_footprint};
use crate::core::store::{Attempt, Claim, Run};

pub(super) struct Dispatcher<'a> {
    run: &'a Run,
    attempt: &'a Attempt,
    queue: &'a HostQueue<'a>,
    gpu: Option<&'a GpuShare>,
    backlog: Backlog,
    /// The segments of the dataset that was last needed.
    loaded: Option<(usize, Arc<Segments>)>,
    /// The GPU memory of each fit that has been sized, which its seeds share.
    sizes: HashMap<Cell, u64>,
    has_started_gpu: bool,
}

/// What a cell needs.
pub(super) enum Work {
    /// It is a round that its trial does not go on to.
    Dropped,
    /// `run` knows the winner of the cell's search, if it has one.
    Fit { run: Run, segments: Arc<Segments> },
}

/// A claimed cell.
pub(super) struct Dispatched {
    pub index: usize,
    /// An error here is the cell's.
    pub work: Result<Work>,
    _claim: Claim,
    _admission: Option<Admission>,
}

impl<'a> Dispatcher<'a> {
    pub fn new(
        run: &'a Run,
        attempt: &'a Attempt,
        queue: &'a HostQueue<'a>,
        gpu: Option<&'a GpuShare>,
    ) -> Self {
        let backlog = Backlog::of(run);
        Self {
            run,
            attempt,
            queue,
            gpu,
            backlog,
            loaded: None,
            sizes: HashMap::new(),
            has_started_gpu: false,
        }
    }

    /// `None` when there is no more to do. An error says what is wrong with the GPU.
    pub fn next(&mut self, should_stop: &dyn Fn() -> bool) -> Result<Option<Dispatched>> {
        let run = self.run;
        let mut has_turn = false;
        while let Some(index) = self.backlog.next_free(run, should_stop) {
            let cell = run.spec.cells[index];
            let is_dropped = run.is_dropped(index);
            // A baseline takes moments, so it does not queue behind other runs' training.
            if cell.is_trained() && !has_turn && matches!(is_dropped, Ok(false)) {
                self.queue
                    .wait_for_turn(|| should_stop() || run.finished_cells().len() == run.spec.cells.len());
                has_turn = true;
            }
            if should_stop() || run.is_settled(index) {
                continue;
            }
            let work = is_dropped.and_then(|is_dropped| match is_dropped {
                true => Ok(Work::Dropped),
                false => {
                    Ok(Work::Fit { run: run.decided_for(index)?, segments: self.segments(cell.dataset)? })
                }
            });
            let mut admission = None;
            if cell.is_trained()
                && let Ok(Work::Fit { run, segments }) = &work
            {
                admission = self.admit(&run.spec, run.spec.cells[index], segments, should_stop)?;
            }
            if !should_stop()
                && let Some(claim) = run.claim(index, self.attempt)
            {
                return Ok(Some(Dispatched { index, work, _claim: claim, _admission: admission }));
            }
        }
        Ok(None)
    }

    fn segments(&mut self, dataset: usize) -> Result<Arc<Segments>> {
        let segments = match self.loaded.take().filter(|(loaded, _)| *loaded == dataset) {
            Some((_, segments)) => segments,
            None => Arc::new(self.run.load_segments(dataset)?),
        };
        self.loaded = Some((dataset, segments.clone()));
        Ok(segments)
    }

    fn admit(
        &mut self,
        spec: &Spec,
        cell: Cell,
        segments: &Segments,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Option<Admission>> {
        let Some(gpu) = self.gpu else { return Ok(None) };
        if self.run.has_fault(&gpu.identity()) {
            bail!("has already failed in this run");
        }
        let arm = spec.arm_of(cell);
        // An arm that cannot be built has no size, and fails as a cell.
        let size = || cell_footprint(spec, cell, Some(segments)).unwrap_or_default().gpu;
        let bytes = *self.sizes.entry(Cell { seed: None, ..cell }).or_insert_with(size);
        let admission =
            if arm.has_python() { gpu.take_whole(should_stop) } else { gpu.admit(bytes, should_stop)? };
        if admission.is_some() && arm.has_network() && !self.has_started_gpu {
            gpu.open()?;
            self.has_started_gpu = true;
            gpu.device.start()?;
        }
        Ok(admission)
    }
}
