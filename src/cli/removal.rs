//! `remove` and `restore`.

use std::io::Write;

use anyhow::{Result, ensure};

use super::args::NameArgs;
use super::output::say;
use crate::core::api;
use crate::core::store::{Kind, Workspace};

impl NameArgs {
    fn kind(&self) -> Kind {
        if self.dataset { Kind::Dataset } else { Kind::Run }
    }
}

pub fn remove(workspace: &Workspace, subject: &NameArgs, is_sure: bool) -> Result<()> {
    let kind = subject.kind();
    let name = &subject.name;
    workspace.check_exists(kind, name)?;
    if !is_sure {
        let asked_about = workspace.mark_of(kind, name);
        write!(std::io::stderr(), "move {} `{name}` to the trash? [y/N] ", kind.word())?;
        let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(
            ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
            "nothing was removed; answer y, or pass --yes"
        );
        ensure!(
            workspace.mark_of(kind, name) == asked_about,
            "{} `{name}` has changed since that was asked, and was left as it is",
            kind.word()
        );
    }
    api::remove(workspace, kind, name)?;
    let flag = if subject.dataset { " --dataset" } else { "" };
    say(format!(
        "moved to {}; `roadrisk restore {name}{flag}` brings it back",
        workspace.trash_folder(kind).display()
    ));
    Ok(())
}

pub fn restore(workspace: &Workspace, subject: &NameArgs) -> Result<()> {
    workspace.restore(subject.kind(), &subject.name)?;
    say(format!("restored {} `{}`", subject.kind().word(), subject.name));
    Ok(())
}
