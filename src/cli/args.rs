//! The command line's grammar and help.

use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Utc};
use clap::{ArgGroup, Args, Parser, Subcommand};

use super::fits::ForecastArgs;
use super::import_args::ImportArgs;
use super::many_runs::SomeRuns;
use super::output::Format;
use super::ranking::RankArgs;
use super::results::{OutArgs, QuestionArgs};
use super::run_args::{ExecutionArgs, RunArgs, WindowArgs};
use crate::core::dataset::Day;
use crate::core::doctor::CHECK_DEVICE_COMMAND;
use crate::core::experiment::PRESETS;
use crate::core::jobs::{SLURM_TASK_COMMAND, WORKER_COMMAND};
use crate::core::models::{Device, LABEL, MODELS, OptionInfo, PYTHON_OPTIONS, SHUFFLE};
use crate::core::present::VIEWS;
use crate::core::store::{Run, RunFilter, RunIdentity, RunOrder, Workspace};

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
    Runs {
        run: Option<String>,
        /// Words that must all hold, as 'lr<0.01 dataset=town #final !failed'
        #[arg(long, conflicts_with = "run", allow_hyphen_values = true)]
        filter: Option<RunFilter>,
        /// Best is by AccHR@20 on validation
        #[arg(long, value_enum, default_value = "newest", conflicts_with = "run")]
        sort: RunOrder,
    },
    /// Rank every arm that has been scored on a run's data and windows
    Leaderboard {
        /// [default: the newest]
        run: Option<String>,
        /// The baseline, among that run's arms [default: its first]
        #[arg(long, value_name = "ARM")]
        against: Option<String>,
        /// [default: acchr@20]
        #[arg(long)]
        metric: Option<String>,
        #[command(flatten)]
        out: OutArgs,
    },
    /// Add tags to runs, or take them off
    #[command(group = ArgGroup::new("change").args(["add", "remove"]).multiple(true).required(true))]
    Tag {
        #[command(flatten)]
        runs: SomeRuns,
        #[arg(long, value_name = "TAG", value_delimiter = ',')]
        add: Vec<String>,
        #[arg(long, value_name = "TAG", value_delimiter = ',')]
        remove: Vec<String>,
    },
    /// Replace a run's note
    Note { run: String, text: String },
    /// Give a run that has ended another name
    Rename { run: String, name: String },
    /// Write a run, its data and its models' files as one zip file
    Pack {
        run: String,
        /// [default: RUN.zip]
        #[arg(long, value_name = "FILE.zip")]
        out: Option<PathBuf>,
        /// Replace that file even if roadrisk did not write it
        #[arg(long)]
        force: bool,
    },
    /// Add a packed run and its data to this workspace
    Unpack {
        file: PathBuf,
        /// [default: the one that it had]
        #[arg(long, value_name = "RUN")]
        name: Option<String>,
    },
    /// Fit a run again from its own data and files; fails unless every forecast has the same bits
    Repeat {
        run: String,
        /// [default: the dataset's name and a number]
        #[arg(long, value_name = "RUN")]
        name: Option<String>,
        #[command(flatten)]
        execution: ExecutionArgs,
    },
    /// Wait for a run to end; fails unless every cell has a result
    Wait { run: String },
    /// Stop runs, keeping their finished cells
    Cancel(SomeRuns),
    /// Run the cells that have no result or a damaged one, from their checkpoints
    Resume {
        run: String,
        /// Add seeds, up to this many in all
        #[arg(long, value_name = "N")]
        seeds: Option<usize>,
        /// Add this arm or grid. May be repeated
        #[arg(long = "arm", value_name = "ARM")]
        arms: Vec<String>,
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
    Curves {
        run: String,
        #[command(flatten)]
        out: OutArgs,
    },
    /// Print what a run's fits forecast for each segment and window, with no new training
    Forecasts(ForecastArgs),
    /// Compare each arm with a baseline, paired by window
    #[command(mut_arg("against", |arg| arg.required(true).help("The baseline")))]
    Compare(QuestionArgs),
    /// Show one view of a run, or write it as a figure or a table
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
    /// Show one site's crashes, by year, one by one and on a map
    Site {
        dataset: String,
        /// Its id, or its place in the list that `rank` gives with the same options
        site: String,
        #[command(flatten)]
        options: RankArgs,
    },
    /// Show which sites have entered and left the list since an earlier day
    Changes {
        dataset: String,
        /// [default: a year before the records end]
        #[arg(long, value_name = "DAY")]
        since: Option<Day>,
        /// The list is the first so many sites [default: those in the top share]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        #[command(flatten)]
        options: RankArgs,
    },
    /// Write one HTML file with a map, the ranking and a run's comparisons
    Report {
        #[arg(value_name = "RUN|DATASET")]
        name: String,
        #[arg(long, value_name = "FILE.html")]
        out: PathBuf,
        /// [default: Where road crashes are most likely in DATASET]
        #[arg(long, value_name = "TEXT")]
        title: Option<String>,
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
    /// Move runs or datasets to the trash, after asking
    Remove {
        #[command(flatten)]
        subjects: SomeRuns,
        /// The names are those of datasets
        #[arg(long, conflicts_with = "filter")]
        dataset: bool,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Bring runs or datasets back from the trash
    Restore {
        #[arg(value_name = "NAME", required = true)]
        names: Vec<String>,
        /// The names are those of datasets
        #[arg(long)]
        dataset: bool,
    },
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
