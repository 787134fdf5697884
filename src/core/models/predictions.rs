//! An outside model's predictions, read from a file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::options::option;
use super::{Fit, FitSize, Forecast, Model, ModelInfo, Monitor, Task};
use crate::core::dataset::{Day, Past};
use crate::core::reading::{Column, Quantity, Table, read_days};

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
        let table = Table::read_named(&self.path, &COLUMNS)?;
        let [Some(windows), Some(segments), Some(predictions), steps, seeds, datasets] =
            COLUMNS.map(|name| table.column(name))
        else {
            bail!("it needs the columns {}", COLUMNS[..3].join(", "));
        };
        let decimal = table.decimal(predictions, Quantity::Any);
        let mut rows = RowsByWindow::new();
        for (row, window) in read_days(windows, table.rows)?.into_iter().enumerate() {
            let unreadable = |column: &Column| format!("row {} has no readable {}", row + 1, column.header);
            let index = |column: Option<&Column>| {
                let Some((column, value)) = column.and_then(|column| Some((column, column.get(row)?))) else {
                    return Ok(None);
                };
                table
                    .decimal(column, Quantity::Whole)
                    .whole(value)
                    .with_context(|| unreadable(column))
                    .map(Some)
            };
            let dataset = datasets.and_then(|column| column.text(row)).map(String::from);
            let key = (dataset, index(seeds)?, window.with_context(|| unreadable(windows))?);
            // A prediction that is not a number is a fit that diverged.
            let value = predictions.get(row).and_then(|value| decimal.number(value)).unwrap_or(f64::NAN);
            let segment = index(Some(segments))?.with_context(|| unreadable(segments))? as usize;
            rows.entry(key).or_default().push((index(steps)?.unwrap_or(0) as usize, segment, value));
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
            networks: Vec::new(),
            forecast: Box::new(move |past: Past| forecast(&rows, &dataset, seed, past.cutoff(), size)),
        })
    }
}
