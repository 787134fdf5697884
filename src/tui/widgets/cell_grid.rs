//! One mark for each cell of a run, by arm.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::text::{fitted, width_of};
use crate::core::experiment::Health;
use crate::core::store::Watcher;
use crate::tui::Theme;

/// In order of importance: where one mark stands for several cells, the last of these wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    Done,
    Waiting,
    Running,
    Unsound,
    Error,
}

fn mark(watcher: &Watcher, cell: usize) -> Mark {
    match (&watcher.results[cell], &watcher.cells[cell]) {
        (Some(result), _) if result.health == Health::Sound => Mark::Done,
        (Some(_), _) => Mark::Unsound,
        (None, progress) if progress.has_error => Mark::Error,
        (None, progress) if progress.is_running => Mark::Running,
        (None, _) => Mark::Waiting,
    }
}

pub fn draw_cell_grid(frame: &mut Frame, area: Rect, watcher: &Watcher, theme: Theme) {
    let spec = &watcher.run.spec;
    let label_width = spec
        .arms
        .iter()
        .map(|arm| width_of(&arm.name))
        .max()
        .unwrap_or(0)
        .min(usize::from(area.width) * 2 / 5);
    let width = usize::from(area.width).saturating_sub(label_width + 1).max(1);
    let most_marks = width * (usize::from(area.height) / spec.arms.len()).max(1);
    let span = |mark: &Mark| match mark {
        Mark::Done => Span::styled("■", theme.good),
        Mark::Waiting => Span::styled("·", theme.dim),
        Mark::Running => Span::styled("▶", theme.accent),
        Mark::Unsound => Span::styled("✕", theme.bad),
        Mark::Error => Span::styled("!", theme.bad),
    };
    let mut lines = Vec::new();
    for (index, arm) in spec.arms.iter().enumerate() {
        let marks: Vec<Mark> = (0..spec.cells.len())
            .filter(|&cell| spec.cells[cell].arm == index)
            .map(|cell| mark(watcher, cell))
            .collect();
        let merged = marks
            .chunks(marks.len().div_ceil(most_marks).max(1))
            .filter_map(|marks| marks.iter().copied().max());
        for (row, marks) in merged.collect::<Vec<_>>().chunks(width).enumerate() {
            let label = Span::raw(fitted(if row == 0 { &arm.name } else { "" }, label_width) + " ");
            lines.push([label].into_iter().chain(marks.iter().map(span)).collect::<Line>());
        }
    }
    frame.render_widget(Paragraph::new(lines), area);
}
