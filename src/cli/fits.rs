//! `curves` and `forecasts`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::output::{Format, print, say, stream_list};
use super::results::{OutArgs, warn_if_provisional};
use crate::core::api::{
    self, AnalysisOptions, CurvePoint, Evidence, ForecastOptions, Forecasts, WindowChoice,
};
use crate::core::present::{Output, View, curve_table};
use crate::core::store::{Destination, Run, Workspace};

#[derive(Args)]
pub struct ForecastArgs {
    pub run: String,
    /// May be left out when the run has one arm, or one that is tuned
    #[arg(long)]
    pub arm: Option<String>,
    /// [default: all]
    #[arg(long)]
    pub dataset: Option<String>,
    /// [default: all]
    #[arg(long)]
    pub seed: Option<u64>,
    /// A test window's first day, or next: the one after the records end [default: every test window]
    #[arg(long, value_name = "DAY|next")]
    pub window: Option<WindowChoice>,
    /// Write them to a .csv or .parquet file instead
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Replace that file even if roadrisk did not write it
    #[arg(long, requires = "out")]
    pub force: bool,
}

pub fn curves(workspace: &Workspace, run: Run, out: &OutArgs, format: Format) -> Result<()> {
    let fits = api::curves(&run)?;
    if out.destination(workspace)?.is_some() {
        let mut evidence = Evidence::of(vec![run])?;
        let question = evidence.question(&AnalysisOptions::default())?;
        let charts = evidence.analyse(View::TRAINING, &question)?.charts;
        let points = Vec::from_iter(fits.iter().flat_map(CurvePoint::all_of));
        return out.give(
            workspace,
            &Output { charts, ..Output::new(points, vec![curve_table(&fits)])? },
            format,
        );
    }
    if fits.is_empty() {
        say(format!("no fit of {} has trained for an epoch", run.name));
    }
    match format {
        Format::Csv | Format::Json => {
            stream_list(&CurvePoint::COLUMNS, fits.iter().flat_map(CurvePoint::all_of), format)
        }
        _ if fits.is_empty() => Ok(()),
        Format::Table | Format::Markdown | Format::Latex => print((), vec![curve_table(&fits)], format),
    }
}

pub fn forecasts(workspace: &Workspace, args: ForecastArgs, format: Format) -> Result<()> {
    let ForecastArgs { run, arm, dataset, seed, window, out, force } = args;
    let run = workspace.run(&run)?;
    warn_if_provisional(&run);
    let forecasts = Forecasts::new(&run, &ForecastOptions { arm, dataset, seed, window })?;
    if let Some(path) = out {
        let destination = Destination { path, force };
        forecasts.save(workspace, &destination)?;
        say(format!("wrote {}", destination.path.display()));
        return Ok(());
    }
    let mut output = BufWriter::new(std::io::stdout());
    match format {
        Format::Csv => forecasts.write_csv(&mut output)?,
        Format::Json => {
            let mut before = "[\n";
            forecasts.for_each_row(|row| {
                output.write_all(std::mem::replace(&mut before, ",\n").as_bytes())?;
                Ok(serde_json::to_writer(&mut output, &row).map_err(std::io::Error::from)?)
            })?;
            output.write_all(b"\n]\n")?;
        }
        Format::Table | Format::Markdown | Format::Latex => print((), forecasts.tables()?, format)?,
    }
    Ok(output.flush()?)
}
