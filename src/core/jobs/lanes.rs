//! Running as many cells at once on a GPU as its memory allows.

use std::sync::mpsc;

/// More than this only queue behind one another on the card.
const MOST_LANES: usize = 4;
/// A later window trains on about twice the instances of the first.
const GROWTH: usize = 2;

/// Starts `lane` on one thread after another. Each calls its argument once it holds its memory, and
/// the next starts only if there is room for it and for all of them to grow.
pub fn run_lanes(free_memory: impl Fn() -> Option<usize>, lane: impl Fn(&dyn Fn()) + Sync) {
    std::thread::scope(|scope| {
        let at_first = free_memory();
        for started in 1..=MOST_LANES {
            let (settled, wait) = mpsc::channel();
            let lane = &lane;
            scope.spawn(move || lane(&|| settled.send(()).unwrap_or_default()));
            let has_room = |(at_first, now): (usize, usize)| {
                GROWTH * at_first.saturating_sub(now) / started * (started + 1) <= at_first
            };
            if wait.recv().is_err() || !at_first.zip(free_memory()).is_some_and(has_room) {
                break;
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn a_smaller_card_runs_fewer_lanes() {
        let lanes = |memory: Option<usize>| {
            let started = AtomicUsize::new(0);
            run_lanes(
                || Some(memory?.saturating_sub(10 * started.load(SeqCst))),
                |settled| {
                    started.fetch_add(1, SeqCst);
                    settled();
                },
            );
            started.into_inner()
        };
        assert_eq!([Some(15), Some(45), Some(1000), None].map(lanes), [1, 2, MOST_LANES, 1]);
    }
}
