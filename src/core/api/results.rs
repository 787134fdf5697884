//! Asking questions of finished cells.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::kept_fits::{KeptFits, results_with};
use crate::core::analysis::{ArmId, Gain, Question, RunResults, Scores, gains};
use crate::core::experiment::Preset;
use crate::core::metrics::{Direction, Metric};
use crate::core::models::Arm;
use crate::core::names::unknown;
use crate::core::present::{FileFormat, Output, View, gains_output, mixed_versions, settings_table};
use crate::core::store::{Destination, Run, Workspace, scores_of};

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

    /// It drops the arms that were not asked about, and works out the metric if that was not scored.
    pub fn question(&mut self, options: &AnalysisOptions) -> Result<Question> {
        let mut question = Question { margin: options.margin, ..Question::usual(&self.scores)? };
        if let Some(name) = &options.against {
            question.against = self.scores.arm_named(name)?;
        }
        let mut chosen: BTreeSet<ArmId> = self.scores.arms().collect();
        if !options.arms.is_empty() {
            chosen = BTreeSet::from([question.against]);
            for text in &options.arms {
                chosen.extend(self.arms_meant_by(text)?);
            }
        }
        if let Some(name) = &options.metric {
            question.metric = self.metric(&name.to_lowercase(), options.direction)?;
            self.rescore(&question.metric, &chosen)?;
        }
        if !options.arms.is_empty() {
            Arc::make_mut(&mut self.scores).keep_only(&chosen);
        }
        if !self.scores.metric_names().contains(question.metric.name()) {
            Arc::make_mut(&mut self.scores).derive(&question.metric);
        }
        Ok(question)
    }

    /// Each arm of the scores, with its run and its place there.
    pub fn origins(&self) -> impl Iterator<Item = (ArmId, (&Run, usize))> {
        self.scores
            .arms()
            .zip(self.runs.iter().flat_map(|run| (0..run.spec.arms.len()).map(move |arm| (run, arm))))
    }

    /// From the kept fits, for the runs that lack the metric. A hit rate on a share of the segments needs none.
    fn rescore(&mut self, metric: &Metric, arms: &BTreeSet<ArmId>) -> Result<()> {
        let is_scored = self.runs.len() == 1 && self.scores.metric_names().contains(metric.name());
        if self.runs.is_empty() || is_scored || metric.share_chosen.is_some() || !metric.is_computable() {
            return Ok(());
        }
        let mut results = Vec::new();
        for run in &self.runs {
            let wanted =
                self.origins().filter(|(id, (origin, _))| arms.contains(id) && origin.name == run.name);
            let wanted: BTreeSet<usize> = wanted.map(|(_, (_, arm))| arm).collect();
            results.push(results_with(run, metric, |arm| wanted.contains(&arm))?);
        }
        let runs: Vec<RunResults> =
            self.runs.iter().zip(&results).map(|(run, results)| run.with(results)).collect();
        self.scores = Arc::new(Scores::of_runs(&runs)?);
        Ok(())
    }

    /// Of each arm against the baseline, from the kept fits.
    pub fn gains(&self, Question { against, metric, .. }: &Question) -> Result<Vec<Gain>> {
        ensure!(metric.has_credits(), "this view takes a hit rate, such as acchr@20 or acchr@10km");
        let scores = &self.scores;
        let mut rows = Vec::new();
        for dataset in scores.datasets() {
            let name = scores.dataset_name(dataset);
            let mut arms = Vec::new();
            // Arms on permuted records are scored on other crashes.
            for (id, (run, arm)) in
                self.origins().filter(|(_, (run, arm))| !run.spec.arms[*arm].is_shuffled())
            {
                let windows = scores.grid(dataset, id, metric);
                let place =
                    run.spec.datasets.iter().position(|own| own.name == name).filter(|_| !windows.is_empty());
                if let Some(fits) = place.map(|place| KeptFits::load(run, place, arm)).transpose()?.flatten()
                {
                    let credits = fits.credits(metric, |window| windows.contains_key(&window))?;
                    arms.push((id, credits, (id == *against).then_some(fits)));
                }
            }
            let Some((_, baseline, Some(fits))) = arms.iter().find(|(id, ..)| id == against) else {
                continue;
            };
            for (id, credits, _) in arms.iter().filter(|(id, ..)| id != against) {
                rows.extend(gains(
                    *id,
                    [name, scores.label(*id), scores.label(*against)],
                    fits.segments(),
                    credits,
                    baseline,
                ));
            }
        }
        ensure!(
            !rows.is_empty(),
            "no other arm has {metric} scores to compare with `{}`",
            scores.label(*against)
        );
        Ok(rows)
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
        let mut output = if view == View::ERRORS && !self.runs.is_empty() {
            gains_output(&self.gains(question)?, &self.scores, question)?
        } else {
            view.output(&self.runs, &self.scores, question)?
        };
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

/// Its charts, its tables or its records, by the path's extension.
pub fn save_output(workspace: &Workspace, output: &Output, destination: &Destination) -> Result<()> {
    workspace.write_output(destination, &output.bytes(FileFormat::of(&destination.path)?)?)
}
