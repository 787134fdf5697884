//! `remove` and `restore`.

use std::io::Write;

use anyhow::{Result, ensure};

use super::output::say;
use crate::core::api;
use crate::core::store::{Kind, Workspace};

pub fn kind_of(is_dataset: bool) -> Kind {
    if is_dataset { Kind::Dataset } else { Kind::Run }
}

pub fn remove(workspace: &Workspace, kind: Kind, names: &[String], is_sure: bool) -> Result<()> {
    for name in names {
        workspace.check_exists(kind, name)?;
    }
    if !is_sure {
        let asked_about: Vec<_> = names.iter().map(|name| workspace.mark_of(kind, name)).collect();
        let plural = if names.len() > 1 { "s" } else { "" };
        write!(
            std::io::stderr(),
            "move {}{plural} `{}` to the trash? [y/N] ",
            kind.word(),
            names.join("`, `")
        )?;
        let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(
            ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
            "nothing was removed; answer y, or pass --yes"
        );
        for (name, mark) in names.iter().zip(asked_about) {
            ensure!(
                workspace.mark_of(kind, name) == mark,
                "{} `{name}` has changed since that was asked, and was left as it is",
                kind.word()
            );
        }
    }
    for name in names {
        api::remove(workspace, kind, name)?;
    }
    let flag = if kind == Kind::Dataset { " --dataset" } else { "" };
    let trash = workspace.trash_folder(kind);
    say(format!("moved to {}; `roadrisk restore {}{flag}` undoes that", trash.display(), names.join(" ")));
    Ok(())
}

pub fn restore(workspace: &Workspace, kind: Kind, names: &[String]) -> Result<()> {
    for name in names {
        workspace.restore(kind, name)?;
        say(format!("restored {} `{name}`", kind.word()));
    }
    Ok(())
}
