//! An outside model's predictions, read from a file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};

use super::options::option;
use super::{Fit, FitSize, Forecast, Model, ModelInfo, Monitor, Task};
use crate::core::dataset::{Day, Past};
use crate::core::reading::{Table, best_match, normalise_header, number, read_dates};

pub const FILE_OPTION: &str = "file";

pub const INFO: ModelInfo = ModelInfo {
    name: "predictions",
    summary: "an outside model's, for the windows that `roadrisk export` wrote",
    options: &[&[option(FILE_OPTION, "", "window, segment, prediction and optionally step, seed, dataset")]],
    build: |options| {
        let path = PathBuf::from(options.text(FILE_OPTION)?);
        ensure!(path != PathBuf::new(), "name the file, as predictions:file=mine.parquet");
        Ok(Box::new(Predictions { path, read: OnceLock::new() }))
    },
};

const COLUMNS: [&str; 6] = ["window", "segment", "prediction", "step", "seed", "dataset"];

/// By dataset, seed and window: each row's step, segment and prediction.
type RowsByWindow = BTreeMap<(Option<String>, Option<u64>, Day), Vec<(usize, usize, f64)>>;

struct Predictions {
    path: PathBuf,
    read: OnceLock<Result<Arc<RowsByWindow>, String>>,
}

impl Predictions {
    fn rows(&self) -> Result<Arc<RowsByWindow>> {
        let read = || {
            self.read_file()
                .map(Arc::new)
                .map_err(|error| format!("cannot read {}: {error:#}", self.path.display()))
        };
        self.read.get_or_init(read).clone().map_err(|message| anyhow!(message))
    }

    fn read_file(&self) -> Result<RowsByWindow> {
        let table = Table::read(&self.path, |headers| {
            let headers: Vec<String> = headers.iter().map(|header| normalise_header(header)).collect();
            COLUMNS.into_iter().filter_map(|name| Some((name, best_match(&headers, name)?))).collect()
        })?;
        ensure!(table.has(&COLUMNS[..3]), "it needs the columns {}", COLUMNS[..3].join(", "));
        let windows = read_dates(&table.texts("window"), None, None)?;
        let mut rows = RowsByWindow::new();
        for (row, window) in windows.into_iter().enumerate() {
            let unreadable = |column| format!("row {} has no readable {column}", row + 1);
            let index = |column| {
                let whole = |text| {
                    number(text).filter(|n| n.fract() == 0.0 && *n >= 0.0).with_context(|| unreadable(column))
                };
                table.get(column, row).map(|text| whole(text).map(|n| n as usize)).transpose()
            };
            let seed = index("seed")?.map(|seed| seed as u64);
            let key = (
                table.get("dataset", row).map(str::to_owned),
                seed,
                window.with_context(|| unreadable("window"))?,
            );
            // A prediction that is not a number is a fit that diverged.
            let value = table.get("prediction", row).and_then(number).unwrap_or(f64::NAN);
            let segment = index("segment")?.with_context(|| unreadable("segment"))?;
            rows.entry(key).or_default().push((index("step")?.unwrap_or(0), segment, value));
        }
        Ok(rows)
    }
}

fn forecast(
    rows: &RowsByWindow,
    dataset: &str,
    seed: u64,
    window: Day,
    [steps, segments]: [usize; 2],
) -> Result<Forecast> {
    let keys = [Some(dataset.to_owned()), None]
        .into_iter()
        .flat_map(|name| [Some(seed), None].map(|seed| (name.clone(), seed, window)));
    let rows = keys.filter_map(|key| rows.get(&key)).next().with_context(|| match dataset {
        "" => format!("the file has no predictions for window {window}"),
        _ => format!("the file has no predictions for window {window} of {dataset}"),
    })?;
    let steps = if rows.iter().all(|row| row.0 == 0) { 1 } else { steps };
    let mut values = vec![vec![None; segments]; steps];
    for &(step, segment, value) in rows {
        let place = values.get_mut(step).and_then(|step| step.get_mut(segment));
        let place = place
            .with_context(|| format!("there is no step {step} of segment {segment}; both count from 0"))?;
        ensure!(place.replace(value).is_none(), "segment {segment} has two predictions in window {window}");
    }
    let complete: Option<Vec<Vec<f64>>> = values.into_iter().map(|step| step.into_iter().collect()).collect();
    complete.map(Forecast).with_context(|| {
        format!(
            "window {window} has {} predictions and needs {}, one for every segment",
            rows.len(),
            steps * segments
        )
    })
}

impl Model for Predictions {
    fn seeds(&self, _: &[u64]) -> Result<Vec<u64>> {
        Ok(self
            .rows()?
            .keys()
            .filter_map(|(_, seed, _)| *seed)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect())
    }

    fn check(&self, layout: &FitSize) -> Result<()> {
        let rows = self.rows()?;
        let seeds = self.seeds(&[])?;
        let size = [layout.cadence.steps_out(), layout.segments];
        for seed in if seeds.is_empty() { vec![0] } else { seeds } {
            layout
                .windows
                .iter()
                .try_for_each(|&window| forecast(&rows, layout.dataset, seed, window, size).map(drop))?;
        }
        Ok(())
    }

    fn fit(&self, task: &Task, _: &mut dyn Monitor) -> Result<Fit> {
        let rows = self.rows()?;
        let dataset = task.dataset.to_owned();
        let seed = task.seed;
        let size = [task.cadence.steps_out(), task.past.segments().len()];
        Ok(Fit {
            diverged: false,
            forecast: Box::new(move |past: Past| forecast(&rows, &dataset, seed, past.cutoff(), size)),
        })
    }
}
