//! A ranking as a file for a spreadsheet or a GIS, in degrees on WGS 84.

mod fields;
mod geopackage;

use std::path::Path;

use anyhow::{Context, Result};
use geo::{Geometry, MapCoords, MultiLineString, Point};
use geozero::{CoordDimensions, ToWkb, ToWkt};
use polars::prelude::Column;
use serde_json::{Map, Value, json};

use self::fields::{Feature, Field, Reader, fields};
use super::{Ranking, Row, SiteIds, Unit};
use crate::core::dataset::{Crash, RoadUser};
use crate::core::reading::extension;
use crate::core::writing::{column, escape_formula, parquet_bytes};

type Writer = fn(&Ranking, &[Feature]) -> Result<Vec<u8>>;

const FORMATS: [(&str, Writer); 4] =
    [("csv", as_csv), ("parquet", as_parquet), ("geojson", as_geojson), ("gpkg", geopackage::write)];

fn feature<'a>(ranking: &Ranking, ids: &SiteIds, row: &'a Row) -> Result<Feature<'a>> {
    let site = &row.site;
    let mut lines =
        site.links.iter().map(|&link| ranking.segments.dataset.network.link(link as usize).geometry.clone());
    let shape: Option<Geometry> = match ranking.options.unit {
        Unit::Links => lines.next().map(Into::into),
        Unit::Corridors => Some(MultiLineString(lines.collect()).into()),
        Unit::Junctions => None,
    };
    Ok(Feature {
        row,
        id: ids.of(site)?,
        centre: ids.in_degrees(site.centre)?,
        geometry: shape.unwrap_or(Point(site.centre).into()).try_map_coords(|point| ids.in_degrees(point))?,
    })
}

fn features(ranking: &Ranking, limit: usize) -> Result<Vec<Feature<'_>>> {
    let ids = ranking.ids()?;
    ranking.rows.iter().take(limit).map(|row| feature(ranking, &ids, row)).collect()
}

fn properties(fields: &[Field], feature: &Feature) -> Map<String, Value> {
    fields.iter().map(|field| (field.name.clone(), field.value(feature))).collect()
}

/// The headline, and the first `limit` sites without their shapes.
pub fn record(ranking: &Ranking, limit: usize) -> Result<Value> {
    let fields = fields(ranking);
    let sites: Vec<_> =
        features(ranking, limit)?.iter().map(|feature| properties(&fields, feature)).collect();
    Ok(json!({ "method": ranking.method(), "headline": ranking.headline, "sites": sites }))
}

/// One `site`, with its `years` and all its `crashes`.
pub fn site_record(ranking: &Ranking, row: &Row) -> Result<Value> {
    let ids = ranking.ids()?;
    let feature = feature(ranking, &ids, row)?;
    let recorded = ranking.segments.dataset.recorded;
    let crash = |crash: &Crash| {
        let place = ids.in_degrees(crash.position)?;
        let hurt = |user: RoadUser| recorded.road_users.then(|| crash.casualties.include(user));
        let severity =
            recorded.severity.then(|| crash.casualties.worst().map_or("none", |worst| worst.name()));
        anyhow::Ok(json!({
            "site_id": feature.id, "date": crash.day, "severity": severity, "pedestrian": hurt(RoadUser::Pedestrian),
            "cyclist": hurt(RoadUser::Cyclist), "source_id": crash.source_id, "longitude": place.x, "latitude": place.y,
        }))
    };
    let crashes = ranking.crashes_at(row).map(crash).collect::<Result<Vec<_>>>()?;
    Ok(
        json!({ "site": properties(&fields(ranking), &feature), "years": ranking.years_at(row), "crashes": crashes }),
    )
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

fn as_csv(ranking: &Ranking, features: &[Feature]) -> Result<Vec<u8>> {
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    let fields = fields(ranking);
    writer.write_record(
        fields.iter().map(|field| escape_formula(&field.name).into_owned()).chain(["wkt".to_owned()]),
    )?;
    for feature in features {
        let cells = fields.iter().map(|field| match field.value(feature) {
            Value::String(text) => escape_formula(&text).into_owned(),
            Value::Null => String::new(),
            number => number.to_string(),
        });
        writer.write_record(cells.chain([feature.geometry.to_wkt()?]))?;
    }
    Ok(writer.into_inner()?)
}

fn as_geojson(ranking: &Ranking, features: &[Feature]) -> Result<Vec<u8>> {
    let mut bytes =
        format!(r#"{{"type":"FeatureCollection","name":"{}","features":["#, ranking.options.unit.name())
            .into_bytes();
    let fields = fields(ranking);
    for (index, feature) in features.iter().enumerate() {
        bytes.extend(if index == 0 { &b"\n"[..] } else { b",\n" });
        let geometry = geojson::Geometry::from(&feature.geometry);
        serde_json::to_writer(
            &mut bytes,
            &json!({ "type": "Feature", "properties": properties(&fields, feature), "geometry": geometry }),
        )?;
    }
    bytes.extend(b"\n]}\n");
    Ok(bytes)
}

/// GeoParquet, whose default coordinate system is these degrees.
fn as_parquet(ranking: &Ranking, features: &[Feature]) -> Result<Vec<u8>> {
    let values = |Field { name, reader }: &Field| match reader {
        Reader::Whole(read) => Column::new(name.into(), features.iter().map(read).collect::<Vec<_>>()),
        Reader::Real(read) => Column::new(name.into(), features.iter().map(read).collect::<Vec<_>>()),
        Reader::Text(read) => column(name, features.iter().map(read)),
    };
    let shapes = features
        .iter()
        .map(|one| one.geometry.to_wkb(CoordDimensions::xy()))
        .collect::<Result<Vec<_>, _>>()?;
    let about = json!({ "version": "1.0.0", "primary_column": "geometry", "columns": { "geometry": { "encoding": "WKB", "geometry_types": [] } } });
    parquet_bytes(
        fields(ranking).iter().map(values).chain([Column::new("geometry".into(), shapes)]).collect(),
        vec![("geo".to_owned(), about.to_string())],
    )
}
