//! Charts of training: several arms' curves at once, and each option against the score.

use super::chart::{Axis, COLOURS, Chart, Mark, Point, Rule, Scale, Series};
use super::score_charts::some_of;
use super::{ArmLabel, Brevity, shown_if};
use crate::core::progress::{
    Board, Column, Entrant, EpochView, OptionEffect, Progress, Quantity, Showing, columns_of,
};
use crate::core::stats::Interval;
use crate::core::store::{CellProgress, Watcher};

/// The curves of one board.
pub struct Curves<'a> {
    pub watcher: &'a Watcher,
    pub progress: &'a Progress,
    /// From [`entrant_labels`].
    pub labels: &'a [ArmLabel],
    pub board: &'a Board,
}

/// Arms differ from the other arms, and trials from the others of their search.
pub fn entrant_labels(entrants: &[Entrant]) -> Vec<ArmLabel> {
    let groups = entrants.chunk_by(|a, b| a.trial.map(|_| a.arm) == b.trial.map(|_| b.arm));
    groups
        .flat_map(|group| ArmLabel::of_names(&Vec::from_iter(group.iter().map(|one| one.name.as_str()))))
        .collect()
}

/// As `rockville, fold 2`, with only as much as tells it from the others.
pub fn stage_name(watcher: &Watcher, board: &Board) -> String {
    let dataset = &watcher.run.spec.datasets[board.stage.dataset];
    format!("{}{}", dataset.name, shown_if(dataset.folds.len() > 1, format!(", fold {}", board.stage.fold)))
}

fn point(quantity: Quantity, column: Column) -> Point {
    let factor = if quantity == Quantity::HitRate { 100.0 } else { 1.0 };
    let spread = Interval { low: factor * column.extremes.low, high: factor * column.extremes.high };
    Point { x: column.epoch as f64, y: factor * column.median, spread: Some(spread) }
}

impl<'a> Curves<'a> {
    /// Those that have begun, with the best first. A loss is drawn beside those of the same `model` only.
    pub fn rows_of(&self, model: Option<&str>) -> Vec<&'a Showing> {
        let is_of_model =
            |row: &Showing| model.is_none_or(|model| self.progress.entrants[row.entrant].model == model);
        self.board.rows.iter().filter(|row| !row.fits.is_empty() && is_of_model(row)).collect()
    }

    fn fits(&self, row: &Showing) -> Vec<&'a CellProgress> {
        row.fits.iter().map(|&cell| &self.watcher.cells[cell]).collect()
    }

    /// The median of these fits, in a band that holds them all.
    fn line(&self, row: &Showing, fits: &[&CellProgress], quantity: Quantity, view: &EpochView) -> Series {
        let points: Vec<Point> =
            columns_of(fits, quantity, view).into_iter().map(|one| point(quantity, one)).collect();
        let best = row.best.filter(|(epoch, _)| view.epochs.contains(epoch) && fits.len() == row.fits.len());
        let broken = fits.iter().filter(|fit| quantity == Quantity::TrainLoss && fit.has_broken());
        Series {
            label: Some(self.labels[row.entrant].clone()),
            place: row.entrant,
            best: best.and_then(|(epoch, _)| points.iter().copied().find(|point| point.x >= epoch as f64)),
            breaks: broken
                .map(|fit| fit.losses.len())
                .filter(|at| view.epochs.contains(at))
                .map(|at| at as f64)
                .collect(),
            points,
            ..Series::default()
        }
    }

    /// Of as many of these `rows` as a chart holds, from the first.
    pub fn chart(&self, quantity: Quantity, rows: &[&Showing], view: &EpochView) -> Chart {
        let mut shown = rows[..rows.len().min(COLOURS)].to_vec();
        shown.sort_by_key(|row| row.entrant);
        let series = shown.iter().map(|row| self.line(row, &self.fits(row), quantity, view)).collect();
        let chart = self.frame(quantity, rows.first().copied(), view);
        Chart { title: chart.title + &some_of(shown.len(), rows.len()), series, ..chart }
    }

    /// With a line for each of one arm's seeds.
    pub fn chart_of_seeds(&self, quantity: Quantity, row: &Showing, view: &EpochView) -> Chart {
        let mut series = Vec::new();
        for (place, &cell) in row.fits.iter().enumerate().take(COLOURS) {
            let seed = self.watcher.run.spec.cells[cell].seed.unwrap_or_default();
            let line = self.line(row, &[&self.watcher.cells[cell]], quantity, view);
            series.push(Series { label: Some(ArmLabel::plain(format!("seed {seed}"))), place, ..line });
        }
        Chart { series, ..self.frame(quantity, Some(row), view) }
    }

    /// With no lines.
    fn frame(&self, quantity: Quantity, first: Option<&Showing>, view: &EpochView) -> Chart {
        let model = first.map_or("", |row| &self.progress.entrants[row.entrant].model);
        let (title, y) = match quantity {
            Quantity::TrainLoss => (format!("Train loss · {model}"), Axis::new("loss", Scale::Log)),
            Quantity::ValidationLoss => (format!("Validation loss · {model}"), Axis::new("loss", Scale::Log)),
            Quantity::HitRate => ("Validation AccHR@20".to_owned(), Axis::new("AccHR@20, %", Scale::Linear)),
        };
        let baseline = self.progress.baseline(self.board).filter(|_| quantity == Quantity::HitRate);
        let rule = |row: &Showing| {
            let label = self.labels[row.entrant].at(Brevity::Differences).to_owned();
            let value = 100.0 * row.validation?;
            Some(Rule { label: format!("{label} {value:.1}"), value })
        };
        let ends = (*view.epochs.start() as f64 - 1.0, *view.epochs.end() as f64);
        Chart {
            title: format!("{title} · {}", stage_name(self.watcher, self.board)),
            x: Axis { ends: Some(ends), ..Axis::new("epoch", Scale::Counts) },
            y,
            rule: baseline.and_then(rule),
            ..Chart::default()
        }
    }
}

/// Each fit's score against its value of one option.
pub fn option_chart(effect: &OptionEffect) -> Chart {
    let title = format!("{} of {} explains {:.0}%", effect.option, effect.model, 100.0 * effect.share);
    let score = Axis::new("validation AccHR@20, %", Scale::Linear);
    let numbers: Option<Vec<f64>> = effect
        .fits
        .iter()
        .map(|(value, _)| value.parse().ok().filter(|number: &f64| number.is_finite()))
        .collect();
    let mut points = Vec::new();
    let (x, y) = if let Some(numbers) = numbers {
        points.extend(numbers.iter().zip(&effect.fits).map(|(&x, (_, score))| Point::at(x, 100.0 * score)));
        let is_wide = numbers[numbers.len() - 1] >= 10.0 * numbers[0];
        (Axis::new(&effect.option, if is_wide { Scale::Log } else { Scale::Linear }), score)
    } else {
        let mut names = Vec::new();
        for alike in effect.fits.chunk_by(|a, b| a.0 == b.0) {
            points.extend(alike.iter().map(|(_, score)| Point::at(100.0 * score, names.len() as f64)));
            names.push(ArmLabel::plain(&alike[0].0));
        }
        (score, Axis::new("", Scale::Names(names)))
    };
    let series = vec![Series { place: 1, mark: Mark::Dots, points, ..Series::default() }];
    Chart { title, x, y, series, ..Chart::default() }
}
