//! How a run's arms are doing on validation: which leads, which overfits, and which options matter.

mod effects;
mod entrants;
mod trend;

use std::collections::BTreeMap;

pub use self::effects::{OptionEffect, option_effects};
pub use self::entrants::{Entrant, entrants};
use self::trend::Trend;
pub use self::trend::{Column, EpochView, Quantity, columns_of};
use super::experiment::{Cell, Standing};
use super::stats::mean;
use super::store::Watcher;

/// The fits that share a validation block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stage {
    pub dataset: usize,
    pub fold: usize,
}

/// One entrant at one stage. Hit rates are AccHR@20 on validation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Showing {
    /// Its place among the run's entrants.
    pub entrant: usize,
    /// The cells that have a curve, one for each seed.
    pub fits: Vec<usize>,
    /// The most that a fit of it has trained for, or will.
    pub epochs: usize,
    /// Each seed's hit rate: of the weights that it kept, or so far.
    pub seeds: Vec<f64>,
    /// Their mean. A trial's is the one that its search goes by.
    pub validation: Option<f64>,
    /// The epoch with the highest median hit rate, and that rate.
    pub best: Option<(usize, f64)>,
    pub overfits_from: Option<usize>,
    /// For a trial.
    pub standing: Option<Standing>,
}

/// The arms with the best first, and then each search's trials likewise.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Board {
    pub stage: Stage,
    pub rows: Vec<Showing>,
}

/// A run's entrants, and a board for each stage in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    pub entrants: Vec<Entrant>,
    pub boards: Vec<Board>,
}

impl Stage {
    pub fn of(cell: Cell) -> Self {
        Self { dataset: cell.dataset, fold: cell.fold }
    }
}

impl Progress {
    pub fn of(watcher: &Watcher) -> Self {
        let spec = &watcher.run.spec;
        let entrants = entrants(spec);
        let mut standings = BTreeMap::new();
        for search in &spec.searches {
            for (rank, standing) in spec.standings(search, &watcher.results).into_iter().enumerate() {
                standings.insert((search.arm, Some(standing.trial)), (rank, standing));
            }
        }
        let mut stages: BTreeMap<Stage, Vec<Showing>> = BTreeMap::new();
        for (place, entrant) in entrants.iter().enumerate() {
            let mut cells: BTreeMap<Stage, Vec<usize>> = BTreeMap::new();
            for &cell in &entrant.cells {
                cells.entry(Stage::of(spec.cells[cell])).or_default().push(cell);
            }
            let standing = standings.get(&(entrant.arm, entrant.trial)).map(|(_, standing)| standing);
            for (stage, cells) in cells {
                let showing = Showing { entrant: place, ..showing(watcher, cells, standing) };
                stages.entry(stage).or_default().push(showing);
            }
        }
        let mut boards = Vec::new();
        for (stage, mut rows) in stages {
            let score = |row: &Showing| row.validation.unwrap_or(f64::NEG_INFINITY);
            rows.sort_by(|a, b| score(b).total_cmp(&score(a)));
            rows.sort_by_key(|row| {
                let Entrant { arm, trial, .. } = entrants[row.entrant];
                standings.get(&(arm, trial)).map(|(rank, _)| (arm, *rank))
            });
            boards.push(Board { stage, rows });
        }
        Self { entrants, boards }
    }

    /// Each dataset's first. Only there does validation end before every test window.
    pub fn first_boards(&self) -> impl Iterator<Item = &Board> {
        self.boards.iter().filter(|board| board.stage.fold == 0)
    }

    /// The first arm that is not trained.
    pub fn baseline<'a>(&self, board: &'a Board) -> Option<&'a Showing> {
        let is_baseline =
            |row: &&Showing| row.epochs == 0 && row.standing.is_none() && row.validation.is_some();
        board.rows.iter().filter(is_baseline).min_by_key(|row| row.entrant)
    }
}

/// `cells` are one entrant's at one stage.
fn showing(watcher: &Watcher, cells: Vec<usize>, standing: Option<&Standing>) -> Showing {
    let epochs_so_far = |&cell: &usize| watcher.cells[cell].losses.len();
    let planned = cells.iter().map(|&cell| watcher.run.spec.cells[cell].epochs);
    let epochs = planned.chain(cells.iter().map(epochs_so_far)).max().unwrap_or(0);
    let hit_rate = |&cell: &usize| {
        let latest = watcher.cells[cell].validation.last().map(|(_, scores)| f64::from(scores.hit_rate));
        watcher.results[cell].as_ref().and_then(|result| result.validation).or(latest)
    };
    let mut fits: Vec<usize> = cells.iter().copied().filter(|cell| epochs_so_far(cell) > 0).collect();
    let mut seeds: Vec<f64> = cells.iter().filter_map(hit_rate).collect();
    if let Some(standing) = standing {
        // Each round's curve holds those before it.
        fits = Vec::from_iter(fits.into_iter().max_by_key(epochs_so_far));
        seeds = Vec::from_iter(standing.scores.last().copied());
    }
    let trend = Trend::of(fits.iter().map(|&cell| &watcher.cells[cell]));
    Showing {
        entrant: 0,
        epochs,
        validation: (!seeds.is_empty()).then(|| mean(&seeds)),
        best: trend.best(),
        overfits_from: trend.overfits_from(),
        standing: standing.cloned(),
        fits,
        seeds,
    }
}
