//! GraphML as OSMnx writes it: nodes with `x` and `y`, and a WKT `geometry` on edges that bend.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use geo::{Coord, LineString};
use geozero::ToGeo;
use geozero::wkt::Wkt;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::attributes::Schema;
use super::{Layer, Options};
use crate::core::reading::read_text;

/// An element's own XML attributes and its `<data>` children, by name.
type Values = HashMap<String, String>;

#[derive(Default)]
struct Document {
    graph: Values,
    nodes: Vec<Values>,
    edges: Vec<Values>,
    key_names: Values,
}

pub fn read(options: &Options) -> Result<Layer> {
    let mut document = parse(&read_text(&options.roads)?).context("it is not valid GraphML")?;
    let place = |node: &Values| {
        let number = |name| node.get(name)?.trim().parse().ok();
        Some((node.get("@id")?.clone(), Coord { x: number("x")?, y: number("y")? }))
    };
    let places: HashMap<String, Coord> = document.nodes.iter().filter_map(place).collect();
    let mut columns: Vec<&String> = document.key_names.values().collect();
    columns.sort();
    let schema = Schema::new(&columns);
    let features = document.edges.iter().map(|edge| {
        let mut attributes = schema.read(|column| edge.get(columns[column]).cloned());
        attributes.junctions = ["@source", "@target"].map(|end| edge.get(end).cloned().unwrap_or_default());
        let straight = || {
            attributes.junctions.iter().map(|end| places.get(end).copied()).collect::<Option<LineString>>()
        };
        let geometry = match edge.get("geometry") {
            Some(text) => Wkt(text).to_geo().ok(),
            None => straight().map(Into::into),
        };
        (geometry, attributes)
    });
    Ok(Layer { features: features.collect(), crs: document.graph.remove("crs") })
}

fn parse(text: &str) -> Result<Document> {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut document = Document::default();
    let mut element: Option<Values> = None;
    let mut closed = false;
    loop {
        match reader.read_event()? {
            Event::Start(tag) => match tag.local_name().as_ref() {
                "node" | "edge" => element = Some(xml_attributes(&tag)?),
                "key" => {
                    let mut key = xml_attributes(&tag)?;
                    document.key_names.extend(key.remove("@id").zip(key.remove("@attr.name")));
                }
                "data" => {
                    let name = xml_attributes(&tag)?
                        .get("@key")
                        .and_then(|key| document.key_names.get(key).cloned());
                    let value = unescape(&reader.read_text(tag.name())?)?.into_owned();
                    element.as_mut().unwrap_or(&mut document.graph).extend(name.map(|name| (name, value)));
                }
                _ => {}
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                "node" => document.nodes.extend(element.take()),
                "edge" => document.edges.extend(element.take()),
                "graphml" => closed = true,
                _ => {}
            },
            Event::Eof => break,
            _ => {}
        }
    }
    ensure!(closed, "it ends before </graphml>");
    Ok(document)
}

/// Names start with `@`, which keeps them apart from the data.
fn xml_attributes(tag: &BytesStart) -> Result<Values> {
    let named = |attribute: Result<quick_xml::events::attributes::Attribute, _>| {
        let attribute = attribute?;
        Ok((format!("@{}", attribute.key.as_ref()), unescape(&attribute.value)?.into_owned()))
    };
    tag.attributes().map(named).collect()
}
