//! Tuning. A search fits its trials on each dataset's first fold, whose validation block ends before any test
//! window, and scores them there. After each round the worse half is dropped. Only the winner is tested.
//!
//! Every round of every trial has its cell from the start, so a search is queued, resumed and counted as any
//! run is. A cell whose trial has been dropped does nothing.

use std::cmp::Ordering;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Cell, CellResult, Spec};
use crate::core::models::Arm;

/// The share of its epochs that a trial has had at the end of each round.
const ROUNDS: [f64; 3] = [0.25, 0.5, 1.0];
const FEWEST_KEPT: usize = 2;

/// The search for one arm's options.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Search {
    /// Its place among the spec's arms. That holds a stand-in until there is a winner.
    pub arm: usize,
    /// As the user typed it.
    pub text: String,
    pub trials: Vec<Arm>,
    /// Models with no epochs to divide need only the last.
    pub first_round: usize,
    pub winner: Option<usize>,
}

/// Which part of a search a cell is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TrialRound {
    pub trial: usize,
    pub round: usize,
}

impl TrialRound {
    pub fn share_of_epochs(self) -> f64 {
        ROUNDS[self.round]
    }

    pub fn is_last(self) -> bool {
        self.round + 1 == ROUNDS.len()
    }
}

/// How far a trial has got.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    pub trial: usize,
    /// AccHR@20 on validation after each round that it has finished, as a mean over the datasets.
    pub scores: Vec<f64>,
    pub has_diverged: bool,
    pub is_dropped: bool,
}

impl Standing {
    /// The better is the less.
    fn order(&self, other: &Self) -> Ordering {
        let key = |one: &Self| (!one.has_diverged, one.scores.len(), one.scores.last().copied());
        key(other).partial_cmp(&key(self)).unwrap_or(Ordering::Equal).then(self.trial.cmp(&other.trial))
    }
}

impl Search {
    /// With the arm that stands in for its winner: the trial that is longest to train.
    pub(super) fn new(arm: usize, text: &str, trials: Vec<Arm>) -> Result<(Self, Arm)> {
        let epochs = trials.iter().map(|trial| Ok(trial.build()?.epochs())).collect::<Result<Vec<_>>>()?;
        let longest = (0..trials.len()).max_by_key(|&trial| epochs[trial]).unwrap_or_default();
        let stand_in = Arm { name: text.to_owned(), ..trials[longest].clone() }.with_label_of(text);
        let first_round = if epochs[longest] > 1 { 0 } else { ROUNDS.len() - 1 };
        Ok((Self { arm, text: text.to_owned(), trials, first_round, winner: None }, stand_in))
    }

    pub fn rounds(&self) -> std::ops::Range<usize> {
        self.first_round..ROUNDS.len()
    }

    /// The percentage of a trial's epochs after each of its rounds.
    pub fn percentages(&self) -> impl Iterator<Item = f64> {
        self.rounds().map(|round| 100.0 * ROUNDS[round])
    }

    fn trials_in(&self, round: usize) -> usize {
        self.trials.len().div_ceil(1 << (round - self.first_round)).max(FEWEST_KEPT)
    }

    /// The share of a whole fit that a cell of this round is expected to do, as some are dropped.
    pub(super) fn expected_share(&self, round: usize) -> f64 {
        let earlier = if round > self.first_round { ROUNDS[round - 1] } else { 0.0 };
        (ROUNDS[round] - earlier) * self.trials_in(round) as f64 / self.trials.len() as f64
    }
}

impl Spec {
    pub fn search_of(&self, arm: usize) -> Option<&Search> {
        self.searches.iter().find(|search| search.arm == arm)
    }

    /// What the cell fits.
    pub fn arm_of(&self, cell: Cell) -> &Arm {
        match cell.trial.zip(self.search_of(cell.arm)) {
            Some((TrialRound { trial, .. }, search)) => &search.trials[trial],
            None => &self.arms[cell.arm],
        }
    }

    /// Its arms, and those that it tries.
    pub fn every_arm(&self) -> impl Iterator<Item = &Arm> {
        self.arms.iter().chain(self.searches.iter().flat_map(|search| &search.trials))
    }

    /// The cells whose results decide what this one does.
    pub fn prerequisites(&self, cell: Cell) -> Vec<usize> {
        if self.search_of(cell.arm).is_none() {
            return Vec::new();
        }
        let own_round = cell.trial.map_or(ROUNDS.len(), |trial| trial.round);
        let is_earlier =
            |other: &Cell| other.arm == cell.arm && other.trial.is_some_and(|one| one.round < own_round);
        (0..self.cells.len()).filter(|&index| is_earlier(&self.cells[index])).collect()
    }

    /// The rounds of a trial share their checkpoints, which are kept under the first's cell.
    pub fn first_round_of(&self, index: usize) -> usize {
        let cell = self.cells[index];
        let Some(own) = cell.trial else { return index };
        let is_same_fit = |other: &Cell| {
            (other.arm, other.dataset) == (cell.arm, cell.dataset)
                && other.trial.is_some_and(|one| one.trial == own.trial)
        };
        self.cells.iter().position(is_same_fit).unwrap_or(index)
    }

    /// Best first. `results` are in the order of the cells, and a round counts once every dataset has it.
    pub fn standings(&self, search: &Search, results: &[Option<CellResult>]) -> Vec<Standing> {
        let mut standings: Vec<Standing> =
            (0..search.trials.len()).map(|trial| Standing { trial, ..Standing::default() }).collect();
        for round in search.rounds() {
            let mut scores = vec![Vec::new(); standings.len()];
            for (cell, result) in self.cells.iter().zip(results).filter(|(cell, _)| cell.arm == search.arm) {
                let Some((one, result)) = cell.trial.filter(|one| one.round == round).zip(result.as_ref())
                else {
                    continue;
                };
                standings[one.trial].is_dropped |= result.is_dropped();
                standings[one.trial].has_diverged |= result.validation.is_none() && !result.is_dropped();
                scores[one.trial].extend(result.validation);
            }
            for (standing, scores) in standings.iter_mut().zip(scores) {
                if scores.len() == self.datasets.len() {
                    standing.scores.push(crate::core::stats::mean(&scores));
                }
            }
        }
        standings.sort_by(Standing::order);
        standings
    }

    /// Whether a trial goes on to this cell's round. `results` are those of its prerequisites.
    pub fn goes_on(&self, cell: Cell, results: &[Option<CellResult>]) -> bool {
        let Some((own, search)) = cell.trial.zip(self.search_of(cell.arm)) else { return true };
        let best = self.standings(search, results).into_iter().take(search.trials_in(own.round));
        best.filter(|standing| !standing.has_diverged && !standing.is_dropped)
            .any(|standing| standing.trial == own.trial)
    }

    /// With the best trial as this arm. `results` are those of every trial.
    pub fn with_winner(mut self, arm: usize, results: &[Option<CellResult>]) -> Result<Self> {
        let at =
            self.searches.iter().position(|search| search.arm == arm).context("the arm is not searched")?;
        let best =
            self.standings(&self.searches[at], results).into_iter().find(|standing| !standing.has_diverged);
        let winner = best.context("every trial diverged; search lower learning rates")?.trial;
        self.searches[at].winner = Some(winner);
        self.arms[arm] = self.searches[at].trials[winner].clone().with_label_of(&self.searches[at].text);
        let model = self.arms[arm].build()?;
        for index in 0..self.cells.len() {
            let cell = self.cells[index];
            if cell.arm == arm && cell.trial.is_none() {
                self.cells[index] = self.sized(cell, &*model);
            }
        }
        Ok(self)
    }
}
