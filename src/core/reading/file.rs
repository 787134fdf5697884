//! A user's file as text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use flate2::read::MultiGzDecoder;

/// Twice the size of Britain's whole collision history.
const MOST_BYTES: u64 = 4 << 30;

/// The lower-case extension, looking past `.gz`.
pub fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.trim_end_matches(".gz").rsplit('.').next().unwrap_or_default().to_owned()
}

pub fn read_text(path: &Path) -> Result<String> {
    let file = File::open(path)?;
    let source: Box<dyn Read> = match path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz")) {
        true => Box::new(MultiGzDecoder::new(file)),
        false => Box::new(file),
    };
    let mut bytes = Vec::new();
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_BYTES, "it holds more than the limit of {} GiB", MOST_BYTES >> 30);
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
