//! Ranking a dataset's sites, and saving the list or the report.

use anyhow::{Context, Result, ensure};

use super::Evidence;
use super::kept_fits::{KeptFits, arm_named};
use crate::core::dataset::{Day, Period};
use crate::core::models::Arm;
use crate::core::present::{Area, report};
use crate::core::ranking::{self, RankOptions, Ranking};
use crate::core::reading::extension;
use crate::core::store::{Destination, Workspace};

/// The links, junctions or corridors of a dataset, with the riskiest first.
pub fn rank(workspace: &Workspace, dataset: &str, options: &RankOptions) -> Result<Ranking> {
    rank_stored(workspace, &workspace.dataset(dataset)?.hash, options)
}

/// The same for the data of this hash, which stays as it is when its name is given to other data.
pub fn rank_stored(workspace: &Workspace, hash: &str, options: &RankOptions) -> Result<Ranking> {
    if let Some(run) = &options.run {
        return rank_by_run(workspace, hash, run, options);
    }
    let names = Arm::parse(&options.arm)?.build()?.other_datasets();
    let entries = names
        .iter()
        .map(|name| workspace.dataset(name))
        .collect::<Result<Vec<_>>>()
        .context("cannot use train-on")?;
    ensure!(
        entries.iter().all(|entry| entry.hash != hash),
        "train-on names other datasets, and not the one that is ranked"
    );
    let others =
        workspace.load_others(entries.iter().map(|entry| (entry.name.as_str(), entry.hash.as_str())))?;
    ranking::rank(workspace.load_dataset(hash)?, &others, options)
}

/// With the run's last fits, and no training.
fn rank_by_run(workspace: &Workspace, hash: &str, name: &str, options: &RankOptions) -> Result<Ranking> {
    let run = workspace.run(name)?;
    let place = arm_named(&run, Some(options.arm.as_str()).filter(|arm| !arm.is_empty()))?;
    let arm = &run.spec.arms[place];
    let dataset = run.spec.datasets.iter().position(|dataset| dataset.hash == hash);
    let dataset = dataset.with_context(|| {
        format!("run `{name}` was not fitted on this data; it may have been imported again since")
    })?;
    ensure!(options.road_user.is_none(), "--road-user needs a fit to those crashes alone; leave out --run");
    let fits = KeptFits::load(&run, dataset, place)?
        .with_context(|| format!("no fit of `{}` has finished", arm.name))?;
    let options = RankOptions { arm: arm.name.clone(), ..options.clone() };
    ranking::rank_by(fits.segments().dataset.clone(), arm, &|_, cutoff| fits.crashes_a_year(cutoff), &options)
}

/// The ranking as of an earlier day, and now. The day is a year before the records end, if none is given.
pub fn rank_then_and_now(
    workspace: &Workspace,
    dataset: &str,
    options: &RankOptions,
    since: Option<Day>,
) -> Result<[Ranking; 2]> {
    let hash = workspace.dataset(dataset)?.hash;
    let now = rank_stored(workspace, &hash, options)?;
    let records = now.records();
    let since = since.unwrap_or(Period::years_ending(records.last, 1).first - 1);
    ensure!(
        records.contains(since + 1) && records.contains(since),
        "--since must be within the records and before their end; they cover {records}"
    );
    let then =
        RankOptions { to: Some(since), junction_radius: now.options.junction_radius, ..options.clone() };
    Ok([rank_stored(workspace, &hash, &then)?, now])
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
        "html" => {
            let entry = workspace.dataset(dataset).ok();
            let import = entry.as_ref().map(|entry| &entry.report);
            report(None, &[Area { name: dataset, ranking, import }], None).into_bytes()
        }
        _ => ranking::export(ranking, limit, &destination.path)?,
    };
    workspace.write_output(destination, &bytes)
}

/// Of a run or, if no run has the name, of a dataset. A dataset's has no comparison of models.
pub fn write_report(
    workspace: &Workspace,
    name: &str,
    title: Option<&str>,
    options: &RankOptions,
    destination: &Destination,
) -> Result<()> {
    workspace.check_destination(destination)?;
    workspace.write_output(destination, page_of(workspace, name, title, options)?.as_bytes())
}

fn page_of(workspace: &Workspace, name: &str, title: Option<&str>, options: &RankOptions) -> Result<String> {
    if !workspace.has_run(name) && workspace.dataset_names().iter().any(|known| known == name) {
        let entry = workspace.dataset(name)?;
        let ranking = &rank_stored(workspace, &entry.hash, options)?;
        return Ok(report(title, &[Area { name, ranking, import: Some(&entry.report) }], None));
    }
    let evidence = Evidence::of_runs(workspace, &[name.to_owned()])?;
    let run = &evidence.runs[0];
    let mut rankings = Vec::new();
    for dataset in &run.spec.datasets {
        rankings.push(rank_stored(workspace, &dataset.hash, options)?);
    }
    let entries = workspace.datasets().readable;
    let mut areas = Vec::new();
    for (dataset, ranking) in run.spec.datasets.iter().zip(&rankings) {
        let import = entries.iter().find(|entry| entry.hash == dataset.hash).map(|entry| &entry.report);
        areas.push(Area { name: &dataset.name, ranking, import });
    }
    Ok(report(title, &areas, Some((run, &evidence.scores))))
}
