//! GeoJSON.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use geojson::FeatureCollection;
use serde_json::Value;

use super::attributes::Schema;
use super::{Layer, Options};
use crate::core::reading::read_text;

pub fn read(options: &Options) -> Result<Layer> {
    let collection: FeatureCollection = serde_json::from_str(&read_text(&options.roads)?)
        .context("it is not a GeoJSON feature collection")?;
    // The 2008 specification's member, which GDAL still writes for projected data.
    let crs = collection
        .foreign_members
        .as_ref()
        .and_then(|members| members.get("crs")?.pointer("/properties/name")?.as_str());
    let columns: BTreeSet<&String> =
        collection.features.iter().flat_map(|f| f.properties_iter()).map(|(key, _)| key).collect();
    let columns = Vec::from_iter(columns);
    let schema = Schema::new(&columns);
    let features = collection.features.iter().map(|feature| {
        let attributes = schema.read(|column| match feature.property(columns[column])? {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        });
        (feature.geometry.as_ref().and_then(|geometry| geometry.try_into().ok()), attributes)
    });
    Ok(Layer { crs: crs.map(str::to_owned), features: features.collect() })
}
