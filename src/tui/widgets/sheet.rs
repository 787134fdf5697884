//! A [`Sheet`] as lines, or as a table with a selection.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::List;
use super::list::MARKER_WIDTH;
use crate::core::present::Sheet;
use crate::tui::Theme;

const SPACING: usize = 2;

fn widths(sheet: &Sheet) -> Vec<usize> {
    let texts =
        |index: usize| sheet.rows.iter().map(move |row| &row[index]).chain([&sheet.columns[index].name]);
    (0..sheet.columns.len())
        .map(|index| texts(index).map(|text| Span::raw(text).width()).max().unwrap_or(0).min(1000))
        .collect()
}

/// The width that it needs with a selection marker.
pub(super) fn full_width(sheet: &Sheet) -> usize {
    widths(sheet).iter().map(|width| width + SPACING).sum()
}

/// `style` takes a column's name.
fn line<'a>(
    sheet: &Sheet,
    widths: &[usize],
    cells: impl Iterator<Item = &'a String>,
    style: impl Fn(&str) -> Style,
) -> Line<'static> {
    let span = |((text, column), width): ((&String, &crate::core::present::Column), &usize)| {
        let (padding, gap) = (" ".repeat(width.saturating_sub(Span::raw(text).width())), " ".repeat(SPACING));
        Span::styled(
            if column.is_numeric { format!("{padding}{text}{gap}") } else { format!("{text}{padding}{gap}") },
            style(&column.name),
        )
    };
    let mut line: Line = cells.zip(&sheet.columns).zip(widths).map(span).collect();
    line.spans
        .last_mut()
        .into_iter()
        .for_each(|last| last.content = last.content.trim_end().to_owned().into());
    line
}

fn header(sheet: &Sheet, widths: &[usize], theme: Theme) -> Line<'static> {
    line(sheet, widths, sheet.columns.iter().map(|column| &column.name), |_| theme.dim.into())
}

/// Each sheet's title, table and wrapped notes, with an empty line between sheets.
pub fn sheet_lines(sheets: &[Sheet], width: u16, theme: Theme) -> Vec<Line<'static>> {
    let lines = |sheet: &Sheet| {
        let (widths, mut lines) = (widths(sheet), Vec::new());
        lines.extend((!sheet.title.is_empty()).then(|| Line::styled(sheet.title.clone(), theme.text.bold())));
        lines.extend(sheet.has_header().then(|| header(sheet, &widths, theme)));
        lines.extend(sheet.rows.iter().map(|row| line(sheet, &widths, row.iter(), |_| theme.text.into())));
        let notes = sheet.notes.iter().flat_map(|note| textwrap::wrap(note, usize::from(width.max(1))));
        lines.extend(notes.map(|part| Line::styled(part.into_owned(), theme.dim)));
        lines
    };
    sheets.iter().map(lines).filter(|lines| !lines.is_empty()).collect::<Vec<_>>().join(&Line::default())
}

pub fn draw_sheet(
    frame: &mut Frame,
    area: Rect,
    sheet: &Sheet,
    selection: (&mut List, Option<usize>),
    theme: Theme,
) {
    draw_styled(frame, area, sheet, selection, theme, |_, _| theme.text.into());
}

/// `style` takes a row's number and a column's name.
pub(super) fn draw_styled(
    frame: &mut Frame,
    area: Rect,
    sheet: &Sheet,
    (list, selected): (&mut List, Option<usize>),
    theme: Theme,
    style: impl Fn(usize, &str) -> Style,
) {
    let (widths, [top, rows]) =
        (widths(sheet), Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area));
    let [_, names] = Layout::horizontal([Constraint::Length(MARKER_WIDTH), Constraint::Fill(1)]).areas(top);
    frame.render_widget(header(sheet, &widths, theme), names);
    list.draw(frame, rows, (selected, sheet.rows.len()), theme, |row| {
        line(sheet, &widths, sheet.rows[row].iter(), |column| style(row, column))
    });
}
