//! The append-only log of one attempt: a JSON event on each line, among whatever else the worker printed.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::Path;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::core::models::Validated;
use crate::core::writing::printable;

/// One line of a worker's event log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The first line of a log.
    Format(u32),
    /// A cell's fit begins, from its first epoch.
    Begin(usize),
    /// A cell and its next epoch's loss; `None` when that is not finite.
    Loss(usize, Option<f32>),
    /// A cell, and its scores on validation after the last epoch that it logged.
    Validation(usize, Validated),
    Log(LogLine),
}

/// Something that a worker said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogLine {
    /// None for stray output.
    pub time: Option<DateTime<Utc>>,
    pub is_error: bool,
    pub text: String,
}

/// A worker's event log, open for appending.
pub struct EventLog(pub(super) File);

impl EventLog {
    /// The log is for watching; results do not depend on it, so a failed write is let go.
    pub fn append(&self, event: &Event) {
        if let Ok(line) = serde_json::to_string(event) {
            let _ = (&self.0).write_all((line + "\n").as_bytes());
        }
    }

    pub fn say(&self, is_error: bool, text: String) {
        self.append(&Event::Log(LogLine { time: Some(Utc::now()), is_error, text }));
    }

    /// For a worker's standard error, so that a crash leaves its message here.
    pub fn file(&self) -> std::io::Result<File> {
        self.0.try_clone()
    }
}

/// Hands over the complete lines from `offset` on, which moves past them.
pub(super) fn read_new(path: &Path, offset: &mut u64, mut take: impl FnMut(Event)) -> std::io::Result<()> {
    let mut file = BufReader::new(File::open(path)?);
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(*offset))?;
    while file.read_until(b'\n', &mut bytes)? > 0 && bytes.ends_with(b"\n") {
        *offset += bytes.len() as u64;
        // A write that a full disk or a kill cut short has the next line joined to it.
        let start = [&b"{\"log\":"[..], b"{\"loss\":", b"{\"begin\":", b"{\"validation\":"];
        let last = || {
            (0..bytes.len())
                .rfind(|&at| start.iter().any(|start| bytes[at..].starts_with(start)))
                .unwrap_or(0)
        };
        match serde_json::from_slice(&bytes).or_else(|_| serde_json::from_slice(&bytes[last()..])) {
            Ok(Event::Log(line)) => take(Event::Log(LogLine { text: printable(&line.text), ..line })),
            Ok(event) => take(event),
            Err(_) if bytes.trim_ascii().is_empty() => {}
            Err(_) => take(Event::Log(LogLine {
                time: None,
                is_error: true,
                text: printable(String::from_utf8_lossy(&bytes).trim_end()),
            })),
        }
        bytes.clear();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_line_is_passed_a_half_written_one_waits_and_stray_text_is_kept_printable() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut offset = 0;
        let path = file.path().to_owned();
        let mut read = || {
            let mut events = Vec::new();
            read_new(&path, &mut offset, |event| events.push(event)).map(|()| events).unwrap()
        };
        write!(file, "{{\"lo{{\"begin\":3}}\n{{\"loss\":[3,").unwrap();
        assert_eq!(read(), [Event::Begin(3)]);
        write!(file, "0.5]}}\n\x1b[2Jboom\n").unwrap();
        let stray = Event::Log(LogLine { time: None, is_error: true, text: "\u{fffd}[2Jboom".into() });
        assert_eq!(read(), [Event::Loss(3, Some(0.5)), stray]);
    }
}
