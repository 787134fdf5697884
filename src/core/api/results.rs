//! Asking questions of finished cells.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use crate::core::analysis::{ArmId, Question, Scores};
use crate::core::experiment::Preset;
use crate::core::metrics::{Direction, Metric};
use crate::core::models::Arm;
use crate::core::names::unknown;
use crate::core::present::{Output, View, mixed_versions, settings_table};
use crate::core::store::{Run, Workspace, scores_of};

/// A question in a user's words. What is left unset takes its default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AnalysisOptions {
    /// The baseline's name. The default is the first arm.
    pub against: Option<String>,
    /// The arms to set against it, by name or as a grid. The default is all of them.
    pub arms: Vec<String>,
    pub metric: Option<String>,
    /// For a metric that only a file of scores has.
    pub direction: Option<Direction>,
    pub margin: Option<f64>,
}

/// Scores, with the runs that they came from.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// None, for a file of scores.
    pub runs: Vec<Run>,
    pub scores: Arc<Scores>,
}

impl Evidence {
    /// `sources` are the names of runs, or the path of one file of scores.
    pub fn load(workspace: &Workspace, sources: &[String]) -> Result<Self> {
        let is_file = |source: &&String| {
            let looks_like_one = Path::new(source).is_file()
                || source.contains('/')
                || source.to_lowercase().ends_with(".csv");
            looks_like_one && !workspace.has_run(source)
        };
        let Some(file) = sources.iter().find(is_file) else { return Self::of_runs(workspace, sources) };
        ensure!(
            sources.len() == 1,
            "a file of scores cannot be paired with anything else, since it does not say what data it is from"
        );
        Ok(Self { runs: Vec::new(), scores: Arc::new(Scores::read(Path::new(file))?) })
    }

    /// The runs of these names.
    pub fn of_runs(workspace: &Workspace, names: &[String]) -> Result<Self> {
        Self::of(names.iter().map(|name| workspace.run(name)).collect::<Result<_>>()?)
    }

    /// Over complete windows. Several runs must be on the same data.
    pub fn of(runs: Vec<Run>) -> Result<Self> {
        Ok(Self { scores: Arc::new(scores_of(&runs)?), runs })
    }

    /// The view that the first run's preset is made for, if it is made for one.
    pub fn presets_view(&self) -> Option<&'static View> {
        let preset = Preset::named(Some(&self.runs.first()?.spec.preset)).ok()?;
        View::named(preset.view?).ok()
    }

    /// It drops the arms that were not asked about, and works out the metric if that is a hit rate at a
    /// cut-off that was not scored.
    pub fn question(&mut self, options: &AnalysisOptions) -> Result<Question> {
        let mut question = Question { margin: options.margin, ..Question::usual(&self.scores)? };
        if let Some(name) = &options.against {
            question.against = self.scores.arm_named(name)?;
        }
        if !options.arms.is_empty() {
            let mut chosen = BTreeSet::from([question.against]);
            for text in &options.arms {
                chosen.extend(self.arms_meant_by(text)?);
            }
            Arc::make_mut(&mut self.scores).keep_only(&chosen);
        }
        if let Some(name) = &options.metric {
            question.metric = self.metric(&name.to_lowercase(), options.direction)?;
        }
        if !self.scores.metric_names().contains(question.metric.name()) {
            Arc::make_mut(&mut self.scores).derive(&question.metric);
        }
        Ok(question)
    }

    fn arms_meant_by(&self, text: &str) -> Result<Vec<ArmId>> {
        self.scores.arms_named(text).or_else(|unknown| {
            let grid = Arm::expand(text).map_err(|_| unknown)?;
            let each = grid.iter().map(|arm| self.scores.arms_named(&arm.name));
            Ok(each.collect::<Result<Vec<_>>>()?.concat())
        })
    }

    fn metric(&self, name: &str, direction: Option<Direction>) -> Result<Metric> {
        let known = self.scores.metric_names();
        match (Metric::named(name), direction) {
            (Some(metric), Some(direction)) if metric.direction != direction => {
                bail!("{metric} is better the other way")
            }
            (Some(metric), _) => Ok(metric),
            (None, _) if !known.contains(name) => Err(unknown("metric", name, known)),
            (None, Some(direction)) => Ok(Metric::foreign(name, direction)),
            (None, None) => bail!(
                "roadrisk does not define `{name}`; say which way is better with --better higher or lower"
            ),
        }
    }

    /// For several runs, the settings in which they differ come last.
    pub fn analyse(&self, view: &View, question: &Question) -> Result<Output> {
        let mut output = view.output(&self.scores, question)?;
        if let (Some(table), Some(note)) = (output.tables.last_mut(), mixed_versions(&self.scores)) {
            table.notes.push(note);
        }
        output.tables.extend(settings_table(&self.runs));
        Ok(output)
    }

    /// The preset's view where that applies yet, and else the seeds. It is empty with no scores.
    pub fn overview(&self) -> Output {
        let Ok(question) = Question::usual(&self.scores) else { return Output::default() };
        let mut views = self.presets_view().into_iter().chain([View::SEEDS]);
        views.find_map(|view| self.analyse(view, &question).ok()).unwrap_or_default()
    }
}
