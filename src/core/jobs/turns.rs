//! Sharing this host's cores and GPUs with the workers of every run, a cell at a time.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::cores;
use crate::core::models::{Device, set_threads};
use crate::core::store::{Ticket, Workspace};

const LOOK_AGAIN: Duration = Duration::from_millis(100);

pub(super) struct Turns<'a> {
    /// `None` under a scheduler, which has already shared the machine out.
    queue: Option<(&'a Workspace, Device)>,
    ticket: Mutex<Option<Ticket>>,
    is_waiting: AtomicBool,
    threads: AtomicUsize,
}

impl<'a> Turns<'a> {
    pub fn in_queue(workspace: &'a Workspace, device: Device) -> Self {
        Self { queue: Some((workspace, device)), ..Self::alone(1) }
    }

    pub fn alone(threads: usize) -> Self {
        set_threads(threads);
        Self {
            queue: None,
            ticket: Mutex::default(),
            is_waiting: AtomicBool::new(false),
            threads: threads.into(),
        }
    }

    fn ticket(&self) -> MutexGuard<'_, Option<Ticket>> {
        self.ticket.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_waiting(&self) -> bool {
        self.is_waiting.load(Relaxed)
    }

    pub fn threads(&self) -> usize {
        self.threads.load(Relaxed)
    }

    /// Keeps the ticket alive, and takes over the cores that other workers have left.
    pub fn beat(&self) {
        if let Some(ticket) = &*self.ticket() {
            ticket.renew();
            let (ahead, all) = ticket.place();
            self.threads.store((cores() / all + usize::from(ahead < cores() % all)).max(1), Relaxed);
            set_threads(self.threads());
        }
    }

    /// On the CPU it goes to the back of the queue each time. A GPU is kept until the worker ends,
    /// since its process holds the card's memory.
    pub fn wait(&self, should_stop: impl Fn() -> bool) {
        let Some((workspace, device)) = self.queue else { return };
        let seats = if device == Device::Cpu { cores() } else { 1 };
        {
            let mut ticket = self.ticket();
            if device == Device::Cpu || ticket.is_none() {
                *ticket = Some(workspace.take_ticket(&device.identity()));
            }
        }
        while self.ticket().as_ref().is_some_and(|ticket| ticket.place().0 >= seats) && !should_stop() {
            self.is_waiting.store(true, Relaxed);
            std::thread::sleep(LOOK_AGAIN);
        }
        self.is_waiting.store(false, Relaxed);
    }
}
