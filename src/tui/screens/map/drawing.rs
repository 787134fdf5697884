//! Drawing the map screen.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::Map;
use super::risk_map::{MapLayers, RiskMap};
use super::streets::band_styles;
use crate::core::present::{RISK_BANDS, cross_streets, duration, headline, interval, rate, site_name};
use crate::core::ranking::Row;
use crate::tui::Theme;
use crate::tui::state::State;
use crate::tui::widgets::{draw_empty, draw_lines, fitted, panel};

fn details(row: &Row) -> Vec<(String, String)> {
    let ksi = row.ksi.map_or(String::new(), |ksi| format!(", {ksi} KSI"));
    let lines = [
        ("between", cross_streets(row)),
        ("record", format!("{} crashes{ksi}", row.crashes)),
        ("observed", format!("{} a year", rate(row.observed))),
        ("predicted", format!("{} for its kind", rate(row.predicted))),
        ("expected", format!("{}, excess {}", rate(row.expected), rate(row.excess()))),
        ("next year", interval(row)),
        ("why", row.why("\n")),
    ];
    lines
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(label, text)| (label.to_owned(), text))
        .collect()
}

impl Map {
    pub(super) fn draw_all(&mut self, frame: &mut Frame, area: Rect, state: &State) {
        let theme = state.theme;
        let Some(dataset) = state.dataset() else {
            return draw_empty(
                frame,
                area,
                "Map",
                "There is nothing to map yet.\nPress 1, then i to import a dataset.",
                theme,
            );
        };
        let waiting = self.job.busy_for().map(|time| format!("ranking {}… {}", dataset.name, duration(time)));
        let Some(map) = self.risk_map() else {
            let text = match (waiting, &self.shown) {
                (Some(waiting), _) => waiting,
                (None, Some((_, Err(reason)))) => format!("{reason}.\nPress 0 to go back to the defaults."),
                (None, _) => String::new(),
            };
            return draw_empty(frame, area, "Map", &text, theme);
        };
        let side_width = (area.width * 2 / 5).min(50);
        let [main, side] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(side_width)]).areas(area);
        let [list, site] = Layout::vertical([Constraint::Fill(1), Constraint::Length(13)]).areas(side);
        let title = waiting.unwrap_or(format!("{} · {}", dataset.name, map.ranking.options.arm));
        self.draw_network(frame, main, &map, &title, theme);
        self.draw_sites(frame, list, &map, theme);
        let row = map.row(self.selected);
        let inner = panel(frame, site, &format!("{}. {}", row.rank, site_name(row)), theme);
        draw_lines(frame, inner, &details(row), theme);
    }

    fn draw_network(&mut self, frame: &mut Frame, area: Rect, map: &RiskMap, title: &str, theme: Theme) {
        let inner = panel(frame, area, title, theme);
        let headline = headline(&map.ranking).join(" ");
        let sentences = textwrap::wrap(&headline, usize::from(inner.width.max(1)));
        let heights =
            [Constraint::Fill(1), Constraint::Length(1), Constraint::Length(sentences.len().min(4) as u16)];
        let [network, legend, below] = Layout::vertical(heights).areas(inner);
        self.camera.area = network;
        let layers = MapLayers {
            bands: RISK_BANDS.len() - self.hidden_bands,
            has_crashes: self.has_crashes,
            selected: map.row(self.selected),
        };
        map.draw(frame.buffer_mut(), &self.camera, &layers, theme);

        let mut key = Line::default();
        for ((_, name), style) in RISK_BANDS.iter().zip(band_styles(theme)).take(layers.bands.min(3)) {
            key.push_span(Span::styled(format!("━ {name} "), style));
        }
        if self.has_crashes {
            key.push_span(Span::styled("· crash", theme.good));
        }
        frame.render_widget(key, legend);
        if legend.width > 44 {
            let width = self.camera.width_text(map.streets.bounds);
            frame.render_widget(Line::from(Span::styled(width, theme.dim)).right_aligned(), legend);
        }
        frame.render_widget(Paragraph::new(sentences.join("\n")).style(theme.dim), below);
    }

    fn draw_sites(&mut self, frame: &mut Frame, area: Rect, map: &RiskMap, theme: Theme) {
        let options = &map.ranking.options;
        let rows = &map.ranking.rows;
        let per = if options.is_per_km() { "km" } else { "year" };
        let inner =
            panel(frame, area, &format!("{} · {} a {per}", options.unit.name(), options.counted()), theme);
        let width = usize::from(inner.width).saturating_sub(9);
        self.list.draw(frame, inner, rows, Some(self.selected), theme, |row| {
            let label = fitted(&format!("{} {}", row.rank, site_name(row)), width);
            Line::raw(format!("{label} {:>6}", rate(row.score)))
        });
    }
}
