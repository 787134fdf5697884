//! The append-only log of one attempt: a JSON event on each line, among whatever else the worker printed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::core::writing::printable;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The first line of a log.
    Format(u32),
    /// A cell's fit begins, from its first epoch.
    Begin(usize),
    /// A cell and its next epoch's loss; `None` when that is not finite.
    Loss(usize, Option<f32>),
    Log(LogLine),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogLine {
    /// None for stray output.
    pub time: Option<DateTime<Utc>>,
    pub is_error: bool,
    pub text: String,
}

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

/// The complete lines from `offset` on, which moves past them.
pub(super) fn read_new(path: &Path, offset: &mut u64) -> std::io::Result<Vec<Event>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(*offset))?;
    file.read_to_end(&mut bytes)?;
    bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1));
    *offset += bytes.len() as u64;
    let event = |line: &str| match serde_json::from_str(line) {
        Ok(Event::Log(line)) => Event::Log(LogLine { text: printable(&line.text), ..line }),
        Ok(event) => event,
        Err(_) => Event::Log(LogLine { time: None, is_error: true, text: printable(line) }),
    };
    Ok(String::from_utf8_lossy(&bytes).lines().filter(|line| !line.trim().is_empty()).map(event).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_half_written_line_waits_and_stray_text_is_kept_printable() {
        let (mut file, mut offset) = (tempfile::NamedTempFile::new().unwrap(), 0);
        write!(file, "{{\"begin\":3}}\n{{\"loss\":[3,").unwrap();
        assert_eq!(read_new(file.path(), &mut offset).unwrap(), [Event::Begin(3)]);
        write!(file, "0.5]}}\n\x1b[2Jboom\n").unwrap();
        let stray = Event::Log(LogLine { time: None, is_error: true, text: "\u{fffd}[2Jboom".into() });
        assert_eq!(read_new(file.path(), &mut offset).unwrap(), [Event::Loss(3, Some(0.5)), stray]);
    }
}
