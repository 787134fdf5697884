//! The paired table, with each interval drawn against zero.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::List;
use super::axis::Axis;
use super::sheet::{draw_styled, full_width};
use super::text::clipped;
use crate::core::analysis::{Comparison, Verdict};
use crate::core::present::{Column, Sheet};
use crate::core::stats::range;
use crate::tui::Theme;

const NARROWEST_PLOT: u16 = 11;
const WIDEST_PLOT: u16 = 51;
const NARROWEST_ARM: usize = 9;

pub fn draw_paired_table(
    frame: &mut Frame,
    area: Rect,
    mut sheet: Sheet,
    rows: &[Comparison],
    (list, selected): (&mut List, usize),
    theme: Theme,
) {
    let room = |sheet: &Sheet| i32::from(area.width) - full_width(sheet) as i32;
    if room(&sheet) < i32::from(NARROWEST_PLOT) + 2 {
        sheet.remove_column("baseline");
    }
    for (long, short) in [("difference", "diff"), ("Wilcoxon p", "Wilc p"), ("95% interval", "interval")] {
        if room(&sheet) < i32::from(NARROWEST_PLOT) + 2 {
            sheet
                .columns
                .iter_mut()
                .filter(|column| column.name == long)
                .for_each(|column| column.name = short.to_owned());
        }
    }
    let longest = rows.iter().map(|row| row.arm.chars().count()).max().unwrap_or(0);
    let arm_width = longest.saturating_add_signed(room(&sheet).min(0) as isize).max(NARROWEST_ARM);
    sheet.rows.iter_mut().for_each(|row| row[0] = clipped(&row[0], arm_width));

    let plot_width = (room(&sheet) - 2).min(WIDEST_PLOT.into());
    if plot_width >= i32::from(NARROWEST_PLOT) {
        let values = rows
            .iter()
            .flat_map(|row| [row.verdict_low, row.verdict_high, row.difference, Some(0.0)])
            .flatten();
        let bounds = range(values).unwrap_or_default();
        let at = sheet.columns.iter().position(|column| column.name == "t p").unwrap_or(0);
        sheet.columns.insert(at, Column { name: String::new(), is_numeric: false });
        sheet
            .rows
            .iter_mut()
            .zip(rows)
            .for_each(|(cells, row)| cells.insert(at, plot(row, Axis::new(bounds, plot_width as usize))));
    }
    draw_styled(frame, area, &sheet, (list, Some(selected)), theme, |row, column| {
        let ink = match (column, rows[row].verdict) {
            ("failed", _) | ("" | "verdict", Verdict::Worse) => theme.bad,
            ("" | "verdict", Verdict::Better) => theme.good,
            ("" | "verdict", Verdict::Equivalent) => theme.accent,
            ("" | "verdict", Verdict::Undecided) => theme.warning,
            _ => theme.text,
        };
        ink.into()
    });
}

fn plot(row: &Comparison, mut axis: Axis) -> String {
    let mut zero = '│';
    if let (Some(low), Some(high)) = (row.verdict_low, row.verdict_high) {
        axis.span(low, high, '─');
        axis.mark(low, '├');
        axis.mark(high, '┤');
        zero = if low <= 0.0 && high >= 0.0 { '┼' } else { zero };
    }
    axis.mark(0.0, zero);
    row.difference.into_iter().for_each(|difference| axis.mark(difference, '●'));
    axis.marks.into_iter().collect()
}
