//! A ranking made ready to draw, and the part of it in view.

use std::sync::Arc;

use geo::{BoundingRect, Coord, LineString};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;

use crate::core::present::{RISK_BANDS, risk_bands};
use crate::core::ranking::{Ranking, Row};
use crate::tui::Theme;
use crate::tui::widgets::Dots;

pub struct RiskMap {
    pub ranking: Arc<Ranking>,
    /// The straight pieces of the links in each band of risk.
    pieces: Vec<Vec<[f32; 4]>>,
    crashes: Vec<[f32; 2]>,
    bounds: geo::Rect,
}

/// What is drawn of it.
pub struct MapLayers<'a> {
    /// How many bands of risk, from the highest.
    pub bands: usize,
    pub has_crashes: bool,
    pub selected: &'a Row,
}

#[derive(Clone, Copy)]
pub struct Viewport {
    pub centre: Coord,
    /// Metres for each braille dot, which is about square.
    pub scale: f64,
}

impl Viewport {
    pub fn place_at(self, area: Rect, at: Position) -> Coord {
        let across = 2.0 * (f64::from(at.x - area.x) + 0.5) - f64::from(area.width);
        let down = 4.0 * (f64::from(at.y - area.y) + 0.5) - 2.0 * f64::from(area.height);
        self.centre + Coord { x: across, y: -down } * self.scale
    }
}

pub fn band_styles(theme: Theme) -> [Style; 4] {
    // Weight tells the bands apart where colour cannot.
    [theme.bad.bold(), theme.warning.into(), theme.accent.into(), Style::from(theme.border).dim()]
}

fn piece(line: geo::Line) -> [f32; 4] {
    [line.start.x, line.start.y, line.end.x, line.end.y].map(|metres| metres as f32)
}

impl RiskMap {
    pub fn new(ranking: Ranking) -> Self {
        let network = &ranking.segments.dataset.network;
        let mut pieces = vec![Vec::new(); RISK_BANDS.len()];
        for (link, band) in network.links().zip(risk_bands(&ranking)) {
            pieces[usize::from(band)].extend(link.geometry.lines().map(piece));
        }
        let recent = ranking.segments.all_crashes(ranking.headline.in_sample_period);
        let bounds = network
            .links()
            .flat_map(|link| link.tips())
            .collect::<LineString>()
            .bounding_rect()
            .unwrap_or(geo::Rect::new((0.0, 0.0), (1.0, 1.0)));
        Self {
            crashes: recent.iter().map(|crash| [crash.position.x as f32, crash.position.y as f32]).collect(),
            ranking: Arc::new(ranking),
            pieces,
            bounds,
        }
    }

    /// The last, for a place past the end. A ranking is never empty.
    pub fn row(&self, place: usize) -> &Row {
        &self.ranking.rows[place.min(self.ranking.rows.len() - 1)]
    }

    pub fn whole(&self, area: Rect) -> Viewport {
        let scale = (self.bounds.width() / f64::from(2 * area.width.max(1)))
            .max(self.bounds.height() / f64::from(4 * area.height.max(1)));
        Viewport { centre: self.bounds.center(), scale: (1.03 * scale).max(1.0) }
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, view: Viewport, layers: &MapLayers, theme: Theme) {
        let mut dots = Dots::new(area);
        let per_metre = (1.0 / view.scale) as f32;
        let left = view.centre.x as f32 * per_metre - f32::from(area.width);
        let top = view.centre.y as f32 * per_metre + 2.0 * f32::from(area.height);
        let dot = |x: f32, y: f32| [x * per_metre - left, top - y * per_metre];
        for (pieces, style) in self.pieces.iter().zip(band_styles(theme)).take(layers.bands).rev() {
            dots.begin(style);
            for &[a, b, c, d] in pieces {
                dots.line(dot(a, b), dot(c, d));
            }
        }
        dots.begin(theme.good.into());
        if layers.has_crashes {
            for &[x, y] in &self.crashes {
                dots.line(dot(x, y), dot(x, y));
            }
        }
        dots.begin(theme.text.bold());
        let selected = layers.selected;
        let lines = selected
            .site
            .links
            .iter()
            .flat_map(|&link| self.ranking.segments.dataset.network.link(link as usize).geometry.lines());
        for [a, b, c, d] in lines.map(piece) {
            dots.line(dot(a, b), dot(c, d));
        }
        dots.render(buffer);
        dots.mark(
            buffer,
            dot(selected.site.centre.x as f32, selected.site.centre.y as f32),
            '◆',
            theme.text.bold(),
        );
    }
}
