//! Turns at this host's cores and GPUs, across all runs. Each waiting or working process has a ticket,
//! and the oldest tickets work.

use std::fs::{self, File};
use std::path::PathBuf;

use rustix::time::{ClockId, clock_gettime};

use super::process::ProcessId;
use super::{Workspace, names_in, this_host};

/// A file named by when it was taken, and by whom. It counts for as long as that process runs.
pub struct Ticket {
    folder: PathBuf,
    name: String,
}

#[derive(Clone, Copy)]
pub struct PlaceInQueue {
    pub ahead: usize,
    /// With this ticket.
    pub all: usize,
}

impl Workspace {
    /// `resource` names what is shared.
    pub fn take_ticket(&self, resource: &str) -> Ticket {
        // Unlike the time of day, this is never set back.
        let now = clock_gettime(ClockId::Monotonic);
        let folder = self.root.join("queue").join(this_host()).join(resource);
        // The queue only saves time, so without its files the work goes ahead.
        let _ = fs::create_dir_all(&folder);
        let ticket =
            Ticket { folder, name: format!("{:012}{:09}@{}", now.tv_sec, now.tv_nsec, ProcessId::current()) };
        ticket.renew();
        ticket
    }
}

impl Ticket {
    /// Puts it back, if it was cleared away while its process was stopped.
    pub fn renew(&self) {
        let _ = File::create_new(self.folder.join(&self.name));
    }

    pub fn place(&self) -> PlaceInQueue {
        let mut place = PlaceInQueue { ahead: 0, all: 1 };
        for name in names_in(&self.folder, "").into_iter().filter(|name| *name != self.name) {
            let holder = name.split_once('@').and_then(|(_, holder)| ProcessId::parse(holder));
            if holder.and_then(|holder| holder.is_running()) == Some(true) {
                place.all += 1;
                place.ahead += usize::from(name < self.name);
            } else {
                let _ = fs::remove_file(self.folder.join(name));
            }
        }
        place
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.folder.join(&self.name));
    }
}
