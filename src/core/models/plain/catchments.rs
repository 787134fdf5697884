//! Which link a crash at a junction is recorded on. That follows from the links' angles, and from the rule
//! that settles ties, so it is known before any crash.

use std::f64::consts::TAU;

use geo::Coord;
use rayon::prelude::*;

use crate::core::dataset::Network;
use crate::core::spatial::LineIndex;

/// In metres from the junction.
pub const CATCHMENT_RADII: [f64; 3] = [0.0, 4.0, 15.0];
const DIRECTIONS: usize = 12;

/// For each end of each link, and each radius, the share of a ring around its junction that is nearest to the link.
pub fn catchments(network: &Network, legs: &[Vec<u32>]) -> Vec<[f64; 3]> {
    let index = LineIndex::new(network.links().map(|link| &link.geometry));
    let of_junction = |(junction, legs): (usize, &Vec<u32>)| {
        let centre = network.position(junction as u32);
        let mut shares = vec![[0.0; 3]; legs.len()];
        for (ring, radius) in CATCHMENT_RADII.into_iter().enumerate() {
            let directions = if radius > 0.0 { DIRECTIONS } else { 1 };
            for direction in 0..directions {
                let (y, x) = (TAU * (direction as f64 + 0.25) / directions as f64).sin_cos();
                let nearest = index.nearest(centre + Coord { x, y } * radius, radius + 1.0);
                if let Some(leg) =
                    nearest.and_then(|nearest| legs.iter().position(|end| end / 2 == nearest.line))
                {
                    shares[leg][ring] += 1.0 / directions as f64;
                }
            }
        }
        shares
    };
    let by_junction: Vec<Vec<[f64; 3]>> = legs.par_iter().enumerate().map(of_junction).collect();
    let mut by_end = vec![[0.0; 3]; 2 * network.link_count()];
    for (&end, shares) in legs.iter().flatten().zip(by_junction.into_iter().flatten()) {
        by_end[end as usize] = shares;
    }
    by_end
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::dataset::Link;

    #[test]
    fn the_stem_of_a_t_has_a_quarter_and_the_first_link_takes_the_junction_itself() {
        let link = |to: u32, x: f64, y: f64| {
            ([0, to], Link { geometry: vec![(0.0, 0.0), (x, y)].into(), ..Link::default() })
        };
        let network =
            Network::new([link(1, -90.0, 0.0), link(2, 90.0, 0.0), link(3, 0.0, 90.0)], String::new());
        let shares = catchments(&network, &[vec![0, 2, 4], vec![1], vec![3], vec![5]]);
        assert_eq!([0, 2, 4].map(|end| shares[end][0]), [1.0, 0.0, 0.0]);
        assert!((shares[4][2] - 0.25).abs() < 1e-9 && (shares[5][2] - 1.0).abs() < 1e-9, "{shares:?}");
    }
}
