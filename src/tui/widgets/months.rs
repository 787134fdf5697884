//! Crashes by month, above a strip that shows which months the records cover.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Sparkline;

use super::panel;
use crate::core::dataset::{Cadence, Period};
use crate::core::import::Report;
use crate::core::present::counted;
use crate::tui::Theme;

pub fn draw_months(frame: &mut Frame, area: Rect, report: &Report, theme: Theme) {
    let coverage = &report.coverage;
    let months = &report.by_month;
    if months.is_empty() {
        panel(frame, area, "No crash records", theme);
        return;
    }
    let gaps = if coverage.gaps.is_empty() {
        "no gaps".to_owned()
    } else {
        format!("✕ {}", counted(coverage.gaps.len(), "gap"))
    };
    let inner = panel(
        frame,
        area,
        &format!("Crashes by month · at most {} · {gaps}", months.iter().max().unwrap_or(&0)),
        theme,
    );
    let [bars, strip] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(inner);
    let width = usize::from(inner.width);
    let spans = (0..width)
        .map(|column| column * months.len() / width)
        .map(|first| first..(first + (months.len() / width).max(1)).min(months.len()));
    let month = |index: usize| Cadence::Monthly.step(coverage.period.first, index as i32);
    let mut heights = Vec::new();
    let mut marks = Vec::new();
    let mut year = None;
    for (column, span) in spans.enumerate() {
        let period = Period { first: month(span.start).first, last: month(span.end - 1).last };
        heights.push((100 * months[span.clone()].iter().sum::<usize>() / span.len()) as u64);
        let is_new_year = year.replace(period.last.year()) != Some(period.last.year());
        if coverage.gap_in(period).is_some() {
            marks.truncate(column);
            marks.push(Span::styled("✕", theme.bad));
        } else if marks.len() == column && is_new_year && column + 5 <= width {
            marks.extend(
                format!("{} ", period.last.year())
                    .chars()
                    .map(|digit| Span::styled(digit.to_string(), theme.dim)),
            );
        } else if marks.len() == column {
            marks.push(Span::styled("─", theme.border));
        }
    }
    frame.render_widget(Sparkline::default().data(heights).style(theme.accent), bars);
    frame.render_widget(Line::from(marks), strip);
}
