//! Which of a street's links run side by side, so that their length is counted once.

use std::collections::BTreeMap;

use geo::{Coord, Vector2DOps};
use rstar::primitives::{GeomWithData, Line};
use rstar::{AABB, RTree};

use crate::core::dataset::Link;

/// In metres, between the centre lines of two sides of one road.
const WIDEST_ROAD: f64 = 50.0;
/// The cosine of the greatest angle between them.
const PARALLEL: f64 = 0.85;
const METRES_BETWEEN_SAMPLES: f64 = 12.0;

/// Of one street. Its links are known by their places in it.
pub struct Sides {
    /// The metres of each that have no earlier link beside them.
    pub counted: Vec<f64>,
    /// The metres for which a link has an earlier one beside it.
    pub beside: BTreeMap<(usize, usize), f64>,
}

/// Whether the piece is level with the point, near it, and runs the same way or the opposite.
fn is_beside(point: Coord, direction: Coord, piece: &Line<[f64; 2]>) -> bool {
    let from = Coord::from(piece.from);
    let span = Coord::from(piece.to) - from;
    let Some(heading) = span.try_normalize() else { return false };
    let offset = point - from;
    heading.dot_product(direction).abs() > PARALLEL
        && (0.0..=span.magnitude()).contains(&heading.dot_product(offset))
        && heading.wedge_product(offset).abs() <= WIDEST_ROAD
}

impl Sides {
    pub fn of(links: &[&Link]) -> Self {
        let pieces = links.iter().enumerate().flat_map(|(place, link)| {
            link.geometry.lines().map(move |piece| {
                GeomWithData::new(Line::<[f64; 2]>::new(piece.start.into(), piece.end.into()), place)
            })
        });
        let tree = RTree::bulk_load(pieces.collect());
        let mut sides =
            Self { counted: links.iter().map(|link| link.length()).collect(), beside: BTreeMap::new() };
        for own in &tree {
            let start = Coord::from(own.geom().from);
            let span = Coord::from(own.geom().to) - start;
            let Some(direction) = span.try_normalize() else { continue };
            let [low, high] = [(f64::min as fn(f64, f64) -> f64, -WIDEST_ROAD), (f64::max, WIDEST_ROAD)].map(
                |(end, margin)| [0, 1].map(|axis| end(own.geom().from[axis], own.geom().to[axis]) + margin),
            );
            let near = tree.locate_in_envelope_intersecting(AABB::from_corners(low, high));
            let earlier: Vec<_> = near.filter(|other| other.data < own.data).collect();
            let samples = (span.magnitude() / METRES_BETWEEN_SAMPLES).ceil();
            let metres = span.magnitude() / samples;
            for sample in 0..samples as usize {
                let point = start + direction * (metres * (sample as f64 + 0.5));
                let others = earlier.iter().filter(|other| is_beside(point, direction, other.geom()));
                let mut others: Vec<usize> = others.map(|other| other.data).collect();
                others.sort_unstable();
                others.dedup();
                if !others.is_empty() {
                    sides.counted[own.data] = (sides.counted[own.data] - metres).max(0.0);
                }
                for other in others {
                    *sides.beside.entry((own.data, other)).or_default() += metres;
                }
            }
        }
        sides
    }
}
