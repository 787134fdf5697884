//! The options of `import`.

use std::path::PathBuf;

use chrono_tz::Tz;
use clap::Args;

use crate::core::dataset::{Day, RoadUser, Severity};
use crate::core::import::{ColumnChoice, ImportOptions, Layout};
use crate::core::reading::DateOrder;

const FILTERS: &str = "What to keep";
const COVARIATES: &str = "Covariates";
const HINTS: &str = "For files that do not say";

#[derive(Args)]
pub struct ImportArgs {
    /// OSM PBF or XML, GeoPackage, Shapefile, GeoJSON, GeoParquet, OSMnx GraphML, or a table of edges. Any path may be a
    /// zip file or a folder, and text may be gzipped
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    roads: Vec<PathBuf>,
    /// CSV, xlsx, Parquet or a layer of points; or counts by edge. Without them, the roads can only be ranked by what
    /// other datasets teach
    #[arg(long, value_name = "FILE", num_args = 1..)]
    crashes: Vec<PathBuf>,
    /// Tables with a row for each casualty
    #[arg(long, value_name = "FILE", num_args = 1..)]
    casualties: Vec<PathBuf>,
    /// The ids and coordinates of the junctions, when the roads are a table of edges
    #[arg(long, value_name = "FILE")]
    nodes: Option<PathBuf>,

    /// Keep the links with an end inside this polygon
    #[arg(long, value_name = "FILE", help_heading = FILTERS)]
    boundary: Option<PathBuf>,
    /// The name or code of the polygon, in a file of many. May be repeated
    #[arg(long, value_name = "NAME", requires = "boundary", help_heading = FILTERS)]
    boundary_name: Vec<String>,
    /// Keep only these road classes; each also keeps its `_link`
    #[arg(long, value_name = "CLASS,..", value_delimiter = ',', help_heading = FILTERS)]
    classes: Vec<String>,
    /// Reject crashes further than this from every link
    #[arg(long, value_name = "METRES", default_value_t = ImportOptions::USUAL_MAX_SNAP, help_heading = FILTERS)]
    max_snap: f64,
    /// The first day to use, as 2015-01-01
    #[arg(long, value_name = "DAY", help_heading = FILTERS)]
    from: Option<Day>,
    /// The last day to use. Windows are counted back from it
    #[arg(long, value_name = "DAY", help_heading = FILTERS)]
    to: Option<Day>,
    /// Count a stretch with far fewer crashes than usual as covered
    #[arg(long, help_heading = FILTERS)]
    keep_thin: bool,
    /// Keep the crashes whose worst injury is one of these
    #[arg(long, value_delimiter = ',', ignore_case = true, help_heading = FILTERS)]
    severity: Vec<Severity>,
    /// Keep the crashes that hurt one of these
    #[arg(long, value_delimiter = ',', ignore_case = true, help_heading = FILTERS)]
    road_user: Vec<RoadUser>,

    /// Traffic counts at points, such as the DfT's AADF
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = COVARIATES)]
    traffic: Vec<PathBuf>,
    /// Shops, amenities, leisure and tourism, from OSM PBF or a layer with those columns
    #[arg(long, value_name = "FILE", help_heading = COVARIATES)]
    places: Option<PathBuf>,
    /// Polygons, whose values go to the links whose middles they hold
    #[arg(long, value_name = "FILE", help_heading = COVARIATES)]
    areas: Option<PathBuf>,
    /// Tables that join to the polygons by a code
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "areas", help_heading = COVARIATES)]
    area_tables: Vec<PathBuf>,
    /// A column to take from them. May be repeated [default: scores and density]
    #[arg(long, value_name = "HEADER", requires = "areas", help_heading = COVARIATES)]
    area_column: Vec<String>,
    /// The year from which the areas' values were known [default: they are static]
    #[arg(long, value_name = "YEAR", requires = "areas", help_heading = COVARIATES)]
    areas_year: Option<i32>,

    /// How to read the files, in the TOML that --dry-run prints. What it leaves out is worked out
    #[arg(long, value_name = "FILE.toml", help_heading = HINTS)]
    layout: Option<PathBuf>,
    /// Names a column of the crashes or casualties, as date=Unfalltag. May be repeated
    #[arg(long = "column", value_name = "FIELD=HEADER", help_heading = HINTS)]
    columns: Vec<ColumnChoice>,
    /// Settles dates such as 01/02/2024
    #[arg(long, value_name = "dmy|mdy|ymd", help_heading = HINTS)]
    date_order: Option<DateOrder>,
    /// The local zone of times that are given in UTC, as America/New_York
    #[arg(long, value_name = "ZONE", help_heading = HINTS)]
    time_zone: Option<Tz>,
    /// The roads' coordinate system
    #[arg(long, value_name = "EPSG:CODE", help_heading = HINTS)]
    roads_crs: Option<String>,
    /// The crashes' coordinate system
    #[arg(long, value_name = "EPSG:CODE", help_heading = HINTS)]
    crashes_crs: Option<String>,
    /// The layer of a GeoPackage that has several
    #[arg(long, help_heading = HINTS)]
    layer: Option<String>,
    /// The crashes' sheet, in a workbook that has several
    #[arg(long, help_heading = HINTS)]
    sheet: Option<String>,
}

impl TryFrom<ImportArgs> for ImportOptions {
    type Error = anyhow::Error;

    fn try_from(args: ImportArgs) -> anyhow::Result<Self> {
        let arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
        Ok(Self {
            command: format!("roadrisk {}", shell_words::join(arguments)),
            layout: args.layout.as_deref().map(Layout::read).transpose()?.unwrap_or_default(),
            keep_thin: args.keep_thin,
            roads: args.roads,
            crashes: args.crashes,
            casualties: args.casualties,
            nodes: args.nodes,
            boundary: args.boundary,
            boundary_name: args.boundary_name,
            classes: args.classes,
            max_snap: args.max_snap,
            from: args.from,
            to: args.to,
            severity: args.severity,
            road_user: args.road_user,
            traffic: args.traffic,
            places: args.places,
            areas: args.areas,
            area_tables: args.area_tables,
            area_column: args.area_column,
            areas_year: args.areas_year,
            columns: args.columns,
            date_order: args.date_order,
            time_zone: args.time_zone,
            roads_crs: args.roads_crs,
            crashes_crs: args.crashes_crs,
            layer: args.layer,
            sheet: args.sheet,
        })
    }
}
