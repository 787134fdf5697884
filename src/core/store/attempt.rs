//! One worker process's time with a run: its log and its heartbeat.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::heartbeat::{self, Activity, BEAT, Heartbeat, Life};
use super::process::ProcessId;
use super::{CardInUse, Event, EventLog, Run, json, names_in, this_host};

/// One worker process's files in a run.
pub struct Attempt {
    pub name: String,
    pub(super) log: PathBuf,
    pub(super) heartbeat: PathBuf,
    run: Run,
}

/// While it is held the run counts as queued, though its workers have yet to start.
pub struct Launching(Attempt);

impl Drop for Launching {
    fn drop(&mut self) {
        self.0.end();
    }
}

impl Attempt {
    pub fn open_log(&self) -> Result<EventLog> {
        self.run.check_in_place()?;
        let file = File::options().append(true).open(&self.log);
        Ok(EventLog(file.with_context(|| format!("cannot write {}", self.log.display()))?))
    }

    /// A worker that was taken for dead revives.
    pub fn beat(&self, activity: &Activity) -> Result<()> {
        self.run.check_in_place()?;
        let file = File::options().write(true).create(true).truncate(false).open(&self.heartbeat);
        file.and_then(|file| heartbeat::write(file, ProcessId::current(), activity))
            .with_context(|| format!("cannot write {}", self.heartbeat.display()))
    }

    /// Makes the attempt live by its worker, which may be slower to beat than its launcher is to exit.
    pub fn entrust_to(&self, process: u32) {
        // With no file, the worker has already ended.
        if self.run.is_in_place()
            && let Ok(file) = File::options().write(true).open(&self.heartbeat)
        {
            let _ = heartbeat::write(file, &ProcessId::of(process), &Activity::default());
        }
    }

    pub fn end(&self) {
        // A heartbeat that stays behind only makes a run with cells left read as interrupted.
        if self.run.is_in_place() {
            let _ = fs::remove_file(&self.heartbeat);
        }
    }

    pub(super) fn last_beat(&self) -> Option<Heartbeat> {
        heartbeat::read(&self.heartbeat)
    }
}

impl Run {
    pub(super) fn attempt_names(&self, suffix: &str) -> Vec<String> {
        names_in(&self.folder.join("attempts"), suffix)
    }

    pub fn attempt(&self, name: &str) -> Attempt {
        let file = |ending| self.folder.join("attempts").join(format!("{name}.{ending}"));
        Attempt { name: name.to_owned(), log: file("jsonl"), heartbeat: file("alive"), run: self.clone() }
    }

    /// So that nobody takes the run to have stopped between its gaining work and its gaining workers.
    pub fn mark_launching(&self) -> Result<Launching> {
        self.prepare_folder()?;
        let launching = Launching(self.attempt(&format!("launch-{}-{}", this_host(), std::process::id())));
        launching.0.beat(&Activity::default())?;
        Ok(launching)
    }

    /// Numbers the next attempt and marks it as waiting.
    pub fn new_attempt(&self) -> Result<Attempt> {
        self.check_in_place()?;
        let mut number = self.attempt_names(".jsonl").len();
        loop {
            number += 1;
            let attempt = self.attempt(&format!("{number:04}"));
            match File::create_new(&attempt.log) {
                Ok(file) => EventLog(file).append(&Event::Format(json::FORMAT)),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                Err(error) => return Err(error).context(format!("cannot write {}", attempt.log.display())),
            }
            return attempt.beat(&Activity::default()).map(|()| attempt);
        }
    }

    /// By the attempt's name, as far as is known without waiting.
    pub(super) fn heartbeats(&self) -> Vec<(String, Heartbeat)> {
        let named = |name: String| self.attempt(&name).last_beat().map(|beat| (name, beat));
        let names = self.attempt_names(".alive");
        let beats: Vec<_> = names.iter().cloned().filter_map(named).collect();
        if beats.len() == names.len() {
            return beats;
        }
        // One that has just gone may have started another first.
        self.attempt_names(".alive").into_iter().filter_map(named).collect()
    }

    /// Waits until each worker on another host has beaten, or has had the time to.
    pub(super) fn listen(&self) -> Vec<(String, Heartbeat)> {
        loop {
            let beats = self.heartbeats();
            if beats.iter().all(|(_, beat)| beat.life != Life::Unknown) {
                return beats;
            }
            std::thread::sleep(BEAT / 5);
        }
    }

    /// Those that its workers on this host have open.
    pub fn cards_in_use(&self) -> Vec<CardInUse> {
        let beats = self.heartbeats().into_iter().map(|(_, beat)| beat);
        let here = beats.filter(|beat| beat.life == Life::Alive && !beat.is_elsewhere);
        here.filter_map(|beat| beat.activity.card).collect()
    }
}
