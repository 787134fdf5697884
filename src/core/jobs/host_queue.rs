//! Sharing this host's cores and GPUs with the workers of every run.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::cores;
use crate::core::models::set_threads;
use crate::core::store::{QueueEntry, Workspace};

const LOOK_AGAIN: Duration = Duration::from_millis(100);

/// What a worker takes turns at.
pub(super) enum Resource {
    /// It goes to the back of the queue after each cell.
    Cores,
    /// The card of this identity. One worker fills it, and keeps it to the end.
    Gpu(String),
    /// Nothing, since a scheduler has given it this many cores of its own.
    Granted { cores: usize },
}

pub(super) struct HostQueue<'a> {
    workspace: &'a Workspace,
    resource: Resource,
    entry: Mutex<Option<QueueEntry>>,
    is_waiting: AtomicBool,
    threads: AtomicUsize,
}

impl<'a> HostQueue<'a> {
    pub fn new(workspace: &'a Workspace, resource: Resource) -> Self {
        let threads = match resource {
            Resource::Granted { cores } => cores,
            Resource::Cores | Resource::Gpu(_) => 1,
        };
        set_threads(threads);
        Self {
            workspace,
            resource,
            entry: Mutex::default(),
            is_waiting: false.into(),
            threads: threads.into(),
        }
    }

    fn entry(&self) -> MutexGuard<'_, Option<QueueEntry>> {
        self.entry.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_waiting(&self) -> bool {
        self.is_waiting.load(Relaxed)
    }

    pub fn threads(&self) -> usize {
        self.threads.load(Relaxed)
    }

    /// Keeps its place, and takes over the cores that other workers have left.
    pub fn beat(&self) {
        if let Some(entry) = &*self.entry() {
            entry.renew();
            let place = entry.place();
            let threads = (cores() - place.ahead.min(cores())).div_ceil(place.all).max(1);
            self.threads.store(threads, Relaxed);
            set_threads(threads);
        }
    }

    pub fn wait_for_turn(&self, should_stop: impl Fn() -> bool) {
        let seats = match &self.resource {
            Resource::Cores => {
                *self.entry() = Some(self.workspace.join_queue("cpu"));
                cores()
            }
            Resource::Gpu(identity) => {
                self.entry().get_or_insert_with(|| self.workspace.join_queue(identity));
                1
            }
            Resource::Granted { .. } => return,
        };
        while self.entry().as_ref().is_some_and(|entry| entry.place().ahead >= seats) && !should_stop() {
            self.is_waiting.store(true, Relaxed);
            std::thread::sleep(LOOK_AGAIN);
        }
        self.is_waiting.store(false, Relaxed);
    }

    pub fn leave(&self) {
        self.entry().take();
    }
}
