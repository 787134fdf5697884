//! An id for each site, from where on the Earth it is. It lasts for as long as the site's own roads stay the same.

use anyhow::{Context, Result};
use geo::Coord;

use super::super::Unit;
use super::Site;
use crate::core::dataset::Network;
use crate::core::spatial::Crs;

/// Places are taken to about a metre.
const CELLS_IN_DEGREE: f64 = 1e5;
/// The cells' edges avoid the round numbers that files hold, which a projection's noise could move across them.
const OFFSET: f64 = 0.123_456;
const DIGITS: usize = 12;

/// It also turns the network's metres into degrees.
pub struct SiteIds<'a> {
    network: &'a Network,
    unit: Unit,
    metres: Crs,
    degrees: Crs,
}

impl<'a> SiteIds<'a> {
    pub fn new(network: &'a Network, unit: Unit) -> Result<Self> {
        Ok(Self { network, unit, metres: Crs::parse(&network.crs)?, degrees: Crs::degrees() })
    }

    /// On WGS 84, to seven decimals.
    pub fn in_degrees(&self, point: Coord) -> Result<Coord> {
        let Coord { x, y } =
            self.metres.convert(point, &self.degrees).context("a place lies outside its own grid")?;
        Ok(Coord::from([x, y].map(|value| (value * 1e7).round() / 1e7)))
    }

    /// As `J3f09a1c47be2`.
    pub fn of(&self, site: &Site) -> Result<String> {
        let name = if self.unit == Unit::Corridors { site.name.to_lowercase() } else { String::new() };
        // Two links may have the same ends.
        let middle = (self.unit == Unit::Links).then_some(site.centre);
        let mut cells = Vec::new();
        for place in site.nodes.iter().map(|&node| self.network.position(node)).chain(middle) {
            let Coord { x, y } = self.in_degrees(place)?;
            cells.push([x, y].map(|degrees| (degrees * CELLS_IN_DEGREE + OFFSET).floor() as i64));
        }
        cells.sort_unstable();
        let mut hasher = blake3::Hasher::new();
        hasher.update(name.as_bytes());
        for cell in cells.as_flattened() {
            hasher.update(&cell.to_le_bytes());
        }
        Ok(format!("{}{}", self.unit.letter(), &hasher.finalize().to_hex()[..DIGITS]))
    }
}
