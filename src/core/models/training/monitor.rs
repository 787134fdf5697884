//! Watching a fit from outside.

use anyhow::Result;

use super::KeptNetwork;
use crate::core::models::Validated;

/// Watches a fit, which may train several networks in turn, and keeps its checkpoints.
pub trait Monitor {
    /// Gets each epoch's training loss.
    fn loss(&mut self, loss: f32);

    /// Follows the loss of each epoch that is validated.
    fn validation(&mut self, _scores: Validated) {}

    /// Stops the fit by returning an error.
    fn may_go_on(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called before each network's training. If it gives what was kept of it, there is none.
    fn recall(&mut self) -> Result<Option<KeptNetwork>> {
        Ok(None)
    }

    /// Called as each network's training begins, for the state that was last kept of it.
    fn restore(&mut self) -> Option<Vec<u8>> {
        None
    }

    fn wants_state(&self) -> bool {
        false
    }

    /// Gets the state when it is wanted, and at the last epoch.
    fn keep(&mut self, _state: Vec<u8>) {}
}

impl<F: FnMut(f32)> Monitor for F {
    fn loss(&mut self, loss: f32) {
        self(loss);
    }
}
