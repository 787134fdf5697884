//! The queues for this host's cores and GPUs, across all runs. Each waiting or working process has an entry,
//! and the oldest entries work.

use std::fs::{self, File};
use std::path::PathBuf;

use rustix::time::{ClockId, clock_gettime};

use super::process::ProcessId;
use super::{Workspace, names_in, this_host};

/// A file named by when it was taken, and by whom. It counts for as long as that process runs.
pub struct QueueEntry {
    folder: PathBuf,
    name: String,
}

/// Where a run stands among those that wait for a host.
#[derive(Clone, Copy)]
pub struct PlaceInQueue {
    pub ahead: usize,
    /// With this entry.
    pub all: usize,
}

impl Workspace {
    /// `resource` names what is shared.
    pub fn join_queue(&self, resource: &str) -> QueueEntry {
        // Unlike the time of day, this is never set back.
        let now = clock_gettime(ClockId::Monotonic);
        let folder = self.root.join("queue").join(this_host()).join(resource);
        // The queue only saves time, so without its files the work goes ahead.
        let _ = fs::create_dir_all(&folder);
        let entry = QueueEntry {
            folder,
            name: format!("{:012}{:09}@{}", now.tv_sec, now.tv_nsec, ProcessId::current()),
        };
        entry.renew();
        entry
    }
}

impl QueueEntry {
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
                if name < self.name {
                    place.ahead += 1;
                }
            } else {
                let _ = fs::remove_file(self.folder.join(name));
            }
        }
        place
    }
}

impl Drop for QueueEntry {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.folder.join(&self.name));
    }
}
