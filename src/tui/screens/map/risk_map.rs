//! A ranking made ready to draw, and one site's crashes on it.

use std::collections::BTreeMap;
use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::streets::{Camera, Sheet, Streets, band_styles, ring};
use crate::core::dataset::Severity;
use crate::core::present::{link_bands, surroundings};
use crate::core::ranking::{BANDS, Ranking, Row};
use crate::tui::Theme;
use crate::tui::widgets::as_text;

pub const CRASH_KEY: &str = "✕ fatal ▲ serious ● other 2-9 several";
const TEXT_SIZE: Rect = Rect::new(0, 0, 78, 22);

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

fn streets_of(ranking: &Ranking) -> Streets {
    let mut streets = Streets::new(&ranking.segments.dataset.network, link_bands(ranking));
    if let Some(radius) = ranking.options.junction_radius {
        for row in ranking.rows.iter().take_while(|row| row.band < BANDS - 1) {
            streets.add_ring(row.site.centre, radius, row.band);
        }
    }
    streets
}

fn trace_site(sheet: &mut Sheet, ranking: &Ranking, row: &Row, style: Style) {
    let network = &ranking.segments.dataset.network;
    sheet.dots.begin(style);
    for link in ranking.links_within(row) {
        sheet.trace(&network.link(link).geometry);
    }
    if let (Some(radius), [_]) = (ranking.options.junction_radius, &row.site.nodes[..]) {
        sheet.trace(&ring(row.site.centre, radius));
    }
}

/// The site among plain streets, with its crashes of the years that are counted.
pub fn draw_close_view(
    buffer: &mut Buffer,
    streets: &Streets,
    camera: &Camera,
    ranking: &Ranking,
    row: &Row,
    theme: Theme,
) {
    let bounds = surroundings(ranking, row);
    let mut sheet = streets.draw_plain(camera, bounds, theme.border.into());
    trace_site(&mut sheet, ranking, row, theme.accent.into());
    sheet.dots.render(buffer);
    let mut marks: BTreeMap<(u16, u16), (u32, Severity)> = BTreeMap::new();
    for crash in ranking.crashes_at(row).filter(|crash| ranking.headline.in_sample_period.contains(crash.day))
    {
        if let Some(cell) = sheet.cell_at(crash.position, camera.area) {
            let (count, worst) = marks.entry(cell.into()).or_insert((0, Severity::Slight));
            *count += 1;
            *worst = crash.casualties.worst().unwrap_or(Severity::Slight).min(*worst);
        }
    }
    for (cell, (count, worst)) in marks {
        let (symbol, colour) = match worst {
            Severity::Fatal => ('✕', theme.bad),
            Severity::Serious => ('▲', theme.warning),
            Severity::Slight | Severity::Ungraded => ('●', theme.text),
        };
        let symbol = if count == 1 || worst == Severity::Fatal {
            symbol
        } else {
            char::from_digit(count, 10).unwrap_or('+')
        };
        buffer[cell].set_char(symbol).set_style(colour.bold());
    }
    let weight = |link: usize| if row.site.links.contains(&(link as u32)) { 20.0 } else { 1.0 };
    sheet.name_streets(
        buffer,
        camera.area,
        &ranking.segments.dataset.network,
        camera.view(bounds),
        weight,
        theme.dim.into(),
    );
}

pub fn site_as_text(ranking: &Ranking, row: &Row) -> String {
    let mut buffer = Buffer::empty(TEXT_SIZE);
    let camera = Camera { viewport: None, area: TEXT_SIZE };
    let network = &ranking.segments.dataset.network;
    draw_close_view(
        &mut buffer,
        &Streets::new(network, std::iter::repeat(0)),
        &camera,
        ranking,
        row,
        Theme::default(),
    );
    let since = ranking.headline.in_sample_period.first;
    as_text(&format!("Since {since}, {}: {CRASH_KEY}", camera.width_text(surroundings(ranking, row))), buffer)
}

impl RiskMap {
    pub fn new(ranking: Ranking) -> Self {
        let recent = ranking.segments.all_crashes(ranking.headline.in_sample_period);
        Self {
            streets: streets_of(&ranking),
            crashes: recent.iter().map(|crash| [crash.position.x as f32, crash.position.y as f32]).collect(),
            ranking: Arc::new(ranking),
        }
    }

    /// The last, for a place past the end. A ranking is never empty.
    pub fn row(&self, place: usize) -> &Row {
        &self.ranking.rows[place.min(self.ranking.rows.len() - 1)]
    }

    pub fn draw(&self, buffer: &mut Buffer, camera: &Camera, layers: &MapLayers, theme: Theme) {
        let bounds = self.streets.bounds;
        let mut sheet = self.streets.draw(camera, bounds, &band_styles(theme)[..layers.bands]);
        sheet.dots.begin(theme.good.into());
        if layers.has_crashes {
            for &[x, y] in &self.crashes {
                sheet.line([x, y, x, y]);
            }
        }
        trace_site(&mut sheet, &self.ranking, layers.selected, theme.text.bold());
        sheet.dots.render(buffer);
        sheet.dots.mark(buffer, sheet.dot_at(layers.selected.site.centre), '◆', theme.text.bold());
        if camera.viewport.is_some() {
            let network = &self.ranking.segments.dataset.network;
            sheet.name_streets(buffer, camera.area, network, camera.view(bounds), |_| 1.0, theme.dim.into());
        }
    }
}
