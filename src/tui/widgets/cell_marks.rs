//! A mark for each of some cells.

use ratatui::text::{Line, Span};

use crate::core::experiment::Health;
use crate::core::store::Watcher;
use crate::tui::Theme;

/// In order of importance: where one mark stands for several cells, the last of these wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    Dropped,
    Done,
    Waiting,
    Running,
    Unsound,
    Error,
}

fn mark(watcher: &Watcher, cell: usize) -> Mark {
    match (&watcher.results[cell], &watcher.cells[cell]) {
        (Some(result), _) if result.is_dropped() => Mark::Dropped,
        (Some(result), _) if result.health == Health::Sound => Mark::Done,
        (Some(_), _) => Mark::Unsound,
        (None, progress) if progress.has_error => Mark::Error,
        (None, progress) if progress.is_running => Mark::Running,
        (None, _) => Mark::Waiting,
    }
}

pub fn cell_marks(watcher: &Watcher, cells: &[usize], width: usize, theme: Theme) -> Line<'static> {
    let span = |mark: Mark| match mark {
        Mark::Dropped => Span::styled("–", theme.dim),
        Mark::Done => Span::styled("■", theme.good),
        Mark::Waiting => Span::styled("·", theme.dim),
        Mark::Running => Span::styled("▶", theme.accent),
        Mark::Unsound => Span::styled("✕", theme.bad),
        Mark::Error => Span::styled("!", theme.bad),
    };
    let groups = cells.chunks(cells.len().div_ceil(width.max(1)).max(1));
    groups.filter_map(|cells| cells.iter().map(|&cell| mark(watcher, cell)).max()).map(span).collect()
}
