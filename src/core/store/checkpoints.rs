//! The saved state of fits in progress: a line with the format and a hash, and then the state.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use super::{Run, json};
use crate::core::dataset::Segments;
use crate::core::writing::write_file;

/// `seal` is hashed with the state.
fn header(format: u32, seal: &str, state: &[u8]) -> String {
    let hash = blake3::Hasher::new().update(seal.as_bytes()).update(state).finalize();
    format!("roadrisk checkpoint {format} {hash}\n")
}

impl Run {
    /// `network` counts those that the cell trains in turn.
    fn checkpoint_file(&self, cell: usize, network: usize) -> PathBuf {
        self.folder.join("checkpoints").join(format!("{cell}.{network}"))
    }

    pub fn save_checkpoint(&self, cell: usize, network: usize, state: &[u8]) -> Result<()> {
        let bytes = [header(json::FORMAT, &self.subject(cell), state).as_bytes(), state].concat();
        self.check_in_place()?;
        write_file(&self.checkpoint_file(cell, network), bytes)
    }

    /// `None` if there is none, if it is damaged, or if it was trained on other inputs than `segments` give.
    pub fn checkpoint(&self, cell: usize, network: usize, segments: &Segments) -> Option<Vec<u8>> {
        let bytes = fs::read(self.checkpoint_file(cell, network)).ok()?;
        let (first_line, state) = bytes.split_at_checked(header(json::FORMAT, "", &[]).len())?;
        let is_usable = first_line == header(json::FORMAT, &self.subject(cell), state).as_bytes()
            || (first_line == header(1, "", state).as_bytes() && self.has_inputs_of_format_1(cell, segments));
        is_usable.then(|| state.to_vec())
    }

    /// The release that wrote format 1 gave networks other histories by month, yearly covariates and
    /// permuted records.
    fn has_inputs_of_format_1(&self, cell: usize, segments: &Segments) -> bool {
        let dataset = &segments.dataset;
        let mut editions = dataset.covariates.iter().flat_map(|covariate| &covariate.editions);
        !dataset.recorded.months_only
            && editions.all(|edition| edition.year.is_none())
            && !self.spec.arm_of(self.spec.cells[cell]).is_shuffled()
    }

    /// A value that changes whenever a checkpoint is saved or discarded.
    pub fn checkpoints_changed(&self) -> Option<SystemTime> {
        fs::File::open(self.folder.join("checkpoints")).ok()?.metadata().ok()?.modified().ok()
    }

    pub fn discard_checkpoints(&self, cell: usize) {
        if self.is_in_place() {
            for network in 0..self.spec.arm_of(self.spec.cells[cell]).members.len() {
                let _ = fs::remove_file(self.checkpoint_file(cell, network));
            }
        }
    }
}
