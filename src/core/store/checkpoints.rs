//! The saved state of fits in progress: a line with the format and a hash, and then the state.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use super::{Run, json};
use crate::core::writing::write_file;

fn header(state: &[u8]) -> String {
    format!("roadrisk checkpoint {} {}\n", json::FORMAT, blake3::hash(state).to_hex())
}

impl Run {
    /// `network` counts those that the cell trains in turn.
    fn checkpoint_file(&self, cell: usize, network: usize) -> PathBuf {
        self.folder.join("checkpoints").join(format!("{cell}.{network}"))
    }

    pub fn save_checkpoint(&self, cell: usize, network: usize, state: &[u8]) -> Result<()> {
        write_file(&self.checkpoint_file(cell, network), [header(state).as_bytes(), state].concat())
    }

    /// `None` if there is none, or it is damaged.
    pub fn checkpoint(&self, cell: usize, network: usize) -> Option<Vec<u8>> {
        let bytes = fs::read(self.checkpoint_file(cell, network)).ok()?;
        let (first_line, state) = bytes.split_at_checked(header(&[]).len())?;
        (first_line == header(state).as_bytes()).then(|| state.to_vec())
    }

    /// A value that changes whenever a checkpoint is saved or discarded.
    pub fn checkpoints_changed(&self) -> Option<SystemTime> {
        fs::File::open(self.folder.join("checkpoints")).ok()?.metadata().ok()?.modified().ok()
    }

    pub fn discard_checkpoints(&self, cell: usize, networks: usize) {
        for network in 0..networks {
            drop(fs::remove_file(self.checkpoint_file(cell, network)));
        }
    }
}
