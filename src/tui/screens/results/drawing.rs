//! Drawing the results screen.

use std::sync::Arc;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::text::{Line, Span};

use super::Results;
use super::answer::{Answer, Page, Windows};
use crate::core::analysis::Comparison;
use crate::core::present::{
    Brevity, Column, DisplayTable, GainTable, VIEWS, View, comparison_notes, comparison_title, counted,
    shown_if,
};
use crate::core::stats::range;
use crate::core::store::{RunState, Status};
use crate::tui::Theme;
use crate::tui::state::State;
use crate::tui::widgets::{
    Axis, FittedPairs, clipped, draw_chart_panel, draw_empty, draw_footnote, grid, panel, relabelled,
    table_lines,
};

const SMALLEST_CHART: Size = Size::new(44, 11);
/// With this many columns, a table and its charts are side by side.
const WIDE: u16 = 150;
const WIDEST_BAR: usize = 41;

/// A page's table as it was last laid out, since it may have thousands of rows.
pub(super) struct LaidOut {
    answer: Arc<Answer>,
    page: usize,
    width: u16,
    theme: Theme,
    pairs: Option<FittedPairs>,
    lines: Vec<Line<'static>>,
}

impl LaidOut {
    fn new(answer: &Arc<Answer>, page: usize, width: u16, theme: Theme) -> Self {
        let mut laid_out =
            Self { answer: answer.clone(), page, width, theme, pairs: None, lines: Vec::new() };
        match &answer.pages[page] {
            Page::Paired { rows, .. } => {
                laid_out.pairs = Some(FittedPairs::within(rows, &answer.labels, width))
            }
            Page::Errors { .. } => {}
            Page::Plain { tables, .. } => {
                let tables = answer.output.tables[tables.clone()].iter();
                let tables: Vec<_> = tables
                    .map(|table| relabelled(table, &answer.labels_by_name, usize::from(width) / 4))
                    .collect();
                laid_out.lines = table_lines(&tables, width, theme);
            }
        }
        laid_out
    }
}

impl Results {
    pub(super) fn draw_all(&mut self, frame: &mut Frame, area: Rect, state: &State) {
        let theme = state.theme;
        if state.selected_run.is_none() {
            return draw_empty(frame, area, "Results", "No runs yet.\nPress 2 to launch one.", theme);
        }
        let [names, tabs, body] =
            Layout::vertical([Constraint::Length(1), Constraint::Length(1), Constraint::Fill(1)]).areas(area);
        self.draw_names(frame, names, state);
        self.draw_view_tabs(frame, tabs, state);
        match self.shown.clone() {
            None => draw_empty(frame, body, "Results", "Reading the run…", theme),
            Some((query, _)) if query.view != self.view(state) && self.is_slow() => {
                draw_empty(frame, body, self.view(state).name, "Working…", theme);
            }
            Some((_, Err(reason))) => {
                let text = format!("{reason}.\nPress ← or → for another view, or 3 to see the run.");
                draw_empty(frame, body, "Results", &text, theme);
            }
            Some((query, Ok(answer))) => self.draw_page(frame, body, &answer, query.view.name, theme),
        }
    }

    fn is_slow(&self) -> bool {
        self.job.busy_for().is_some_and(|time| time.as_millis() > 30)
    }

    fn draw_names(&self, frame: &mut Frame, area: Rect, state: &State) {
        let theme = state.theme;
        let Some(viewed) = &state.viewed else { return };
        let (mut status, colour) = match viewed.watcher.status {
            Status { state: RunState::Done, .. } => (" · done".to_owned(), theme.dim),
            Status { state, cells_done, cells } => {
                (format!(" · {state} · provisional, from {cells_done} of {cells} cells"), theme.warning)
            }
        };
        if !self.left_out.is_empty() {
            status += &format!(" · {} left out", counted(self.left_out.len(), "arm"));
        }
        if self.is_slow() {
            status += " · working…";
        }
        let runs = match &self.shown {
            Some((query, _)) => query.run_names().join(" + "),
            None => viewed.watcher.run.name.clone(),
        };
        let runs =
            Span::styled(format!("  {}", clipped(&runs, usize::from(area.width) / 2)), theme.text.bold());
        frame.render_widget(Line::from(vec![runs, Span::styled(status, colour)]), area);
    }

    fn draw_view_tabs(&mut self, frame: &mut Frame, area: Rect, state: &State) {
        let current = self.view(state);
        let width = |view: &View| view.name.len() as u16 + 2;
        // They scroll, so that the current one and the next are in view.
        let end =
            VIEWS.iter().position(|&view| view == current).map_or(0, |place| (place + 2).min(VIEWS.len()));
        let fits =
            |&first: &usize| VIEWS[first..end].iter().map(|view| width(view)).sum::<u16>() + 3 <= area.width;
        let first = (0..end).find(fits).unwrap_or(0);
        let mut x = area.x + 1;
        self.view_tabs.clear();
        for &view in &VIEWS[first..] {
            if x + width(view) + 2 > area.right() {
                frame.render_widget(
                    Span::styled("…", state.theme.dim),
                    Rect { x: x + 1, width: 1, ..area }.intersection(area),
                );
                break;
            }
            self.view_tabs.push((view, Rect { x, width: width(view), ..area }));
            x += width(view);
        }
        frame.render_widget(Span::styled(shown_if(first > 0, "…"), state.theme.dim), area);
        for &(view, place) in &self.view_tabs {
            let label = if view == current {
                Span::styled(format!("‹{}›", view.name), state.theme.accent.bold())
            } else {
                Span::styled(format!(" {}", view.name), state.theme.dim)
            };
            frame.render_widget(label, place);
        }
    }

    fn draw_page(&mut self, frame: &mut Frame, area: Rect, answer: &Arc<Answer>, title: &str, theme: Theme) {
        let page = self.page % answer.pages.len();
        let has_charts_beside = matches!(&answer.pages[page], Page::Plain { charts, .. } if !charts.is_empty() && area.width >= WIDE);
        let width = if has_charts_beside { area.width / 2 } else { area.width }.saturating_sub(4);
        let is_current = |one: &LaidOut| {
            Arc::ptr_eq(&one.answer, answer) && (one.page, one.width, one.theme) == (page, width, theme)
        };
        let laid_out = self
            .laid_out
            .take()
            .filter(is_current)
            .unwrap_or_else(|| LaidOut::new(answer, page, width, theme));
        match (&answer.pages[page], &laid_out.pairs) {
            (Page::Paired { rows, windows }, Some(pairs)) => {
                let selected = self.selected.min(rows.len() - 1);
                let height = (rows.len() + 3).min(usize::from(area.height) / 2) as u16;
                let [top, below] =
                    Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
                let inner = panel(frame, top, &comparison_title(rows), theme);
                pairs.draw(frame, inner, rows, &mut self.list, selected, theme);
                self.draw_windows(frame, below, answer, (&rows[selected], &windows[selected]), theme);
            }
            (Page::Errors { gains, .. }, _) => self.draw_errors(frame, area, answer, gains, theme),
            (Page::Plain { charts, .. }, _) => {
                let height = (laid_out.lines.len() + 2).min(usize::from(area.height) * 2 / 5) as u16;
                let [text, plots] = match (charts.is_empty(), has_charts_beside) {
                    (true, _) => [area, Rect::ZERO],
                    (_, true) => Layout::horizontal([Constraint::Fill(1); 2]).areas(area),
                    _ => Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area),
                };
                let inner = panel(frame, text, title, theme);
                self.scroll.draw(frame, inner, &laid_out.lines, theme);
                let places = grid(plots, SMALLEST_CHART, charts.len());
                let hidden = charts.len().saturating_sub(places.len());
                for (place, &chart) in places.into_iter().zip(charts.iter().cycle().skip(self.first_chart)) {
                    draw_chart_panel(frame, place, &answer.output.charts[chart], theme);
                }
                draw_footnote(frame, plots, &shown_if(hidden > 0, format!("v: {hidden} more")), theme.dim);
            }
            (Page::Paired { .. }, None) => {}
        }
        self.laid_out = Some(laid_out);
    }

    /// One row's windows, as a table and a chart.
    fn draw_windows(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        answer: &Answer,
        (row, windows): (&Comparison, &Windows),
        theme: Theme,
    ) {
        let table = DisplayTable { title: String::new(), ..windows.table.clone() };
        let lines = table_lines(std::slice::from_ref(&table), area.width * 2 / 5, theme);
        let needed = lines.iter().map(Line::width).max().unwrap_or(0) as u16 + 4;
        let width = (area.width * 2 / 5).max(needed).min(area.width * 2 / 3);
        let [text, plot] = Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]).areas(area);
        let label = &answer.labels[row.arm_id.place()];
        let label = label.at(Brevity::within([label].into_iter(), usize::from(width).saturating_sub(14)));
        let inner = panel(frame, text, &format!("{label} by window"), theme);
        let mut tables = Vec::from_iter(answer.settings.clone());
        tables.push(DisplayTable { notes: comparison_notes(row), ..DisplayTable::default() });
        tables.push(table);
        self.scroll.draw(frame, inner, &table_lines(&tables, inner.width, theme), theme);
        draw_chart_panel(frame, plot, &windows.chart, theme);
    }

    /// With a bar for each gain.
    fn draw_errors(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        answer: &Answer,
        GainTable { table, gains }: &GainTable,
        theme: Theme,
    ) {
        let label = answer.labels[gains[0].arm_id.place()].at(Brevity::Differences);
        let inner = panel(frame, area, &table.title.replacen(&gains[0].arm, label, 1), theme);
        let mut table = table.clone();
        for row in &mut table.rows {
            row[1] = clipped(&row[1], usize::from(inner.width) / 4);
        }
        let width =
            table_lines(&[DisplayTable { title: String::new(), ..table.clone() }], inner.width, theme)[0]
                .width();
        let width = usize::from(inner.width).saturating_sub(width + 4).min(WIDEST_BAR);
        let ends = range(gains.iter().map(|gain| gain.gain).chain([0.0])).unwrap_or_default();
        table.columns.push(Column::text(""));
        for (row, gain) in table.rows.iter_mut().zip(gains) {
            let mut axis = Axis::new(ends, width);
            axis.span(gain.gain.min(0.0), gain.gain.max(0.0), '■');
            axis.mark(0.0, '│');
            row.push(axis.marks.into_iter().collect());
        }
        let selected = self.selected.min(gains.len() - 1);
        self.list.draw_table(frame, inner, &table, Some(selected), theme, |row, column| {
            match gains[row].gain {
                _ if column + 2 < table.columns.len() => theme.text,
                gain if gain < 0.0 => theme.bad,
                _ => theme.good,
            }
        });
        draw_footnote(frame, area, "enter shows it on the map", theme.dim);
    }
}
