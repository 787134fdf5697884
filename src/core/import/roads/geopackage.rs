//! GeoPackage.

use anyhow::{Context, Result, bail};
use geozero::ToGeo;
use geozero::wkb::GpkgWkb;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::attributes::Schema;
use super::{Layer, Options};

const LINE_LAYERS: &str = "
    SELECT table_name, column_name,
           CASE WHEN srs_id <= 0 THEN NULL
                WHEN upper(organization) = 'EPSG' THEN 'EPSG:' || organization_coordsys_id
                ELSE definition END
    FROM gpkg_geometry_columns JOIN gpkg_spatial_ref_sys USING (srs_id)
    WHERE upper(geometry_type_name) IN ('LINESTRING', 'MULTILINESTRING', 'GEOMETRY')";

struct LayerEntry {
    table: String,
    geometry_column: String,
    crs: Option<String>,
}

pub fn read(options: &Options) -> Result<Layer> {
    let database = Connection::open_with_flags(&options.roads, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let layer = choose_layer(&database, options.layer.as_deref())?;
    let mut query = database.prepare(&format!("SELECT * FROM \"{}\"", layer.table.replace('"', "\"\"")))?;
    let schema = Schema::new(query.column_names());
    let geometry_column = query.column_index(&layer.geometry_column)?;
    let features = query.query_and_then([], |row| {
        let geometry = row.get_ref(geometry_column)?.as_blob_or_null()?.map(|blob| GpkgWkb(blob).to_geo());
        let attributes = schema.read(|column| match row.get_ref(column).ok()? {
            ValueRef::Text(text) => Some(String::from_utf8_lossy(text).into_owned()),
            ValueRef::Integer(number) => Some(number.to_string()),
            ValueRef::Real(number) => Some(number.to_string()),
            ValueRef::Null | ValueRef::Blob(_) => None,
        });
        anyhow::Ok((geometry.and_then(Result::ok), attributes))
    })?;
    Ok(Layer { crs: layer.crs, features: features.collect::<Result<_>>()? })
}

fn choose_layer(database: &Connection, wanted: Option<&str>) -> Result<LayerEntry> {
    let mut query = database.prepare(LINE_LAYERS).context("it is not a GeoPackage")?;
    let entry = |row: &rusqlite::Row| {
        Ok(LayerEntry { table: row.get(0)?, geometry_column: row.get(1)?, crs: row.get(2)? })
    };
    let mut layers = query.query_map([], entry)?.collect::<Result<Vec<_>, _>>()?;
    let names = layers.iter().map(|layer| layer.table.as_str()).collect::<Vec<_>>().join(", ");
    layers.retain(|layer| wanted.is_none_or(|wanted| layer.table == wanted));
    match layers.len() {
        1 => Ok(layers.remove(0)),
        _ if names.is_empty() => bail!("it has no layer of lines"),
        _ => bail!("choose one of its line layers with --layer: {names}"),
    }
}
