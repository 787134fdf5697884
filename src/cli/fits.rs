//! `curves` and `forecasts`.

use std::io::{BufWriter, Write};

use anyhow::Result;

use super::args::ForecastArgs;
use super::output::{Format, print, say, stream_list};
use super::results::warn_if_provisional;
use crate::core::api::{self, CurvePoint, ForecastOptions, Forecasts};
use crate::core::present::curve_table;
use crate::core::store::{Destination, Run, Workspace};

pub fn curves(run: &Run, format: Format) -> Result<()> {
    let fits = api::curves(run)?;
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
