//! A run's folder. Its name may pass to another run, so nothing is written until it is seen to be in place.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::ending::ENDED_MARKER;
use super::heartbeat::Life;
use super::trash::move_to;
use super::{Listing, RunState, Workspace, json, names_in};
use crate::core::experiment::Spec;
use crate::core::names::{check_name, unknown};
use crate::core::writing::write_folder;

const SUBFOLDERS: [&str; 6] = ["cells", "fits", "claims", "attempts", "checkpoints", "revisions"];

/// A stored experiment.
#[derive(Clone, Debug)]
pub struct Run {
    pub name: String,
    pub spec: Arc<Spec>,
    pub(super) workspace: Workspace,
    pub(super) folder: PathBuf,
    /// The file of its spec, when that was last found to be this run's.
    known_spec_file: Arc<Mutex<Option<FileStamp>>>,
}

/// A run, as distinct from any other that has had its name.
#[derive(Clone, Debug, PartialEq)]
pub struct RunIdentity {
    pub name: String,
    /// To the nanosecond.
    pub created: DateTime<Utc>,
}

/// It changes when a file is written or replaced.
#[derive(Clone, Copy, Debug, PartialEq)]
struct FileStamp {
    inode: u64,
    length: u64,
    changed: (i64, i64),
}

impl FileStamp {
    /// Opening the file makes NFS look at it afresh.
    fn of(path: &Path) -> std::io::Result<Self> {
        let about = File::open(path)?.metadata()?;
        Ok(Self { inode: about.ino(), length: about.len(), changed: (about.ctime(), about.ctime_nsec()) })
    }
}

impl Workspace {
    /// Other files and folders beside the runs are passed over.
    pub fn run_names(&self) -> Vec<String> {
        let mut names = names_in(&self.root.join("runs"), "");
        names.retain(|name| self.has_run(name));
        names
    }

    pub(super) fn run_folder(&self, name: &str) -> PathBuf {
        self.root.join("runs").join(name)
    }

    /// When a run last gained or lost a marker, a result, a spec or a worker. It is cheap to ask.
    pub fn run_changed(&self, name: &str) -> Option<SystemTime> {
        ["", "attempts", "cells"]
            .iter()
            .filter_map(|part| self.run_folder(name).join(part).metadata().ok()?.modified().ok())
            .max()
    }

    /// Newest first.
    pub fn runs(&self) -> Listing<Run> {
        let mut runs: Listing<Run> = self.run_names().iter().map(|name| self.run(name)).collect();
        runs.readable.sort_by_key(|run| std::cmp::Reverse(run.spec.created));
        runs
    }

    pub fn has_run(&self, name: &str) -> bool {
        check_name("run", name).is_ok() && self.run_folder(name).is_dir()
    }

    pub fn run(&self, name: &str) -> Result<Run> {
        ensure!(self.has_run(name), unknown("run", name, self.run_names().iter().map(String::as_str)));
        let folder = self.run_folder(name);
        let stamp = FileStamp::of(&folder.join("spec.json")).ok();
        let spec = self.read_spec(&folder).map_err(|error| {
            json::advise(error, format_args!("try `roadrisk resume {name}`, or remove the run"))
        })?;
        Ok(Run {
            name: name.to_owned(),
            spec: Arc::new(spec),
            workspace: self.clone(),
            folder,
            known_spec_file: Arc::new(Mutex::new(stamp)),
        })
    }

    /// That run, and no other of its name.
    pub fn run_with(&self, identity: &RunIdentity) -> Result<Run> {
        let run = self.run(&identity.name)?;
        ensure!(
            run.identity() == *identity,
            "another run has taken the name `{}`, and was left as it is",
            run.name
        );
        Ok(run)
    }

    /// Workers know their run by its name, so it must have none.
    pub fn rename_run(&self, run: &Run, name: &str) -> Result<()> {
        check_name("run", name)?;
        ensure!(!self.has_run(name), "there is already a run named `{name}`");
        let state = run.status().state;
        ensure!(
            !state.is_active() && state != RunState::Silent && !run.has_live_workers(),
            "run `{}` may still have workers; rename it when it has ended, or cancel it",
            run.name
        );
        run.check_in_place()?;
        move_to(&run.folder, &self.run_folder(name))
    }

    /// `None` if the name is taken.
    pub fn create_run(&self, name: &str, spec: &Spec) -> Result<Option<Run>> {
        check_name("run", name)?;
        let fill = |folder: &Path| {
            make_subfolders(folder)?;
            self.write_first_spec(folder, spec)
        };
        if self.has_run(name) || !write_folder(&self.run_folder(name), fill)? {
            return Ok(None);
        }
        self.bring_back_data_of(spec)?;
        self.run_with(&RunIdentity { name: name.to_owned(), created: spec.created }).map(Some)
    }
}

/// Some ways of copying a workspace drop its empty folders.
pub(super) fn make_subfolders(folder: &Path) -> Result<()> {
    for path in SUBFOLDERS.map(|name| folder.join(name)) {
        match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            outcome => outcome.with_context(|| format!("cannot write {}", path.display()))?,
        }
    }
    Ok(())
}

impl Run {
    /// The other runs in its workspace that can be read, with the oldest first.
    pub fn others(&self) -> Vec<Self> {
        self.workspace.runs().readable.into_iter().rev().filter(|other| other.name != self.name).collect()
    }

    pub fn identity(&self) -> RunIdentity {
        RunIdentity { name: self.name.clone(), created: self.spec.created }
    }

    /// False once it has been removed, even if another run has its name now. It is cheap to ask.
    pub fn is_in_place(&self) -> bool {
        #[derive(Deserialize)]
        struct Birth {
            created: DateTime<Utc>,
        }
        let path = self.folder.join("spec.json");
        let stamp = match FileStamp::of(&path) {
            Ok(stamp) => Some(stamp),
            // A file server that stumbles has not removed it.
            Err(error) => return error.kind() != ErrorKind::NotFound,
        };
        let mut known = self.known_spec_file.lock().unwrap_or_else(PoisonError::into_inner);
        if *known != stamp && json::read(&path).is_ok_and(|spec: Birth| spec.created == self.spec.created) {
            *known = stamp;
        }
        *known == stamp
    }

    /// Comes before every write.
    pub(super) fn check_in_place(&self) -> Result<()> {
        ensure!(self.is_in_place(), "run `{}` has been removed", self.name);
        Ok(())
    }

    /// Readies its folder for workers.
    pub(super) fn prepare_folder(&self) -> Result<()> {
        self.check_in_place()?;
        make_subfolders(&self.folder)
    }

    /// Removing or deleting it also stops its workers.
    pub fn is_cancelled(&self) -> bool {
        // Opening the folder makes NFS look for the marker afresh.
        let _ = File::open(&self.folder);
        self.folder.join("cancelled").exists() || !self.is_in_place()
    }

    pub fn mark_cancelled(&self) -> Result<()> {
        self.check_in_place()?;
        let path = self.folder.join("cancelled");
        fs::write(&path, "").with_context(|| format!("cannot write {}", path.display()))
    }

    /// Forgets the cancellation, errors, faults and dead workers, before the run is taken up again.
    pub fn reopen(&self) -> Result<()> {
        let beats = self.listen();
        self.check_in_place()?;
        let mut markers = self.error_files();
        markers.extend(self.attempt_names(".fault").iter().map(|subject| self.fault_file(subject)));
        for (name, _) in beats.into_iter().filter(|(_, beat)| beat.life != Life::Alive) {
            let attempt = self.attempt(&name);
            if let Ok(log) = attempt.open_log() {
                log.say(
                    true,
                    format!("worker {name} is gone without a word; it was killed, or its host went down"),
                );
            }
            markers.push(attempt.heartbeat);
        }
        markers.extend(["cancelled", ENDED_MARKER].map(|name| self.folder.join(name)));
        for marker in markers {
            match fs::remove_file(&marker) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                outcome => outcome.with_context(|| format!("cannot remove {}", marker.display()))?,
            }
        }
        Ok(())
    }
}
