//! Predicting which road segments will have crashes, and comparing predictions honestly.

pub mod cli;
pub mod core;
#[cfg(test)]
mod peer;
pub mod tui;
