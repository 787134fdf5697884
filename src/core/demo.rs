//! The simulated town that is built into the program, and the demo run on it.

use anyhow::Result;

use super::jobs::{Plan, plan};
use crate::core::experiment::Request;
use crate::core::import::{self, ImportOptions, Imported};
use crate::core::store::Workspace;

const NAME: &str = "simulated";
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
        arms: ["count", "eb", "gat-gru:epochs=50"].map(str::to_owned).to_vec(),
        seeds: Some(3),
        ..Request::default()
    };
    plan(workspace, &request)
}
