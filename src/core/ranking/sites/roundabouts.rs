//! Finding roundabouts by their shape, since most road files do not mark them.

use std::f64::consts::PI;

use geo::Coord;

use crate::core::dataset::{Dataset, ONE_WAY};

/// In metres. A larger ring is a road of its own.
const LONGEST_RING: f64 = 400.0;
/// Its area, as a share of that of a circle with the same perimeter. A square has 0.79.
const LEAST_ROUNDNESS: f64 = 0.87;

/// The links of each: the small, round faces of the network that have no two-way road. An *end* is `2 × link` at a
/// link's start, and one more at its finish.
pub fn roundabouts(dataset: &Dataset) -> Vec<Vec<u32>> {
    let network = &dataset.network;
    let from_end = |end: usize| {
        let mut points: Vec<Coord> = network.link(end / 2).geometry.0.clone();
        if end % 2 == 1 {
            points.reverse();
        }
        points
    };
    let mut legs: Vec<Vec<(f64, usize)>> = vec![Vec::new(); network.junction_count()];
    for end in 0..2 * network.link_count() {
        let points = from_end(end);
        let away = points
            .iter()
            .map(|&point| point - points[0])
            .find(|away| *away != Coord::zero())
            .unwrap_or_default();
        legs[network.ends(end / 2)[end % 2] as usize].push((away.y.atan2(away.x), end));
    }
    // Arriving at a node by one end, a walk round a face leaves by the next end clockwise.
    let mut next = vec![0; 2 * network.link_count()];
    for legs in &mut legs {
        legs.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (place, &(_, arrival)) in legs.iter().enumerate() {
            next[arrival ^ 1] = legs[(place + legs.len() - 1) % legs.len()].1;
        }
    }
    let one_way = dataset.covariates.iter().find(|covariate| covariate.name == ONE_WAY);
    let is_two_way = |end: &usize| one_way.is_some_and(|all| all.editions[0].values[end / 2] == 0.0);
    let mut is_walked = vec![false; next.len()];
    let mut rings = Vec::new();
    for start in 0..next.len() {
        let mut face = Vec::new();
        let mut end = start;
        while !std::mem::replace(&mut is_walked[end], true) {
            face.push(end);
            end = next[end];
        }
        let perimeter: f64 = face.iter().map(|end| network.link(end / 2).length()).sum();
        if face.is_empty() || perimeter > LONGEST_RING || face.iter().any(is_two_way) {
            continue;
        }
        let outline: Vec<Coord> = face.iter().flat_map(|&end| from_end(end)).collect();
        let triangle = |pair: &[Coord]| {
            let [a, b] = [pair[0] - outline[0], pair[1] - outline[0]];
            (a.x * b.y - a.y * b.x) / 2.0
        };
        let area: f64 = outline.windows(2).map(triangle).sum();
        if 4.0 * PI * area > LEAST_ROUNDNESS * perimeter * perimeter {
            rings.push(face.into_iter().map(|end| end as u32 / 2).collect());
        }
    }
    rings
}
