//! Ranking a dataset's sites, and saving the list or the report.

use std::path::Path;

use anyhow::Result;

use super::Evidence;
use crate::core::present::report;
use crate::core::ranking::{self, RankOptions, Ranking};
use crate::core::reading::extension;
use crate::core::store::Workspace;
use crate::core::writing::write_file;

/// The links, junctions or corridors of a dataset, with the riskiest first.
pub fn rank(workspace: &Workspace, dataset: &str, options: &RankOptions) -> Result<Ranking> {
    rank_stored(workspace, &workspace.dataset(dataset)?.hash, options)
}

/// The same for the data of this hash, which stays as it is when its name is given to other data.
pub fn rank_stored(workspace: &Workspace, hash: &str, options: &RankOptions) -> Result<Ranking> {
    ranking::rank(workspace.load_dataset(hash)?, options)
}

/// In the format of the path's extension: a list for a spreadsheet or a GIS, or an HTML report.
pub fn save_ranking(dataset: &str, ranking: &Ranking, path: &Path) -> Result<()> {
    match extension(path).as_str() {
        "html" => write_file(path, report(dataset, &[(dataset, ranking)], None)),
        _ => ranking::export(ranking, usize::MAX, path),
    }
}

/// Of a run or, if no run has the name, of a dataset. A dataset's has no comparison of models.
pub fn write_report(workspace: &Workspace, name: &str, options: &RankOptions, path: &Path) -> Result<()> {
    if !workspace.has_run(name) && workspace.dataset_names().iter().any(|known| known == name) {
        return write_file(path, report(name, &[(name, &rank(workspace, name, options)?)], None));
    }
    let evidence = Evidence::of_runs(workspace, &[name.to_owned()])?;
    let run = &evidence.runs[0];
    let mut rankings = Vec::new();
    for dataset in &run.spec.datasets {
        rankings.push(rank_stored(workspace, &dataset.hash, options)?);
    }
    let named: Vec<_> =
        run.spec.datasets.iter().map(|dataset| dataset.name.as_str()).zip(&rankings).collect();
    write_file(path, report(name, &named, Some((run, &evidence.scores))))
}
