//! A [`Chart`] of an analysis, on a screen or as text.

use ratatui::buffer::Buffer;
use ratatui::layout::{Alignment, Constraint, Layout, Rect};
use ratatui::symbols::Marker;
use ratatui::text::{Line, Span};
use ratatui::widgets::{self, Axis, Dataset, GraphType, Paragraph, Widget, Wrap};

use crate::core::present::Chart;
use crate::core::stats::range;
use crate::core::writing::printable;
use crate::tui::Theme;

const TEXT_SIZE: Rect = Rect::new(0, 0, 78, 20);

/// Each line has a letter along it, so that colour is not needed to tell them apart.
pub fn draw_chart(buffer: &mut Buffer, area: Rect, chart: &Chart, theme: Theme) {
    let scaled =
        |points: &Vec<(f64, f64)>| points.iter().map(|&(x, y)| (x.ln(), 100.0 * y)).collect::<Vec<_>>();
    let lines: Vec<_> = chart.lines.iter().map(|(_, points)| scaled(points)).collect();
    let top = range(lines.iter().flatten().map(|point| point.1))
        .map_or(100.0, |(_, high)| (high / 20.0).ceil().max(1.0) * 20.0);
    let (left, right) = range(chart.ticks.iter().map(|(x, _)| x.ln())).unwrap_or_default();
    let marks = || ('a'..='z').cycle().zip(theme.series().into_iter().cycle());
    let curves = lines.iter().zip(marks()).map(|(points, (_, colour))| {
        Dataset::default().marker(Marker::Braille).graph_type(GraphType::Line).style(colour).data(points)
    });
    let letters = lines.iter().zip(marks()).enumerate().filter(|(_, (points, _))| !points.is_empty()).map(
        |(index, (points, (letter, colour)))| {
            Dataset::default()
                .marker(Marker::Custom(letter))
                .style(colour)
                .data(&points[(3 + index % 8).min(points.len() - 1)..][..1])
        },
    );
    let names = chart.lines.iter().zip(marks()).map(|((name, _), (letter, colour))| {
        Span::styled(format!("{letter}\u{a0}{}  ", printable(name)), colour)
    });
    let legend: Line = names.collect();
    let legend_height = (legend.width() as u16).div_ceil(area.width.max(1)).min(area.height / 3);
    let [plot, below] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(legend_height)]).areas(area);
    let y_labels = [0.0, top / 2.0, top].map(|y| format!("{y:.0}%"));
    widgets::Chart::new(curves.chain(letters).collect())
        .x_axis(
            Axis::default()
                .bounds([left, right])
                .labels(chart.ticks.iter().map(|(_, label)| label.as_str()))
                .style(theme.dim),
        )
        .y_axis(
            Axis::default()
                .bounds([0.0, top])
                .labels(y_labels)
                .labels_alignment(Alignment::Right)
                .style(theme.dim),
        )
        .render(plot, buffer);
    Paragraph::new(legend).wrap(Wrap { trim: true }).render(below, buffer);
}

pub fn chart_as_text(chart: &Chart) -> String {
    let mut buffer = Buffer::empty(TEXT_SIZE);
    draw_chart(&mut buffer, TEXT_SIZE, chart, Theme::default());
    crate::tui::capabilities::Capabilities::detect().adapt(&mut buffer);
    let rows = buffer
        .content
        .chunks(TEXT_SIZE.width.into())
        .map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>());
    [printable(&chart.title)].into_iter().chain(rows).map(|row| row.trim_end().to_owned() + "\n").collect()
}
