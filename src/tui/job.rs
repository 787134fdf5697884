//! Work done off the drawing thread. Of the requests that wait, only the newest is run.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

type Work<T> = Box<dyn FnOnce() -> Result<T> + Send>;

pub struct Job<Key, T> {
    wanted: Option<Key>,
    waiting: Option<(Key, Work<T>)>,
    running: Option<(Key, Instant, JoinHandle<Result<T>>)>,
}

impl<Key, T> Default for Job<Key, T> {
    fn default() -> Self {
        Self { wanted: None, waiting: None, running: None }
    }
}

impl<Key: Clone + PartialEq, T: Send + 'static> Job<Key, T> {
    /// Does nothing if this key was the last one asked for.
    pub fn want<W: FnOnce() -> Result<T> + Send + 'static>(&mut self, key: Key, prepare: impl FnOnce() -> W) {
        if self.wanted.as_ref() != Some(&key) {
            self.run(key, prepare());
        }
    }

    pub fn run(&mut self, key: Key, work: impl FnOnce() -> Result<T> + Send + 'static) {
        self.wanted = Some(key.clone());
        self.waiting = Some((key, Box::new(work)));
        self.start_next();
    }

    fn start_next(&mut self) {
        if let Some((key, work)) = self.waiting.take_if(|_| self.running.is_none()) {
            self.running = Some((key, Instant::now(), std::thread::spawn(work)));
        }
    }

    /// A result, once, with the key that it was asked for by.
    pub fn finished(&mut self) -> Option<(Key, Result<T>)> {
        let (key, _, thread) = self.running.take_if(|(.., thread)| thread.is_finished())?;
        self.start_next();
        Some((key, thread.join().unwrap_or_else(|_| Err(anyhow!("that crashed; the log screen says how")))))
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }

    pub fn busy_for(&self) -> Option<Duration> {
        self.running.as_ref().map(|(_, started, _)| started.elapsed())
    }

    /// The next request is run whatever its key.
    pub fn forget(&mut self) {
        self.wanted = None;
    }
}
