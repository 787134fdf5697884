//! The cells that one worker has yet to see settled.

use std::collections::{HashMap, VecDeque};

use crate::core::store::{Availability, BEAT, Readiness, Run};

pub(super) struct Backlog {
    untried: VecDeque<usize>,
    /// Those that some worker had, which come free again if it dies.
    passed: Vec<usize>,
}

/// The cells of one round have the same prerequisites, which are looked for once.
struct RoundsReady<'a> {
    run: &'a Run,
    /// By arm and round.
    known: HashMap<(usize, Option<usize>), Readiness>,
}

impl RoundsReady<'_> {
    fn of(&mut self, index: usize) -> Readiness {
        let cell = self.run.spec.cells[index];
        *self
            .known
            .entry((cell.arm, cell.trial.map(|trial| trial.round)))
            .or_insert_with(|| self.run.readiness(index))
    }
}

impl Backlog {
    pub fn of(run: &Run) -> Self {
        Self { untried: (0..run.spec.cells.len()).collect(), passed: Vec::new() }
    }

    /// `None` when every cell is settled, or is held by a worker that is known to live. It waits for
    /// the rounds of a search.
    pub fn next_free(&mut self, run: &Run, should_stop: impl Fn() -> bool) -> Option<usize> {
        while !should_stop() {
            let mut readiness = RoundsReady { run, known: HashMap::new() };
            while let Some(cell) = self.untried.pop_front() {
                let availability = run.availability(cell);
                if availability != Availability::Settled {
                    self.passed.push(cell);
                }
                if availability == Availability::Free && readiness.of(cell) == Readiness::Ready {
                    return Some(cell);
                }
            }
            let mut is_in_doubt = false;
            for cell in std::mem::take(&mut self.passed) {
                match run.availability(cell) {
                    Availability::Free if readiness.of(cell) == Readiness::Ready => {
                        self.untried.push_back(cell)
                    }
                    Availability::Free => {
                        is_in_doubt |= readiness.of(cell) == Readiness::Waiting;
                        self.passed.push(cell);
                    }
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
