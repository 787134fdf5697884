//! The sizes that matrices are allocated at.
//!
//! CubeCL's usual pools take pages in proportion to the card, 7 GB of an H100 for one small fit. So
//! workers use its other pool, which takes just what is asked for but reuses a buffer only for the very
//! same size. A fit's batches differ a little, and are made to ask for the same sizes here.

use super::super::CAPACITY_SLACK;

/// The sizes that buffers are rounded up to, so that they can be reused.
#[derive(Default)]
pub struct Capacities(Vec<Capacity>);

struct Capacity {
    rows: usize,
    width: usize,
}

impl Capacities {
    /// The rows to allocate. A capacity that is slightly too small is replaced.
    pub fn rows_for(&mut self, rows: usize, width: usize) -> usize {
        let serves =
            |large: usize, small: usize| large >= small && large as f64 <= CAPACITY_SLACK * small as f64;
        let serving = self.0.iter().filter(|known| known.width == width && serves(known.rows, rows));
        if let Some(known) = serving.map(|known| known.rows).min() {
            return known;
        }
        self.0.retain(|known| known.width != width || !serves(rows, known.rows));
        self.0.push(Capacity { rows, width });
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_of_like_size_settle_on_one_capacity_after_an_epoch() {
        let mut capacities = Capacities::default();
        let asked = [(1000, 48), (1100, 48), (800, 48), (50, 48), (900, 32)];
        let mut epoch = || asked.map(|(rows, width)| capacities.rows_for(rows, width));
        assert_eq!(epoch(), [1000, 1100, 1100, 50, 900]);
        assert_eq!(epoch(), [1100, 1100, 1100, 50, 900]);
    }
}
