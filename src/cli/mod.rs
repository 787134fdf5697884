//! Arguments in, tables out.

mod args;
mod data;
mod output;
mod results;
mod runs;

use std::io::{ErrorKind, IsTerminal};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use self::args::{Cli, Command};
use self::output::{Format, say};
use crate::core::jobs;
use crate::core::present::Sheet;
use crate::core::store::Workspace;
use crate::tui::{self, Theme};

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
            let run = jobs::start_demo(&workspace)?;
            tui::open(workspace, theme, Some(run.name))
        }
        Command::Demo => runs::demo(&workspace, format),
        Command::Import(args) => data::import(&workspace, args, format),
        Command::Datasets { name } => data::datasets(&workspace, name.as_deref(), format),
        Command::Simulate { dir, links, years, seed } => data::simulate(&dir, links, years, seed, format),
        Command::Run(args) => runs::start(&workspace, args, format),
        Command::Runs { run: None } => runs::list(&workspace, format),
        Command::Runs { run: Some(run) } => runs::show(&workspace.run(&run)?, format),
        Command::Wait { run } => runs::finish(&workspace.run(&run)?, true, format),
        Command::Cancel { run } => runs::cancel(&workspace.run(&run)?, format),
        Command::Resume { run, execution } => {
            let run = workspace.run(&run)?;
            jobs::resume(&workspace, &run, execution.workers)?;
            runs::finish(&run, execution.wait, format)
        }
        Command::Logs { run } => runs::logs(workspace.run(&run)?, format),
        Command::Scores { run } => results::scores(&workspace.run(&run)?, format),
        Command::Compare(args) => results::compare(&workspace, &args, format),
        Command::Doctor => doctor(format),
        Command::Worker { run, attempt, device } => {
            jobs::work(&workspace, &workspace.run(&run)?, &attempt, device)
        }
    }
}

fn doctor(format: Format) -> Result<()> {
    let checks = jobs::examine()?;
    let line = |check: &jobs::Check| {
        let state = if check.ok {
            "ok"
        } else if check.faulty {
            "FAILED"
        } else {
            "missing"
        };
        vec![check.device.clone(), check.name.clone(), state.to_owned(), check.detail.clone()]
    };
    format.print(&checks, || {
        vec![Sheet::new("", &["device", "name", "state", "detail"], checks.iter().map(line))]
    })?;
    ensure!(!checks.iter().any(|check| check.faulty), "a device is present but cannot be used");
    Ok(())
}
