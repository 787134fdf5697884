//! Tables of how fits went, what a search found, and what a fit forecasts.

use serde_json::{Value, json};

use super::{Column, DisplayTable, counted, shown_if};
use crate::core::dataset::Segments;
use crate::core::experiment::{CellResult, Search, Spec, Standing};
use crate::core::models::{Curve, Validated};
use crate::core::progress::OptionEffect;

const FORECASTS_SHOWN: usize = 20;

/// One fit's scores by epoch.
pub struct FitCurve {
    pub dataset: String,
    pub arm: String,
    pub seed: Option<u64>,
    pub fold: usize,
    /// `None` until it has finished, and for an ensemble.
    pub kept_epoch: Option<usize>,
    pub curve: Curve,
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.1}", 100.0 * share)
}

/// To four significant digits.
fn loss(value: f32) -> String {
    format!("{value:.*}", (3.0 - value.abs().log10().floor()).clamp(0.0, 8.0) as usize)
}

/// A line for each fit.
pub fn curve_table(fits: &[FitCurve]) -> DisplayTable {
    let line = |fit: &FitCurve| {
        let validation = || fit.curve.validation.iter();
        let at = |point: Option<&(usize, Validated)>, shown: fn(Validated) -> String| {
            point.map_or(String::new(), |&(epoch, scores)| format!("{} at {epoch}", shown(scores)))
        };
        let last = validation().next_back().map(|&(_, scores)| scores);
        vec![
            fit.dataset.clone(),
            fit.arm.clone(),
            fit.seed.map_or(String::new(), |seed| seed.to_string()),
            fit.fold.to_string(),
            fit.curve.epochs().to_string(),
            fit.kept_epoch
                .filter(|&kept| kept < fit.curve.epochs())
                .map_or(String::new(), |kept| kept.to_string()),
            fit.curve.losses.last().copied().flatten().map_or("not finite".to_owned(), loss),
            last.map_or(String::new(), |scores| loss(scores.loss)),
            at(validation().min_by(|a, b| a.1.loss.total_cmp(&b.1.loss)), |scores| loss(scores.loss)),
            last.map_or(String::new(), |scores| percent(scores.hit_rate.into())),
            at(validation().min_by(|a, b| b.1.hit_rate.total_cmp(&a.1.hit_rate)), |scores| {
                percent(scores.hit_rate.into())
            }),
        ]
    };
    let numbers = [
        "seed",
        "fold",
        "epochs",
        "kept",
        "train loss",
        "validation loss",
        "lowest",
        "validation acchr@20",
        "highest",
    ];
    let columns =
        [Column::text("dataset"), Column::text("arm")].into_iter().chain(numbers.map(Column::number));
    let mut table = DisplayTable::new("", columns, fits.iter().map(line)).without_empty_columns();
    table.notes.push("after the last epoch, and at the best; --format csv has every epoch".to_owned());
    table
}

pub fn trial_outcome(search: &Search, standing: &Standing) -> &'static str {
    match standing {
        _ if search.winner == Some(standing.trial) => "winner",
        Standing { has_diverged: true, .. } => "diverged",
        Standing { is_dropped: true, .. } => "dropped",
        _ if standing.scores.len() == search.rounds().len() => "finished",
        _ => "",
    }
}

/// Each search's trials, best first, as records and as a table. `results` are in the order of the cells.
pub fn search_tables(spec: &Spec, results: &[Option<CellResult>]) -> (Vec<Value>, Vec<DisplayTable>) {
    let mut records = Vec::new();
    let mut tables = Vec::new();
    for search in &spec.searches {
        let mut rows = Vec::new();
        for standing in spec.standings(search, results) {
            let arm = &search.trials[standing.trial].name;
            let outcome = trial_outcome(search, &standing);
            records.push(json!({ "search": search.text, "arm": arm, "validation": standing.scores, "outcome": outcome }));
            let scores = (0..search.rounds().len())
                .map(|round| standing.scores.get(round).copied().map_or(String::new(), percent));
            rows.push([arm.clone()].into_iter().chain(scores).chain([outcome.to_owned()]).collect());
        }
        let is_trained = search.rounds().len() > 1;
        let rounds = search.percentages().map(|share| {
            Column::number(if is_trained { format!("{share}% of epochs") } else { "acchr@20".to_owned() })
        });
        let columns = [Column::text("trial")].into_iter().chain(rounds).chain([Column::text("")]);
        tables.push(DisplayTable::new(
            format!("Validation AccHR@20 in the search of {}", search.text),
            columns,
            rows,
        ));
    }
    (records, tables)
}

pub fn effects_table(effects: &[OptionEffect]) -> DisplayTable {
    let line = |OptionEffect { model, option, share, best, .. }: &OptionEffect| {
        vec![model.clone(), option.clone(), format!("{:.0}%", 100.0 * share), best.clone()]
    };
    let columns =
        [Column::text("model"), Column::text("option"), Column::number("explains"), Column::text("best")];
    let mut table = DisplayTable::new("Which options matter", columns, effects.iter().map(line));
    table.notes.push("the share of the variance in validation AccHR@20 that each explains alone".to_owned());
    table
}

/// The segments with the most expected crashes. `forecasts` are a mean over this many `seeds`.
pub fn forecast_table(
    title: String,
    segments: &Segments,
    forecasts: &[f64],
    crashes: Option<&[u32]>,
    seeds: usize,
) -> DisplayTable {
    let mut order = Vec::from_iter(0..forecasts.len());
    order.sort_by(|&a, &b| forecasts[b].total_cmp(&forecasts[a]));
    let line = |&segment: &usize| {
        let link = segments.dataset.network.link(segment / segments.copies);
        let crashes = crashes.map_or(String::new(), |all| all[segment].to_string());
        vec![
            segment.to_string(),
            link.source_id.clone(),
            link.name.clone(),
            format!("{:.4}", forecasts[segment]),
            crashes,
        ]
    };
    let columns = [
        Column::number("segment"),
        Column::text("source id"),
        Column::text("name"),
        Column::number("forecast"),
        Column::number("crashes"),
    ];
    let mut table = DisplayTable::new(title, columns, order.iter().take(FORECASTS_SHOWN).map(line))
        .without_empty_columns();
    let mean = shown_if(seeds > 1, format!(", as a mean over {}", counted(seeds, "seed")));
    table.notes.push(format!("the highest forecasts{mean}; --format csv or --out has them all"));
    table
}
