//! The workbench. It only reads the workspace and starts workers, so closing it never stops a run.

mod app;
mod capabilities;
mod chrome;
mod job;
mod screens;
mod state;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod widgets;

pub use terminal::open;
pub use theme::Theme;
pub use widgets::chart_as_text;
