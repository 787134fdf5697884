//! Working out what the results screen shows.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, bail};

use crate::core::analysis::{Comparison, Gain, Question, compare};
use crate::core::api::{AnalysisOptions, Evidence, MapQuery};
use crate::core::present::{
    ArmLabel, Chart, DisplayTable, GainTable, Output, ScoreCharts, View, gain_tables, gains_output,
    settings_table, window_table,
};
use crate::core::store::{Run, RunIdentity, Workspace};

/// All that an answer depends on.
#[derive(Clone, PartialEq)]
pub struct ResultsQuery {
    /// The other runs that it is compared with.
    pub marked: Vec<String>,
    pub run: RunIdentity,
    pub finished_cells: usize,
    pub view: &'static View,
    /// How many arms on from the first the baseline is. It wraps around, so that it suits any run.
    pub against: usize,
    /// The labels of the arms that the user has left out.
    pub left_out: Vec<String>,
    pub metric: Option<String>,
    /// The one whose errors are shown, since each takes all its forecasts. Unset, the best.
    pub arm_of_errors: Option<String>,
}

pub struct Answer {
    pub output: Arc<Output>,
    /// The names of the arms that have scores, but for the baseline, from the best.
    pub rivals: Vec<String>,
    /// In the order of the arms.
    pub labels: Vec<ArmLabel>,
    pub labels_by_name: HashMap<String, ArmLabel>,
    /// The user steps through them. There is at least one.
    pub pages: Vec<Page>,
    pub settings: Option<DisplayTable>,
}

pub enum Page {
    /// One dataset's comparisons. There is at least one, and each has its windows.
    Paired { rows: Vec<Comparison>, windows: Vec<Windows> },
    /// One arm's gains on one dataset, and the forecast that they come from.
    Errors { gains: GainTable, forecast: Option<Box<MapQuery>> },
    /// Places among the output's tables and charts.
    Plain { tables: Range<usize>, charts: Vec<usize> },
}

pub struct Windows {
    pub table: DisplayTable,
    pub chart: Chart,
}

/// One for each table that has charts, with the tables that follow it.
fn plain_pages(output: &Output) -> Vec<Page> {
    let mut starts: Vec<usize> =
        [0].into_iter().chain(output.charts.iter().map(|chart| chart.table)).collect();
    starts.dedup();
    let ends = starts.iter().skip(1).copied().chain([output.tables.len()]);
    let page = |(start, end): (usize, usize)| Page::Plain {
        tables: start..end,
        charts: (0..output.charts.len()).filter(|&chart| output.charts[chart].table == start).collect(),
    };
    starts.iter().copied().zip(ends).map(page).collect()
}

fn paired_pages(Evidence { scores, .. }: &Evidence, question: &Question) -> Result<Vec<Page>> {
    let charts = ScoreCharts::new(scores, question);
    let windows = |row: &Comparison| Windows {
        table: window_table(scores, question, row),
        chart: charts.windows(row.scope, &[row.arm_id]),
    };
    let page = |rows: &[Comparison]| Page::Paired {
        rows: rows.to_vec(),
        windows: rows.iter().map(windows).collect(),
    };
    Ok(compare(scores, question)?.chunk_by(|a, b| a.scope == b.scope).map(page).collect())
}

fn error_pages(evidence: &Evidence, question: &Question, gains: &[Gain]) -> Vec<Page> {
    let origins: Vec<(&Run, usize)> = evidence.origins().map(|(_, origin)| origin).collect();
    let forecast = |gain: &Gain| {
        let (run, arm) = origins[gain.arm_id.place()];
        let (baselines_run, against) = origins[question.against.place()];
        Some(MapQuery {
            run: run.identity(),
            dataset: run.spec.datasets.iter().position(|dataset| dataset.name == gain.dataset)?,
            arm,
            against: if baselines_run.name == run.name { against } else { 0 },
            metric: question.metric.clone(),
            window: None,
            link: None,
        })
    };
    let tables = gain_tables(gains, &evidence.scores, question);
    tables
        .into_iter()
        .map(|gains| Page::Errors { forecast: forecast(&gains.gains[0]).map(Box::new), gains })
        .collect()
}

impl ResultsQuery {
    pub fn run_names(&self) -> Vec<String> {
        self.marked.iter().chain([&self.run.name]).cloned().collect()
    }

    /// `viewed` is what is already known of the run alone.
    pub fn answer(&self, workspace: &Workspace, viewed: Evidence) -> Result<Answer> {
        let mut evidence =
            if self.marked.is_empty() { viewed } else { Evidence::of_runs(workspace, &self.run_names())? };
        if self.view == View::PAIRED && evidence.scores.arms().len() < 2 {
            bail!(
                "This run has one arm, so there is nothing to pair.\nPress → for its other views, or 3 and space to mark another run"
            );
        }
        let labels = evidence.scores.arms().map(|arm| evidence.scores.label(arm).to_owned());
        let against = labels.clone().cycle().nth(self.against);
        let mut arms = Vec::new();
        if labels.clone().any(|label| self.left_out.contains(&label)) {
            arms.extend(labels.filter(|label| !self.left_out.contains(label)));
        }
        let options =
            AnalysisOptions { against, arms, metric: self.metric.clone(), ..AnalysisOptions::default() };
        let question = evidence.question(&options)?;
        let scores = &evidence.scores;
        let merit = |arm| {
            let means = scores.datasets().filter_map(|dataset| scores.mean(dataset, arm, &question.metric));
            means.reduce(|sum, mean| sum + mean).map(|sum| (arm, question.metric.direction.gain(sum)))
        };
        let mut rivals: Vec<_> =
            scores.arms().filter(|&arm| arm != question.against).filter_map(merit).collect();
        rivals.sort_by(|a, b| b.1.total_cmp(&a.1));
        let rivals: Vec<String> = rivals.into_iter().map(|(arm, _)| scores.label(arm).to_owned()).collect();
        let (output, pages) = if self.view == View::ERRORS {
            question.check(&evidence.scores)?;
            let arm = rivals.iter().find(|&arm| Some(arm) == self.arm_of_errors.as_ref()).or(rivals.first());
            evidence.question(&AnalysisOptions { arms: Vec::from_iter(arm.cloned()), ..options })?;
            let gains = evidence.gains(&question)?;
            (gains_output(&gains, &evidence.scores, &question)?, error_pages(&evidence, &question, &gains))
        } else {
            let output = evidence.analyse(self.view, &question)?;
            let pages = if self.view == View::PAIRED {
                paired_pages(&evidence, &question)?
            } else {
                plain_pages(&output)
            };
            (output, pages)
        };
        let labels = ArmLabel::of_scores(&evidence.scores);
        let names = evidence.scores.arms().map(|arm| evidence.scores.label(arm).to_owned());
        // A leaderboard's arms are of other runs too, and need their whole names.
        let labels_by_name = names.zip(labels.clone()).filter(|_| self.view != View::LEADERBOARD).collect();
        Ok(Answer {
            output: Arc::new(output),
            rivals,
            labels,
            labels_by_name,
            pages,
            settings: settings_table(&evidence.runs),
        })
    }
}
