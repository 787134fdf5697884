//! The command line's grammar and help.

use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Utc};
use clap::{Args, Parser, Subcommand};

use super::import_args::ImportArgs;
use super::output::Format;
use super::ranking::RankArgs;
use crate::core::api::WindowChoice;
use crate::core::doctor::CHECK_DEVICE_COMMAND;
use crate::core::experiment::{DeviceChoice, PRESETS};
use crate::core::jobs::{SLURM_TASK_COMMAND, WORKER_COMMAND};
use crate::core::metrics::Direction;
use crate::core::models::{Device, LABEL, MODELS, OptionInfo, PYTHON_OPTIONS, SHUFFLE};
use crate::core::present::VIEWS;
use crate::core::store::{Run, RunIdentity, Workspace};

/// Predict which road segments will have crashes, and compare predictions honestly.
///
/// With no command, opens the workbench. Data lives in ROADRISK_HOME, or else in your data folder.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// How results are printed. Tables show percent; CSV and JSON hold unrounded fractions
    #[arg(long, global = true, value_enum, default_value = "table")]
    pub format: Format,
    /// The workbench's colours: dark, light, colour-blind, monochrome, or a TOML file
    #[arg(long)]
    pub theme: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Import a simulated town, train on it, and show the comparison
    Demo,
    /// Put crashes on a road network, and store the result as a dataset
    Import {
        /// The dataset's name. Importing to it again replaces it; earlier runs keep their data
        name: String,
        #[command(flatten)]
        options: Box<ImportArgs>,
        /// Store nothing, and print how each file is read, as a layout for --layout
        #[arg(long)]
        dry_run: bool,
    },
    /// List the datasets, or show one's import report
    Datasets { name: Option<String> },
    /// Start an experiment in the background
    #[command(after_help = presets_and_models())]
    Run(RunArgs),
    /// Search an arm's options on validation, and test only the winner
    #[command(after_help = presets_and_models(), mut_arg("arms", |arg| arg.help(
        "A model with lists or ranges to search, as gat-gru:lr=0.001..0.03,hidden=16,32. May be repeated; one with neither is run as it is"
    )))]
    Tune {
        #[command(flatten)]
        run: RunArgs,
        /// The most that each search tries [default: 16 with a range, and otherwise up to 32]
        #[arg(long, value_name = "N")]
        trials: Option<usize>,
    },
    /// List the runs, or show one's state and its scores over seeds
    Runs { run: Option<String> },
    /// Wait for a run to end; fails unless every cell has a result
    Wait { run: String },
    /// Stop a run, keeping its finished cells
    Cancel { run: String },
    /// Run the cells that have no result or a damaged one, from their checkpoints
    Resume {
        run: String,
        /// Add seeds, up to this many in all
        #[arg(long, value_name = "N")]
        seeds: Option<usize>,
        /// Leave Slurm, and go on here
        #[arg(long, conflicts_with = "slurm")]
        local: bool,
        #[command(flatten)]
        execution: ExecutionArgs,
    },
    /// Print the workers' log
    Logs { run: String },
    /// Print every score of a run
    Scores { run: String },
    /// Print each fit's training loss, and its loss and AccHR@20 on validation, by epoch
    Curves { run: String },
    /// Print what a run's fits forecast for each segment and window, with no new training
    Forecasts(ForecastArgs),
    /// Compare each arm with a baseline, paired by window
    #[command(mut_arg("against", |arg| arg.required(true).help("The baseline")))]
    Compare(QuestionArgs),
    /// Show seed stability, metrics, curves, errors, the lookback sweep, replication or controls
    #[command(after_help = views(), alias = "analyze")]
    Analyse {
        #[command(flatten)]
        question: QuestionArgs,
        /// See below [default: the one that goes with the run's preset]
        #[arg(long)]
        view: Option<String>,
    },
    /// List the links, junctions or corridors where crashes are most likely
    Rank {
        dataset: String,
        #[command(flatten)]
        options: RankArgs,
        /// How many sites to give [default: 20 in a table, and otherwise all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        /// Also write them to a .csv, .parquet, .geojson or .gpkg file
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Replace that file even if roadrisk did not write it
        #[arg(long, requires = "out")]
        force: bool,
    },
    /// Write one HTML file with a map, the ranking and a run's comparisons
    Report {
        #[arg(value_name = "RUN|DATASET")]
        name: String,
        #[arg(long, value_name = "FILE.html")]
        out: PathBuf,
        /// Replace that file even if roadrisk did not write it
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        options: RankArgs,
    },
    /// Write a dataset's windows, graph and features as Parquet, for an outside model
    Export {
        dataset: String,
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        #[command(flatten)]
        windows: WindowArgs,
    },
    /// Move a run or a dataset to the trash, after asking
    Remove {
        #[command(flatten)]
        subject: NameArgs,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Bring a run or a dataset back from the trash
    Restore(NameArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Find the devices, and check each against the CPU
    Doctor,
    /// Write a simulated town: roads.geojson, crashes.csv and true-rates.csv
    Simulate {
        dir: PathBuf,
        #[arg(long, default_value_t = 1200)]
        links: usize,
        #[arg(long, default_value_t = 8)]
        years: usize,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    #[command(name = WORKER_COMMAND, hide = true)]
    Worker {
        #[command(flatten)]
        run: RunToWorkOn,
        attempt: String,
        device: Device,
        fallbacks: Vec<Device>,
        #[arg(long, default_value_t = 1)]
        cells_at_once: usize,
        #[arg(long)]
        cores: Option<usize>,
    },
    #[command(name = CHECK_DEVICE_COMMAND, hide = true)]
    CheckDevice { device: Device },
    #[command(name = SLURM_TASK_COMMAND, hide = true)]
    SlurmTask(RunToWorkOn),
}

#[derive(Args)]
pub struct RunToWorkOn {
    run: String,
    #[arg(long)]
    created: Option<DateTime<Utc>>,
}

impl RunToWorkOn {
    pub fn open(self, workspace: &Workspace) -> Result<Run> {
        match self.created {
            Some(created) => workspace.run_with(&RunIdentity { name: self.run, created }),
            None => workspace.run(&self.run),
        }
    }
}

#[derive(Args)]
pub struct NameArgs {
    pub name: String,
    /// The name is a dataset's, not a run's
    #[arg(long)]
    pub dataset: bool,
}

#[derive(Args)]
pub struct WindowArgs {
    /// The windows and default arms; `roadrisk run --help` lists them
    #[arg(long)]
    pub preset: Option<String>,
    /// How many windows are held out [default: the preset's]
    #[arg(long, value_name = "N")]
    pub windows: Option<usize>,
    /// Predict months rather than fortnights of days
    #[arg(long)]
    pub monthly: bool,
    /// Rank two directed twins for each link, as the replication study did. It inflates hit rates
    #[arg(long)]
    pub twins: bool,
}

#[derive(Args)]
pub struct RunArgs {
    /// A TOML file of these options; those on the command line win
    #[arg(value_name = "SPEC.toml")]
    pub spec: Option<PathBuf>,
    #[command(flatten)]
    pub windows: WindowArgs,
    /// May be repeated, and left out when there is only one
    #[arg(long = "dataset", value_name = "DATASET")]
    pub datasets: Vec<String>,
    /// A model with its options, as gat-gru:layers=2,epochs=50. May be repeated. A list, as
    /// layers=1,2, makes a grid; A+B averages two arms by rank
    #[arg(long = "arm", value_name = "ARM")]
    pub arms: Vec<String>,
    /// How many seeds each learned arm is fitted with [default: 5]
    #[arg(long, value_name = "N")]
    pub seeds: Option<usize>,
    /// [default: the dataset's name and a number]
    #[arg(long, value_name = "RUN")]
    pub name: Option<String>,
    #[command(flatten)]
    pub execution: ExecutionArgs,
}

#[derive(Args)]
pub struct ExecutionArgs {
    /// auto, cpu, cuda, or some cards, as cuda:0,2 [default: auto, or what the run had]
    #[arg(long)]
    pub device: Option<DeviceChoice>,
    /// Cells at once, or Slurm tasks. Results do not depend on it [default: one for each core, four for each GPU; up to 8 tasks]
    #[arg(long, value_name = "N")]
    pub workers: Option<usize>,
    /// Wait for the run to end. Interrupting the wait leaves the run going
    #[arg(long)]
    pub wait: bool,
    /// Submit the workers as a Slurm job array, on a shared file system. A resume keeps the options that it is not given
    #[arg(long, help_heading = "Slurm")]
    slurm: bool,
    #[arg(long, requires = "slurm", help_heading = "Slurm")]
    partition: Option<String>,
    /// Each task's time limit, as Slurm writes it. A task that reaches it checkpoints and requeues
    #[arg(long, requires = "slurm", help_heading = "Slurm")]
    time: Option<String>,
    /// GPUs for each task
    #[arg(long, value_name = "[TYPE:]N", requires = "slurm", help_heading = "Slurm")]
    gpus: Option<String>,
    /// Any other option, as --sbatch=--mem=8G. May be repeated
    #[arg(
        long,
        value_name = "OPTION",
        allow_hyphen_values = true,
        requires = "slurm",
        help_heading = "Slurm"
    )]
    sbatch: Vec<String>,
}

impl ExecutionArgs {
    pub fn slurm_options(&self) -> Option<Vec<String>> {
        let named = [("--partition=", &self.partition), ("--time=", &self.time), ("--gres=gpu:", &self.gpus)];
        let named =
            named.into_iter().filter_map(|(option, value)| Some(format!("{option}{}", value.as_ref()?)));
        self.slurm.then(|| named.chain(self.sbatch.clone()).collect())
    }
}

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

#[derive(Args)]
pub struct QuestionArgs {
    /// One run or several, or a file in the layout of `roadrisk scores --format csv`
    #[arg(value_name = "RUN|SCORES.csv", required = true)]
    pub sources: Vec<String>,
    /// The baseline [default: the first arm]
    #[arg(long, value_name = "ARM")]
    pub against: Option<String>,
    /// Compare only this arm or grid with it. May be repeated [default: every arm]
    #[arg(long = "arm", value_name = "ARM")]
    pub arms: Vec<String>,
    /// Any that `scores` prints, or a hit rate at any cut-off, as acchr@2.5 or acchr@10km [default: acchr@20]
    #[arg(long)]
    pub metric: Option<String>,
    /// Which values are better, for a metric of your own in a file of scores
    #[arg(long, requires = "metric")]
    pub better: Option<Direction>,
    /// Differences within this count as equivalent; 0.01 is one point of a hit rate [default: the metric's own]
    #[arg(long)]
    pub margin: Option<f64>,
}

fn views() -> String {
    VIEWS
        .iter()
        .fold("Views:".to_owned(), |text, view| format!("{text}\n  {:<12} {}", view.name, view.summary))
}

fn presets_and_models() -> String {
    let mut lines = vec!["Presets:".to_owned()];
    lines.extend(PRESETS.iter().map(|preset| format!("  {:<10} {}", preset.name, preset.summary)));
    lines.push("\nModels and their options:".to_owned());
    let line = |option: &OptionInfo| {
        format!("    {:<22} {}", format!("{}={}", option.name, option.default), option.help)
    };
    for model in MODELS {
        lines.push(format!("  {}: {}", model.name, model.summary));
        lines.extend(model.all_options().map(line));
    }
    lines.push("  FILE.py: your own, with any options of its own".to_owned());
    lines.extend(PYTHON_OPTIONS.iter().map(line));
    lines.extend(["  any model:".to_owned(), line(&LABEL), line(&SHUFFLE)]);
    lines.join("\n")
}
