//! Working out what the results screen shows.

use std::sync::Arc;

use anyhow::{Result, bail};

use crate::core::analysis::{Comparison, compare};
use crate::core::api::{AnalysisOptions, Evidence};
use crate::core::present::{DisplayTable, Output, View, settings_table, window_table};
use crate::core::store::{RunIdentity, Workspace};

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
}

pub struct Answer {
    pub output: Arc<Output>,
    /// For the paired view, one for each dataset.
    pub paired: Vec<PairedTable>,
    pub settings: Option<DisplayTable>,
}

/// It has at least one row.
pub struct PairedTable {
    pub rows: Vec<Comparison>,
    /// For each row, the windows behind it.
    pub windows: Vec<DisplayTable>,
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
        let output = Arc::new(evidence.analyse(self.view, &question)?);
        let mut paired = Vec::new();
        if self.view == View::PAIRED {
            for rows in compare(&evidence.scores, &question)?.chunk_by(|a, b| a.scope == b.scope) {
                let windows = rows.iter().map(|row| window_table(&evidence.scores, &question, row)).collect();
                paired.push(PairedTable { rows: rows.to_vec(), windows });
            }
        }
        Ok(Answer { output, paired, settings: settings_table(&evidence.runs) })
    }
}
