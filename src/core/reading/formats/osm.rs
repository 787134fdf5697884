//! OpenStreetMap, as PBF or XML: whole ways that have a `highway` tag, or points of interest.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::{Centroid, Coord, Intersects, LineString, Point};
use osmpbf::{BlobDecode, BlobReader, Element};
use quick_xml::events::Event;
use rayon::prelude::*;

use super::super::collector::Collector;
use super::super::{GeometryKind, Value};
use super::graphml::xml_attributes;

pub const PLACE_KEYS: [&str; 4] = ["shop", "amenity", "leisure", "tourism"];
const ROAD_KEYS: [&str; 9] =
    ["highway", "name", "ref", "maxspeed", "oneway", "bridge", "junction", "access", "area"];

/// A way, or a single node.
#[derive(Default)]
struct Object {
    id: i64,
    nodes: Vec<i64>,
    tags: Vec<(&'static str, String)>,
}

fn keys(shape: GeometryKind) -> &'static [&'static str] {
    if shape == GeometryKind::Lines { &ROAD_KEYS } else { &PLACE_KEYS }
}

fn kept_tags<'a>(
    tags: impl Iterator<Item = (&'a str, &'a str)>,
    shape: GeometryKind,
) -> Vec<(&'static str, String)> {
    tags.filter_map(|(key, value)| {
        Some((*keys(shape).iter().find(|known| **known == key)?, value.to_owned()))
    })
    .collect()
}

impl Object {
    fn is_wanted(&self, shape: GeometryKind) -> bool {
        if shape != GeometryKind::Lines {
            return !self.tags.is_empty();
        }
        let is_area = self.tags.iter().any(|(key, value)| *key == "area" && value == "yes");
        self.nodes.len() > 1 && !is_area && self.tags.iter().any(|(key, _)| *key == "highway")
    }
}

/// One pass over the file, on every core.
fn scan<T: Send>(path: &Path, pick: impl Fn(Element) -> Option<T> + Sync) -> Result<Vec<T>> {
    let blocks = BlobReader::from_path(path)?.par_bridge().map(|blob| match blob?.decode()? {
        BlobDecode::OsmData(block) => Ok(block.elements().filter_map(&pick).collect()),
        _ => Ok(Vec::new()),
    });
    let blocks: Vec<Vec<T>> = blocks
        .collect::<osmpbf::Result<_>>()
        .context("it is not an OSM PBF file, or its download was cut short")?;
    Ok(blocks.into_iter().flatten().collect())
}

fn node(element: &Element) -> Option<(i64, Coord)> {
    match element {
        Element::Node(node) => Some((node.id(), Coord { x: node.lon(), y: node.lat() })),
        Element::DenseNode(node) => Some((node.id(), Coord { x: node.lon(), y: node.lat() })),
        _ => None,
    }
}

fn object(element: Element, shape: GeometryKind) -> Option<Object> {
    let (id, tags) = match &element {
        Element::Way(way) => (way.id(), kept_tags(way.tags(), shape)),
        _ if shape == GeometryKind::Lines => return None,
        Element::Node(node) => (node.id(), kept_tags(node.tags(), shape)),
        Element::DenseNode(node) => (node.id(), kept_tags(node.tags(), shape)),
        Element::Relation(_) => return None,
    };
    if tags.is_empty() {
        return None;
    }
    let nodes = if let Element::Way(way) = element { way.refs().collect() } else { vec![id] };
    Some(Object { id, nodes, tags }).filter(|object| object.is_wanted(shape))
}

pub fn read_pbf(path: &Path, collector: &mut Collector) -> Result<()> {
    collector.set_crs(Some("EPSG:4326"))?;
    let inside = collector.area_bounds.map(|area_bounds| {
        scan(path, |element| node(&element).filter(|(_, at)| area_bounds.intersects(at)).map(|(id, _)| id))
    });
    let mut inside = inside.transpose()?;
    if let Some(ids) = &mut inside {
        ids.par_sort_unstable();
    }
    let is_near = |object: &Object| {
        inside.as_ref().is_none_or(|ids| object.nodes.iter().any(|id| ids.binary_search(id).is_ok()))
    };
    let shape = collector.query.shape;
    let objects = scan(path, |element| object(element, shape).filter(is_near))?;
    let mut used: Vec<i64> = objects.iter().flat_map(|object| object.nodes.iter().copied()).collect();
    used.par_sort_unstable();
    let places = scan(path, |element| node(&element).filter(|(id, _)| used.binary_search(id).is_ok()))?;
    add(objects, places, collector)
}

pub fn read_xml(path: &Path, collector: &mut Collector) -> Result<()> {
    collector.set_crs(Some("EPSG:4326"))?;
    let text = collector.read_text(path)?;
    let shape = collector.query.shape;
    let mut reader = quick_xml::Reader::from_str(&text);
    reader.config_mut().expand_empty_elements = true;
    let mut objects = Vec::new();
    let mut places = Vec::new();
    let mut current = Object::default();
    let mut is_closed = false;
    loop {
        match reader.read_event().context("it is not OSM XML")? {
            Event::Start(tag) => {
                let values = xml_attributes(&tag)?;
                let id = values
                    .get("@id")
                    .or(values.get("@ref"))
                    .and_then(|id| id.parse().ok())
                    .unwrap_or_default();
                let degrees = |name| values.get(name)?.parse().ok();
                // Overpass may put a node's place on each reference to it.
                places.extend(degrees("@lon").zip(degrees("@lat")).map(|place| (id, place.into())));
                match tag.local_name().as_ref() {
                    "node" => current = Object { id, nodes: vec![id], tags: Vec::new() },
                    "way" => current = Object { id, ..Object::default() },
                    "nd" => current.nodes.push(id),
                    "tag" => {
                        let pair = values.get("@k").zip(values.get("@v"));
                        current.tags.extend(kept_tags(
                            pair.map(|(k, v)| (k.as_str(), v.as_str())).into_iter(),
                            shape,
                        ));
                    }
                    _ => {}
                }
            }
            Event::End(tag) => match tag.local_name().as_ref() {
                "node" | "way" if current.is_wanted(shape) => objects.push(std::mem::take(&mut current)),
                "osm" => is_closed = true,
                _ => {}
            },
            Event::Eof => break,
            _ => {}
        }
    }
    ensure!(is_closed, "it ends before </osm>");
    add(objects, places, collector)
}

fn add(mut objects: Vec<Object>, mut places: Vec<(i64, Coord)>, collector: &mut Collector) -> Result<()> {
    objects.par_sort_by(|a, b| (a.id, &a.nodes).cmp(&(b.id, &b.nodes)));
    places.par_sort_unstable_by_key(|(id, _)| *id);
    let position = |id: &i64| places.binary_search_by_key(id, |(id, _)| *id).ok().map(|at| places[at].1);
    let wants_roads = collector.query.shape == GeometryKind::Lines;
    // An absent tag means no, which a missing column would not.
    for key in keys(collector.query.shape) {
        collector.column_named(key);
    }
    for Object { id, nodes, tags } in &objects {
        // An extract may lack the nodes beyond its edge.
        for run in nodes
            .split(|id| wants_roads && position(id).is_none())
            .filter(|run| !wants_roads || run.len() > 1)
        {
            let line: LineString = run.iter().filter_map(position).collect();
            let shape = if wants_roads { Some(line.into()) } else { line.centroid().map(Point::into) };
            if collector.add_feature(shape)? {
                for (key, value) in tags {
                    collector.set_named(key, Value::Text(value));
                }
                collector.set_named("osm_id", Value::Integer(*id));
            }
        }
    }
    Ok(())
}
