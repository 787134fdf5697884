//! The paired table of the viewed run, and the windows behind the selected row.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};

use super::{Hint, Screen, stepped};
use crate::core::analysis::{Comparison, DEFAULT_MARGIN, POOLED, Question, Scores, compare, pairs};
use crate::core::experiment::HIT_RATES;
use crate::core::present::{comparison_notes, comparison_sheet, window_sheet};
use crate::core::store::State;
use crate::tui::Theme;
use crate::tui::state::Shared;
use crate::tui::widgets::{draw_lines, draw_notice, draw_paired_table, draw_sheet, panel};

/// The numbers wrap around, so they suit any run.
#[derive(Default)]
pub struct Results {
    against: usize,
    metric: usize,
    dataset: usize,
    selected: usize,
    scroll: usize,
}

impl Results {
    fn question<'a>(&self, scores: &'a Scores) -> Option<Question<'a>> {
        let against = scores.arms.get(self.against.checked_rem(scores.arms.len())?)?;
        Some(Question { against, metric: HIT_RATES[self.metric % HIT_RATES.len()], margin: DEFAULT_MARGIN })
    }

    fn draw_details(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        (scores, question): (&Scores, Question),
        row: &Comparison,
        theme: Theme,
    ) {
        let notes: Vec<_> = comparison_notes(row).into_iter().map(|note| ("note".to_owned(), note)).collect();
        let note_lines: u16 =
            notes.iter().map(|(_, note)| note.len() as u16 / area.width.saturating_sub(16).max(1) + 1).sum();
        let datasets =
            if row.dataset == POOLED { &scores.datasets } else { std::slice::from_ref(&row.dataset) };
        let mut sheet = window_sheet(scores, row, &pairs(scores, question, datasets, &row.arm));

        let inner = panel(frame, area, &sheet.title, theme);
        let table_height = (sheet.rows.len() as u16 + 1).min(inner.height.saturating_sub(note_lines + 1));
        let [table, below] =
            Layout::vertical([Constraint::Length(table_height), Constraint::Fill(1)]).spacing(1).areas(inner);
        self.scroll = self.scroll.min((sheet.rows.len() + 1).saturating_sub(table.height.max(1).into()));
        sheet.rows.drain(..self.scroll);
        draw_sheet(frame, table, &sheet, None, theme);
        draw_lines(frame, below, &notes, theme);
    }
}

impl Screen for Results {
    fn draw(&mut self, frame: &mut Frame, area: Rect, shared: &Shared) {
        let theme = shared.theme;
        let mut notice = |text| {
            let inner = panel(frame, area, "Results", theme);
            draw_notice(frame, inner, text, theme);
        };
        let Some(viewed) = &shared.viewed else { return notice("No runs yet.\nPress 2 to launch one.") };
        let (scores, status) = (&viewed.scores, viewed.watcher.status);
        let Some(question) = self.question(scores).filter(|_| scores.arms.len() > 1) else {
            return notice(
                "This run has one arm, so there is nothing to compare.\nPress 2 to launch one with a baseline.",
            );
        };
        let all = compare(scores, question).unwrap_or_default();
        let tables: Vec<_> = all.chunk_by(|a, b| a.dataset == b.dataset).collect();
        let Some(rows) = self.dataset.checked_rem(tables.len()).map(|index| tables[index]) else {
            return notice("No window has results for two arms yet.\nPress 3 to see the run.");
        };
        self.selected = stepped(self.selected, 0, rows.len());

        let height = (rows.len() as u16 + 3).min(area.height * 3 / 5);
        let [heading, table, details] =
            Layout::vertical([Constraint::Length(1), Constraint::Length(height), Constraint::Fill(1)])
                .areas(area);
        let (state, ink) = match status.state {
            State::Done => ("done".to_owned(), theme.dim),
            state => (
                format!("{state} · provisional, from {} of {} cells", status.cells_done, status.cells),
                theme.warning,
            ),
        };
        frame.render_widget(
            ratatui::text::Line::styled(format!("  {} · {state}", viewed.watcher.run.name), ink),
            heading,
        );
        let sheet = comparison_sheet(rows);
        let inner = panel(frame, table, &sheet.title, theme);
        draw_paired_table(frame, inner, sheet, rows, self.selected, theme);
        self.draw_details(frame, details, (scores, question), &rows[self.selected], theme);
    }

    fn press(&mut self, key: KeyEvent, _: &mut Shared) {
        match key.code {
            KeyCode::Up => self.selected = self.selected.saturating_sub(1),
            KeyCode::Down => self.selected += 1,
            KeyCode::PageUp => self.scroll = self.scroll.saturating_sub(10),
            KeyCode::PageDown => self.scroll += 10,
            KeyCode::Char('a') => self.against += 1,
            KeyCode::Char('m') => self.metric += 1,
            KeyCode::Char('d') => self.dataset += 1,
            _ => {}
        }
    }

    fn hints(&self, shared: &Shared) -> Vec<Hint> {
        let Some(viewed) = &shared.viewed else { return Vec::new() };
        let mut hints = vec![("↑↓", "arm"), ("a", "against"), ("m", "metric")];
        hints.extend((viewed.scores.datasets.len() > 1).then_some(("d", "dataset")));
        hints.push(("pgup pgdn", "windows"));
        hints
    }

    fn explanation(&self) -> &'static [Hint] {
        &[
            ("acchr@20", "the share of each day's crashes on the top 20% of links"),
            ("interval", "allows for shared dates, seeds and the number of arms"),
            ("verdict", "from that interval; equivalent means within one point"),
            ("t p", "paired by window with seeds averaged, as is Wilcoxon p"),
            ("step", "how far one crash moves a score; none is shown finer"),
        ]
    }
}
