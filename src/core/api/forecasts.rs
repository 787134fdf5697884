//! The forecasts of a run's kept fits.

use std::io::Write;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::kept_fits::{KeptFits, arm_named};
use crate::core::dataset::{Day, Segments, Target};
use crate::core::experiment::FittedCell;
use crate::core::names::unknown;
use crate::core::present::{DisplayTable, forecast_table};
use crate::core::reading::extension;
use crate::core::store::{Destination, Run, Workspace};
use crate::core::writing::{column, escape_formula, stream_parquet};

const COLUMNS: [&str; 8] =
    ["dataset", "arm", "seed", "window", "segment", "source_id", "forecast", "crashes"];

/// Which of a run's forecasts are wanted. What is left unset means all.
#[derive(Clone, Debug, Default)]
pub struct ForecastOptions {
    /// It may be left out where the run has one arm, or one that is tuned.
    pub arm: Option<String>,
    pub dataset: Option<String>,
    pub seed: Option<u64>,
    pub window: Option<WindowChoice>,
}

/// One window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WindowChoice {
    /// A test window, by its first day.
    Starting(Day),
    /// The one that follows the records.
    Next,
}

impl std::str::FromStr for WindowChoice {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if text == "next" { Ok(Self::Next) } else { text.parse().map(Self::Starting) }
    }
}

/// One segment in one window.
#[derive(Serialize)]
pub struct ForecastRow<'a> {
    dataset: &'a str,
    arm: &'a str,
    seed: Option<u64>,
    window: &'a str,
    segment: usize,
    source_id: &'a str,
    /// Expected crashes in the whole window; `None` where that is not finite.
    forecast: Option<f64>,
    /// `None` for the next window.
    crashes: Option<u32>,
}

/// One fit's forecast of one window.
struct WindowForecast<'a> {
    dataset: &'a str,
    segments: &'a Segments,
    seed: Option<u64>,
    window: Day,
    totals: Vec<f64>,
}

/// They are worked out a few fits at a time, as they are written.
pub struct Forecasts<'a> {
    run: &'a Run,
    arm: usize,
    window: Option<WindowChoice>,
    datasets: Vec<KeptFits<'a>>,
}

impl<'a> Forecasts<'a> {
    pub fn new(run: &'a Run, options: &ForecastOptions) -> Result<Self> {
        let spec = &run.spec;
        let arm = arm_named(run, options.arm.as_deref())?;
        if let Some(name) = &options.dataset {
            let names = || spec.datasets.iter().map(|dataset| dataset.name.as_str());
            ensure!(names().any(|known| known == name), unknown("dataset", name, names()));
        }
        if let Some(WindowChoice::Starting(day)) = options.window {
            let windows: Vec<String> =
                spec.datasets.iter().flat_map(|one| one.windows()).map(|day| day.to_string()).collect();
            ensure!(
                windows.contains(&day.to_string()),
                unknown("window", &day.to_string(), windows.iter().map(String::as_str))
            );
        }
        let mut datasets = Vec::new();
        for (index, dataset) in spec.datasets.iter().enumerate() {
            if options.dataset.as_ref().is_some_and(|name| *name != dataset.name) {
                continue;
            }
            let Some(mut fits) = KeptFits::load(run, index, arm)? else { continue };
            match options.window {
                Some(WindowChoice::Next) => fits.cells = fits.latest_before(next_window(fits.segments())),
                Some(WindowChoice::Starting(day)) => {
                    fits.cells.retain(|&cell| spec.fold(spec.cells[cell]).windows.contains(&day))
                }
                None => {}
            }
            fits.cells.retain(|&cell| {
                options.seed.is_none_or(|seed| spec.cells[cell].seed.is_none_or(|own| own == seed))
            });
            datasets.extend((!fits.cells.is_empty()).then_some(fits));
        }
        ensure!(!datasets.is_empty(), "no such fit of `{}` has finished", spec.arms[arm].name);
        Ok(Self { run, arm, window: options.window, datasets })
    }

    fn of_cells<'b>(
        &'b self,
        fits: &'b KeptFits,
        cells: &[usize],
        window: Option<WindowChoice>,
    ) -> Result<Vec<WindowForecast<'b>>> {
        let spec = &self.run.spec;
        let segments =
            if spec.arms[self.arm].is_shuffled() { fits.segments().permuted() } else { fits.segments() };
        let of_cell = |index: usize, fitted: &FittedCell| {
            let cell = spec.cells[index];
            let windows = match window {
                Some(WindowChoice::Next) => vec![next_window(segments)],
                Some(WindowChoice::Starting(day)) => vec![day],
                None => spec.fold(cell).windows.clone(),
            };
            let forecast = |window: Day| {
                let totals = fitted.forecast(window)?.totals(spec.cadence.steps_out());
                Ok(WindowForecast {
                    dataset: &spec.datasets[cell.dataset].name,
                    segments,
                    seed: cell.seed,
                    window,
                    totals,
                })
            };
            windows.into_iter().map(forecast).collect::<Result<Vec<_>>>()
        };
        Ok(fits.map(cells, of_cell)?.into_iter().flatten().collect())
    }

    fn windows(&self) -> impl Iterator<Item = Result<WindowForecast<'_>>> {
        let few = self
            .datasets
            .iter()
            .flat_map(|fits| fits.cells.chunks(rayon::current_num_threads()).map(move |cells| (fits, cells)));
        few.flat_map(|(fits, cells)| match self.of_cells(fits, cells, self.window) {
            Ok(windows) => windows.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
    }

    /// `None` for the window that follows the records.
    fn crashes(&self, one: &WindowForecast) -> Option<Vec<u32>> {
        let period = self.run.spec.cadence.window(one.window);
        (one.window < next_window(one.segments))
            .then(|| one.segments.before(period.last + 1).totals(period, Target::Count))
    }

    pub fn for_each_row(&self, mut take: impl FnMut(ForecastRow) -> Result<()>) -> Result<()> {
        for one in self.windows() {
            let one = one?;
            let window = one.window.to_string();
            let crashes = self.crashes(&one);
            for (segment, &total) in one.totals.iter().enumerate() {
                take(ForecastRow {
                    dataset: one.dataset,
                    arm: &self.run.spec.arms[self.arm].name,
                    seed: one.seed,
                    window: &window,
                    segment,
                    source_id: source_id(one.segments, segment),
                    forecast: total.is_finite().then_some(total),
                    crashes: crashes.as_ref().map(|all| all[segment]),
                })?;
            }
        }
        Ok(())
    }

    pub fn write_csv(&self, output: &mut dyn Write) -> Result<()> {
        let mut writer = csv::Writer::from_writer(output);
        self.for_each_row(|row| {
            let source_id = escape_formula(row.source_id);
            writer.serialize(ForecastRow { source_id: &source_id, ..row }).map_err(|error| {
                match error.into_kind() {
                    csv::ErrorKind::Io(error) => error.into(),
                    other => anyhow::anyhow!("{other:?}"),
                }
            })
        })?;
        Ok(writer.flush()?)
    }

    fn write_parquet(&self, output: &mut dyn Write) -> Result<()> {
        let [dataset, arm, seed, window, segment, id, forecast, crashes] = COLUMNS;
        let part = |one: WindowForecast| {
            let rows = || 0..one.totals.len();
            let observed = self.crashes(&one);
            let day = one.window.to_string();
            vec![
                column(dataset, rows().map(|_| one.dataset)),
                column(arm, rows().map(|_| self.run.spec.arms[self.arm].name.as_str())),
                column(seed, rows().map(|_| one.seed)),
                column(window, rows().map(|_| day.as_str())),
                column(segment, rows().map(|row| row as u32)),
                column(id, rows().map(|row| source_id(one.segments, row))),
                column(forecast, one.totals.iter().map(|&total| total.is_finite().then_some(total))),
                column(crashes, rows().map(|row| observed.as_ref().map(|all| all[row]))),
            ]
        };
        stream_parquet(output, self.windows().map(|one| one.map(part)))
    }

    /// In the format of the path's extension.
    pub fn save(&self, workspace: &Workspace, destination: &Destination) -> Result<()> {
        match extension(&destination.path).as_str() {
            "csv" => workspace.stream_output(destination, |output| self.write_csv(output)),
            "parquet" => workspace.stream_output(destination, |output| self.write_parquet(output)),
            _ => bail!("the name must end in .csv or .parquet"),
        }
    }

    /// For each dataset, the top of its last window, as a mean over the seeds.
    pub fn tables(&self) -> Result<Vec<DisplayTable>> {
        let spec = &self.run.spec;
        let mut tables = Vec::new();
        for fits in &self.datasets {
            let cells = fits.latest_before(next_window(fits.segments()));
            let last = spec.fold(spec.cells[cells[0]]).windows.last().copied().map(WindowChoice::Starting);
            let seeds = self.of_cells(fits, &cells, self.window.or(last))?;
            let first = &seeds[0];
            let mean = |segment: usize| {
                seeds.iter().map(|seed| seed.totals[segment]).sum::<f64>() / seeds.len() as f64
            };
            let means: Vec<f64> = (0..first.totals.len()).map(mean).collect();
            let title = format!(
                "{} on {}, {}",
                spec.arms[self.arm].name,
                first.dataset,
                spec.cadence.window(first.window)
            );
            tables.push(forecast_table(
                title,
                first.segments,
                &means,
                self.crashes(first).as_deref(),
                seeds.len(),
            ));
        }
        Ok(tables)
    }
}

fn next_window(segments: &Segments) -> Day {
    segments.dataset.coverage.period.last + 1
}

fn source_id(segments: &Segments, segment: usize) -> &str {
    &segments.dataset.network.link(segment / segments.copies).source_id
}
