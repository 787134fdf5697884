//! The order of a fit's mini-batches, and holding as many as memory allows.

use std::rc::Rc;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// Mini-batches past this are made again each time that they are needed, which changes no result.
pub const MOST_BYTES_HELD: usize = 1 << 30;

/// How a fit's work is cut up.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// How many different ones there are.
    pub mini_batches: usize,
    /// The mini-batches in one epoch.
    pub steps: usize,
    /// The work of one epoch, in passes over the whole network of roads.
    pub passes: usize,
}

impl Pace {
    /// An epoch takes each of these mini-batches once, with a pass for each of their members.
    pub fn once_through<T>(mini_batches: &[Vec<T>]) -> Self {
        let count = mini_batches.len();
        Self { mini_batches: count, steps: count, passes: mini_batches.iter().map(Vec::len).sum() }
    }
}

/// What one of Adam's steps learns from. The gradients of its parts are summed.
pub struct MiniBatch<T> {
    pub parts: Vec<T>,
    /// What its summed loss is divided by for the curve, so that all fits are on one scale.
    pub scale: f32,
    pub bytes: usize,
}

pub(super) struct MiniBatches<T> {
    seed: u64,
    held: Vec<Option<Rc<MiniBatch<T>>>>,
    bytes_held: usize,
}

impl<T> MiniBatches<T> {
    pub fn new(count: usize, seed: u64) -> Self {
        Self { seed, held: vec![None; count], bytes_held: 0 }
    }

    /// Steps count from zero. They go through all the mini-batches, in a new order each time.
    pub fn for_step(&mut self, step: usize, make: impl FnOnce(usize) -> MiniBatch<T>) -> Rc<MiniBatch<T>> {
        let count = self.held.len();
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(1 + (step / count) as u64);
        let mut order = Vec::from_iter(0..count);
        order.shuffle(&mut random);
        let index = order[step % count];
        if let Some(held) = &self.held[index] {
            return Rc::clone(held);
        }
        let made = Rc::new(make(index));
        if count == 1 || self.bytes_held + made.bytes <= MOST_BYTES_HELD {
            self.bytes_held += made.bytes;
            self.held[index] = Some(Rc::clone(&made));
        }
        made
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_round_has_every_mini_batch_and_only_what_fits_is_held() {
        let mut batches = MiniBatches::new(5, 7);
        let mut made = 0;
        let mut next = |step| {
            let make = |index| {
                made += 1;
                MiniBatch { parts: vec![index], scale: 1.0, bytes: MOST_BYTES_HELD / 3 }
            };
            batches.for_step(step, make).parts[0]
        };
        let mut rounds = [0, 5].map(|first| (first..first + 5).map(&mut next).collect::<Vec<_>>());
        assert_ne!(rounds[0], rounds[1]);
        for round in &mut rounds {
            round.sort_unstable();
            assert_eq!(*round, [0, 1, 2, 3, 4]);
        }
        assert_eq!(made, 5 + 2);
    }
}
