//! The run in view. Each poll makes a new copy off the drawing thread; copies share what is large.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::core::analysis::{Scores, SeedSpread, seed_spreads};
use crate::core::api::Evidence;
use crate::core::metrics::Metric;
use crate::core::store::{LogLine, Run, RunState, Watcher};

const LOG_LINES_KEPT: usize = 200;

#[derive(Clone)]
pub struct Viewed {
    pub watcher: Watcher,
    /// Over complete windows only.
    pub scores: Arc<Scores>,
    pub spreads: Arc<Vec<SeedSpread>>,
    /// The workers' latest lines.
    pub log: Vec<LogLine>,
    /// When it was first seen to be moving, and how far it had got.
    first_seen: Option<(Instant, f64)>,
}

impl Viewed {
    pub fn new(run: Run) -> Self {
        Self {
            watcher: Watcher::new(run),
            scores: Arc::default(),
            spreads: Arc::default(),
            log: Vec::new(),
            first_seen: None,
        }
    }

    pub fn evidence(&self) -> Evidence {
        Evidence { runs: vec![self.watcher.run.clone()], scores: self.scores.clone() }
    }

    pub fn finished_cells(&self) -> usize {
        self.watcher.results.iter().flatten().count()
    }

    pub fn polled(mut self) -> Result<Self> {
        let finished = self.finished_cells();
        let revision = self.watcher.run.spec.revision;
        let mut lines = self.watcher.poll()?;
        let run = &self.watcher.run;
        for line in lines.split_off(lines.len().saturating_sub(LOG_LINES_KEPT)) {
            log::log!(target: &run.name, if line.is_error { log::Level::Error } else { log::Level::Info }, "{}", line.text);
            self.log.push(line);
        }
        self.log.drain(..self.log.len().saturating_sub(LOG_LINES_KEPT));
        if finished != self.finished_cells() || revision != run.spec.revision || self.scores.arms().len() == 0
        {
            self.scores = Arc::new(Scores::of_runs(&[run.with(&self.watcher.results)])?);
            self.spreads = Arc::new(seed_spreads(&self.scores, &Metric::default()));
        }
        let is_running = self.watcher.status.state == RunState::Running;
        self.first_seen =
            is_running.then(|| self.first_seen.unwrap_or((Instant::now(), self.watcher.progress())));
        Ok(self)
    }

    pub fn time_left(&self) -> Option<Duration> {
        let (since, from) = self.first_seen?;
        let now = self.watcher.progress();
        let elapsed = Some(since.elapsed()).filter(|elapsed| elapsed.as_secs() >= 2 && now > from)?;
        Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - now) / (now - from)).ok()
    }
}
