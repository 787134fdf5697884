//! A [`Sheet`] as a table.

use ratatui::Frame;
use ratatui::layout::{Alignment, Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Row, Table, TableState};

use crate::core::present::Sheet;
use crate::tui::Theme;

const SPACING: u16 = 2;
const MARKER: &str = "▸ ";

fn widths(sheet: &Sheet) -> Vec<u16> {
    let width = |index: usize| {
        sheet
            .rows
            .iter()
            .map(|row| &row[index])
            .chain([&sheet.columns[index].name])
            .map(|text| Line::raw(text).width())
            .max()
    };
    (0..sheet.columns.len()).map(|index| width(index).unwrap_or(0).min(1000) as u16).collect()
}

/// The width that it needs with a selection marker.
pub(super) fn full_width(sheet: &Sheet) -> u16 {
    widths(sheet).iter().map(|width| width + SPACING).sum()
}

pub fn draw_sheet(frame: &mut Frame, area: Rect, sheet: &Sheet, selected: Option<usize>, theme: Theme) {
    draw_styled(frame, area, sheet, selected, theme, |_, _| theme.text.into());
}

/// `style` takes a row's number and a column's name.
pub(super) fn draw_styled(
    frame: &mut Frame,
    area: Rect,
    sheet: &Sheet,
    selected: Option<usize>,
    theme: Theme,
    style: impl Fn(usize, &str) -> Style,
) {
    let alignment =
        |column: usize| if sheet.columns[column].is_numeric { Alignment::Right } else { Alignment::Left };
    let rows = sheet.rows.iter().enumerate().map(|(row, cells)| {
        let cell = |(column, text): (usize, &String)| {
            Line::styled(text.clone(), style(row, &sheet.columns[column].name)).alignment(alignment(column))
        };
        Row::new(cells.iter().enumerate().map(cell))
    });
    let header = Row::new(
        sheet
            .columns
            .iter()
            .enumerate()
            .map(|(index, column)| Line::raw(&column.name).alignment(alignment(index))),
    );
    let mut constraints: Vec<Constraint> = widths(sheet).into_iter().map(Constraint::Length).collect();
    // Text in the last column gives way before any figure does.
    if let (Some(last), Some(false)) =
        (constraints.last_mut(), sheet.columns.last().map(|column| column.is_numeric))
    {
        *last = Constraint::Fill(1);
    }
    let table = Table::new(rows, constraints).header(header.style(theme.dim)).column_spacing(SPACING);
    let table =
        table.highlight_symbol(Line::styled(MARKER, theme.accent)).row_highlight_style(Style::new().bold());
    frame.render_stateful_widget(table, area, &mut TableState::new().with_selected(selected));
}
