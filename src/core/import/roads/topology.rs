//! Lines in metres become links and junctions, in an order that the file's own does not affect.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use geo::{Coord, Distance, Euclidean};
use rayon::prelude::*;

use super::attributes::Attributes;
use super::boundary::Region;
use super::lines::Line;
use super::noding;
use crate::core::dataset::{Link, Network};
use crate::core::spatial::{Crs, z_order};

/// Line ends that share a junction id must be this close, in metres, or the ids mean something else.
const JUNCTION_REACH: f64 = 25.0;
/// No real junction has this many legs, and the line graph grows with their square.
const MOST_ARMS: u32 = 200;

/// A point in whole centimetres.
pub type Vertex = [i32; 2];

#[derive(Clone, PartialEq, Eq, Hash)]
enum JunctionKey<'a> {
    Id(&'a str),
    Place(Vertex),
}

pub fn centimetres(point: &Coord) -> Vertex {
    [point.x, point.y].map(|metres| (metres * 100.0).round() as i32)
}

impl Line {
    fn shape(&self) -> impl DoubleEndedIterator<Item = Vertex> {
        self.geometry.coords().map(centimetres)
    }

    pub(super) fn ends(&self) -> [Coord; 2] {
        [self.geometry.0[0], self.geometry.0[self.geometry.0.len() - 1]]
    }
}

pub struct Built {
    pub network: Network,
    /// Those that a link does not hold itself.
    pub attributes: Vec<Attributes>,
    /// The lines that were another's opposite direction, or lay along others.
    pub merged: usize,
}

/// Neighbours end up close in memory, and the two directions of a street side by side.
fn in_order(mut lines: Vec<Line>) -> Vec<Line> {
    for line in lines.iter_mut().filter(|line| line.shape().gt(line.shape().rev())) {
        line.geometry.0.reverse();
        line.attributes.junctions.reverse();
    }
    let mut lines: Vec<(u64, Line)> =
        lines.into_par_iter().map(|line| (z_order(line.ends()[0]), line)).collect();
    lines.par_sort_unstable_by(|(first, a), (second, b)| {
        let by_place = first.cmp(second).then_with(|| a.shape().cmp(b.shape()));
        by_place.then_with(|| (!a.is_wanted, &a.attributes).cmp(&(!b.is_wanted, &b.attributes)))
    });
    lines.into_iter().map(|(_, line)| line).collect()
}

/// With a boundary, only the links that have an end inside it are kept.
pub fn build(lines: Vec<Line>, metres: &Crs, boundary: Option<&Region>) -> Result<Built> {
    let use_ids = ids_mark_junctions(&lines);
    let wanted = |lines: &[Line]| lines.iter().filter(|line| line.is_wanted).count();
    let line_count = wanted(&lines);
    let mut lines = in_order(lines);
    lines.dedup_by(|line, kept| line.shape().eq(kept.shape()));
    let mut merged = line_count - wanted(&lines);
    if !use_ids {
        let (links, absorbed) = noding::cut(lines);
        lines = in_order(links);
        merged += absorbed;
    }
    lines.retain(|line| line.is_wanted);
    if let Some(region) = boundary {
        lines.retain(|line| line.ends().into_iter().any(|end| region.contains(end)));
    }

    let mut junctions: HashMap<JunctionKey, u32> = HashMap::with_capacity(lines.len());
    let ends = lines.iter().map(|line| {
        let keys = if use_ids {
            line.attributes.junctions.each_ref().map(|id| JunctionKey::Id(id))
        } else {
            line.ends().map(|end| JunctionKey::Place(centimetres(&end)))
        };
        keys.map(|key| {
            let next = junctions.len() as u32;
            *junctions.entry(key).or_insert(next)
        })
    });
    let ends = ends.collect::<Vec<_>>();
    let mut rest = Vec::with_capacity(lines.len());
    let links = lines.into_iter().map(|Line { geometry, mut attributes, .. }| {
        let [class, name, source_id] =
            [&mut attributes.class, &mut attributes.name, &mut attributes.id].map(std::mem::take);
        rest.push(attributes);
        Link { geometry, class, name, source_id }
    });
    let network = Network::new(ends.into_iter().zip(links), metres.definition().to_owned());
    let most_arms =
        (0..network.junction_count() as u32).map(|junction| network.degree(junction)).max().unwrap_or(0);
    ensure!(most_arms <= MOST_ARMS, "{most_arms} links meet at one junction, and the limit is {MOST_ARMS}");
    Ok(Built { network, attributes: rest, merged })
}

/// Columns called `from` and `to` may hold street names, or run against the geometry.
fn ids_mark_junctions(lines: &[Line]) -> bool {
    let mut places: HashMap<&str, Coord> = HashMap::new();
    let mut ends = lines.iter().flat_map(|line| line.attributes.junctions.iter().zip(line.ends()));
    ends.all(|(id, end)| {
        !id.is_empty() && Euclidean.distance(*places.entry(id).or_insert(end), end) <= JUNCTION_REACH
    })
}
