//! A ranking as a file for a spreadsheet or a GIS, in degrees on WGS 84.

mod geopackage;

use std::path::Path;

use anyhow::{Context, Result};
use geo::{Coord, Geometry, MapCoords, MultiLineString, Point};
use geozero::{CoordDimensions, ToWkb, ToWkt};
use polars::prelude::Column;
use serde_json::{Map, Value, json};

use super::{Ranking, Row, Unit};
use crate::core::reading::extension;
use crate::core::spatial::Crs;
use crate::core::writing::{column, escape_formula, parquet_bytes};

type Writer = fn(&Ranking, &[ExportRow]) -> Result<Vec<u8>>;

const FORMATS: [(&str, Writer); 4] =
    [("csv", as_csv), ("parquet", as_parquet), ("geojson", as_geojson), ("gpkg", geopackage::write)];
const CRS: &str = "EPSG:4326";

struct ExportRow<'a> {
    row: &'a Row,
    centre: Coord,
    geometry: Geometry,
}

enum ExportValue {
    Whole(fn(&Row) -> Option<usize>),
    Real(fn(&ExportRow) -> Option<f64>),
    Text(fn(&Ranking, &Row) -> String),
}

/// Each distinct value among the site's links.
fn of_links(ranking: &Ranking, row: &Row, part: fn(&crate::core::dataset::Link) -> &str) -> String {
    let mut values: Vec<&str> = row
        .site
        .links
        .iter()
        .map(|&link| part(ranking.segments.dataset.network.link(link as usize)))
        .filter(|value| !value.is_empty())
        .collect();
    values.sort_unstable();
    values.dedup();
    values.join(";")
}

const FIELDS: [(&str, ExportValue); 21] = [
    ("rank", ExportValue::Whole(|row| Some(row.rank))),
    ("score", ExportValue::Real(|one| Some(one.row.score))),
    ("name", ExportValue::Text(|_, row| row.site.name.clone())),
    ("from_street", ExportValue::Text(|_, row| row.site.between[0].clone())),
    ("to_street", ExportValue::Text(|_, row| row.site.between[1].clone())),
    ("class", ExportValue::Text(|ranking, row| of_links(ranking, row, |link| &link.class))),
    ("length_m", ExportValue::Real(|one| Some(one.row.site.length))),
    ("crashes", ExportValue::Whole(|row| Some(row.crashes))),
    ("ksi", ExportValue::Whole(|row| row.ksi)),
    ("observed", ExportValue::Real(|one| Some(one.row.observed))),
    ("predicted", ExportValue::Real(|one| Some(one.row.predicted))),
    ("expected", ExportValue::Real(|one| Some(one.row.expected))),
    ("excess", ExportValue::Real(|one| Some(one.row.excess()))),
    ("low", ExportValue::Real(|one| Some(one.row.interval?[0]))),
    ("high", ExportValue::Real(|one| Some(one.row.interval?[1]))),
    ("why", ExportValue::Text(|_, row| row.why(", "))),
    ("source_id", ExportValue::Text(|ranking, row| of_links(ranking, row, |link| &link.source_id))),
    ("longitude", ExportValue::Real(|one| Some(one.centre.x))),
    ("latitude", ExportValue::Real(|one| Some(one.centre.y))),
    ("crs", ExportValue::Text(|_, _| CRS.to_owned())),
    ("method", ExportValue::Text(|ranking, _| ranking.options.method())),
];

impl ExportValue {
    fn value(&self, ranking: &Ranking, feature: &ExportRow) -> Value {
        match self {
            Self::Whole(read) => read(feature.row).into(),
            Self::Real(read) => read(feature).into(),
            Self::Text(read) => read(ranking, feature.row).into(),
        }
    }
}

fn features<'a>(ranking: &'a Ranking, limit: usize) -> Result<Vec<ExportRow<'a>>> {
    let network = &ranking.segments.dataset.network;
    let metres = Crs::parse(&network.crs)?;
    let degrees = Crs::degrees();
    let convert = |point| {
        let Coord { x, y } = metres.convert(point, &degrees).context("a link lies outside its own grid")?;
        anyhow::Ok(Coord::from([x, y].map(|value| (value * 1e7).round() / 1e7)))
    };
    let feature = |row: &'a Row| {
        let site = &row.site;
        let mut lines = site.links.iter().map(|&link| network.link(link as usize).geometry.clone());
        let shape: Option<Geometry> = match ranking.options.unit {
            Unit::Links => lines.next().map(Into::into),
            Unit::Corridors => Some(MultiLineString(lines.collect()).into()),
            Unit::Junctions => None,
        };
        Ok(ExportRow {
            row,
            centre: convert(site.centre)?,
            geometry: shape.unwrap_or(Point(site.centre).into()).try_map_coords(convert)?,
        })
    };
    ranking.rows.iter().take(limit).map(feature).collect()
}

fn properties(ranking: &Ranking, feature: &ExportRow) -> Map<String, Value> {
    FIELDS.iter().map(|(name, field)| ((*name).to_owned(), field.value(ranking, feature))).collect()
}

/// The headline, and the first `limit` sites without their shapes.
pub fn record(ranking: &Ranking, limit: usize) -> Result<Value> {
    let sites: Vec<_> =
        features(ranking, limit)?.iter().map(|feature| properties(ranking, feature)).collect();
    Ok(json!({ "method": ranking.options.method(), "headline": ranking.headline, "sites": sites }))
}

pub fn csv(ranking: &Ranking, limit: usize) -> Result<Vec<u8>> {
    as_csv(ranking, &features(ranking, limit)?)
}

fn writer(path: &Path) -> Result<Writer> {
    let found = FORMATS
        .iter()
        .find(|(known, _)| *known == extension(path) && path.extension().is_some_and(|end| end != "gz"));
    found.map(|(_, writer)| *writer).with_context(|| {
        format!("{} must end in one of .{}", path.display(), FORMATS.map(|format| format.0).join(", ."))
    })
}

pub fn check_export_path(path: &Path) -> Result<()> {
    writer(path).map(drop)
}

/// What a file of that name should hold.
pub fn export(ranking: &Ranking, limit: usize, path: &Path) -> Result<Vec<u8>> {
    writer(path)?(ranking, &features(ranking, limit)?)
}

fn as_csv(ranking: &Ranking, features: &[ExportRow]) -> Result<Vec<u8>> {
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    writer.write_record(FIELDS.iter().map(|(name, _)| *name).chain(["wkt"]))?;
    for feature in features {
        let cells = FIELDS.iter().map(|(_, field)| match field.value(ranking, feature) {
            Value::String(text) => escape_formula(&text).into_owned(),
            Value::Null => String::new(),
            number => number.to_string(),
        });
        writer.write_record(cells.chain([feature.geometry.to_wkt()?]))?;
    }
    Ok(writer.into_inner()?)
}

fn as_geojson(ranking: &Ranking, features: &[ExportRow]) -> Result<Vec<u8>> {
    let mut bytes =
        format!(r#"{{"type":"FeatureCollection","name":"{}","features":["#, ranking.options.unit.name())
            .into_bytes();
    for (index, feature) in features.iter().enumerate() {
        bytes.extend(if index == 0 { &b"\n"[..] } else { b",\n" });
        let geometry = geojson::Geometry::from(&feature.geometry);
        serde_json::to_writer(
            &mut bytes,
            &json!({ "type": "Feature", "properties": properties(ranking, feature), "geometry": geometry }),
        )?;
    }
    bytes.extend(b"\n]}\n");
    Ok(bytes)
}

/// GeoParquet, whose default coordinate system is these degrees.
fn as_parquet(ranking: &Ranking, features: &[ExportRow]) -> Result<Vec<u8>> {
    let values = |(name, field): &(&str, ExportValue)| match field {
        ExportValue::Whole(read) => Column::new(
            (*name).into(),
            features.iter().map(|one| read(one.row).map(|value| value as i64)).collect::<Vec<_>>(),
        ),
        ExportValue::Real(read) => Column::new((*name).into(), features.iter().map(read).collect::<Vec<_>>()),
        ExportValue::Text(read) => column(name, features.iter().map(|one| read(ranking, one.row))),
    };
    let shapes = features
        .iter()
        .map(|one| one.geometry.to_wkb(CoordDimensions::xy()))
        .collect::<Result<Vec<_>, _>>()?;
    let about = json!({ "version": "1.0.0", "primary_column": "geometry", "columns": { "geometry": { "encoding": "WKB", "geometry_types": [] } } });
    parquet_bytes(
        FIELDS.iter().map(values).chain([Column::new("geometry".into(), shapes)]).collect(),
        vec![("geo".to_owned(), about.to_string())],
    )
}
