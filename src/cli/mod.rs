//! Arguments in, tables out.

mod args;
mod datasets;
mod doctor;
mod fits;
mod import_args;
mod many_runs;
mod output;
mod ranking;
mod removal;
mod results;
mod run_args;
mod runs;
mod values;

use std::io::{ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use self::output::{Format, say};
use self::removal::kind_of;
use self::results::QuestionArgs;
use crate::core::experiment::Request;
use crate::core::present::View;
use crate::core::store::{Destination, Workspace};
use crate::core::{api, jobs};
use crate::tui::{self, Theme};

/// Runs the command that this process was started with.
pub fn main() -> ExitCode {
    match execute(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            say(format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn execute(Cli { command, format, theme }: Cli) -> Result<()> {
    let workspace = Workspace::locate()?;
    let on_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    let Some(command) = command else {
        ensure!(on_terminal, "the workbench needs a terminal; `roadrisk --help` lists the commands");
        return tui::open(workspace, Theme::choose(theme.as_deref())?, None);
    };
    match command {
        Command::Demo if on_terminal && format == Format::Table => {
            let theme = Theme::choose(theme.as_deref())?;
            let run = api::plan_demo(&workspace)?.start(&workspace)?;
            tui::open(workspace, theme, Some(run.name))
        }
        Command::Demo => runs::demo(&workspace, format),
        Command::Import { options, dry_run: true, .. } => datasets::dry_run(&(*options).try_into()?, format),
        Command::Import { name, options, .. } => {
            datasets::import(&workspace, &name, &(*options).try_into()?, format)
        }
        Command::Datasets { name } => datasets::show(&workspace, name.as_deref(), format),
        Command::Simulate { dir, links, years, seed } => datasets::simulate(&dir, links, years, seed, format),
        Command::Run(args) => runs::start(&workspace, args, Request::default(), format),
        Command::Tune { run, trials } => {
            runs::start(&workspace, run, Request { tune: true, trials, ..Request::default() }, format)
        }
        Command::Runs { run: None, filter, sort } => {
            runs::list(&workspace, &filter.unwrap_or_default(), sort, format)
        }
        Command::Runs { run: Some(run), .. } => runs::show(&workspace.run(&run)?, format),
        Command::Leaderboard { run, against, metric, out } => {
            let sources = vec![results::run_or_newest(&workspace, run)?];
            let args =
                QuestionArgs { sources, against, arms: Vec::new(), metric, better: None, margin: None, out };
            results::analyse(&workspace, args, Some(View::LEADERBOARD), format)
        }
        Command::Tag { runs, add, remove } => many_runs::tag(&runs.open(&workspace)?, &add, &remove),
        Command::Note { run, text } => workspace.run(&run)?.set_note(text),
        Command::Rename { run, name } => workspace.rename_run(&workspace.run(&run)?, &name),
        Command::Pack { run, out, force } => many_runs::pack(&workspace, &workspace.run(&run)?, out, force),
        Command::Unpack { file, name } => many_runs::unpack(&workspace, &file, name.as_deref(), format),
        Command::Repeat { run, name, execution } => {
            runs::repeat(&workspace, &workspace.run(&run)?, name, &execution, format)
        }
        Command::Wait { run } => runs::finish(workspace.run(&run)?, true, format),
        Command::Cancel(runs) => runs::cancel(runs.open(&workspace)?, format),
        Command::Resume { run, seeds, arms, local, execution } => {
            runs::resume(&workspace, &run, seeds, arms, local, execution, format)
        }
        Command::Logs { run } => runs::logs(workspace.run(&run)?, format),
        Command::Scores { run } => results::scores(&workspace.run(&run)?, format),
        Command::Curves { run, out } => fits::curves(&workspace, workspace.run(&run)?, &out, format),
        Command::Forecasts(args) => fits::forecasts(&workspace, args, format),
        Command::Compare(args) => results::analyse(&workspace, args, Some(View::PAIRED), format),
        Command::Analyse { question, view } => {
            results::analyse(&workspace, question, view.as_deref().map(View::named).transpose()?, format)
        }
        Command::Rank { dataset, options, limit, out, force } => {
            let destination = out.map(|path| Destination { path, force });
            ranking::rank(&workspace, &dataset, &options.into(), limit, destination.as_ref(), format)
        }
        Command::Site { dataset, site, options } => {
            ranking::site(&workspace, &dataset, &site, options.into(), format)
        }
        Command::Changes { dataset, since, limit, options } => {
            ranking::changes(&workspace, &dataset, &options.into(), since, limit, format)
        }
        Command::Report { name, out, title, force, options } => ranking::report(
            &workspace,
            &name,
            title.as_deref(),
            &options.into(),
            &Destination { path: out, force },
        ),
        Command::Export { dataset, out, windows } => {
            datasets::export(&workspace, &dataset, &out, windows, format)
        }
        Command::Remove { subjects, dataset, yes } => {
            removal::remove(&workspace, kind_of(dataset), &subjects.names(&workspace)?, yes)
        }
        Command::Restore { names, dataset } => removal::restore(&workspace, kind_of(dataset), &names),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "roadrisk", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
        Command::SlurmTask(run) => jobs::run_slurm_task(&workspace, &run.open(&workspace)?),
        Command::Doctor => doctor::doctor(format),
        Command::CheckDevice { device } => doctor::check_device(device),
        Command::Worker { run, attempt, device, fallbacks, cells_at_once, cores } => {
            let assignment = jobs::Assignment { device, fallbacks, cells_at_once, cores };
            jobs::work(&workspace, &run.open(&workspace)?, &attempt, assignment)
        }
    }
}
