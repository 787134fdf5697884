//! The simulated town that is built into the program, and the demo run on it.

use anyhow::Result;

use super::jobs::{Plan, plan};
use crate::core::experiment::Request;
use crate::core::import::{self, ImportOptions, Imported};
use crate::core::store::Workspace;

const NAME: &str = "simulated";
/// The baseline, the two best models, and a grid of the study's network that overfits.
const ARMS: [&str; 4] =
    ["count", "graph-bayes", "road-gnn", "gat-gru:bias=base-rate,hidden=16,epochs=20,lr=0.005,0.02"];
const ROADS: &str = include_str!("../../sample-data/roads.geojson");
const CRASHES: &str = include_str!("../../sample-data/crashes.csv");

pub(super) fn import_sample() -> Result<Imported> {
    let folder = tempfile::tempdir()?;
    let roads = folder.path().join("roads.geojson");
    let crashes = folder.path().join("crashes.csv");
    std::fs::write(&roads, ROADS)?;
    std::fs::write(&crashes, CRASHES)?;
    import::import(&ImportOptions::of(roads, crashes), &Default::default())
}

/// Imports the town, and plans the run.
pub fn plan_demo(workspace: &Workspace) -> Result<Plan> {
    workspace.save_dataset(NAME, &import_sample()?)?;
    let request = Request {
        datasets: vec![NAME.to_owned()],
        preset: Some("thorough".to_owned()),
        arms: ARMS.map(str::to_owned).to_vec(),
        tags: vec!["demo".to_owned()],
        note: Some("The town is simulated.".to_owned()),
        ..Request::default()
    };
    plan(workspace, &request)
}
