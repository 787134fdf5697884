//! Scores for each fit.

use super::figures::step_range;
use super::{Column, DisplayTable, Precision, shown_if};
use crate::core::analysis::Scores;
use crate::core::metrics::{Metric, Section};

/// The hit rates of each seed and window.
pub fn score_table(scores: &Scores) -> DisplayTable {
    let mut hit_rates = Metric::all_in(Section::Ranking);
    hit_rates.retain(|metric| metric.is_hit_rate);
    let mut rows = Vec::new();
    for dataset in scores.datasets() {
        for arm in scores.arms() {
            for (window, seed, has_failed) in scores.trials(dataset, arm) {
                let facts = scores.facts(dataset, window);
                let mut row = vec![
                    scores.dataset_name(dataset).to_owned(),
                    scores.label(arm).to_owned(),
                    seed.map_or(String::new(), |seed| seed.to_string()),
                    window.to_string(),
                ];
                for metric in &hit_rates {
                    let value =
                        scores.grid(dataset, arm, metric).get(&window).and_then(|seeds| seeds.get(&seed));
                    row.push(Precision::new(metric, facts.step.map(|step| step.min)).plain(value.copied()));
                }
                row.push(facts.crashes.map_or(String::new(), |crashes| crashes.to_string()));
                row.push(facts.step.map_or(String::new(), step_range));
                row.push(shown_if(has_failed, "failed"));
                rows.push(row);
            }
        }
    }
    let mut columns =
        vec![Column::text("dataset"), Column::text("arm"), Column::number("seed"), Column::text("window")];
    columns.extend(hit_rates.iter().map(Column::number));
    columns.extend([Column::number("crashes"), Column::number("step"), Column::text("fit")]);
    DisplayTable::new("", columns, rows).without_empty_columns()
}
