//! The run in view. Each poll makes a new copy off the drawing thread; copies share what is large.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::core::analysis::{Question, Scores, SeedSpread, seed_spreads};
use crate::core::api::Evidence;
use crate::core::present::{ArmLabel, Chart, Precision, ScoreCharts, entrant_labels, plan_lines};
use crate::core::progress::{OptionEffect, Progress, option_effects};
use crate::core::store::{LogLine, Run, RunState, Watcher};

const LOG_LINES_KEPT: usize = 200;

#[derive(Clone)]
pub struct Viewed {
    pub watcher: Watcher,
    /// Over complete windows only.
    pub scores: Arc<Scores>,
    pub progress: Arc<Progress>,
    /// In the order of the entrants.
    pub labels: Arc<Vec<ArmLabel>>,
    pub plan: Arc<Vec<(String, String)>>,
    pub effects: Arc<Vec<OptionEffect>>,
    /// In the order of the datasets.
    pub tests: Arc<Vec<Tested>>,
    /// The workers' latest lines.
    pub log: Vec<LogLine>,
    /// When it was first seen to be moving, and how far it had got.
    first_seen: Option<(Instant, f64)>,
}

/// AccHR@20 on one dataset's test windows, as far as every arm has got.
#[derive(Default)]
pub struct Tested {
    /// As they are shown, by the arm's place.
    pub means: BTreeMap<usize, String>,
    pub by_seed: Option<Chart>,
    pub by_window: Option<Chart>,
}

impl Tested {
    fn each_dataset(scores: &Scores) -> Result<Vec<Self>> {
        let question = Question::usual(scores)?;
        let charts = ScoreCharts::new(scores, &question);
        let mut spreads = seed_spreads(scores, &question.metric);
        let mut all = Vec::new();
        for dataset in scores.datasets() {
            let here: Vec<SeedSpread> = spreads.extract_if(.., |spread| spread.dataset == dataset).collect();
            let mean = |spread: &SeedSpread| {
                let precision = Precision::new(&question.metric, spread.step.map(|step| step.min));
                (spread.arm.place(), precision.plain(spread.mean))
            };
            all.push(Self {
                means: here.iter().map(mean).collect(),
                by_seed: (!here.is_empty()).then(|| charts.seeds(&here)),
                by_window: Some(charts.running_means(dataset)).filter(|chart| !chart.series.is_empty()),
            });
        }
        Ok(all)
    }
}

impl Viewed {
    pub fn new(run: Run) -> Self {
        Self {
            watcher: Watcher::new(run),
            scores: Arc::default(),
            progress: Arc::default(),
            labels: Arc::default(),
            plan: Arc::default(),
            effects: Arc::default(),
            tests: Arc::default(),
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
        self.progress = Arc::new(Progress::of(&self.watcher));
        let is_new = revision != run.spec.revision || self.labels.is_empty();
        if is_new {
            self.labels = Arc::new(entrant_labels(&self.progress.entrants));
            self.plan = Arc::new(plan_lines(&run.spec));
        }
        if is_new || finished != self.finished_cells() {
            self.scores = Arc::new(Scores::of_runs(&[run.with(&self.watcher.results)])?);
            self.tests = Arc::new(Tested::each_dataset(&self.scores)?);
            self.effects = Arc::new(option_effects(&self.progress));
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
