//! Turns at this host's cores and GPUs, across all runs. Each waiting or working process keeps a
//! ticket fresh, and the oldest tickets work.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::{Workspace, names_in, this_host};

/// A dead worker holds up the queue for this long.
const LAPSE: Duration = Duration::from_secs(3);
const FORGOTTEN: Duration = Duration::from_secs(600);

pub struct Ticket {
    folder: PathBuf,
    name: String,
}

impl Workspace {
    /// `resource` names what is shared.
    pub fn take_ticket(&self, resource: &str) -> Ticket {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let folder = self.root.join("queue").join(this_host()).join(resource);
        // The queue only saves time, so without its files the work goes ahead.
        let _ = fs::create_dir_all(&folder);
        let ticket = Ticket { folder, name: format!("{now:024}-{}", std::process::id()) };
        ticket.renew();
        ticket
    }
}

impl Ticket {
    pub fn renew(&self) {
        let _ =
            File::create(self.folder.join(&self.name)).and_then(|file| file.set_modified(SystemTime::now()));
    }

    /// The live tickets ahead of this one, and the number in all.
    pub fn place(&self) -> (usize, usize) {
        let mut others = names_in(&self.folder, "");
        others.retain(|name| {
            let path = self.folder.join(name);
            let age = path
                .metadata()
                .and_then(|facts| facts.modified())
                .map(|time| time.elapsed().unwrap_or_default());
            if age.as_ref().is_ok_and(|age| *age > FORGOTTEN) {
                let _ = fs::remove_file(path);
            }
            *name != self.name && age.is_ok_and(|age| age < LAPSE)
        });
        (others.partition_point(|name| *name < self.name), others.len() + 1)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.folder.join(&self.name));
    }
}
