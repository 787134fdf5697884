//! The log of the workbench, and of the workers of each run that has been viewed.

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::Rect;
use tui_logger::{TuiLoggerWidget, TuiWidgetEvent, TuiWidgetState};

use super::Screen;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::state::State;
use crate::tui::widgets::{draw_notice, panel};

#[derive(Default)]
pub struct Log(TuiWidgetState);

impl Screen for Log {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State) {
        let theme = state.theme;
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

    fn keys<'a>(&self, _state: &'a State) -> Keymap<'a, Self> {
        let mut keys = Keymap::<Self>::new();
        keys.change(
            Keys::new("↑↓", [KeyCode::Up, KeyCode::Down]).and(Keys::pages()),
            "scroll",
            |screen, key| {
                let is_back = matches!(key, KeyCode::Up | KeyCode::PageUp);
                screen.0.transition(if is_back {
                    TuiWidgetEvent::PrevPageKey
                } else {
                    TuiWidgetEvent::NextPageKey
                });
            },
        );
        keys.change(Keys::escape(), "back to the end", |screen, _| {
            screen.0.transition(TuiWidgetEvent::EscapeKey);
        });
        keys
    }
}
