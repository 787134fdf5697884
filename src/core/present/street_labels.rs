//! Where the names of the streets in a view could be written.

use std::collections::BTreeMap;

use geo::{Contains, Coord, Intersects, Rect, Vector2DOps};

use crate::core::dataset::Network;

/// A street is tried at about this many places across a view, and at no more than this many in all.
const PLACES_ACROSS: f64 = 16.0;
const MOST_PLACES: usize = 24;

/// One street in a view.
pub struct StreetLabel<'a> {
    pub name: &'a str,
    /// Points on it with its direction there, from the most central.
    pub places: Vec<(Coord, Coord)>,
    prominence: f64,
}

/// With the most prominent first: by the length in view, with each link's multiplied by its `weight`.
pub fn street_labels<'a>(
    network: &'a Network,
    view: Rect,
    weight: impl Fn(usize) -> f64,
) -> Vec<StreetLabel<'a>> {
    let step = view.width() / PLACES_ACROSS;
    let mut streets: BTreeMap<&str, StreetLabel> = BTreeMap::new();
    for (index, link) in network.links().enumerate().filter(|(_, link)| !link.name.is_empty()) {
        for piece in link.geometry.lines().filter(|piece| Rect::new(piece.start, piece.end).intersects(&view))
        {
            let Some(direction) = piece.delta().try_normalize() else { continue };
            let length = piece.delta().magnitude();
            let samples = (length / step).ceil().min(1000.0);
            for sample in 0..samples as usize {
                let place = piece.start + direction * (length * (sample as f64 + 0.5) / samples);
                if view.contains(&place) {
                    let street = streets.entry(&link.name).or_insert(StreetLabel {
                        name: &link.name,
                        places: Vec::new(),
                        prominence: 0.0,
                    });
                    street.places.push((place, direction));
                    street.prominence += weight(index) * length / samples;
                }
            }
        }
    }
    let mut labels: Vec<StreetLabel> = streets.into_values().collect();
    for StreetLabel { places, .. } in &mut labels {
        let middle = places.iter().fold(Coord::zero(), |sum, (place, _)| sum + *place) / places.len() as f64;
        places.sort_by(|a, b| (a.0 - middle).magnitude().total_cmp(&(b.0 - middle).magnitude()));
        *places = places.iter().copied().step_by(places.len().div_ceil(MOST_PLACES)).collect();
    }
    labels.sort_by(|a, b| b.prominence.total_cmp(&a.prominence));
    labels
}
