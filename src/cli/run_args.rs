//! The options that start a run, and say where it goes.

use std::path::PathBuf;

use clap::Args;

use crate::core::experiment::{DeviceChoice, Request};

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
    /// May be repeated
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',')]
    pub tags: Vec<String>,
    #[arg(long, value_name = "TEXT")]
    pub note: Option<String>,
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
    /// A shell command for when the run is done or has failed; it gets ROADRISK_RUN and ROADRISK_STATE [default: $ROADRISK_ON_END]
    #[arg(long, value_name = "COMMAND")]
    pub on_end: Option<String>,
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
    /// With nothing else set.
    pub fn request(&self) -> Request {
        Request {
            device: self.device.clone(),
            workers: self.workers,
            slurm: self.slurm_options(),
            on_end: self.on_end.clone(),
            ..Request::default()
        }
    }

    pub fn slurm_options(&self) -> Option<Vec<String>> {
        let named = [("--partition=", &self.partition), ("--time=", &self.time), ("--gres=gpu:", &self.gpus)];
        let named =
            named.into_iter().filter_map(|(option, value)| Some(format!("{option}{}", value.as_ref()?)));
        self.slurm.then(|| named.chain(self.sbatch.clone()).collect())
    }
}
