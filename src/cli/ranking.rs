//! `rank` and `report`.

use std::io::Write;
use std::path::Path;

use anyhow::Result;

use super::output::{print, say};
use crate::core::present::{self, Format, headline, ranking_sheet};
use crate::core::ranking::{self, Options};
use crate::core::store::{Workspace, scores_of};
use crate::core::writing::write_file;

const USUAL_ROWS: usize = 20;

pub fn rank(
    workspace: &Workspace,
    dataset: &str,
    options: &Options,
    (limit, out): (Option<usize>, Option<&Path>),
    format: Format,
) -> Result<()> {
    out.into_iter().try_for_each(ranking::check_export_path)?;
    let ranking = ranking::rank(workspace.load_dataset(&workspace.dataset(dataset)?.hash)?, options)?;
    let (all, few) = (limit.unwrap_or(usize::MAX), limit.unwrap_or(USUAL_ROWS));
    if let Some(path) = out {
        ranking::export(&ranking, all, path)?;
        say(format!("wrote {} {} to {}", ranking.rows.len().min(all), options.unit.name(), path.display()));
    }
    match format {
        Format::Csv => {
            say(headline(&ranking).join(" "));
            Ok(std::io::stdout().write_all(&ranking::csv(&ranking, all)?)?)
        }
        Format::Json => print(ranking::record(&ranking, all)?, Vec::new(), format),
        _ => print(
            (),
            vec![present::Sheet { title: headline(&ranking).join(" "), ..ranking_sheet(&ranking, few) }],
            format,
        ),
    }
}

/// A dataset's name gives a report with no comparison of models.
pub fn report(workspace: &Workspace, name: &str, options: &Options, out: &Path) -> Result<()> {
    let is_dataset = !workspace.has_run(name) && workspace.dataset_names().iter().any(|known| known == name);
    let run = (!is_dataset).then(|| workspace.run(name)).transpose()?;
    let areas = match &run {
        Some(run) => run.spec.areas.iter().map(|area| (area.name.clone(), area.hash.clone())).collect(),
        None => vec![(name.to_owned(), workspace.dataset(name)?.hash)],
    };
    let rankings = areas
        .iter()
        .map(|(_, hash)| ranking::rank(workspace.load_dataset(hash)?, options))
        .collect::<Result<Vec<_>>>()?;
    let areas: Vec<_> = areas.iter().map(|(name, _)| name.as_str()).zip(&rankings).collect();
    write_file(out, present::report(name, &areas, run.as_ref().zip(Some(&scores_of(run.as_slice())?))))?;
    say(format!("wrote {}", out.display()));
    Ok(())
}
