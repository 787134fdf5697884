//! GraphML as OSMnx writes it: nodes with `x` and `y`, and a WKT `geometry` on edges that bend.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::{Coord, LineString};
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::super::Value;
use super::super::collector::Collector;
use super::wkt_shape;

/// An element's own XML attributes and its `<data>` children, by name.
pub(super) type Values = BTreeMap<String, String>;

#[derive(Default)]
struct Document {
    graph: Values,
    nodes: Vec<Values>,
    edges: Vec<Values>,
    key_names: Values,
}

pub fn read(path: &Path, collector: &mut Collector) -> Result<()> {
    let document = parse(&collector.read_text(path)?).context("it is not valid GraphML")?;
    collector.set_crs(document.graph.get("crs").map(String::as_str))?;
    let place = |node: &Values| {
        let number = |name| node.get(name)?.trim().parse().ok();
        Some((node.get("@id")?.clone(), Coord { x: number("x")?, y: number("y")? }))
    };
    let places: HashMap<String, Coord> = document.nodes.iter().filter_map(place).collect();
    for edge in &document.edges {
        let ends = ["@source", "@target"].map(|end| edge.get(end).map_or("", String::as_str));
        let geometry = match edge.get("geometry") {
            Some(text) => wkt_shape(text),
            None => ends
                .iter()
                .map(|&end| places.get(end).copied())
                .collect::<Option<LineString>>()
                .map(Into::into),
        };
        if collector.add_feature(geometry)? {
            let data = edge
                .iter()
                .filter(|(name, _)| !name.starts_with('@'))
                .map(|(name, value)| (name.as_str(), value.as_str()));
            for (name, value) in data.chain([("start_node", ends[0]), ("end_node", ends[1])]) {
                collector.set_named(name, Value::Text(value));
            }
        }
    }
    Ok(())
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
pub(super) fn xml_attributes(tag: &BytesStart) -> Result<Values> {
    let named = |attribute: Result<quick_xml::events::attributes::Attribute, _>| {
        let attribute = attribute?;
        Ok((format!("@{}", attribute.key.as_ref()), unescape(&attribute.value)?.into_owned()))
    };
    tag.attributes().map(named).collect()
}
