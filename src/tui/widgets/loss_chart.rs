//! Training loss by epoch, over seeds.

use std::ops::Range;

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::Line;

use super::Dots;
use super::buckets::{Bucket, buckets};
use super::text::draw_notice;
use crate::core::present::counted;
use crate::core::stats::{quantile, range};
use crate::tui::Theme;
use crate::tui::keymap::{Keymap, Keys};

const SMOOTHING: [f32; 4] = [0.0, 0.6, 0.9, 0.99];
const FEWEST_EPOCHS_IN_VIEW: usize = 8;

#[derive(Default)]
pub struct LossChart {
    is_linear: bool,
    shows_each_seed: bool,
    smoothing: usize,
    /// Each step halves the epochs in view.
    zoom: u32,
    /// An epoch, counted from zero.
    cursor: Option<usize>,
    /// These three are as last drawn.
    plot: Rect,
    epochs_in_view: Range<usize>,
    latest_epoch: usize,
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    quantile(&values, 0.5)
}

impl LossChart {
    /// `this` finds the chart within its screen.
    pub fn add_keys<'a, S: 'a>(&self, keys: &mut Keymap<'a, S>, this: fn(&mut S) -> &mut Self) {
        keys.change(Keys::sideways(), "cursor", move |screen, key| this(screen).move_cursor(key));
        keys.change(Keys::chars("+ -", "+=-"), "zoom", move |screen, key| this(screen).zoom(key));
        keys.change('s', "smooth", move |screen, _| {
            let chart = this(screen);
            chart.smoothing = (chart.smoothing + 1) % SMOOTHING.len();
        });
        keys.change('b', "band or lines", move |screen, _| this(screen).shows_each_seed ^= true);
        keys.change('y', "log axis", move |screen, _| this(screen).is_linear ^= true);
        if self.cursor.is_some() || self.zoom > 0 {
            keys.change(Keys::escape(), "whole chart", move |screen, _| {
                this(screen).cursor = None;
                this(screen).zoom = 0;
            });
        }
    }

    fn move_cursor(&mut self, key: KeyCode) {
        let step = (self.epochs_in_view.len() / usize::from(self.plot.width.max(1))).max(1);
        self.cursor = Some(match (key, self.cursor) {
            (KeyCode::Left, Some(cursor)) => cursor.saturating_sub(step),
            (KeyCode::Left, None) => self.latest_epoch,
            (_, Some(cursor)) => (cursor + step).min(self.latest_epoch),
            (_, None) => self.epochs_in_view.start,
        });
    }

    fn zoom(&mut self, key: KeyCode) {
        if key == KeyCode::Char('-') {
            self.zoom = self.zoom.saturating_sub(1);
        } else if self.epochs_in_view.len() >= 2 * FEWEST_EPOCHS_IN_VIEW {
            self.zoom += 1;
        }
    }

    pub fn click(&mut self, at: Position) {
        if self.plot.contains(at) {
            let along =
                self.epochs_in_view.len() * usize::from(at.x - self.plot.x) / usize::from(self.plot.width);
            self.cursor = Some((self.epochs_in_view.start + along).min(self.latest_epoch));
        }
    }

    /// Zoomed in, the view moves by half its width, and only when the cursor or the training leaves it.
    fn in_view(&self, epochs: usize, latest: usize) -> Range<usize> {
        let length = (epochs >> self.zoom.min(20)).max(FEWEST_EPOCHS_IN_VIEW).min(epochs);
        let focus = self.cursor.unwrap_or(latest);
        let half = (length / 2).max(1);
        let start = (focus.saturating_sub(half / 2) / half * half).min(epochs - length);
        start..start + length
    }

    /// Round figures, so that a new low seldom moves what is drawn.
    fn bounds(low: f64, high: f64) -> (f64, f64) {
        let unit = 2f64.powf(((high - low).max(1e-9) / 4.0).log2().ceil());
        ((low / unit).floor() * unit, ((high / unit).floor() + 1.0) * unit)
    }

    /// `series` has each seed's losses so far.
    pub fn draw(&mut self, frame: &mut Frame, area: Rect, series: &[&[f32]], epochs: usize, theme: Theme) {
        let [caption, body, below] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)]).areas(area);
        let [labels, plot] = Layout::horizontal([Constraint::Length(8), Constraint::Fill(1)]).areas(body);
        let latest = series.iter().map(|losses| losses.len()).max().unwrap_or(0).saturating_sub(1);
        self.cursor = self.cursor.map(|cursor| cursor.min(latest));
        let shown = self.in_view(epochs, latest);
        let across = 2 * usize::from(plot.width.max(1));
        let size = shown.len().div_ceil(across).max(1);
        let seeds: Vec<_> = series
            .iter()
            .map(|losses| buckets(losses, shown.clone(), size, SMOOTHING[self.smoothing]))
            .collect();
        self.plot = plot;
        self.epochs_in_view = shown.clone();
        self.latest_epoch = latest;

        // A likelihood's density can pass one, and its loss fall below zero.
        let extremes = || seeds.iter().flatten().flatten().flat_map(|bucket| [bucket.low, bucket.high]);
        let is_log = !self.is_linear && extremes().all(|loss| loss > 0.0);
        let scaled = |loss: f32| if is_log { f64::from(loss).log10() } else { f64::from(loss) };
        let Some((low, high)) = range(extremes().map(scaled)).map(|(low, high)| Self::bounds(low, high))
        else {
            return draw_notice(
                frame,
                area,
                if series.is_empty() { "Waiting for the first epoch." } else { "No loss here is finite." },
                theme,
            );
        };
        let x = |epoch: usize| {
            (epoch - shown.start) as f32 * (across - 1) as f32 / (shown.len().max(2) - 1) as f32 + 0.5
        };
        let point = |column: usize, loss: f32| {
            [
                x(shown.start + column * size),
                ((high - scaled(loss)) / (high - low)) as f32 * (4.0 * f32::from(plot.height) - 0.01),
            ]
        };
        let mut dots = Dots::new(plot);
        let mut trace =
            |buckets: &[Option<Bucket>], style, joined: fn(&Bucket) -> Vec<f32>, is_filled: bool| {
                dots.begin(style);
                for (column, bucket) in
                    buckets.iter().enumerate().filter_map(|(column, bucket)| Some((column, (*bucket)?)))
                {
                    if is_filled {
                        dots.line(point(column, bucket.low), point(column, bucket.high));
                    }
                    let before = column
                        .checked_sub(1)
                        .and_then(|before| Some((before, buckets[before]?)))
                        .unwrap_or((column, bucket));
                    for (from, to) in joined(&before.1).into_iter().zip(joined(&bucket)) {
                        dots.line(point(before.0, from), point(column, to));
                    }
                }
            };
        if self.shows_each_seed || seeds.len() == 1 {
            for (seed, colour) in seeds.iter().zip(theme.series().into_iter().cycle()) {
                trace(seed, colour.into(), |bucket| vec![bucket.last], true);
            }
        } else {
            let band = |column: usize| {
                let here = || seeds.iter().filter_map(move |seed| *seed.get(column)?);
                let (low, high) = range(here().flat_map(|bucket| [bucket.low, bucket.high]).map(f64::from))?;
                Some(Bucket {
                    low: low as f32,
                    high: high as f32,
                    last: median(here().map(|bucket| bucket.last.into()).collect())? as f32,
                })
            };
            let band: Vec<_> = (0..shown.len().div_ceil(size)).map(band).collect();
            trace(&band, theme.dim.into(), |bucket| vec![bucket.low, bucket.high], true);
            trace(&band, theme.accent.into(), |bucket| vec![bucket.last], false);
        }
        for (cursor, row) in
            self.cursor.iter().flat_map(|&cursor| (0..plot.height).map(move |row| (cursor, row)))
        {
            dots.mark(frame.buffer_mut(), [x(cursor), 4.0 * f32::from(row)], '┊', theme.warning.into());
        }
        dots.render(frame.buffer_mut());
        for epoch in series
            .iter()
            .filter_map(|losses| losses.iter().position(|loss| !loss.is_finite()))
            .filter(|epoch| shown.contains(epoch))
        {
            dots.mark(frame.buffer_mut(), [x(epoch), 0.0], '✕', theme.bad.into());
        }

        for (index, row) in labels
            .rows()
            .enumerate()
            .filter(|(index, _)| [0, labels.height / 2, labels.height - 1].contains(&(*index as u16)))
        {
            let y = high - (high - low) * index as f64 / f64::from(labels.height.max(2) - 1);
            frame.render_widget(
                Line::styled(format!("{:.1e}", if is_log { 10f64.powf(y) } else { y }), theme.dim),
                row,
            );
        }
        frame.render_widget(Line::styled(format!("{:8}{}", "", shown.start + 1), theme.dim), below);
        frame.render_widget(Line::styled(shown.end.to_string(), theme.dim).right_aligned(), below);
        frame.render_widget(
            Line::styled(
                self.caption(series, is_log),
                if self.cursor.is_some() { theme.warning } else { theme.dim },
            )
            .right_aligned(),
            caption,
        );
    }

    fn caption(&self, series: &[&[f32]], is_log: bool) -> String {
        if let Some(epoch) = self.cursor {
            let values: Vec<f64> = series
                .iter()
                .filter_map(|losses| losses.get(epoch))
                .map(|&loss| f64::from(loss))
                .filter(|loss| loss.is_finite())
                .collect();
            let ends = range(values.iter().copied())
                .filter(|_| values.len() > 1)
                .map_or(String::new(), |(low, high)| format!(" ({low:.2e} to {high:.2e})"));
            return format!("epoch {}: {:.3e}{ends}", epoch + 1, median(values).unwrap_or(f64::NAN));
        }
        let mut parts = vec![counted(series.len(), "seed")];
        if !self.shows_each_seed && series.len() > 1 {
            parts.push("range, median".to_owned());
        }
        if self.smoothing > 0 {
            parts.push(format!("smooth {}", SMOOTHING[self.smoothing]));
        }
        if is_log {
            parts.push("log".to_owned());
        }
        parts.extend(series.last().map(|losses| format!("epoch {}", losses.len())));
        parts.join(" · ")
    }
}
