//! GeoJSON, streamed a feature at a time.

use std::fmt;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::super::file::open_text;
use super::Collector;

/// ArcGIS sets this on a download that it cut short.
const CUT_SHORT: &str = "exceededTransferLimit";

#[derive(Deserialize)]
struct Feature {
    geometry: Option<geojson::GeometryValue>,
    properties: Option<Map<String, Value>>,
}

pub fn read(path: &Path, collector: &mut Collector) -> Result<()> {
    let mut reader =
        serde_json::Deserializer::from_reader(BufReader::with_capacity(1 << 16, open_text(path)?));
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
    if collector.add(geometry.and_then(|geometry| (&geometry).try_into().ok()))? {
        for (name, value) in properties.into_iter().flatten() {
            match value {
                Value::String(text) => collector.set_named(&name, &text),
                other => collector.set_named(&name, &other.to_string()),
            }
        }
    }
    Ok(())
}

/// Reads the features, and returns the other members that matter.
struct Members<'a, 'b>(&'a mut Collector<'b>);

impl<'de> Visitor<'de> for Members<'_, '_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Value, A::Error> {
        let mut rest = Map::new();
        while let Some(name) = members.next_key::<String>()? {
            let value = match name.as_str() {
                "features" => members.next_value_seed(Features(self.0)).map(|()| Value::Null)?,
                "crs" | "type" | "geometry" | "coordinates" | "properties" | CUT_SHORT => {
                    members.next_value()?
                }
                _ => members.next_value::<IgnoredAny>().map(|_| Value::Null)?,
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
