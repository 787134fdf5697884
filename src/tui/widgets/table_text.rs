//! Tables as lines of text, so that several can scroll as one with their notes.

use std::collections::HashMap;

use ratatui::text::Line;

use super::text::width_of;
use crate::core::present::{ArmLabel, Brevity, DisplayTable};
use crate::tui::theme::{Colour, Theme};

pub(super) const SPACING: usize = 2;
const WIDEST_COLUMN: usize = 1000;

pub(super) fn column_widths(table: &DisplayTable) -> Vec<usize> {
    let widest = |column: usize| {
        let texts = table.rows.iter().map(|row| &row[column]).chain([&table.columns[column].header]);
        texts.map(|text| width_of(text)).max().unwrap_or(0).min(WIDEST_COLUMN)
    };
    (0..table.columns.len()).map(widest).collect()
}

fn aligned<'a>(
    table: &DisplayTable,
    widths: &[usize],
    entries: impl Iterator<Item = &'a String>,
    colour: Colour,
) -> Line<'static> {
    let mut line = String::new();
    for ((text, column), width) in entries.zip(&table.columns).zip(widths) {
        let padding = " ".repeat(width.saturating_sub(width_of(text)));
        line += &if column.is_numeric { format!("{padding}{text}") } else { format!("{text}{padding}") };
        line += &" ".repeat(SPACING);
    }
    Line::styled(line.trim_end().to_owned(), colour)
}

/// With each entry that is an arm's name as its label, within `width` if it can be.
pub fn relabelled(table: &DisplayTable, labels: &HashMap<String, ArmLabel>, width: usize) -> DisplayTable {
    let brevity = Brevity::within(labels.values(), width);
    let mut table = table.clone().with_best_starred();
    for column in table.arm_columns() {
        for row in &mut table.rows {
            if let Some(label) = labels.get(&row[column]) {
                row[column] = label.at(brevity).to_owned();
            }
        }
    }
    table
}

/// Each table's title, rows and wrapped notes, with an empty line between tables.
pub fn table_lines(tables: &[DisplayTable], width: u16, theme: Theme) -> Vec<Line<'static>> {
    let mut blocks = Vec::new();
    for table in tables {
        let widths = column_widths(table);
        let mut lines = Vec::new();
        if !table.title.is_empty() {
            lines.push(Line::styled(table.title.clone(), theme.text.bold()));
        }
        if table.has_header() {
            lines.push(aligned(table, &widths, table.columns.iter().map(|column| &column.header), theme.dim));
        }
        lines.extend(table.rows.iter().map(|row| aligned(table, &widths, row.iter(), theme.text)));
        for note in &table.notes {
            let parts = textwrap::wrap(note, usize::from(width.max(1)));
            lines.extend(parts.into_iter().map(|part| Line::styled(part.into_owned(), theme.dim)));
        }
        if !lines.is_empty() {
            blocks.push(lines);
        }
    }
    blocks.join(&Line::default())
}
