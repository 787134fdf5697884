//! The nearest others of every point.

use geo::{Coord, Vector2DOps};
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;

type Point = GeomWithData<[f64; 2], u32>;

const POINTS_PER_TASK: usize = 512;
/// In metres, for rounding.
const MARGIN: f64 = 1e-6;

/// For each point, up to `count` others with the metres to them: the nearest first, and then by their order.
///
/// The circle that holds one point's others, widened by the step to the next point, holds enough of that one's.
/// Searching a circle is several times as fast as searching outwards.
pub fn nearest_others(points: impl Iterator<Item = Coord>, count: usize) -> Vec<Vec<(u32, f32)>> {
    let tree =
        RTree::bulk_load(points.zip(0..).map(|(point, index)| Point::new(point.into(), index)).collect());
    let search = |run: &[&Point]| {
        let mut found = Vec::new();
        let mut last = Coord::zero();
        let mut radius = 0.0;
        let mut others: Vec<(f64, u32)> = Vec::new();
        for point in run {
            let place = Coord::from(*point.geom());
            let step = (place - last).magnitude();
            if step < radius {
                radius += step;
            } else {
                let furthest =
                    tree.nearest_neighbor_iter_with_distance_2(place.into()).take(count + 1).last();
                radius = furthest.map_or(0.0, |(_, squared)| squared.sqrt());
            }
            others.clear();
            for other in tree.locate_within_distance(place.into(), (radius + MARGIN).powi(2)) {
                if other.data != point.data {
                    others.push(((Coord::from(*other.geom()) - place).magnitude_squared(), other.data));
                }
            }
            // The bits of numbers that are not negative are in the same order as they are.
            let key = |&(squared, other): &(f64, u32)| (squared.to_bits(), other);
            if others.len() > count {
                others.select_nth_unstable_by_key(count, key);
                others.truncate(count);
            }
            others.sort_unstable_by_key(key);
            last = place;
            radius = others.last().map_or(0.0, |(squared, _)| squared.sqrt());
            found.push(Vec::from_iter(others.iter().map(|&(squared, other)| (other, squared.sqrt() as f32))));
        }
        found
    };
    // In the tree's own order, most points are near the one before.
    let in_order = Vec::from_iter(&tree);
    let found: Vec<_> = in_order.par_chunks(POINTS_PER_TASK).flat_map_iter(search).collect();
    let mut nearest = vec![Vec::new(); found.len()];
    for (point, others) in in_order.into_iter().zip(found) {
        nearest[point.data as usize] = others;
    }
    nearest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn they_are_those_that_a_full_sort_finds(places in prop::collection::vec((0..12, 0..12), 1..80)) {
            let points = Vec::from_iter(places.iter().map(|&(x, y)| Coord { x: f64::from(x * x), y: f64::from(y) }));
            for (own, found) in nearest_others(points.iter().copied(), 7).into_iter().enumerate() {
                let mut others = Vec::from_iter((0..points.len()).filter(|&other| other != own));
                others.sort_by_key(|&other| (points[other] - points[own]).magnitude_squared() as u32);
                others.truncate(7);
                prop_assert_eq!(Vec::from_iter(found.iter().map(|&(other, _)| other as usize)), others);
            }
        }
    }
}
