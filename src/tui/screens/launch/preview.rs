//! What a request would run, and the same request as a command.

use anyhow::Result;

use crate::core::api;
use crate::core::experiment::Request;
use crate::core::present::{duration, plan_lines};
use crate::core::store::Workspace;

/// Labels and values.
pub type Lines = Vec<(String, String)>;

pub fn preview(workspace: &Workspace, request: &Request) -> Result<Lines> {
    let plan = api::plan(workspace, request)?;
    let time = match api::estimate(workspace, &plan.spec) {
        Some(time) if request.slurm.is_none() => format!("about {} on an idle machine", duration(time)),
        _ => "not known until these arms have run here".to_owned(),
    };
    let mut lines = plan_lines(&plan.spec);
    lines.push(("time".to_owned(), time));
    lines.push(("command".to_owned(), request.command()));
    lines.extend(plan.notes.into_iter().map(|note| ("note".to_owned(), note)));
    Ok(lines)
}
