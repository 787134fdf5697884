//! The charts of the viewed run. A larger terminal shows more of them.

use ratatui::Frame;
use ratatui::layout::{Rect, Size};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::{Runs, Shown};
use crate::core::present::chart::{Chart, Scale, round_number};
use crate::core::present::{Brevity, effects_table, option_chart, shown_if};
use crate::core::progress::{Quantity, Showing};
use crate::core::store::RunState;
use crate::core::writing::printable;
use crate::tui::Theme;
use crate::tui::state::Viewed;
use crate::tui::widgets::{
    Plot, draw_chart_panel, draw_empty, draw_footnote, grid, panel, table_lines, wrapped,
};

const SMALLEST: Size = Size::new(44, 11);
/// An arm with more than this many times the selected one's epochs runs off the axis, which it would squash.
const LONGEST_BESIDE: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Panel {
    Curves(Quantity),
    Options,
    /// The score against the option that matters most.
    LeadingOption,
    TestSeeds,
    TestWindows,
    Log,
}

impl Runs {
    /// Those that have something to show, in order.
    pub(super) fn panels(&self, shown: &Shown) -> Vec<Panel> {
        let Viewed { watcher, effects, tests, .. } = shown.viewed;
        let test = &tests[shown.board.stage.dataset];
        let is_validated = |row: &Showing| row.best.is_some();
        let is_trained = shown.board.rows.iter().any(|row| row.epochs > 0);
        let is_waiting = is_trained && shown.board.rows.iter().all(|row| row.fits.is_empty());
        let has_validation = is_waiting || shown.board.rows.iter().any(is_validated);
        let all = [
            (Panel::Curves(Quantity::HitRate), has_validation),
            (Panel::Curves(Quantity::ValidationLoss), has_validation),
            (Panel::Curves(Quantity::TrainLoss), is_trained),
            (Panel::Options, !effects.is_empty()),
            (Panel::TestSeeds, test.by_seed.is_some()),
            (Panel::LeadingOption, !effects.is_empty()),
            (Panel::TestWindows, test.by_window.is_some()),
            (Panel::Log, true),
        ];
        let mut panels: Vec<Panel> =
            all.into_iter().filter(|(_, is_there)| *is_there).map(|(one, _)| one).collect();
        let has_trouble =
            watcher.status.state == RunState::Failed || watcher.cells.iter().any(|cell| cell.has_error);
        let first = self.first_panel.or(has_trouble.then_some(Panel::Log));
        let place = panels.iter().position(|&one| Some(one) == first).unwrap_or(0);
        panels.rotate_left(place);
        panels
    }

    pub(super) fn draw_panels(&mut self, frame: &mut Frame, area: Rect, shown: &Shown, theme: Theme) {
        let viewed = shown.viewed;
        let test = &viewed.tests[shown.board.stage.dataset];
        let panels = self.panels(shown);
        // What went wrong needs the width.
        let least = if panels[0] == Panel::Log {
            Size::new(area.width.max(1), 2 * SMALLEST.height)
        } else {
            SMALLEST
        };
        self.epochs.begin_frame();
        for (area, &one) in grid(area, least, panels.len()).into_iter().zip(&panels) {
            let draw = |frame: &mut Frame, chart: Option<&Chart>| {
                chart.and_then(|chart| draw_chart_panel(frame, area, chart, theme));
            };
            match one {
                Panel::Curves(quantity) => self.draw_curves(frame, area, quantity, shown, theme),
                Panel::Options => draw_options(frame, area, viewed, theme),
                Panel::LeadingOption => draw(frame, viewed.effects.first().map(option_chart).as_ref()),
                Panel::TestSeeds => draw(frame, test.by_seed.as_ref()),
                Panel::TestWindows => draw(frame, test.by_window.as_ref()),
                Panel::Log => draw_log(frame, area, viewed, theme),
            }
        }
    }

    fn draw_curves(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        quantity: Quantity,
        shown: &Shown,
        theme: Theme,
    ) {
        let curves = shown.curves();
        let Some(&leader) = curves.rows_of(None).first() else {
            return draw_empty(frame, area, "Curves", "Waiting for the first epoch.", theme);
        };
        let focus = Some(shown.focus()).filter(|row| !row.fits.is_empty()).unwrap_or(leader);
        let model = &shown.viewed.progress.entrants[focus.entrant].model;
        let mut rows = curves.rows_of((quantity != Quantity::HitRate).then_some(model));
        rows.sort_by_key(|row| row.entrant != focus.entrant);
        if self.epochs.shows_each_seed {
            rows.truncate(1);
        }
        let alike = || rows.iter().filter(|row| row.epochs <= LONGEST_BESIDE * focus.epochs);
        let epochs_so_far =
            alike().flat_map(|row| &row.fits).map(|&cell| curves.watcher.cells[cell].losses.len());
        let latest = epochs_so_far.max().unwrap_or(1);
        let planned = alike().map(|row| row.epochs).max().filter(|_| curves.watcher.status.state.is_active());
        let view = self.epochs.view(planned.unwrap_or(latest), latest, area.width);
        let mut chart = match self.epochs.shows_each_seed {
            true => curves.chart_of_seeds(quantity, focus, &view),
            false => curves.chart(quantity, &rows, &view),
        };
        for series in &mut chart.series {
            series.is_foremost = series.place == focus.entrant && !self.epochs.shows_each_seed;
        }
        if self.epochs.is_linear {
            chart.y.scale = Scale::Linear;
        }
        let Some(plot) = draw_chart_panel(frame, area, &chart, theme) else { return };
        self.epochs.note_drawn(plot.area, &view, latest);
        match self.epochs.cursor {
            Some(cursor) => draw_cursor(frame, area, &plot, &chart, cursor.min(latest), theme),
            None => {
                let smoothing = shown_if(view.smoothing > 0.0, format!("smoothed {}", view.smoothing));
                let overfit = focus.overfits_from.filter(|_| quantity == Quantity::ValidationLoss);
                draw_footnote(
                    frame,
                    area,
                    &overfit.map_or(smoothing, |from| format!("overfits from {from}")),
                    theme.warning,
                );
            }
        }
    }
}

/// With the value of the foremost line there.
fn draw_cursor(frame: &mut Frame, area: Rect, plot: &Plot, chart: &Chart, epoch: usize, theme: Theme) {
    for row in plot.area.rows() {
        let cell = &mut frame.buffer_mut()[(plot.column(epoch as f64), row.y)];
        if cell.symbol() == " " {
            cell.set_char('┊').set_style(theme.warning);
        }
    }
    let Some(&(series, _)) = chart.layers().last() else { return };
    let Some(point) = series.points.iter().find(|point| point.x >= epoch as f64).or(series.points.last())
    else {
        return;
    };
    let ends = point.spread.filter(|spread| spread.low < spread.high);
    let ends = ends.map_or(String::new(), |ends| {
        format!(" ({} to {})", round_number(ends.low), round_number(ends.high))
    });
    let text = format!("epoch {}: {}", point.x, round_number(point.y));
    draw_footnote(frame, area, &text, theme.warning);
    draw_footnote(frame, area, &(text + &ends), theme.warning);
}

fn draw_options(frame: &mut Frame, area: Rect, viewed: &Viewed, theme: Theme) {
    let mut table = effects_table(&viewed.effects);
    let inner = panel(frame, area, &std::mem::take(&mut table.title), theme);
    frame.render_widget(Paragraph::new(table_lines(&[table], inner.width, theme)), inner);
}

/// Its last lines, wrapped, since a traceback's end says the most.
fn draw_log(frame: &mut Frame, area: Rect, viewed: &Viewed, theme: Theme) {
    const TIME_WIDTH: usize = 9;
    let inner = panel(frame, area, "Workers", theme);
    let height = usize::from(inner.height);
    let mut lines = Vec::new();
    for line in &viewed.log[viewed.log.len().saturating_sub(height)..] {
        let mut time =
            line.time.map(|time| time.with_timezone(&chrono::Local).format("%H:%M:%S").to_string());
        let (subject, rest) = line.text.split_once(" on ").unwrap_or_default();
        let text = match viewed.progress.entrants.iter().position(|entrant| entrant.name == subject) {
            Some(entrant) => format!("{}, {rest}", printable(viewed.labels[entrant].at(Brevity::NoModel))),
            None => line.text.clone(),
        };
        for part in wrapped(&text, usize::from(inner.width).saturating_sub(TIME_WIDTH)) {
            lines.push(Line::from(vec![
                Span::styled(format!("{:TIME_WIDTH$}", time.take().unwrap_or_default()), theme.dim),
                Span::styled(part.into_owned(), if line.is_error { theme.bad } else { theme.text }),
            ]));
        }
    }
    frame.render_widget(Paragraph::new(lines.split_off(lines.len().saturating_sub(height))), inner);
}
