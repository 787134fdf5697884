//! GeoJSON, streamed a feature at a time.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value as Json};

use super::super::Value;
use super::super::collector::Collector;
use super::{TO_GEOPACKAGE, conversion};

/// ArcGIS sets this on a download that it cut short.
const CUT_SHORT: &str = "exceededTransferLimit";
/// A word near the start of JSON of another kind, the kind's name, and the command that converts it.
const OTHER_JSON: [(&str, &str, &str); 4] = [
    ("\"elements\"", "Overpass JSON", "osmtogeojson FILE > out.geojson"),
    ("\"esriGeometry", "ESRI JSON", TO_GEOPACKAGE),
    ("\"Topology\"", "TopoJSON", TO_GEOPACKAGE),
    (
        "\"meta\"",
        "Socrata's JSON",
        "jq -r '[.meta.view.columns[].name], .data[] | map(tostring) | @csv' FILE > out.csv",
    ),
];

#[derive(Deserialize)]
struct Feature {
    geometry: Option<geojson::GeometryValue>,
    properties: Option<Map<String, Json>>,
}

pub fn read(path: &Path, collector: &mut Collector) -> Result<()> {
    let text = collector.read_text(path)?;
    parse(&text, collector).map_err(|error| name_the_kind(&text, path).err().unwrap_or(error))
}

fn name_the_kind(text: &str, path: &Path) -> Result<()> {
    let start = text[..text.floor_char_boundary(2000)].trim_start();
    if start.starts_with('[') {
        bail!(conversion("a JSON list of records", "mlr --ijson --ocsv unsparsify FILE > out.csv", path));
    }
    match OTHER_JSON.iter().find(|(word, ..)| start.contains(word)) {
        Some((_, name, command)) => bail!(conversion(name, command, path)),
        None => Ok(()),
    }
}

fn parse(text: &str, collector: &mut Collector) -> Result<()> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let rest =
        reader.deserialize_map(Members(collector)).context("it is not a GeoJSON feature collection")?;
    reader
        .end()
        .context("more follows its first feature collection; merge them into one, as ogrmerge does")?;
    let is_cut_short = rest[CUT_SHORT] == true || rest["properties"][CUT_SHORT] == true;
    ensure!(
        !is_cut_short,
        "the server cut this download short ({CUT_SHORT}); download all of it, in pages if need be"
    );
    if rest.get("features").is_some() {
        return Ok(());
    }
    // A boundary is often saved as one bare feature or geometry.
    let bare = if rest["type"] == "Feature" { rest } else { serde_json::json!({ "geometry": rest }) };
    add(collector, serde_json::from_value(bare).context("it is not a GeoJSON feature collection")?)
}

fn add(collector: &mut Collector, Feature { geometry, properties }: Feature) -> Result<()> {
    if !collector.add_feature(geometry.and_then(|geometry| (&geometry).try_into().ok()))? {
        return Ok(());
    }
    for (name, json) in properties.iter().flatten() {
        let Some(position) = collector.column_named(name) else { continue };
        match (json, json.as_i64(), json.as_f64()) {
            (Json::Null, ..) => {}
            (Json::String(text), ..) => collector.set(position, Value::Text(text)),
            (_, Some(number), _) => collector.set(position, Value::Integer(number)),
            (_, _, Some(number)) => collector.set(position, Value::Number(number)),
            _ => collector.set(position, Value::Text(&json.to_string())),
        }
    }
    Ok(())
}

/// Reads the features, and returns the other members that matter.
struct Members<'a, 'b>(&'a mut Collector<'b>);

impl<'de> Visitor<'de> for Members<'_, '_> {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Json, A::Error> {
        let mut rest = Map::new();
        while let Some(name) = members.next_key::<String>()? {
            let value = match name.as_str() {
                "features" => members.next_value_seed(Features(self.0)).map(|()| Json::Null)?,
                "crs" | "type" | "geometry" | "coordinates" | "properties" | CUT_SHORT => {
                    members.next_value()?
                }
                _ => members.next_value::<IgnoredAny>().map(|_| Json::Null)?,
            };
            // The 2008 specification's member, which GDAL still writes for projected data.
            if name == "crs" {
                self.0.set_crs(value["properties"]["name"].as_str()).map_err(A::Error::custom)?;
            }
            rest.insert(name, value);
        }
        Ok(rest.into())
    }
}

struct Features<'a, 'b>(&'a mut Collector<'b>);

impl<'de> DeserializeSeed<'de> for Features<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Features<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of features")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut features: A) -> Result<(), A::Error> {
        while let Some(feature) = features.next_element()? {
            add(self.0, feature).map_err(A::Error::custom)?;
        }
        Ok(())
    }
}
