//! GeoPackage, through its spatial index where only a part is wanted.

use std::path::Path;

use anyhow::{Context, Result, bail};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::super::collector::Collector;
use super::super::{GeometryKind, Value};
use super::wkb_shape;

/// Views are left out: one can compute rows without end.
const LAYERS: &str = "
    SELECT table_name, column_name,
           CASE WHEN srs_id <= 0 THEN NULL
                WHEN upper(organization) = 'EPSG' THEN 'EPSG:' || organization_coordsys_id
                ELSE definition END
    FROM gpkg_geometry_columns JOIN gpkg_spatial_ref_sys USING (srs_id)
    WHERE upper(geometry_type_name) IN (?1, 'MULTI' || ?1, ?2, 'MULTI' || ?2, 'COMPOUND' || ?2, 'GEOMETRY')
      AND table_name COLLATE NOCASE IN (SELECT name FROM sqlite_master WHERE type = 'table')";

struct LayerEntry {
    table: String,
    geometry_column: String,
    crs: Option<String>,
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Eight bytes, and then an envelope whose size is in the flags.
fn without_header(blob: &[u8]) -> Option<&[u8]> {
    blob.get(8 + [0, 32, 48, 48, 64].get(usize::from(blob.get(3)? >> 1 & 7))?..)
}

pub fn read(path: &Path, collector: &mut Collector) -> Result<()> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let layer = choose_layer(&database, collector.query.shape, collector.query.syntax.layer.as_deref())?;
    collector.set_crs(layer.crs.as_deref())?;
    let mut sql = format!("SELECT * FROM {}", quoted(&layer.table));
    let index = format!("rtree_{}_{}", layer.table, layer.geometry_column);
    if let Some(area_bounds) =
        collector.area_bounds.filter(|_| database.table_exists(None, index.as_str()).unwrap_or(false))
    {
        let (west, south) = area_bounds.min().x_y();
        let (east, north) = area_bounds.max().x_y();
        let overlaps = format!("maxx >= {west} AND minx <= {east} AND maxy >= {south} AND miny <= {north}");
        sql += &format!(" WHERE rowid IN (SELECT id FROM {} WHERE {overlaps})", quoted(&index));
    }
    let mut query = database.prepare(&sql)?;
    let geometry_column = query.column_index(&layer.geometry_column)?;
    let mut positions = Vec::new();
    for (column, name) in query.column_names().enumerate().filter(|(column, _)| *column != geometry_column) {
        positions.push((column, collector.add_column(name)?));
    }
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let wkb = row.get_ref(geometry_column)?.as_blob_or_null()?.and_then(without_header);
        if !collector.add_feature(wkb_shape(wkb.unwrap_or_default())?)? {
            continue;
        }
        for &(column, position) in &positions {
            if !collector.wants(position) {
                continue;
            }
            match row.get_ref(column)? {
                ValueRef::Text(text) => collector.set(position, Value::Text(&String::from_utf8_lossy(text))),
                ValueRef::Integer(number) => collector.set(position, Value::Integer(number)),
                ValueRef::Real(number) => collector.set(position, Value::Number(number)),
                ValueRef::Null | ValueRef::Blob(_) => {}
            }
        }
    }
    collector.table.syntax.layer = Some(layer.table);
    Ok(())
}

fn choose_layer(database: &Connection, shape: GeometryKind, wanted: Option<&str>) -> Result<LayerEntry> {
    let mut query = database.prepare(LAYERS).context("it is not a GeoPackage")?;
    let entry = |row: &rusqlite::Row| {
        Ok(LayerEntry { table: row.get(0)?, geometry_column: row.get(1)?, crs: row.get(2)? })
    };
    let (kinds, word) = match shape {
        GeometryKind::Lines => (["LINESTRING", "CURVE"], "lines"),
        GeometryKind::Points => (["POINT"; 2], "points"),
        GeometryKind::Polygons => (["POLYGON", "SURFACE"], "polygons"),
    };
    let mut layers = query.query_map(kinds, entry)?.collect::<Result<Vec<_>, _>>()?;
    let names = layers.iter().map(|layer| layer.table.as_str()).collect::<Vec<_>>().join(", ");
    // The option is shared by every file of an import, so it may be meant for another.
    if layers.len() > 1 || shape == GeometryKind::Lines {
        layers.retain(|layer| wanted.is_none_or(|wanted| layer.table == wanted));
    }
    match layers.len() {
        1 => Ok(layers.remove(0)),
        _ if names.is_empty() => bail!("it has no layer of {word}"),
        _ => bail!("choose one of its layers of {word} with --layer: {names}"),
    }
}
