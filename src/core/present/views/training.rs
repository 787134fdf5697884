//! The curves of each dataset's first fold.

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Chosen, Source, View};
use crate::core::analysis::Question;
use crate::core::present::training::percent;
use crate::core::present::{
    Chart, Column, Curves, DisplayTable, Output, entrant_labels, shown_if, stage_name,
};
use crate::core::progress::{EpochView, Progress, Quantity, Showing};
use crate::core::store::Watcher;

pub const VIEW: View = View {
    name: "training",
    summary: "losses and the hit rate on validation, by epoch",
    source: Source::Run(output),
};

/// More than a printed curve can show.
const COLUMNS: usize = 500;

/// Three for each model.
fn charts(curves: &Curves) -> Vec<Chart> {
    let mut models: Vec<&str> = Vec::new();
    let mut charts = Vec::new();
    for row in curves.rows_of(None) {
        let model = curves.progress.entrants[row.entrant].model.as_str();
        if !models.contains(&model) {
            models.push(model);
            let rows = curves.rows_of(Some(model));
            let epochs =
                rows.iter().flat_map(|row| &row.fits).map(|&cell| curves.watcher.cells[cell].losses.len());
            let view = EpochView { epochs: 1..=epochs.max().unwrap_or(1), columns: COLUMNS, smoothing: 0.0 };
            let quantities = [Quantity::TrainLoss, Quantity::ValidationLoss, Quantity::HitRate];
            charts.extend(quantities.map(|quantity| curves.chart(quantity, &rows, &view)));
        }
    }
    charts
}

fn output(Chosen { run, arms, .. }: &Chosen, _: &Question) -> Result<Output> {
    let mut watcher = Watcher::new((*run).clone());
    watcher.poll()?;
    let progress = Progress::of(&watcher);
    let labels = entrant_labels(&progress.entrants);
    let mut records = Vec::new();
    let mut output = Output::default();
    for board in progress.first_boards() {
        let mut board = board.clone();
        board.rows.retain(|row| arms.binary_search(&progress.entrants[row.entrant].arm).is_ok());
        let mut line = |row: &Showing| {
            let entrant = &progress.entrants[row.entrant];
            let (best_epoch, best) = row.best.unzip();
            records.push(json!({
                "dataset": run.spec.datasets[board.stage.dataset].name, "arm": entrant.name, "is_trial": entrant.trial.is_some(),
                "validation": row.validation, "best": best, "best_epoch": best_epoch, "overfits_from": row.overfits_from,
            }));
            let epoch = |epoch: Option<usize>| epoch.map_or(String::new(), |epoch| epoch.to_string());
            let rate = |rate: Option<f64>| rate.map_or(String::new(), percent);
            let kind = shown_if(entrant.trial.is_some(), "trial");
            vec![
                entrant.name.clone(),
                kind,
                rate(row.validation),
                rate(best),
                epoch(best_epoch),
                epoch(row.overfits_from),
            ]
        };
        let numbers = ["acchr@20", "highest", "at epoch", "overfits from"].map(Column::number);
        let columns = [Column::text("arm"), Column::text("")].into_iter().chain(numbers);
        let title = format!("On validation · {}", stage_name(&watcher, &board));
        let curves = Curves { watcher: &watcher, progress: &progress, labels: &labels, board: &board };
        output
            .charts
            .extend(charts(&curves).into_iter().map(|chart| Chart { table: output.tables.len(), ..chart }));
        output.tables.push(
            DisplayTable::new(title, columns, board.rows.iter().map(&mut line)).without_empty_columns(),
        );
    }
    ensure!(!output.charts.is_empty(), "no fit of {} has trained for an epoch", run.name);
    Ok(Output { data: records.into(), ..output })
}
