//! Which worker has which cell. A claim is a link to an attempt's name, and holds while that attempt
//! lives. It needs no locks, and only saves duplicate work.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::heartbeat::Life;
use super::{Attempt, Run, names_in};

/// Given up when it is dropped.
pub struct Claim {
    path: PathBuf,
    run: Run,
}

impl Drop for Claim {
    fn drop(&mut self) {
        // One that stays behind lapses with its attempt.
        if self.run.is_in_place() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Whether a worker may take a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    Free,
    Held,
    /// Its holder is on another host, and may be dead. That shows within seconds.
    InDoubt,
    /// It has a result or an error.
    Settled,
}

impl Run {
    fn claim_file(&self, cell: usize) -> PathBuf {
        self.folder.join("claims").join(cell.to_string())
    }

    pub fn availability(&self, cell: usize) -> Availability {
        if self.is_settled(cell) {
            return Availability::Settled;
        }
        match fs::read_link(self.claim_file(cell)) {
            Ok(holder) => self.availability_under(&holder),
            Err(_) => Availability::Free,
        }
    }

    fn availability_under(&self, holder: &Path) -> Availability {
        match self.attempt(&holder.to_string_lossy()).last_beat().map(|beat| beat.life) {
            Some(Life::Alive) => Availability::Held,
            Some(Life::Unknown | Life::Quiet) => Availability::InDoubt,
            Some(Life::Dead) | None => Availability::Free,
        }
    }

    /// `None` unless it is free. Where no link can be made, the cell is simply taken.
    pub fn claim(&self, cell: usize, attempt: &Attempt) -> Option<Claim> {
        self.check_in_place().ok()?;
        let path = self.claim_file(cell);
        if fs::read_link(&path).is_ok_and(|holder| self.availability_under(&holder) == Availability::Free) {
            let _ = fs::remove_file(&path);
        }
        let exists =
            symlink(&attempt.name, &path).is_err_and(|error| error.kind() == ErrorKind::AlreadyExists);
        if exists && self.availability(cell) != Availability::Free {
            return None;
        }
        let claim = Claim { path, run: self.clone() };
        // NFS remembers that a file was missing until its folder is opened.
        let _ = File::open(self.folder.join("cells"));
        (!self.is_settled(cell)).then_some(claim)
    }

    /// For a worker whose fits will never return.
    pub fn release_claims(&self, attempt: &Attempt) {
        if !self.is_in_place() {
            return;
        }
        let folder = self.folder.join("claims");
        for path in names_in(&folder, "").into_iter().map(|cell| folder.join(cell)) {
            if fs::read_link(&path).is_ok_and(|holder| holder == Path::new(&attempt.name)) {
                let _ = fs::remove_file(path);
            }
        }
    }
}
