//! The paired table, with each interval drawn against zero.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::ListView;
use super::axis::Axis;
use super::table_text::{SPACING, column_widths};
use super::text::{clipped, width_of};
use crate::core::analysis::{Comparison, Verdict};
use crate::core::present::{ArmLabel, Brevity, Column, DisplayTable, PairedColumn};
use crate::core::stats::{Interval, range};
use crate::tui::theme::{Colour, Theme};

const NARROWEST_PLOT: isize = 11;
const WIDEST_PLOT: isize = 51;
const NARROWEST_ARM: usize = 12;
/// In the order in which they go, so that the interval can be drawn.
const DISPENSABLE: [PairedColumn; 3] = [PairedColumn::Wilcoxon, PairedColumn::Wins, PairedColumn::TTest];
/// In the order in which they are used, as room runs short.
const SHORT_HEADERS: [(PairedColumn, &str); 3] = [
    (PairedColumn::Difference, "diff"),
    (PairedColumn::Wilcoxon, "Wilc p"),
    (PairedColumn::Interval, "interval"),
];

#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Figure(PairedColumn),
    Plot,
}

/// The table at one width, and what each of its columns is.
#[derive(Clone)]
pub struct FittedPairs {
    table: DisplayTable,
    shown: Vec<Shown>,
}

impl FittedPairs {
    fn new(rows: &[Comparison], columns: &[PairedColumn], names: &[&str]) -> Self {
        let headers = columns.iter().map(|column| column.column(&rows[0].metric));
        let entry = |row, name: &str, column: PairedColumn| {
            if column == PairedColumn::Arm { name.to_owned() } else { column.entry(row) }
        };
        let entries = rows
            .iter()
            .zip(names)
            .map(|(row, name)| columns.iter().map(|&column| entry(row, name, column)).collect());
        Self {
            table: DisplayTable::new("", headers, entries),
            shown: columns.iter().copied().map(Shown::Figure).collect(),
        }
    }

    fn place_of(&self, column: PairedColumn) -> Option<usize> {
        self.shown.iter().position(|&shown| shown == Shown::Figure(column))
    }

    fn leave_out(&mut self, column: PairedColumn) {
        if let Some(place) = self.place_of(column) {
            self.shown.remove(place);
            self.table.columns.remove(place);
            for entries in &mut self.table.rows {
                entries.remove(place);
            }
        }
    }

    /// What is left of the width, which may be less than nothing.
    fn room(&self, width: u16) -> isize {
        width as isize
            - column_widths(&self.table).iter().map(|width| (width + SPACING) as isize).sum::<isize>()
    }

    fn plot_width(&self, width: u16) -> Option<usize> {
        let room = (self.room(width) - SPACING as isize).min(WIDEST_PLOT);
        (room >= NARROWEST_PLOT).then_some(room as usize)
    }

    /// There is at least one row. `labels` are those of all the arms, in order.
    pub fn within(rows: &[Comparison], labels: &[ArmLabel], width: u16) -> Self {
        let brevity = Brevity::within(labels.iter(), usize::from(width) / 4);
        let names: Vec<&str> = rows.iter().map(|row| labels[row.arm_id.place()].at(brevity)).collect();
        let mut columns = PairedColumn::for_rows(rows);
        let mut fitted = Self::new(rows, &columns, &names);
        if fitted.plot_width(width).is_none() {
            columns.retain(|&column| column != PairedColumn::Baseline);
            fitted = Self::new(rows, &columns, &names);
        }
        for (column, short) in SHORT_HEADERS {
            if let (None, Some(place)) = (fitted.plot_width(width), fitted.place_of(column)) {
                fitted.table.columns[place].header = short.to_owned();
            }
        }
        let longest = names.iter().map(|name| width_of(name)).max().unwrap_or(0);
        let mut leanest = fitted.clone();
        for column in DISPENSABLE {
            leanest.leave_out(column);
        }
        let least_room =
            if leanest.plot_width(width).is_some() { NARROWEST_PLOT + SPACING as isize } else { 0 };
        for column in DISPENSABLE {
            if fitted.room(width) < least_room {
                fitted.leave_out(column);
            }
        }
        if let Some(place) = fitted.place_of(PairedColumn::Arm) {
            let arm_width = longest.saturating_add_signed(fitted.room(width).min(0)).max(NARROWEST_ARM);
            for entries in &mut fitted.table.rows {
                entries[place] = clipped(&entries[place], arm_width);
            }
        }
        if let (Some(plot_width), Some(place)) =
            (fitted.plot_width(width), fitted.place_of(PairedColumn::Interval).map(|place| place + 1))
        {
            let values = rows.iter().flat_map(|row| [row.ci_low, row.ci_high, row.difference, Some(0.0)]);
            let bounds = range(values.flatten()).unwrap_or_default();
            fitted.shown.insert(place, Shown::Plot);
            fitted.table.columns.insert(place, Column::text(""));
            for (entries, row) in fitted.table.rows.iter_mut().zip(rows) {
                entries.insert(place, plot(row, Axis::new(bounds, plot_width)));
            }
        }
        fitted
    }

    /// `rows` are those that it was made from.
    pub fn draw(
        &self,
        frame: &mut Frame,
        area: Rect,
        rows: &[Comparison],
        list: &mut ListView,
        selected: usize,
        theme: Theme,
    ) {
        list.draw_table(frame, area, &self.table, Some(selected), theme, |row, column| {
            match self.shown[column] {
                Shown::Figure(PairedColumn::Arm) => theme.series(rows[row].arm_id.place()),
                Shown::Plot | Shown::Figure(PairedColumn::Verdict) => colour_of(rows[row].verdict, theme),
                Shown::Figure(PairedColumn::Failed) => theme.bad,
                Shown::Figure(_) => theme.text,
            }
        });
    }
}

fn colour_of(verdict: Verdict, theme: Theme) -> Colour {
    match verdict {
        Verdict::Better => theme.good,
        Verdict::Worse | Verdict::LikelyLeak => theme.bad,
        Verdict::Equivalent => theme.accent,
        Verdict::Undecided => theme.warning,
    }
}

fn plot(row: &Comparison, mut axis: Axis) -> String {
    let mut zero = '│';
    if let Some(Interval { low, high }) = row.interval() {
        axis.span(low, high, '─');
        axis.mark(low, '├');
        axis.mark(high, '┤');
        if low <= 0.0 && high >= 0.0 {
            zero = '┼';
        }
    }
    axis.mark(0.0, zero);
    if let Some(difference) = row.difference {
        axis.mark(difference, '●');
    }
    axis.marks.into_iter().collect()
}
