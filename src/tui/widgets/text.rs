//! Panels, notices and labelled lines.

use std::borrow::Cow;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph};
use unicode_truncate::UnicodeTruncateStr;

use crate::core::writing::printable;
use crate::tui::capabilities::Capabilities;
use crate::tui::theme::{Colour, Theme};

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

/// Writes on the lower border of the panel that fills `area`, if there is room.
pub fn draw_footnote(frame: &mut Frame, area: Rect, text: &str, colour: Colour) {
    if !text.is_empty() && area.height > 1 && width_of(text) + 4 <= area.width.into() {
        let border = Rect { x: area.x + 1, y: area.bottom() - 1, width: area.width - 2, height: 1 };
        frame.render_widget(Line::from(Span::styled(format!(" {text} "), colour)).right_aligned(), border);
    }
}

/// As many panels of at least this size as fit, up to `most`, by rows. There is always one.
pub fn grid(area: Rect, least: Size, most: usize) -> Vec<Rect> {
    let fitting = |room: u16, each: u16| usize::from(room / each).max(1);
    let columns = fitting(area.width, least.width).min(most).max(1);
    let rows = fitting(area.height, least.height).min(most.div_ceil(columns)).max(1);
    let count = (columns * rows).min(most).max(1);
    let mut panels = Vec::new();
    for (index, &row) in Layout::vertical(vec![Constraint::Fill(1); rows]).split(area).iter().enumerate() {
        let across = (count - panels.len()).div_ceil(rows - index);
        panels.extend(Layout::horizontal(vec![Constraint::Fill(1); across]).split(row).iter());
    }
    panels
}

/// What an empty panel says.
pub fn draw_notice(frame: &mut Frame, area: Rect, text: &str, theme: Theme) {
    let lines: Vec<Line> = textwrap::wrap(text, usize::from(area.width)).into_iter().map(Line::raw).collect();
    let middle = area.centered_vertically(Constraint::Length(lines.len() as u16));
    frame.render_widget(Paragraph::new(lines).centered().style(theme.dim), middle);
}

/// A panel with nothing in it but what to do next.
pub fn draw_empty(frame: &mut Frame, area: Rect, title: &str, text: &str, theme: Theme) {
    let inner = panel(frame, area, title, theme);
    draw_notice(frame, inner, text, theme);
}

/// A hyphen is no place to break, since dates and arms have them.
pub fn wrapped(text: &str, width: usize) -> Vec<Cow<'_, str>> {
    textwrap::wrap(
        text,
        textwrap::Options::new(width.max(1)).word_splitter(textwrap::WordSplitter::NoHyphenation),
    )
}

/// Drops the end of a text that is too wide.
pub fn cut(text: &str, width: usize) -> String {
    if width_of(text) <= width {
        text.to_owned()
    } else {
        format!("{}…", text.unicode_truncate(width.saturating_sub(1)).0)
    }
}

/// Labels in one column, and wrapped values in the other.
pub fn wrapped_lines(
    lines: &[(String, String)],
    width: u16,
    colour: Colour,
    theme: Theme,
) -> Vec<Line<'static>> {
    let indent = lines.iter().map(|(label, _)| width_of(label)).max().unwrap_or(0) + 2;
    let rows = lines.iter().flat_map(|(label, value)| {
        let parts = wrapped(value, usize::from(width).saturating_sub(indent)).into_iter().enumerate();
        parts.map(move |(index, part)| {
            Line::from(vec![
                Span::styled(fitted(if index == 0 { label } else { "" }, indent), theme.dim),
                Span::styled(part.into_owned(), colour),
            ])
        })
    });
    rows.collect()
}

pub fn draw_lines(frame: &mut Frame, area: Rect, lines: &[(String, String)], theme: Theme) {
    frame.render_widget(Paragraph::new(wrapped_lines(lines, area.width, theme.text, theme)), area);
}

/// A drawing as lines under a title, for the command line.
pub fn as_text(title: &str, drawing: Buffer) -> String {
    let heading = Buffer::with_lines([printable(title)]);
    let mut text = String::new();
    for mut buffer in [heading, drawing] {
        Capabilities::detect().adapt(&mut buffer);
        for row in buffer.content.chunks(buffer.area.width.max(1).into()) {
            text += row.iter().map(|cell| cell.symbol()).collect::<String>().trim_end();
            text.push('\n');
        }
    }
    text
}

/// In a terminal's columns, of which some characters take two.
pub fn width_of(text: &str) -> usize {
    Span::raw(text).width()
}

/// Drops the middle of a text that is too wide, since arms differ at their ends.
pub fn clipped(text: &str, width: usize) -> String {
    if width_of(text) <= width {
        return text.to_owned();
    }
    let room = width.saturating_sub(1);
    let (head, head_width) = text.unicode_truncate(room / 3);
    format!("{head}…{}", text.unicode_truncate_start(room - head_width).0)
}

/// Clipped or padded to just this width.
pub fn fitted(text: &str, width: usize) -> String {
    let text = clipped(text, width);
    let padding = " ".repeat(width.saturating_sub(width_of(&text)));
    text + &padding
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_take_two_columns() {
        assert_eq!(
            [fitted("東京", 6), fitted("東京都千代田区", 8), fitted("abcdefghi", 7)],
            ["東京  ", "東…田区 ", "ab…fghi"]
        );
    }
}
