//! Rows of which one is selected. Only those in view are made.

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::tui::Theme;

const PAGE: usize = 10;
pub(super) const MARKER_WIDTH: u16 = 2;

/// Where a key moves a selection among `count` items; `None` for any other key.
pub fn moved(index: usize, key: KeyCode, count: usize) -> Option<usize> {
    let next = match key {
        KeyCode::Up => index.saturating_sub(1),
        KeyCode::Down => index + 1,
        KeyCode::PageUp => index.saturating_sub(PAGE),
        KeyCode::PageDown => index + PAGE,
        KeyCode::Home => 0,
        KeyCode::End => count,
        _ => return None,
    };
    Some(next.min(count.checked_sub(1)?))
}

/// It remembers where it was drawn, for the mouse.
#[derive(Default)]
pub struct List {
    area: Rect,
    first: usize,
    count: usize,
}

impl List {
    pub fn draw<'a>(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        (selected, count): (Option<usize>, usize),
        theme: Theme,
        row: impl Fn(usize) -> Line<'a>,
    ) {
        let (height, focus) = (usize::from(area.height.max(1)), selected.unwrap_or(0));
        *self = Self {
            area,
            count,
            first: self
                .first
                .min(count.saturating_sub(height))
                .clamp((focus + 1).saturating_sub(height), focus),
        };
        for (index, place) in (self.first..count).zip(area.rows()) {
            let (mut line, is_selected) = (row(index), Some(index) == selected);
            line.spans.insert(0, Span::styled(if is_selected { "▸ " } else { "  " }, theme.accent));
            frame.render_widget(
                line.patch_style(if is_selected { Style::new().bold() } else { Style::new() }),
                place,
            );
        }
    }

    pub fn hit(&self, at: Position) -> Option<usize> {
        self.area
            .contains(at)
            .then(|| self.first + usize::from(at.y - self.area.y))
            .filter(|&index| index < self.count)
    }
}
