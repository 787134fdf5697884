//! What went wrong with the machines that a run was given. A fault belongs to no cell, and a resume
//! forgets it.

use std::path::PathBuf;

use anyhow::Result;

use super::Run;
use crate::core::writing::{printable, write_file_once};

impl Run {
    pub(super) fn fault_file(&self, subject: &str) -> PathBuf {
        self.folder.join("attempts").join(format!("{subject}.fault"))
    }

    /// `subject` names what failed, such as a card. Its first fault is the one that is kept.
    pub fn record_fault(&self, subject: &str, message: &str) -> Result<()> {
        self.check_in_place()?;
        write_file_once(&self.fault_file(subject), message).map(drop)
    }

    pub fn has_fault(&self, subject: &str) -> bool {
        self.fault_file(subject).exists()
    }

    pub fn faults(&self) -> Vec<String> {
        let subjects = self.attempt_names(".fault");
        let messages =
            subjects.iter().filter_map(|subject| std::fs::read_to_string(self.fault_file(subject)).ok());
        messages.map(|message| printable(&message)).collect()
    }
}
