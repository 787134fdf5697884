//! What a dataset was made from.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::ImportOptions;
use crate::core::reading::files_behind;

/// A file that an import read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputFile {
    /// As the user gave it.
    pub path: String,
    pub bytes: u64,
    /// As `b3sum` prints it.
    pub blake3: String,
}

fn hash(path: &Path) -> Result<InputFile> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(File::open(path)?)?;
    Ok(InputFile {
        path: path.display().to_string(),
        bytes: hasher.count(),
        blake3: hasher.finalize().to_string(),
    })
}

/// A path that cannot be read is left for its reader to explain, and a pipe for it to empty.
pub fn input_files(options: &ImportOptions) -> Vec<InputFile> {
    let ImportOptions {
        roads,
        crashes,
        casualties,
        traffic,
        area_tables,
        nodes,
        boundary,
        places,
        areas,
        ..
    } = options;
    let several = [roads, crashes, casualties, traffic, area_tables].into_iter().flatten();
    let mut files: Vec<PathBuf> = Vec::new();
    for path in several.chain([nodes, boundary, places, areas].into_iter().flatten()) {
        for file in files_behind(path).unwrap_or_default() {
            if file.is_file() && !files.contains(&file) {
                files.push(file);
            }
        }
    }
    files.iter().filter_map(|file| hash(file).ok()).collect()
}
