//! Working out what the results screen shows.

use std::sync::Arc;

use anyhow::{Result, bail};

use crate::core::analysis::{Comparison, POOLED, Question, Scores, compare, pairs};
use crate::core::present::{Format, Page, Sheet, VIEWS, settings_sheet, window_sheet};
use crate::core::store::Workspace;

#[derive(Clone, PartialEq)]
pub struct Query {
    /// The marked ones, and then the one in view.
    pub runs: Vec<String>,
    pub finished_cells: usize,
    pub view: usize,
    /// It wraps around, so that it suits any run.
    pub against: usize,
    pub metric: String,
}

pub struct Answer {
    pub page: Page,
    /// For the paired view: each row, with the windows behind it.
    pub paired: Vec<(Comparison, Sheet)>,
    pub settings: Option<Sheet>,
}

/// `viewed` are the last run's scores.
pub fn answer(workspace: &Workspace, query: &Query, viewed: Arc<Scores>) -> Result<Answer> {
    let runs = query
        .runs
        .iter()
        .filter(|_| query.runs.len() > 1)
        .map(|name| workspace.run(name))
        .collect::<Result<Vec<_>>>()?;
    let mut scores = if runs.is_empty() { viewed } else { Arc::new(crate::core::store::scores_of(&runs)?) };
    if !scores.metrics.contains(&query.metric) {
        Arc::make_mut(&mut scores).derive(&query.metric);
    }
    if query.view == 0 && scores.arms.len() < 2 {
        bail!(
            "This run has one arm, so there is nothing to pair.\nPress → for its other views, or 3 and space to mark another run"
        );
    }
    let question = Question {
        metric: &query.metric,
        ..Question::against(&scores.arms[query.against % scores.arms.len()])
    };
    let (mut page, settings) = (VIEWS[query.view].page(&scores, question)?, settings_sheet(&runs));
    page.sheets.extend(settings.clone());
    let with_windows = |row: Comparison| {
        let datasets =
            if row.dataset == POOLED { &scores.datasets } else { std::slice::from_ref(&row.dataset) };
        let sheet = window_sheet(&scores, &row, &pairs(&scores, question, datasets, &row.arm));
        (row, sheet)
    };
    let paired = if query.view == 0 {
        compare(&scores, question)?.into_iter().map(with_windows).collect()
    } else {
        Vec::new()
    };
    Ok(Answer { page, paired, settings })
}

pub fn format_of(path: &std::path::Path) -> Result<Format> {
    Ok(match crate::core::reading::extension(path).as_str() {
        "csv" => Format::Csv,
        "json" => Format::Json,
        "md" => Format::Markdown,
        "tex" => Format::Latex,
        _ => bail!("the name must end in .csv, .md, .tex or .json"),
    })
}
