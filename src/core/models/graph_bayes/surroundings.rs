//! Which links lie around each link: along its street, through its junctions, and nearby.
//!
//! An *end* is `2 × link` at a link's start and `2 × link + 1` at its finish.

use geo::{Coord, Euclidean, InterpolatableLine};

use crate::core::dataset::{Link, Network};
use crate::core::spatial::nearest_others;

/// The metres over which a link's direction at a junction is taken.
const HEADING_METRES: f64 = 15.0;
/// Two legs make one street when their straightness, from -1 to 1, plus the bonuses is above this.
const LEAST_FIT: f64 = 0.7;
const SAME_NAME_BONUS: f64 = 0.5;
const SAME_CLASS_BONUS: f64 = 0.25;
const MOST_STREET_LINKS: usize = 48;
const NEAREST_LINKS: usize = 32;

/// How each link lies among the others.
pub struct Surroundings {
    /// The ends at each junction.
    pub legs: Vec<Vec<u32>>,
    /// For each end, the end by which its street goes on.
    pub onward: Vec<Option<u32>>,
    pub lengths: Vec<f64>,
    /// Side by side, since every crash looks them up.
    pub tips: Vec<[Coord; 2]>,
    /// For each link, the others one step away, and those two steps away.
    pub steps: [Vec<Vec<u32>>; 2],
    /// For each link, the nearest others, with the metres between their middles.
    pub nearest: Vec<Vec<(u32, f32)>>,
}

impl Surroundings {
    pub fn new(network: &Network) -> Self {
        let links = 0..network.link_count() as u32;
        let mut legs = vec![Vec::new(); network.junction_count()];
        for end in 0..2 * links.end {
            legs[network.ends(end as usize / 2)[end as usize % 2] as usize].push(end);
        }
        let mut onward = vec![None; 2 * links.len()];
        for legs in &legs {
            join_streets(network, legs, &mut onward);
        }

        let distinct = |mut others: Vec<u32>| {
            others.sort_unstable();
            others.dedup();
            others
        };
        let touching = |link: u32| {
            network.ends(link as usize).into_iter().flat_map(|junction| network.links_at(junction))
        };
        let first: Vec<Vec<u32>> = links
            .clone()
            .map(|link| distinct(touching(link).filter(|&other| other != link).collect()))
            .collect();
        let beyond = |link: u32| {
            let near = &first[link as usize];
            let reached = near.iter().flat_map(|&other| first[other as usize].iter().copied());
            distinct(reached.filter(|other| *other != link && near.binary_search(other).is_err()).collect())
        };
        let second = links.map(beyond).collect();
        Self {
            legs,
            onward,
            lengths: network.links().map(|link| link.length()).collect(),
            steps: [first, second],
            tips: network.links().map(Link::tips).collect(),
            nearest: nearest_others(network.links().map(Link::middle), NEAREST_LINKS),
        }
    }

    /// The other links along this one's street, each weighted by `exp(-distance / scale)`.
    /// `half_decays` holds that weight for half of each link's length.
    pub fn along_street<'a>(
        &'a self,
        link: usize,
        half_decays: &'a [f64],
    ) -> impl Iterator<Item = (usize, f64)> + 'a {
        [2 * link, 2 * link + 1].into_iter().flat_map(move |end| {
            let ends = std::iter::successors(self.onward[end], |&entered| self.onward[entered as usize ^ 1]);
            let others = ends
                .map(|end| end as usize / 2)
                .take_while(move |&other| other != link)
                .take(MOST_STREET_LINKS);
            let weighted = others.scan(1.0, |weight, other| {
                let at_middle = *weight * half_decays[other];
                *weight = at_middle * half_decays[other];
                Some((other, at_middle))
            });
            weighted.take_while(|(_, weight)| *weight > 0.01)
        })
    }
}

/// Pairs off a junction's legs, the best fit first.
fn join_streets(network: &Network, legs: &[u32], onward: &mut [Option<u32>]) {
    let link = |end: u32| network.link(end as usize / 2);
    let heading = |&end: &u32| {
        let line = &link(end).geometry;
        let metres = HEADING_METRES.min(link(end).length() / 2.0);
        let inside = match end % 2 {
            0 => line.point_at_distance_from_start(&Euclidean, metres),
            _ => line.point_at_distance_from_end(&Euclidean, metres),
        };
        let away: Coord = inside.map_or(Coord::zero(), |point| point.0 - link(end).tips()[end as usize % 2]);
        away / away.x.hypot(away.y).max(f64::MIN_POSITIVE)
    };
    let headings: Vec<Coord> = legs.iter().map(heading).collect();
    let fit = |(a, b): (usize, usize)| {
        let one = link(legs[a]);
        let other = link(legs[b]);
        let mut bonus = 0.0;
        if !one.name.is_empty() && one.name == other.name {
            bonus += SAME_NAME_BONUS;
        }
        if one.class == other.class {
            bonus += SAME_CLASS_BONUS;
        }
        if legs.len() == 2 {
            bonus += 1.0;
        }
        (bonus - headings[a].x * headings[b].x - headings[a].y * headings[b].y, legs[a], legs[b])
    };
    let pairs = (0..legs.len()).flat_map(|a| (0..a).map(move |b| (a, b))).map(fit);
    let mut pairs: Vec<_> = pairs.filter(|&(fit, a, b)| fit > LEAST_FIT && a / 2 != b / 2).collect();
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, a, b) in pairs {
        if onward[a as usize].is_none() && onward[b as usize].is_none() {
            onward[a as usize] = Some(b);
            onward[b as usize] = Some(a);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_street_goes_straight_over_a_crossroads_and_stops_at_a_t() {
        let places = [(0.0, 0.0), (-100.0, 0.0), (100.0, 10.0), (0.0, 100.0), (200.0, 10.0)];
        let link = |ends: [u32; 2]| {
            (ends, Link { geometry: ends.map(|end| places[end as usize]).to_vec().into(), ..Link::default() })
        };
        let around =
            Surroundings::new(&Network::new([[1, 0], [2, 0], [0, 3], [2, 4]].map(link), String::new()));
        let street = |link| around.along_street(link, &[0.5; 4]).collect::<Vec<_>>();
        assert_eq!([street(0), street(2)], [vec![(1, 0.5), (3, 0.125)], vec![]]);
        assert_eq!([&around.steps[0][0][..], &around.steps[1][0]], [&[1, 2][..], &[3]]);
    }
}
