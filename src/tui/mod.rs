//! The workbench. It only reads the workspace and starts workers, so closing it never stops a run.
//!
//! Screens read the `State` and return `Action`s, which carry their subject. Only the `App` changes
//! the state: by applying actions, and with what the `Poller` reads from the workspace.

mod action;
mod app;
mod capabilities;
mod chrome;
mod cycle;
mod job;
mod keymap;
mod operation;
mod poller;
mod screens;
mod state;
mod tab;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod typed;
mod widgets;

pub use screens::site_as_text;
pub use terminal::{open, ring};
pub use theme::Theme;
pub use widgets::chart_as_text;
