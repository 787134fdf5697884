//! Drawing the results screen.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::Results;
use super::answer::{Answer, PairedTable};
use crate::core::present::{DisplayTable, Output, VIEWS, comparison_notes, comparison_title, counted};
use crate::core::store::{RunState, Status};
use crate::tui::Theme;
use crate::tui::state::State;
use crate::tui::widgets::{clipped, draw_chart, draw_empty, draw_paired_table, panel, table_lines};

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
            Some((_, Err(reason))) => {
                let text = format!("{reason}.\nPress ← or → for another view, or 3 to see the run.");
                draw_empty(frame, body, "Results", &text, theme);
            }
            Some((query, Ok(answer))) => match self.paired_table(&answer) {
                Some(table) => self.draw_paired(frame, body, &answer, table, theme),
                None => self.draw_output(frame, body, &answer.output, query.view.name, theme),
            },
        }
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
        if self.job.busy_for().is_some_and(|time| time.as_millis() > 30) {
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
        let widths = VIEWS.iter().map(|view| Constraint::Length(view.name.len() as u16 + 2));
        let places = Layout::horizontal(widths).horizontal_margin(1).split(area);
        self.view_tabs = VIEWS.iter().copied().zip(places.iter().copied()).collect();
        let current = self.view(state);
        for &(view, place) in &self.view_tabs {
            let label = if view == current {
                Span::styled(format!("‹{}›", view.name), state.theme.accent.bold())
            } else {
                Span::styled(format!(" {}", view.name), state.theme.dim)
            };
            frame.render_widget(label, place);
        }
    }

    fn draw_paired(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        answer: &Answer,
        table: &PairedTable,
        theme: Theme,
    ) {
        let selected = self.selected_in(table);
        let height = (table.rows.len() + 3).min(usize::from(area.height) * 3 / 5) as u16;
        let [top, below] = Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        let inner = panel(frame, top, &comparison_title(&table.rows), theme);
        draw_paired_table(frame, inner, &table.rows, &mut self.list, selected, theme);

        let windows = &table.windows[selected];
        let inner = panel(frame, below, &windows.title, theme);
        let mut tables = Vec::from_iter(answer.settings.clone());
        tables
            .push(DisplayTable { notes: comparison_notes(&table.rows[selected]), ..DisplayTable::default() });
        tables.push(DisplayTable { title: String::new(), ..windows.clone() });
        self.scroll.draw(frame, inner, table_lines(&tables, inner.width, theme), theme);
    }

    /// An output with charts has one chart and one table for each dataset, and one dataset is shown.
    fn draw_output(&mut self, frame: &mut Frame, area: Rect, output: &Output, title: &str, theme: Theme) {
        let Some(dataset) = self.dataset.checked_rem(output.charts.len()) else {
            let inner = panel(frame, area, title, theme);
            return self.scroll.draw(frame, inner, table_lines(&output.tables, inner.width, theme), theme);
        };
        let lines = table_lines(&output.tables[dataset..=dataset], area.width.saturating_sub(4), theme);
        let [text, plot] = if area.width >= 150 {
            Layout::horizontal([Constraint::Fill(1); 2]).areas(area)
        } else {
            let height = (lines.len() + 2).min(usize::from(area.height) * 2 / 5) as u16;
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area)
        };
        let inner = panel(frame, text, title, theme);
        self.scroll.draw(frame, inner, lines, theme);
        let chart = &output.charts[dataset];
        let inner = panel(frame, plot, &chart.title, theme);
        draw_chart(frame.buffer_mut(), inner, chart, theme);
    }
}
