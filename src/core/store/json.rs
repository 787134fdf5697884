//! Stored JSON files. Each begins with its format version, and ends with a hash of itself and of its
//! subject, so that neither a changed byte nor a file from elsewhere is believed.

use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 2;
/// How the files of format 1 begin. They have no hash.
const UNSEALED: &[u8] = br#"{"format":1,"#;

/// The error for a stored file that is missing, or is not what was written.
#[derive(Debug)]
pub struct Damaged(pub PathBuf);

impl fmt::Display for Damaged {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let fate = if self.0.exists() { "damaged" } else { "missing" };
        write!(f, "{} is {fate}", self.0.display())
    }
}

impl std::error::Error for Damaged {}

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

/// The last member of an object that is still open, and its closing brace.
fn seal(subject: &str, open_object: &[u8]) -> String {
    let hash = blake3::Hasher::new().update(subject.as_bytes()).update(open_object).finalize();
    format!(",\"check\":\"{}\"}}\n", &hash.to_hex()[..16])
}

pub fn is_sealed(subject: &str, bytes: &[u8]) -> bool {
    let Some(length) = bytes.len().checked_sub(seal("", &[]).len()) else { return false };
    bytes[length..] == *seal(subject, &bytes[..length]).as_bytes()
}

pub fn encode(content: &impl Serialize) -> Result<String> {
    encode_about("", content)
}

/// It can be read only by naming the same `subject`.
pub fn encode_about(subject: &str, content: &impl Serialize) -> Result<String> {
    let mut text = serde_json::to_string(&Versioned { format: FORMAT, content })?;
    text.pop();
    Ok(format!("{text}{}", seal(subject, text.as_bytes())))
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    read_about("", path)
}

pub fn read_about<T: DeserializeOwned>(subject: &str, path: &Path) -> Result<T> {
    decode_about(subject, &read_bytes(path)?, path)
}

/// `path` is where the bytes are from.
pub fn decode_about<T: DeserializeOwned>(subject: &str, bytes: &[u8], path: &Path) -> Result<T> {
    let damaged = || Damaged(path.to_owned());
    let FormatVersion { format } = serde_json::from_slice(bytes).map_err(|_| damaged())?;
    ensure!(
        format <= FORMAT,
        "cannot read {}: it has format {format}, from a newer roadrisk",
        path.display()
    );
    ensure!(bytes.starts_with(UNSEALED) || is_sealed(subject, bytes), damaged());
    Ok(serde_json::from_slice(bytes).map_err(|_| damaged())?)
}

/// Of a file that should be there.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(Damaged(path.to_owned())),
        outcome => outcome.with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Adds how to repair it to an error that is damage.
pub fn advise(error: anyhow::Error, advice: impl fmt::Display) -> anyhow::Error {
    if error.is::<Damaged>() { anyhow::anyhow!("{error}; {advice}") } else { error }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn no_changed_byte_and_no_other_subject_is_believed() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let written = encode_about("cell", &json!({ "score": 0.625 })).unwrap().into_bytes();
        let read_as = |subject: &str, bytes: &[u8]| {
            std::fs::write(&file, bytes).unwrap();
            read_about::<Value>(subject, file.path())
        };
        assert_eq!(read_as("cell", &written).unwrap()["score"], 0.625);
        assert!(read_as("another", &written).unwrap_err().is::<Damaged>());
        for at in 0..written.len() {
            let mut changed = written.clone();
            changed[at] ^= 1;
            assert!(read_as("cell", &changed).is_err() && read_as("cell", &written[..at]).is_err(), "{at}");
        }
    }
}
