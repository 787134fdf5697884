//! Scores from a CSV file in the layout of `roadrisk scores`.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Score, Scores};
use crate::core::experiment::FAILED;
use crate::core::reading::{Table, best_match, number, plain, read_dates};

impl Scores {
    pub fn read(path: &Path) -> Result<Self> {
        read(path).with_context(|| format!("cannot read scores from {}", path.display()))
    }
}

fn read(path: &Path) -> Result<Scores> {
    let table = Table::read(path, |headers| {
        let headers: Vec<String> = headers.iter().map(|header| plain(header)).collect();
        Scores::COLUMNS.into_iter().filter_map(|name| Some((name, best_match(&headers, name)?))).collect()
    })?;
    ensure!(table.has(&Scores::COLUMNS), "it needs the columns {}", Scores::COLUMNS.join(", "));
    ensure!(table.rows > 0, "it has no rows");
    let windows = read_dates(&table.texts("window"), None, None).map_err(|_| {
        anyhow::anyhow!("the order of day and month in its windows is unclear; write them as 2019-12-31")
    })?;

    let mut scores = Scores::default();
    for (row, window) in windows.into_iter().enumerate() {
        let text =
            |column| table.get(column, row).with_context(|| format!("row {} has no {column}", row + 1));
        let unreadable = |column| {
            format!("row {}: `{}` is not a {column}", row + 1, table.get(column, row).unwrap_or_default())
        };
        let seed = |text: &str| {
            text.parse().ok().or(number(text).filter(|n| n.fract() == 0.0 && *n >= 0.0).map(|n| n as u64))
        };
        let value = |text: &str| {
            text.strip_suffix('%').map_or(number(text), |percent| Some(number(percent)? / 100.0))
        };
        // A missing value is a fit that gave no score.
        let (metric, value) = match table.get("value", row) {
            Some(written) => {
                (text("metric")?.to_lowercase(), value(written).with_context(|| unreadable("value"))?)
            }
            None => (FAILED.to_owned(), 1.0),
        };
        let score = Score {
            dataset: text("dataset")?.to_owned(),
            arm: text("arm")?.to_owned(),
            seed: table
                .get("seed", row)
                .map(|text| seed(text).with_context(|| unreadable("seed")))
                .transpose()?,
            window: window.with_context(|| unreadable("window"))?,
            metric,
            value,
        };
        ensure!(
            !super::Metric::named(&score.metric).is_hit_rate || (-1e-9..=1.0 + 1e-9).contains(&value),
            "row {}: a hit rate is a fraction from 0 to 1, not {value}",
            row + 1
        );
        ensure!(
            scores.insert(&score).is_none_or(|earlier| earlier == value),
            "row {} repeats an earlier one with another value",
            row + 1
        );
    }
    Ok(scores)
}
