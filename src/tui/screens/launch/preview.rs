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
    lines.push(("command".to_owned(), command(request)));
    lines.extend(plan.notes.into_iter().map(|note| ("note".to_owned(), note)));
    Ok(lines)
}

fn command(request: &Request) -> String {
    let mut words = vec!["roadrisk".to_owned(), if request.is_search() { "tune" } else { "run" }.to_owned()];
    let mut option = |name: &str, value: Option<String>| {
        if let Some(value) = value {
            words.extend([format!("--{name}"), value]);
        }
    };
    option("preset", request.preset.clone());
    for dataset in &request.datasets {
        option("dataset", Some(dataset.clone()));
    }
    for arm in &request.arms {
        option("arm", Some(arm.clone()));
    }
    option("trials", request.trials.map(|trials| trials.to_string()));
    option("seeds", request.seeds.map(|seeds| seeds.to_string()));
    option("windows", request.windows.map(|windows| windows.to_string()));
    option("workers", request.workers.map(|workers| workers.to_string()));
    option("device", request.device.as_ref().map(ToString::to_string));
    option("name", request.name.clone());
    if request.twins {
        words.push("--twins".to_owned());
    }
    if request.monthly {
        words.push("--monthly".to_owned());
    }
    if let Some(options) = &request.slurm {
        words.push("--slurm".to_owned());
        words.extend(options.iter().map(|option| format!("--sbatch={option}")));
    }
    shell_words::join(words)
}
