//! The sizes that matrices are allocated at.
//!
//! CubeCL's usual pools take pages in proportion to the card, 7 GB of an H100 for one small fit. So
//! workers use its other pool, which takes just what is asked for but reuses a buffer only for the very
//! same size. A fit's batches differ a little, and are made to ask for the same sizes here.

use super::super::CAPACITY_SLACK;

#[derive(Default)]
pub struct Capacities(Vec<Capacity>);

struct Capacity {
    rows: usize,
    width: usize,
}

#[derive(Debug, PartialEq)]
pub struct Reservation {
    pub rows: usize,
    /// Buffers of a slightly smaller size will not be asked for again, and should be freed.
    pub replaces_smaller: bool,
}

impl Capacities {
    pub fn reserve(&mut self, rows: usize, width: usize) -> Reservation {
        let serves =
            |large: usize, small: usize| large >= small && large as f64 <= CAPACITY_SLACK * small as f64;
        let serving = self.0.iter().filter(|known| known.width == width && serves(known.rows, rows));
        if let Some(rows) = serving.map(|known| known.rows).min() {
            return Reservation { rows, replaces_smaller: false };
        }
        let before = self.0.len();
        self.0.retain(|known| known.width != width || !serves(rows, known.rows));
        let replaces_smaller = self.0.len() < before;
        self.0.push(Capacity { rows, width });
        Reservation { rows, replaces_smaller }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_of_like_size_settle_on_one_capacity_after_an_epoch() {
        let mut capacities = Capacities::default();
        let mut epoch = || {
            [(1000, 48), (1100, 48), (800, 48), (50, 48), (900, 32)].map(|(rows, width)| {
                let reservation = capacities.reserve(rows, width);
                (reservation.rows, reservation.replaces_smaller)
            })
        };
        assert_eq!(epoch(), [(1000, false), (1100, true), (1100, false), (50, false), (900, false)]);
        assert_eq!(epoch(), [(1100, false), (1100, false), (1100, false), (50, false), (900, false)]);
    }
}
