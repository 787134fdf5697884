//! Drawing the ranking on the map, and one site's evidence.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::Map;
use super::risk_map::{CRASH_KEY, MapLayers, RiskMap, draw_close_view};
use super::streets::band_styles;
use crate::core::present::{
    band_names, crashes_table, duration, headline, rate, site_lines, site_name, surroundings, years_table,
};
use crate::core::ranking::{BANDS, Row};
use crate::tui::Theme;
use crate::tui::state::State;
use crate::tui::widgets::{
    cut, draw_empty, draw_footnote, fitted, panel, table_lines, wrapped, wrapped_lines,
};

const MOST_CRASHES_LISTED: usize = 500;
/// That of the table of years.
const EVIDENCE_WIDTH: u16 = 42;

fn title_of(row: &Row, area: Rect) -> String {
    cut(&format!("{}. {}", row.rank, site_name(row)), area.width.saturating_sub(4).into())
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
        if self.shows_evidence {
            return self.draw_evidence(frame, area, &map, theme);
        }
        let side_width = (area.width * 2 / 5).min(56);
        let [main, side] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(side_width)]).areas(area);
        let [list, site] = Layout::vertical([Constraint::Fill(1), Constraint::Length(13)]).areas(side);
        let title = waiting.unwrap_or(format!("{} · {}", dataset.name, map.ranking.options.arm));
        self.draw_network(frame, main, &map, &title, theme);
        self.draw_sites(frame, list, &map, theme);
        let row = map.row(self.selected);
        let inner = panel(frame, site, &title_of(row, site), theme);
        frame.render_widget(
            Paragraph::new(wrapped_lines(&site_lines(&map.ranking, row), inner.width, theme.text, theme)),
            inner,
        );
        draw_footnote(frame, site, "enter for its crashes", theme.dim);
    }

    fn draw_network(&mut self, frame: &mut Frame, area: Rect, map: &RiskMap, title: &str, theme: Theme) {
        let inner = panel(frame, area, title, theme);
        let [held_out, in_sample] = headline(&map.ranking);
        let headline = if inner.height > 24 { format!("{held_out} {in_sample}") } else { held_out };
        let sentences = wrapped(&headline, inner.width.into());
        let heights =
            [Constraint::Fill(1), Constraint::Length(1), Constraint::Length(sentences.len().min(4) as u16)];
        let [network, legend, below] = Layout::vertical(heights).areas(inner);
        self.camera.area = network;
        let layers = MapLayers {
            bands: BANDS - self.hidden_bands,
            has_crashes: self.has_crashes,
            selected: map.row(self.selected),
        };
        map.draw(frame.buffer_mut(), &self.camera, &layers, theme);

        let mut key = Line::default();
        for (name, style) in
            band_names(&map.ranking).iter().zip(band_styles(theme)).take(layers.bands.min(BANDS - 1))
        {
            key.push_span(Span::styled(format!("━ {name} "), style));
        }
        if self.has_crashes {
            key.push_span(Span::styled("· crash", theme.good));
        }
        frame.render_widget(key, legend);
        frame.render_widget(Paragraph::new(sentences.join("\n")).style(theme.dim), below);
        draw_footnote(frame, area, &self.camera.width_text(map.streets.bounds), theme.dim);
    }

    fn draw_sites(&mut self, frame: &mut Frame, area: Rect, map: &RiskMap, theme: Theme) {
        let options = &map.ranking.options;
        let title = cut(
            &format!("{} · {}", options.unit.name(), options.counted()),
            area.width.saturating_sub(4).into(),
        );
        let inner = panel(frame, area, &title, theme);
        draw_footnote(
            frame,
            area,
            &options.order().replace(&format!(" {}", options.counted()), "").replace("for each", "per"),
            theme.dim,
        );
        let width = usize::from(inner.width).saturating_sub(9);
        self.list.draw(frame, inner, &map.ranking.rows, Some(self.selected), theme, |row| {
            let label = fitted(&cut(&format!("{} {}", row.rank, site_name(row)), width), width);
            Line::raw(format!("{label} {:>6}", rate(row.score)))
        });
    }

    fn draw_evidence(&mut self, frame: &mut Frame, area: Rect, map: &RiskMap, theme: Theme) {
        let ranking = &map.ranking;
        let row = map.row(self.selected);
        let side_width = (area.width * 2 / 5).clamp(EVIDENCE_WIDTH, 60).min(area.width * 3 / 5);
        let [main, side] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(side_width)]).areas(area);
        let inner =
            panel(frame, main, &format!("Crashes since {}", ranking.headline.in_sample_period.first), theme);
        let key = wrapped(CRASH_KEY, inner.width.into());
        let [network, legend] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(key.len() as u16)]).areas(inner);
        self.camera.area = network;
        draw_close_view(frame.buffer_mut(), &map.streets, &self.camera, ranking, row, theme);
        frame.render_widget(Paragraph::new(key.join("\n")).style(theme.dim), legend);
        draw_footnote(frame, main, &self.camera.width_text(surroundings(ranking, row)), theme.dim);

        let inner = panel(frame, side, &title_of(row, side), theme);
        let mut lines = wrapped_lines(&site_lines(ranking, row), inner.width, theme.text, theme);
        lines.push(Line::default());
        let tables = [years_table(&ranking.years_at(row)), crashes_table(ranking, row, MOST_CRASHES_LISTED)];
        lines.extend(table_lines(&tables, inner.width, theme));
        self.scroll.draw(frame, inner, &lines, theme);
    }
}
