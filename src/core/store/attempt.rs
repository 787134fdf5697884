//! One worker process's time with a run: its log, its heartbeat and its claims on cells.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::{FileExt, symlink};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::{Event, EventLog, Run, json, names_in, this_host};

/// Workers beat several times a second.
pub(super) const SILENCE: Duration = Duration::from_secs(10);
const WORKING: &str = "working on ";
const WAITING: &str = "waiting on ";

pub struct Attempt {
    pub name: String,
    pub(super) log: PathBuf,
    /// Its modification time is the last beat.
    pub(super) heartbeat: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Heartbeat {
    pub attempt: String,
    pub time: SystemTime,
    pub is_fresh: bool,
    pub is_working: bool,
    pub is_elsewhere: bool,
}

impl Attempt {
    pub fn open_log(&self) -> Result<EventLog> {
        Ok(EventLog(File::options().append(true).open(&self.log)?))
    }

    /// It writes in place, so it works on a full disk. A worker that was taken for dead revives.
    pub fn beat(&self, is_working: bool) -> Result<()> {
        let file = File::options().write(true).create(true).truncate(false).open(&self.heartbeat)?;
        file.set_modified(SystemTime::now())?;
        Ok(file.write_all_at(
            format!("{}{}", if is_working { WORKING } else { WAITING }, this_host()).as_bytes(),
            0,
        )?)
    }

    pub fn end(&self) -> Result<()> {
        Ok(fs::remove_file(&self.heartbeat)?)
    }

    pub(super) fn last_beat(&self) -> Option<Heartbeat> {
        // Reading opens the file, which makes NFS fetch its current modification time.
        let (text, time) =
            (fs::read_to_string(&self.heartbeat).ok()?, self.heartbeat.metadata().ok()?.modified().ok()?);
        Some(Heartbeat {
            attempt: self.name.clone(),
            time,
            is_fresh: time.elapsed().unwrap_or_default() < SILENCE,
            is_working: text.starts_with(WORKING),
            is_elsewhere: text.get(WORKING.len()..).is_some_and(|host| host != this_host()),
        })
    }
}

/// Given up when it is dropped.
pub struct Claim(PathBuf);

impl Drop for Claim {
    fn drop(&mut self) {
        // One that stays behind lapses with its attempt's heartbeat.
        let _ = fs::remove_file(&self.0);
    }
}

impl Run {
    pub(super) fn attempt_names(&self, suffix: &str) -> Vec<String> {
        names_in(&self.folder.join("attempts"), suffix)
    }

    pub fn attempt(&self, name: &str) -> Attempt {
        let file = |ending| self.folder.join("attempts").join(format!("{name}.{ending}"));
        Attempt { name: name.to_owned(), log: file("jsonl"), heartbeat: file("alive") }
    }

    /// Numbers the next attempt and marks it as waiting.
    pub fn new_attempt(&self) -> Result<Attempt> {
        let mut number = self.attempt_names(".jsonl").len();
        loop {
            number += 1;
            let attempt = self.attempt(&format!("{number:04}"));
            match File::create_new(&attempt.log) {
                Ok(file) => EventLog(file).append(&Event::Format(json::FORMAT)),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                Err(error) => return Err(error.into()),
            }
            return attempt.beat(false).map(|()| attempt);
        }
    }

    pub(super) fn heartbeats(&self) -> Vec<Heartbeat> {
        self.attempt_names(".alive").iter().filter_map(|name| self.attempt(name).last_beat()).collect()
    }

    /// A claim is a link to an attempt's name, and holds while that attempt beats. It needs no locks.
    /// It only saves duplicate work, so where one cannot be made the cell is simply taken.
    pub fn claim(&self, cell: usize, attempt: &Attempt) -> Option<Claim> {
        let path = self.folder.join("claims").join(cell.to_string());
        let is_alive = |holder: PathBuf| {
            self.attempt(&holder.to_string_lossy()).last_beat().is_some_and(|beat| beat.is_fresh)
        };
        if self.is_settled(cell) {
            return None;
        }
        if fs::read_link(&path).is_ok_and(|holder| !is_alive(holder)) {
            drop(Claim(path.clone()));
        }
        let is_taken =
            symlink(&attempt.name, &path).is_err_and(|error| error.kind() == ErrorKind::AlreadyExists);
        (!is_taken).then(|| Claim(path)).filter(|_| !self.is_settled(cell))
    }
}
