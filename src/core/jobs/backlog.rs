//! The cells that one worker has yet to see settled.

use std::collections::VecDeque;

use crate::core::store::{Availability, BEAT, Run};

pub(super) struct Backlog {
    untried: VecDeque<usize>,
    /// Those that some worker had, which come free again if it dies.
    passed: Vec<usize>,
}

impl Backlog {
    pub fn of(run: &Run) -> Self {
        Self { untried: (0..run.spec.cells.len()).collect(), passed: Vec::new() }
    }

    /// `None` when every cell is settled, or is held by a worker that is known to live.
    pub fn next_free(&mut self, run: &Run, should_stop: impl Fn() -> bool) -> Option<usize> {
        while !should_stop() {
            while let Some(cell) = self.untried.pop_front() {
                let availability = run.availability(cell);
                if availability != Availability::Settled {
                    self.passed.push(cell);
                }
                if availability == Availability::Free {
                    return Some(cell);
                }
            }
            let mut is_in_doubt = false;
            for cell in std::mem::take(&mut self.passed) {
                match run.availability(cell) {
                    Availability::Free => self.untried.push_back(cell),
                    Availability::Held => self.passed.push(cell),
                    Availability::InDoubt => {
                        is_in_doubt = true;
                        self.passed.push(cell);
                    }
                    Availability::Settled => {}
                }
            }
            if self.untried.is_empty() {
                if !is_in_doubt {
                    break;
                }
                std::thread::sleep(BEAT);
            }
        }
        None
    }
}
