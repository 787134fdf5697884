//! Panels, notices and labelled lines.

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Padding, Paragraph, Row, Table};

use crate::tui::Theme;

/// Draws the border and returns the room inside it.
pub fn panel(frame: &mut Frame, area: Rect, title: &str, theme: Theme) -> Rect {
    let title =
        Line::styled(format!(" {} ", clipped(title, area.width.saturating_sub(4).into())), theme.text.bold());
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(theme.border)
        .padding(Padding::horizontal(1))
        .title(title);
    let inner = block.inner(area);
    frame.render_widget(block.style(theme.text), area);
    inner
}

/// What an empty panel says.
pub fn draw_notice(frame: &mut Frame, area: Rect, text: &str, theme: Theme) {
    let lines: Vec<Line> = textwrap::wrap(text, usize::from(area.width)).into_iter().map(Line::raw).collect();
    let middle = area.centered_vertically(Constraint::Length(lines.len() as u16));
    frame.render_widget(Paragraph::new(lines).centered().style(theme.dim), middle);
}

/// Labels in one column, and wrapped values in the other.
pub fn draw_lines(frame: &mut Frame, area: Rect, lines: &[(String, String)], theme: Theme) {
    let label_width = lines.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0) as u16;
    let rows = lines.iter().flat_map(|(label, value)| {
        let ink = if label == "problem" { theme.bad } else { theme.text };
        let wrapped = textwrap::wrap(value, usize::from(area.width.saturating_sub(label_width + 2)))
            .into_iter()
            .enumerate();
        wrapped.map(move |(index, part)| {
            Row::new([Line::styled(if index == 0 { label } else { "" }, theme.dim), Line::styled(part, ink)])
        })
    });
    frame.render_widget(
        Table::new(rows, [Constraint::Length(label_width), Constraint::Fill(1)]).column_spacing(2),
        area,
    );
}

/// Drops the middle of a text that is too long, since arms differ at their ends.
pub fn clipped(text: &str, width: usize) -> String {
    let length = text.chars().count();
    if length <= width {
        return text.to_owned();
    }
    let head = width.saturating_sub(1) / 3;
    text.chars().take(head).chain(['…']).chain(text.chars().skip(length + head + 1 - width.max(1))).collect()
}
