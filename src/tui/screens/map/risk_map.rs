//! A ranking made ready to draw.

use std::sync::Arc;

use ratatui::buffer::Buffer;

use super::streets::{Camera, Streets, band_styles};
use crate::core::present::risk_bands;
use crate::core::ranking::{Ranking, Row};
use crate::tui::Theme;

pub struct RiskMap {
    pub ranking: Arc<Ranking>,
    pub streets: Streets,
    crashes: Vec<[f32; 2]>,
}

/// What is drawn of it.
pub struct MapLayers<'a> {
    /// How many bands of risk, from the highest.
    pub bands: usize,
    pub has_crashes: bool,
    pub selected: &'a Row,
}

impl RiskMap {
    pub fn new(ranking: Ranking) -> Self {
        let recent = ranking.segments.all_crashes(ranking.headline.in_sample_period);
        Self {
            streets: Streets::new(
                &ranking.segments.dataset.network,
                risk_bands(&ranking).into_iter().map(usize::from),
            ),
            crashes: recent.iter().map(|crash| [crash.position.x as f32, crash.position.y as f32]).collect(),
            ranking: Arc::new(ranking),
        }
    }

    /// The last, for a place past the end. A ranking is never empty.
    pub fn row(&self, place: usize) -> &Row {
        &self.ranking.rows[place.min(self.ranking.rows.len() - 1)]
    }

    pub fn draw(&self, buffer: &mut Buffer, camera: &Camera, layers: &MapLayers, theme: Theme) {
        let mut sheet = self.streets.draw(camera, &band_styles(theme)[..layers.bands]);
        sheet.dots.begin(theme.good.into());
        if layers.has_crashes {
            for &[x, y] in &self.crashes {
                sheet.line([x, y, x, y]);
            }
        }
        sheet.dots.begin(theme.text.bold());
        let site = &layers.selected.site;
        for &link in &site.links {
            sheet.trace(&self.ranking.segments.dataset.network.link(link as usize).geometry);
        }
        sheet.dots.render(buffer);
        sheet.dots.mark(buffer, sheet.dot_at(site.centre), '◆', theme.text.bold());
    }
}
