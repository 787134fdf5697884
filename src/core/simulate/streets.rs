//! The street plan: a warped, thinned grid with avenues, grown outwards from its centre.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use geo::{Coord, LineString};
use rand::{Rng, RngExt};

const BLOCK: f64 = 95.0;
const SIDE_STREET_SHARE: f64 = 0.56;
const NAMES: [&str; 23] = [
    "Alder", "Beacon", "Canal", "Dock", "Elm", "Ferry", "Granary", "Harbour", "Ivy", "Juniper", "Kiln",
    "Lantern", "Mill", "Nettle", "Orchard", "Pier", "Quarry", "Rope", "Station", "Tannery", "Union", "Vine",
    "Wharf",
];

/// A junction's column and row.
pub type Corner = [i32; 2];

/// The size of a simulated street.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Residential,
    Tertiary,
    Secondary,
    Primary,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Residential => "residential",
            Self::Tertiary => "tertiary",
            Self::Secondary => "secondary",
            Self::Primary => "primary",
        }
    }

    /// As a multiple of a residential street's.
    pub fn traffic(self) -> f64 {
        match self {
            Self::Residential => 1.0,
            Self::Tertiary => 3.0,
            Self::Secondary => 6.0,
            Self::Primary => 11.0,
        }
    }
}

/// One link of a simulated town.
pub struct Street {
    pub ends: [Corner; 2],
    pub geometry: LineString,
    pub class: Class,
    pub name: String,
    /// Numbers the through road that it is part of.
    pub route: usize,
}

struct StreetPlan {
    phases: [f64; 8],
    /// Each junction's place, fixed when it is first reached.
    places: HashMap<Corner, Coord>,
    /// The number and class of the route along each direction and offset.
    routes: HashMap<(Corner, i32), (usize, Class)>,
}

/// Exactly `links` streets, all connected.
pub fn lay_out(links: usize, random: &mut impl Rng) -> Vec<Street> {
    let phases = std::array::from_fn(|_| random.random_range(0.0..std::f64::consts::TAU));
    let mut plan = StreetPlan { phases, places: HashMap::new(), routes: HashMap::new() };
    let mut streets = Vec::new();
    let mut finished = HashSet::new();
    let mut reached = HashSet::from([[0, 0]]);
    let mut frontier = BinaryHeap::from([Reverse((0, [0, 0]))]);
    // The main roads through the centre never end, so there is always a frontier.
    while let Some(Reverse((_, from))) = frontier.pop().filter(|_| streets.len() < links) {
        finished.insert(from);
        for direction in [[1, 0], [0, 1], [1, 1], [1, -1]] {
            for to in [1, -1].map(|sign| [from[0] + sign * direction[0], from[1] + sign * direction[1]]) {
                let Some(street) =
                    (!finished.contains(&to)).then(|| plan.street(from, to, direction, random)).flatten()
                else {
                    continue;
                };
                streets.push(street);
                if reached.insert(to) {
                    frontier.push(Reverse((plan.remoteness(to), to)));
                }
            }
        }
    }
    streets.truncate(links);
    streets
}

impl StreetPlan {
    fn street(
        &mut self,
        from: Corner,
        to: Corner,
        direction: Corner,
        random: &mut impl Rng,
    ) -> Option<Street> {
        let offset = from[0] * direction[1] - from[1] * direction[0];
        let is_diagonal = direction[0] != 0 && direction[1] != 0;
        if is_diagonal && (direction[1] < 0 || offset.rem_euclid(41) != 3) {
            return None;
        }
        let count = self.routes.len();
        let (route, class) = *self.routes.entry((direction, offset)).or_insert_with(|| {
            let class = match random.random::<f64>() {
                _ if offset % 17 == 0 || is_diagonal => Class::Primary,
                draw if draw < 0.10 => Class::Secondary,
                draw if draw < 0.24 => Class::Tertiary,
                _ => Class::Residential,
            };
            (count, class)
        });
        if class == Class::Residential && !random.random_bool(SIDE_STREET_SHARE) {
            return None;
        }
        let [start, end] = [from, to].map(|corner| self.place(corner, random));
        let bend = random.random_range(-1.0..1.0) * if class == Class::Residential { 0.12 } else { 0.03 };
        let middle = (start + end) / 2.0 + Coord { x: start.y - end.y, y: end.x - start.x } * bend;
        let runs_east = direction[0] == 1;
        let kind = match class {
            _ if is_diagonal => "Avenue",
            Class::Residential | Class::Tertiary if runs_east => "Street",
            Class::Residential | Class::Tertiary => "Lane",
            Class::Secondary | Class::Primary if runs_east => "Road",
            Class::Secondary | Class::Primary => "Way",
        };
        let round = route / NAMES.len();
        let name = format!(
            "{} {kind}{}",
            NAMES[route % NAMES.len()],
            if round > 0 { format!(" {}", round + 1) } else { String::new() }
        );
        Some(Street { ends: [from, to], geometry: vec![start, middle, end].into(), class, name, route })
    }

    fn place(&mut self, corner: Corner, random: &mut impl Rng) -> Coord {
        let [column, row] = corner.map(f64::from);
        let phase = self.phases;
        // Uneven spacing along an axis, and a slow sway across it.
        let mut warp = |along: f64, across: f64, phase: &[f64]| {
            let spacing = 0.45 * (0.9 * along + phase[0]).sin() + 0.9 * (0.23 * along + phase[1]).sin();
            BLOCK
                * (along
                    + spacing
                    + 1.3 * (0.19 * across + 0.07 * along + phase[2]).sin()
                    + random.random_range(-0.13..0.13))
        };
        *self.places.entry(corner).or_insert_with(|| Coord {
            x: warp(column, row, &phase[..3]),
            y: warp(row, column, &phase[3..6]),
        })
    }

    /// Distance from the centre, varied with direction so that the town has lobes.
    fn remoteness(&self, corner: Corner) -> u64 {
        let [column, row] = corner.map(f64::from);
        let angle = row.atan2(column);
        let lobes =
            1.0 + 0.2 * (3.0 * angle + self.phases[6]).sin() + 0.1 * (5.0 * angle + self.phases[7]).sin();
        (100.0 * column.hypot(row) * lobes) as u64
    }
}
