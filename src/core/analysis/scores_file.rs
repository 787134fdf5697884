//! Scores as the rows of a CSV file. A window's facts, and a fit's failure, have rows there too.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Serialize;

use super::scores::{Seed, Series};
use super::{ArmId, DatasetId, Scores};
use crate::core::dataset::Day;
use crate::core::metrics::{Metric, WindowFacts};
use crate::core::models::Arm;
use crate::core::reading::{Column, Decimal, Quantity, Table, Value, read_days};

/// The rows of a fit that failed, and of an arm that scores too well. Their value is one.
const FAILED: &str = "failed";
const LIKELY_LEAK: &str = "likely-leak";
/// How far rounding may take a value outside its metric's range.
const SLACK: f64 = 1e-9;

/// One line of a file of scores.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ScoreRow {
    pub dataset: String,
    pub arm: String,
    pub seed: Seed,
    pub window: Day,
    pub metric: String,
    pub value: f64,
}

impl ScoreRow {
    pub const COLUMNS: [&str; 6] = ["dataset", "arm", "seed", "window", "metric", "value"];
}

impl Scores {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let rows = read_rows(path)?;
            // Names that differ only in case are one name, unless their rows then contradict each other.
            Self::of_rows(with_one_spelling(&rows)).or_else(|_| Self::of_rows(rows))
        };
        read().with_context(|| format!("cannot read scores from {}", path.display()))
    }

    pub fn of_rows(rows: impl IntoIterator<Item = ScoreRow>) -> Result<Self> {
        let mut scores = Self::default();
        let mut arms: HashMap<String, ArmId> = HashMap::new();
        let mut metrics: HashMap<String, Option<Metric>> = HashMap::new();
        let mut facts: BTreeMap<(DatasetId, Day), BTreeMap<String, f64>> = BTreeMap::new();
        for (ScoreRow { dataset, arm, seed, window, metric: name, value }, line) in rows.into_iter().zip(1..)
        {
            let dataset = scores.add_dataset(&dataset);
            // The text is all that a file has of an arm. It may be a model that roadrisk does not know.
            let arm = *arms
                .entry(arm)
                .or_insert_with_key(|text| scores.add_arm(text.clone(), Arm::parse(text).ok()));
            let series = scores.series_mut(dataset, arm);
            let trial = series.trials.entry((window, seed)).or_default();
            let earlier = if name == FAILED {
                trial.has_failed |= value != 0.0;
                None
            } else if name == LIKELY_LEAK {
                series.is_marked_as_leak |= value != 0.0;
                None
            } else if WindowFacts::NAMES.contains(&name.as_str()) {
                facts.entry((dataset, window)).or_default().entry(name).or_insert(value);
                None
            } else {
                if let Some(metric) = metrics.entry(name.clone()).or_insert_with(|| Metric::named(&name)) {
                    check_range(metric, value).with_context(|| format!("row {line}"))?;
                }
                series.insert(&name, window, seed, value)
            };
            ensure!(
                earlier.is_none_or(|earlier| earlier == value),
                "row {line} repeats an earlier one with another value"
            );
        }
        for ((dataset, window), mut figures) in facts {
            scores.set_facts(dataset, window, WindowFacts::take_from(&mut figures));
        }
        Ok(scores)
    }

    /// By dataset, arm, metric, window and seed. They are made as they are read.
    pub fn rows(&self) -> impl Iterator<Item = ScoreRow> {
        self.series.iter().flat_map(move |(&(dataset, arm), series)| {
            let figures = self.figures(dataset, arm, series);
            figures.into_iter().map(move |((metric, window, seed), value)| ScoreRow {
                dataset: self.dataset_name(dataset).to_owned(),
                arm: self.label(arm).to_owned(),
                seed,
                window,
                metric: metric.to_owned(),
                value,
            })
        })
    }

    /// In order of metric, window and seed.
    fn figures<'a>(
        &self,
        dataset: DatasetId,
        arm: ArmId,
        series: &'a Series,
    ) -> Vec<((&'a str, Day, Seed), f64)> {
        let mut figures = Vec::new();
        for (metric, grid) in &series.grids {
            for (&window, seeds) in grid {
                figures.extend(seeds.iter().map(|(&seed, &value)| ((metric.as_str(), window, seed), value)));
            }
        }
        let is_likely_leak = self.is_likely_leak(dataset, arm);
        for (&(window, seed), trial) in &series.trials {
            let mut others = self.facts(dataset, window).named();
            if trial.has_failed {
                others.push((FAILED, 1.0));
            }
            if is_likely_leak {
                others.push((LIKELY_LEAK, 1.0));
            }
            figures.extend(others.into_iter().map(|(name, value)| ((name, window, seed), value)));
        }
        figures.sort_unstable_by_key(|&(key, _)| key);
        figures
    }
}

/// Each dataset and arm as it is most often spelt.
fn with_one_spelling(rows: &[ScoreRow]) -> impl Iterator<Item = ScoreRow> {
    let datasets = commonest_spellings(rows.iter().map(|row| row.dataset.as_str()));
    let arms = commonest_spellings(rows.iter().map(|row| row.arm.as_str()));
    rows.iter().map(move |row| ScoreRow {
        dataset: datasets[&row.dataset.to_lowercase()].to_owned(),
        arm: arms[&row.arm.to_lowercase()].to_owned(),
        ..row.clone()
    })
}

/// By the name in lower case.
fn commonest_spellings<'a>(names: impl Iterator<Item = &'a str>) -> HashMap<String, &'a str> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for name in names {
        *counts.entry(name).or_default() += 1;
    }
    let mut rarest_first = Vec::from_iter(counts);
    rarest_first.sort_by_key(|&(_, count)| count);
    rarest_first.into_iter().map(|(name, _)| (name.to_lowercase(), name)).collect()
}

fn check_range(metric: &Metric, value: f64) -> Result<()> {
    let is_within = (metric.clamp(value) - value).abs() <= SLACK;
    ensure!(is_within || *metric.range.end() != 1.0, "{metric} is a fraction from 0 to 1, not {value}");
    ensure!(is_within, "{metric} cannot be {value}");
    Ok(())
}

fn read_rows(path: &Path) -> Result<Vec<ScoreRow>> {
    let table = Table::read_named(path, &ScoreRow::COLUMNS)?;
    let [Some(datasets), Some(arms), Some(seeds), Some(windows), Some(metrics), Some(values)] =
        ScoreRow::COLUMNS.map(|name| table.column(name))
    else {
        bail!("it needs the columns {}", ScoreRow::COLUMNS.join(", "));
    };
    ensure!(table.rows > 0, "it has no rows");
    let days = read_days(windows, table.rows).map_err(|_| {
        anyhow!("the order of day and month in its windows is unclear; write them as 2019-12-31")
    })?;
    let decimal = table.decimal(values, Quantity::Any);
    let mut rows = Vec::new();
    for (row, window) in days.into_iter().enumerate() {
        let name = |column: &Column| column.header.to_lowercase();
        let text = |column: &Column| {
            column
                .text(row)
                .map(String::from)
                .with_context(|| format!("row {} has no {}", row + 1, name(column)))
        };
        let unreadable = |column: &Column| {
            format!("row {}: `{}` is not a {}", row + 1, column.text(row).unwrap_or_default(), name(column))
        };
        let (metric, value) = match values.get(row) {
            Some(written) => (
                text(metrics)?.to_lowercase(),
                read_value(written, decimal).with_context(|| unreadable(values))?,
            ),
            // A missing value is a fit that gave no score.
            None => (FAILED.to_owned(), 1.0),
        };
        let seed = match seeds.code(row).filter(|written| !written.eq_ignore_ascii_case("none")) {
            Some(written) => Some(written.parse().ok().with_context(|| unreadable(seeds))?),
            None => None,
        };
        rows.push(ScoreRow {
            dataset: text(datasets)?,
            arm: text(arms)?,
            seed,
            window: window.with_context(|| unreadable(windows))?,
            metric,
            value,
        });
    }
    Ok(rows)
}

fn read_value(value: Value, decimal: Decimal) -> Option<f64> {
    match value {
        Value::Text(text) if text.ends_with('%') => {
            Some(decimal.parse(text.trim_end_matches(['%', ' ']))? / 100.0)
        }
        other => decimal.number(other),
    }
}
