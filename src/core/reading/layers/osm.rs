//! OpenStreetMap PBF: drivable ways split at the nodes that they share, or points of interest.

use std::path::Path;

use anyhow::{Context, Result};
use geo::{Centroid, Coord, Intersects, LineString, Point};
use osmpbf::{BlobDecode, BlobReader, Element};
use rayon::prelude::*;

use super::{Collector, GeometryKind};

pub const PLACE_KEYS: [&str; 4] = ["shop", "amenity", "leisure", "tourism"];
/// Each also with `_link`.
const DRIVABLE: [&str; 9] = [
    "motorway",
    "trunk",
    "primary",
    "secondary",
    "tertiary",
    "unclassified",
    "residential",
    "living_street",
    "road",
];
const ROAD_KEYS: [&str; 7] = ["highway", "name", "ref", "maxspeed", "oneway", "bridge", "junction"];

/// A way, or a single node.
struct Object {
    id: i64,
    nodes: Vec<i64>,
    tags: Vec<(&'static str, String)>,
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

fn kept_tags<'a>(
    tags: impl Iterator<Item = (&'a str, &'a str)>,
    keys: &[&'static str],
) -> Vec<(&'static str, String)> {
    tags.filter_map(|(key, value)| Some((*keys.iter().find(|known| **known == key)?, value.to_owned())))
        .collect()
}

fn road(element: Element) -> Option<Object> {
    let Element::Way(way) = element else { return None };
    let is_drivable = way
        .tags()
        .any(|(key, value)| key == "highway" && DRIVABLE.contains(&value.trim_end_matches("_link")));
    (is_drivable && !way.tags().any(|tag| tag == ("area", "yes"))).then(|| Object {
        id: way.id(),
        nodes: way.refs().collect(),
        tags: kept_tags(way.tags(), &ROAD_KEYS),
    })
}

fn place(element: Element) -> Option<Object> {
    let (id, tags) = match &element {
        Element::Node(node) => (node.id(), kept_tags(node.tags(), &PLACE_KEYS)),
        Element::DenseNode(node) => (node.id(), kept_tags(node.tags(), &PLACE_KEYS)),
        Element::Way(way) => (way.id(), kept_tags(way.tags(), &PLACE_KEYS)),
        Element::Relation(_) => return None,
    };
    (!tags.is_empty()).then(|| Object {
        id,
        tags,
        nodes: if let Element::Way(way) = element { way.refs().collect() } else { vec![id] },
    })
}

pub fn read(path: &Path, collector: &mut Collector) -> Result<()> {
    collector.set_crs(Some("4326"))?;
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
    let wants_roads = collector.query.shape == GeometryKind::Lines;
    let mut objects =
        scan(path, |element| if wants_roads { road(element) } else { place(element) }.filter(is_near))?;
    objects.par_sort_by(|a, b| (a.id, &a.nodes).cmp(&(b.id, &b.nodes)));

    let mut uses: Vec<i64> = objects.iter().flat_map(|object| object.nodes.iter().copied()).collect();
    uses.par_sort_unstable();
    let mut places = scan(path, |element| node(&element).filter(|(id, _)| uses.binary_search(id).is_ok()))?;
    places.par_sort_unstable_by_key(|(id, _)| *id);
    let position = |id: &i64| places.binary_search_by_key(id, |(id, _)| *id).ok().map(|at| places[at].1);
    let is_shared = |id: &i64| uses.get(uses.partition_point(|other| other < id) + 1) == Some(id);

    // An absent tag means no, which a missing column would not.
    if wants_roads {
        for key in &ROAD_KEYS {
            collector.column(key);
        }
    }
    for Object { id, nodes, tags } in &objects {
        // An extract may lack the nodes beyond its edge.
        let pieces = if wants_roads {
            nodes.split(|id| position(id).is_none()).flat_map(|run| split(run, is_shared)).collect()
        } else {
            vec![&nodes[..]]
        };
        for piece in pieces {
            let line: LineString = piece.iter().filter_map(position).collect();
            if collector.add(if wants_roads {
                Some(line.into())
            } else {
                line.centroid().map(Point::into)
            })? {
                for (key, value) in tags {
                    collector.set_named(key, value);
                }
                for (name, number) in [("id", id), ("u", &piece[0]), ("v", &piece[piece.len() - 1])] {
                    collector.set_named(name, &number.to_string());
                }
            }
        }
    }
    Ok(())
}

/// Ways that cross with no shared node, as at a bridge, are not cut.
fn split(nodes: &[i64], is_shared: impl Fn(&i64) -> bool) -> Vec<&[i64]> {
    let cuts: Vec<usize> =
        (0..nodes.len()).filter(|&at| at == 0 || at + 1 == nodes.len() || is_shared(&nodes[at])).collect();
    cuts.windows(2).map(|ends| &nodes[ends[0]..=ends[1]]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_way_is_cut_only_at_shared_nodes() {
        assert_eq!(split(&[1, 2, 3, 4, 5], |id| [1, 3].contains(id)), [&[1, 2, 3], &[3, 4, 5]]);
        assert!(split(&[1], |_| true).is_empty() && split(&[], |_| true).is_empty());
    }
}
