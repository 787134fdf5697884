//! What to import. The command line and the workbench both parse this.

use std::path::PathBuf;

use chrono_tz::Tz;

use super::layouts::{ColumnChoice, RoadUser, Severity};
use crate::core::dataset::Day;
use crate::core::reading::DateOrder;

const FILTERS: &str = "What to keep";
const COVARIATES: &str = "Covariates";
const HINTS: &str = "For files that do not say";

#[derive(Clone, Debug, clap::Parser)]
pub struct Options {
    /// OSM PBF, GeoPackage, Shapefile, GeoJSON, OSMnx GraphML, or a table of edges. Any path may be a
    /// zip file or a folder, and text may be gzipped
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    pub roads: Vec<PathBuf>,
    /// CSV, xlsx, Parquet or a layer of points; or counts by edge
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    pub crashes: Vec<PathBuf>,
    /// Tables with a row for each casualty
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub casualties: Vec<PathBuf>,
    /// The ids and coordinates of the junctions, when the roads are a table of edges
    #[arg(long, value_name = "FILE")]
    pub nodes: Option<PathBuf>,

    /// Keep the links with an end inside this polygon
    #[arg(long, value_name = "FILE", help_heading = FILTERS)]
    pub boundary: Option<PathBuf>,
    /// The name or code of the polygon, in a file of many. May be repeated
    #[arg(long, value_name = "NAME", requires = "boundary", help_heading = FILTERS)]
    pub boundary_name: Vec<String>,
    /// Keep only these road classes; each also keeps its `_link`
    #[arg(long, value_name = "CLASS,..", value_delimiter = ',', help_heading = FILTERS)]
    pub classes: Vec<String>,
    /// Reject crashes further than this from every link
    #[arg(long, value_name = "METRES", default_value_t = 50.0, help_heading = FILTERS)]
    pub max_snap: f64,
    /// The first day to use, as 2015-01-01
    #[arg(long, value_name = "DAY", help_heading = FILTERS)]
    pub from: Option<Day>,
    /// The last day to use. Windows are counted back from it
    #[arg(long, value_name = "DAY", help_heading = FILTERS)]
    pub to: Option<Day>,
    /// Keep the crashes whose worst injury is one of these
    #[arg(long, value_delimiter = ',', ignore_case = true, help_heading = FILTERS)]
    pub severity: Vec<Severity>,
    /// Keep the crashes that hurt one of these
    #[arg(long, value_delimiter = ',', ignore_case = true, help_heading = FILTERS)]
    pub road_user: Vec<RoadUser>,

    /// Traffic counts at points, such as the DfT's AADF
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = COVARIATES)]
    pub traffic: Vec<PathBuf>,
    /// Shops, amenities, leisure and tourism, from OSM PBF or a layer with those columns
    #[arg(long, value_name = "FILE", help_heading = COVARIATES)]
    pub places: Option<PathBuf>,
    /// Polygons, whose values go to the links whose middles they hold
    #[arg(long, value_name = "FILE", help_heading = COVARIATES)]
    pub areas: Option<PathBuf>,
    /// Tables that join to the polygons by a code
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "areas", help_heading = COVARIATES)]
    pub area_tables: Vec<PathBuf>,
    /// A column to take from them. May be repeated [default: scores and density]
    #[arg(long, value_name = "HEADER", requires = "areas", help_heading = COVARIATES)]
    pub area_column: Vec<String>,
    /// The year from which the areas' values were known [default: they are static]
    #[arg(long, value_name = "YEAR", requires = "areas", help_heading = COVARIATES)]
    pub areas_year: Option<i32>,

    /// Names a column of the crashes, as date=Unfalltag. May be repeated
    #[arg(long = "column", value_name = "FIELD=HEADER", help_heading = HINTS)]
    pub columns: Vec<ColumnChoice>,
    /// Settles dates such as 01/02/2024
    #[arg(long, value_name = "dmy|mdy", help_heading = HINTS)]
    pub date_order: Option<DateOrder>,
    /// The local zone of times that are given in UTC, as America/New_York
    #[arg(long, value_name = "ZONE", help_heading = HINTS)]
    pub time_zone: Option<Tz>,
    /// The roads' coordinate system
    #[arg(long, value_name = "EPSG:CODE", help_heading = HINTS)]
    pub roads_crs: Option<String>,
    /// The crashes' coordinate system
    #[arg(long, value_name = "EPSG:CODE", help_heading = HINTS)]
    pub crashes_crs: Option<String>,
    /// The layer of a GeoPackage that has several
    #[arg(long, help_heading = HINTS)]
    pub layer: Option<String>,
    /// The crashes' sheet, in a workbook that has several
    #[arg(long, help_heading = HINTS)]
    pub sheet: Option<String>,
}

impl Options {
    /// With every default.
    pub fn of(roads: PathBuf, crashes: PathBuf) -> Self {
        Self {
            roads: vec![roads],
            crashes: vec![crashes],
            ..clap::Parser::parse_from(["import", "--roads=-", "--crashes=-"])
        }
    }
}
