//! A user's tags and note on a run. No result depends on them.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Run, json};
use crate::core::names::check_name;
use crate::core::writing::write_file;

pub(super) const REMARKS_FILE: &str = "remarks.json";
const LONGEST_NOTE: usize = 10_000;

/// What the user has said of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Remarks {
    pub tags: BTreeSet<String>,
    pub note: String,
}

fn tag(typed: &str) -> Result<String> {
    let tag = typed.trim().trim_start_matches('#').to_lowercase();
    check_name("tag", &tag).map(|()| tag)
}

impl Remarks {
    pub fn add_tags(&mut self, typed: &[String]) -> Result<()> {
        for typed in typed {
            self.tags.insert(tag(typed)?);
        }
        Ok(())
    }

    pub fn remove_tags(&mut self, typed: &[String]) -> Result<()> {
        for typed in typed {
            self.tags.remove(&tag(typed)?);
        }
        Ok(())
    }

    /// As `#depth #final`.
    pub fn written_tags(&self) -> String {
        self.tags.iter().map(|tag| format!("#{tag}")).collect::<Vec<_>>().join(" ")
    }
}

impl Run {
    pub fn remarks(&self) -> Result<Remarks> {
        let path = self.folder.join(REMARKS_FILE);
        if !path.exists() {
            return Ok(Remarks::default());
        }
        json::read(&path).map_err(|error| json::advise(error, "take what you need from it, and delete it"))
    }

    pub fn set_note(&self, note: String) -> Result<()> {
        self.change_remarks(|remarks| {
            remarks.note = note;
            Ok(())
        })
    }

    pub fn change_remarks(&self, change: impl FnOnce(&mut Remarks) -> Result<()>) -> Result<()> {
        let before = self.remarks()?;
        let mut remarks = before.clone();
        change(&mut remarks)?;
        ensure!(remarks.note.chars().count() <= LONGEST_NOTE, "a note has at most {LONGEST_NOTE} characters");
        if remarks == before {
            return Ok(());
        }
        self.check_in_place()?;
        write_file(&self.folder.join(REMARKS_FILE), json::encode(&remarks)?)
    }
}
