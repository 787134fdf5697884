//! Ranking a dataset's sites, and saving the list or the report.

use anyhow::Result;

use super::Evidence;
use crate::core::present::report;
use crate::core::ranking::{self, RankOptions, Ranking};
use crate::core::reading::extension;
use crate::core::store::{Destination, Workspace};

/// The links, junctions or corridors of a dataset, with the riskiest first.
pub fn rank(workspace: &Workspace, dataset: &str, options: &RankOptions) -> Result<Ranking> {
    rank_stored(workspace, &workspace.dataset(dataset)?.hash, options)
}

/// The same for the data of this hash, which stays as it is when its name is given to other data.
pub fn rank_stored(workspace: &Workspace, hash: &str, options: &RankOptions) -> Result<Ranking> {
    ranking::rank(workspace.load_dataset(hash)?, options)
}

/// The first `limit` sites, in the format of the path's extension: a list for a spreadsheet or a GIS, or an
/// HTML report.
pub fn save_ranking(
    workspace: &Workspace,
    dataset: &str,
    ranking: &Ranking,
    limit: usize,
    destination: &Destination,
) -> Result<()> {
    let bytes = match extension(&destination.path).as_str() {
        "html" => report(dataset, &[(dataset, ranking)], None).into_bytes(),
        _ => ranking::export(ranking, limit, &destination.path)?,
    };
    workspace.write_output(destination, &bytes)
}

/// Of a run or, if no run has the name, of a dataset. A dataset's has no comparison of models.
pub fn write_report(
    workspace: &Workspace,
    name: &str,
    options: &RankOptions,
    destination: &Destination,
) -> Result<()> {
    workspace.check_destination(destination)?;
    workspace.write_output(destination, page_of(workspace, name, options)?.as_bytes())
}

fn page_of(workspace: &Workspace, name: &str, options: &RankOptions) -> Result<String> {
    if !workspace.has_run(name) && workspace.dataset_names().iter().any(|known| known == name) {
        return Ok(report(name, &[(name, &rank(workspace, name, options)?)], None));
    }
    let evidence = Evidence::of_runs(workspace, &[name.to_owned()])?;
    let run = &evidence.runs[0];
    let mut rankings = Vec::new();
    for dataset in &run.spec.datasets {
        rankings.push(rank_stored(workspace, &dataset.hash, options)?);
    }
    let named: Vec<_> =
        run.spec.datasets.iter().map(|dataset| dataset.name.as_str()).zip(&rankings).collect();
    Ok(report(name, &named, Some((run, &evidence.scores))))
}
