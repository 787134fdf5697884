//! Stored JSON files, each of which says its format version.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Versioned<'a, T> {
    format: u32,
    #[serde(flatten)]
    content: &'a T,
}

#[derive(Deserialize)]
struct FormatVersion {
    format: u32,
}

pub fn encode(content: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(&Versioned { format: FORMAT, content })? + "\n")
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || {
        let bytes = std::fs::read(path)?;
        let FormatVersion { format } = serde_json::from_slice(&bytes)?;
        ensure!(format <= FORMAT, "it has format {format}, from a newer roadrisk");
        Ok(serde_json::from_slice(&bytes)?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
