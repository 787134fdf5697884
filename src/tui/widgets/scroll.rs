//! Lines that may not fit.

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::moved;
use crate::tui::Theme;

const SIDEWAYS: u16 = 12;

#[derive(Clone, Default)]
pub struct Scroll {
    top: usize,
    left: u16,
}

impl Scroll {
    pub fn press(&mut self, key: KeyCode) {
        match key {
            KeyCode::Char('<') => self.left = self.left.saturating_sub(SIDEWAYS),
            KeyCode::Char('>') => self.left = self.left.saturating_add(SIDEWAYS),
            _ => self.top = moved(self.top, key, u32::MAX as usize).unwrap_or(self.top),
        }
    }

    /// `area` is inside a panel, whose lower border says what is out of view.
    pub fn draw(&mut self, frame: &mut Frame, area: Rect, lines: &[Line], theme: Theme) {
        let below = lines.len().saturating_sub(area.height.into());
        let wider = lines.iter().map(Line::width).max().unwrap_or(0).saturating_sub(area.width.into());
        self.top = self.top.min(below);
        self.left = self.left.min(wider.min(10_000) as u16);
        frame.render_widget(
            Paragraph::new(Vec::from_iter(lines[self.top..].iter().take(area.height.into()).cloned()))
                .scroll((0, self.left)),
            area,
        );
        let more = [
            (self.top < below).then(|| format!(" ↓ {} more ", below - self.top)),
            (usize::from(self.left) < wider).then(|| " > more ".to_owned()),
        ];
        if !area.is_empty() {
            frame.render_widget(
                Line::from_iter(
                    more.into_iter().flatten().map(|text| ratatui::text::Span::styled(text, theme.dim)),
                )
                .right_aligned(),
                Rect { y: area.bottom(), height: 1, ..area },
            );
        }
    }
}
