//! Which epochs the curves show, and how: the zoom, the cursor, smoothing and the scale.

use std::ops::RangeInclusive;

use crossterm::event::KeyCode;
use ratatui::layout::{Position, Rect};

use crate::core::progress::EpochView;
use crate::tui::keymap::{Keymap, Keys};

const SMOOTHING: [f32; 4] = [0.0, 0.6, 0.9, 0.99];
const FEWEST_IN_VIEW: usize = 8;
/// Presses of a key that take the cursor across a chart.
const CURSOR_STEPS: usize = 50;

#[derive(Default)]
pub struct EpochControls {
    pub is_linear: bool,
    pub shows_each_seed: bool,
    pub cursor: Option<usize>,
    smoothing: usize,
    /// Each step halves the epochs in view.
    zoom: u32,
    /// Each chart's plot, with its epochs and the latest that it has, as last drawn.
    drawn: Vec<(Rect, RangeInclusive<usize>, usize)>,
}

impl EpochControls {
    /// `this` finds them within their screen.
    pub fn add_keys<'a, S: 'a>(&self, keys: &mut Keymap<'a, S>, this: fn(&mut S) -> &mut Self) {
        keys.change(Keys::sideways(), "cursor", move |screen, key| this(screen).move_cursor(key));
        keys.change(Keys::chars("+ -", "+=-"), "zoom", move |screen, key| this(screen).zoom(key));
        keys.change('s', "smooth", move |screen, _| {
            let controls = this(screen);
            controls.smoothing = (controls.smoothing + 1) % SMOOTHING.len();
        });
        keys.change('b', "each seed", move |screen, _| this(screen).shows_each_seed ^= true);
        keys.change('y', "log axis", move |screen, _| this(screen).is_linear ^= true);
        if self.cursor.is_some() || self.zoom > 0 {
            keys.change(Keys::escape(), "whole chart", move |screen, _| {
                this(screen).cursor = None;
                this(screen).zoom = 0;
            });
        }
    }

    fn move_cursor(&mut self, key: KeyCode) {
        let Some((_, epochs, latest)) = self.drawn.first().cloned() else { return };
        let step = ((epochs.end() - epochs.start()) / CURSOR_STEPS).max(1);
        self.cursor = Some(match (key, self.cursor) {
            (KeyCode::Left, Some(cursor)) => cursor.min(latest).saturating_sub(step).max(1),
            (KeyCode::Left, None) => latest,
            (_, Some(cursor)) => (cursor + step).min(latest),
            (_, None) => *epochs.start(),
        });
    }

    fn zoom(&mut self, key: KeyCode) {
        if key == KeyCode::Char('-') {
            self.zoom = self.zoom.saturating_sub(1);
        } else if self
            .drawn
            .iter()
            .any(|(_, epochs, _)| epochs.end() + 1 - epochs.start() >= 2 * FEWEST_IN_VIEW)
        {
            self.zoom += 1;
        }
    }

    pub fn click(&mut self, at: Position) {
        if let Some((plot, epochs, latest)) = self.drawn.iter().find(|(plot, ..)| plot.contains(at)) {
            let along =
                (epochs.end() + 1 - epochs.start()) * usize::from(at.x - plot.x) / usize::from(plot.width);
            self.cursor = Some((epochs.start() + along).min(*latest));
        }
    }

    /// Of so many `epochs`. Zoomed in, it moves by half its width, and only when the cursor or the training leaves it.
    pub fn view(&self, epochs: usize, latest: usize, width: u16) -> EpochView {
        let length = (epochs >> self.zoom.min(20)).max(FEWEST_IN_VIEW).min(epochs);
        let focus = self.cursor.unwrap_or(latest).min(latest);
        let half = (length / 2).max(1);
        let before = (focus.saturating_sub(half / 2 + 1) / half * half).min(epochs - length);
        EpochView {
            epochs: before + 1..=before + length,
            columns: 2 * usize::from(width),
            smoothing: SMOOTHING[self.smoothing],
        }
    }

    pub fn begin_frame(&mut self) {
        self.drawn.clear();
    }

    pub fn note_drawn(&mut self, plot: Rect, view: &EpochView, latest: usize) {
        self.drawn.push((plot, view.epochs.clone(), latest));
    }
}
