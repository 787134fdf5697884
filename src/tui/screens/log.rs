//! The log of the workbench, and of the workers of each run that has been viewed.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::Rect;
use tui_logger::{TuiLoggerWidget, TuiWidgetEvent, TuiWidgetState};

use super::{Hint, Screen};
use crate::tui::state::Shared;
use crate::tui::widgets::{draw_notice, panel};

#[derive(Default)]
pub struct Log(TuiWidgetState);

impl Screen for Log {
    fn draw(&mut self, frame: &mut Frame, area: Rect, shared: &Shared) {
        let theme = shared.theme;
        let inner = panel(frame, area, "Log", theme);
        tui_logger::move_events();
        let lines = TuiLoggerWidget::default()
            .style_error(theme.bad.into())
            .style_warn(theme.warning.into())
            .output_separator(' ')
            .output_timestamp(None)
            .output_level(None)
            .output_file(false)
            .output_line(false)
            .state(&self.0);
        frame.render_widget(lines, inner);
        if inner.positions().all(|position| frame.buffer_mut()[position].symbol() == " ") {
            draw_notice(
                frame,
                inner,
                "Nothing has happened yet.\nThe workers' messages appear here once a run is viewed.",
                theme,
            );
        }
    }

    fn press(&mut self, key: KeyEvent, _: &mut Shared) {
        match key.code {
            KeyCode::Up | KeyCode::PageUp => self.0.transition(TuiWidgetEvent::PrevPageKey),
            KeyCode::Down | KeyCode::PageDown => self.0.transition(TuiWidgetEvent::NextPageKey),
            KeyCode::Esc => self.0.transition(TuiWidgetEvent::EscapeKey),
            _ => {}
        }
    }

    fn hints(&self, _: &Shared) -> Vec<Hint> {
        vec![("↑↓", "scroll"), ("esc", "back to the end")]
    }
}
