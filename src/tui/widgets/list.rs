//! Rows of which one is selected, in ratatui's list or table. Only those in view are made, since a
//! ranking may have a million.

use std::ops::Range;

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Cell, HighlightSpacing, List, ListState, Row, Table, TableState};

use super::table_text::{SPACING, column_widths};
use crate::core::present::DisplayTable;
use crate::tui::theme::{Colour, Theme};

const PAGE: usize = 10;
const MARKER: &str = "▸ ";

/// Where a key moves a selection among `count` items; `None` for any other key.
pub fn moved(index: usize, key: KeyCode, count: usize) -> Option<usize> {
    let next = match key {
        KeyCode::Up => index.saturating_sub(1),
        KeyCode::Down => index + 1,
        KeyCode::PageUp => index.saturating_sub(PAGE),
        KeyCode::PageDown => index + PAGE,
        KeyCode::Home => 0,
        KeyCode::End => count,
        _ => return None,
    };
    Some(next.min(count.checked_sub(1)?))
}

/// It remembers where its rows were drawn, for the mouse.
#[derive(Default)]
pub struct ListView {
    area: Rect,
    first: usize,
}

impl ListView {
    /// Scrolls no further than it must to show the selection, and returns the rows in view.
    fn scroll(&mut self, area: Rect, count: usize, selected: Option<usize>) -> Range<usize> {
        let height = usize::from(area.height.max(1));
        self.area = area;
        self.first = self.first.min(count.saturating_sub(height));
        if let Some(selected) = selected.filter(|&selected| selected < count) {
            self.first = self.first.clamp((selected + 1).saturating_sub(height), selected);
        }
        self.first..count.min(self.first + height)
    }

    pub fn draw<'a, T>(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        items: &'a [T],
        selected: Option<usize>,
        theme: Theme,
        line: impl Fn(&'a T) -> Line<'a>,
    ) {
        let shown = self.scroll(area, items.len(), selected);
        let mut state = ListState::default().with_selected(place_in(&shown, selected));
        let list = List::new(items[shown].iter().map(line))
            .highlight_symbol(Span::styled(MARKER, theme.accent))
            .highlight_spacing(HighlightSpacing::Always)
            .highlight_style(Style::new().bold());
        frame.render_stateful_widget(list, area, &mut state);
    }

    /// `colour` takes a row's and a column's place. A column that does not fit is left out, since part
    /// of a number would mislead.
    pub fn draw_table(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        table: &DisplayTable,
        selected: Option<usize>,
        theme: Theme,
        colour: impl Fn(usize, usize) -> Colour,
    ) {
        let below_header = Rect { y: area.y + 1, height: area.height.saturating_sub(1), ..area };
        let shown = self.scroll(below_header, table.rows.len(), selected);
        let mut state = TableState::default().with_selected(place_in(&shown, selected));
        let mut widths = Vec::new();
        let mut room = usize::from(area.width);
        for width in column_widths(table) {
            if width + SPACING > room && !widths.is_empty() {
                break;
            }
            room = room.saturating_sub(width + SPACING);
            widths.push(Constraint::Length(width as u16));
        }
        let cell = |column: usize, text: &str, colour: Colour| {
            let line = Line::styled(text.to_owned(), colour);
            Cell::new(if table.columns[column].is_numeric { line.right_aligned() } else { line })
        };
        let columns = 0..widths.len();
        let header =
            Row::new(columns.clone().map(|column| cell(column, &table.columns[column].header, theme.dim)));
        let rows = shown.map(|row| {
            Row::new(
                columns.clone().map(|column| cell(column, &table.rows[row][column], colour(row, column))),
            )
        });
        let widget = Table::new(rows, widths)
            .header(header)
            .column_spacing(SPACING as u16)
            .highlight_symbol(Span::styled(MARKER, theme.accent))
            .highlight_spacing(HighlightSpacing::Always)
            .row_highlight_style(Style::new().bold());
        frame.render_stateful_widget(widget, area, &mut state);
    }

    /// The row at that place, if the list still has it. `count` is its length now, not when it was drawn.
    pub fn hit(&self, at: Position, count: usize) -> Option<usize> {
        if !self.area.contains(at) {
            return None;
        }
        Some(self.first + usize::from(at.y - self.area.y)).filter(|&index| index < count)
    }
}

fn place_in(shown: &Range<usize>, selected: Option<usize>) -> Option<usize> {
    selected.filter(|selected| shown.contains(selected)).map(|selected| selected - shown.start)
}
