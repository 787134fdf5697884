//! What to import.

use std::path::PathBuf;

use chrono_tz::Tz;

use super::layout::{ColumnChoice, Layout, Role};
use crate::core::dataset::{Day, RoadUser, Severity};
use crate::core::reading::DateOrder;

/// The files of an import, and what to keep of them. `docs/importing.md` describes each.
#[derive(Clone, Debug)]
pub struct ImportOptions {
    pub roads: Vec<PathBuf>,
    pub crashes: Vec<PathBuf>,
    /// Tables with a row for each casualty.
    pub casualties: Vec<PathBuf>,
    /// The junctions, when the roads are a table of edges.
    pub nodes: Option<PathBuf>,

    /// Polygons. Only the links with an end inside those named are kept.
    pub boundary: Option<PathBuf>,
    pub boundary_name: Vec<String>,
    pub classes: Vec<String>,
    /// In metres: a crash further than this from every link is rejected.
    pub max_snap: f64,
    pub from: Option<Day>,
    pub to: Option<Day>,
    /// Whether stretches with far fewer crashes than usual count as covered.
    pub keep_thin: bool,
    /// This and `road_user` keep the crashes that have any of theirs. Empty, they keep all.
    pub severity: Vec<Severity>,
    pub road_user: Vec<RoadUser>,

    /// This and the next five give covariates.
    pub traffic: Vec<PathBuf>,
    pub places: Option<PathBuf>,
    pub areas: Option<PathBuf>,
    pub area_tables: Vec<PathBuf>,
    pub area_column: Vec<String>,
    pub areas_year: Option<i32>,

    /// This and the next seven settle what the files do not say.
    pub layout: Layout,
    pub columns: Vec<ColumnChoice>,
    pub date_order: Option<DateOrder>,
    pub time_zone: Option<Tz>,
    pub roads_crs: Option<String>,
    pub crashes_crs: Option<String>,
    pub layer: Option<String>,
    pub sheet: Option<String>,

    /// The command line that means all this, for the dataset's record.
    pub command: String,
}

impl ImportOptions {
    pub const USUAL_MAX_SNAP: f64 = 50.0;

    /// With every default.
    pub fn of(roads: PathBuf, crashes: PathBuf) -> Self {
        Self {
            roads: vec![roads],
            crashes: vec![crashes],
            casualties: Vec::new(),
            nodes: None,
            boundary: None,
            boundary_name: Vec::new(),
            classes: Vec::new(),
            max_snap: Self::USUAL_MAX_SNAP,
            from: None,
            to: None,
            keep_thin: false,
            severity: Vec::new(),
            road_user: Vec::new(),
            traffic: Vec::new(),
            places: None,
            areas: None,
            area_tables: Vec::new(),
            area_column: Vec::new(),
            areas_year: None,
            layout: Layout::default(),
            columns: Vec::new(),
            date_order: None,
            time_zone: None,
            roads_crs: None,
            crashes_crs: None,
            layer: None,
            sheet: None,
            command: String::new(),
        }
    }

    pub(super) fn paths_of(&self, role: Role) -> &[PathBuf] {
        match role {
            Role::Crashes => &self.crashes,
            Role::Casualties => &self.casualties,
            Role::Roads => &self.roads,
            Role::Traffic => &self.traffic,
        }
    }
}
