//! An ordering of the plane that keeps near points together.

use geo::Coord;

/// The Morton code of a point, in metres from a local origin.
pub fn z_order(point: Coord) -> u64 {
    let cell = |metres: f64| (metres + f64::from(1 << 30)) as u64;
    let x = cell(point.x);
    let y = cell(point.y);
    (0..32).fold(0, |code, bit| code | (x >> bit & 1) << (2 * bit) | (y >> bit & 1) << (2 * bit + 1))
}
