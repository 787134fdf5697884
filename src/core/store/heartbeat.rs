//! Whether a worker lives. No time that another process wrote is compared with this host's clock: a
//! worker here is looked up by its process, and one elsewhere is watched to see whether its file changes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use super::process::ProcessId;
use super::this_host;

/// How often a worker rewrites its heartbeat.
pub const BEAT: Duration = Duration::from_millis(250);
/// How long a command waits for a first beat. Some file systems keep times only to the second.
const LISTEN: Duration = Duration::from_secs(2);
/// A worker that has not beaten for this long is dead.
pub(super) const SILENCE: Duration = Duration::from_secs(10);
const WORKING: &str = "working on ";
const WAITING: &str = "waiting on ";

/// What a worker says that it is doing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activity {
    pub is_working: bool,
    pub card: Option<CardInUse>,
}

/// The card that a worker is on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CardInUse {
    /// The worker's own number for it.
    pub index: usize,
    pub uuid: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Life {
    Alive,
    /// On another host, and not watched for long enough to say.
    Unknown,
    /// On another host, and never seen to beat. It is shown as dead, but keeps its cells a little longer.
    Quiet,
    Dead,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Heartbeat {
    pub life: Life,
    pub activity: Activity,
    pub is_elsewhere: bool,
}

/// It writes in place, so it works on a full disk.
pub(super) fn write(mut file: File, process: &ProcessId, activity: &Activity) -> std::io::Result<()> {
    let state = if activity.is_working { WORKING } else { WAITING };
    let mut text = format!("{state}{}\n{process}\n", this_host());
    if let Some(CardInUse { index, uuid }) = &activity.card {
        text += &format!("{index} {uuid}\n");
    }
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)
}

/// `None` once the worker has ended in good order.
pub(super) fn read(path: &Path) -> Option<Heartbeat> {
    // Reading opens the file, which makes NFS fetch its current modification time.
    let text = fs::read_to_string(path).ok()?;
    let mut lines = text.lines();
    let state = lines.next().unwrap_or_default();
    let life = match lines.next().and_then(ProcessId::parse).and_then(|process| process.is_running()) {
        Some(true) => Life::Alive,
        // It may have ended in good order, or handed over, since the file was read.
        Some(false) if fs::read_to_string(path).ok()? != text => return read(path),
        Some(false) => Life::Dead,
        None => watch(path, path.metadata().ok()?.modified().ok()?),
    };
    let card = lines.next().and_then(|line| {
        let (index, uuid) = line.split_once(' ')?;
        Some(CardInUse { index: index.parse().ok()?, uuid: uuid.to_owned() })
    });
    Some(Heartbeat {
        life,
        activity: Activity { is_working: state.starts_with(WORKING), card },
        is_elsewhere: state.get(WORKING.len()..).is_some_and(|host| host != this_host()),
    })
}

fn watch(path: &Path, modified: SystemTime) -> Life {
    static WATCHED: Mutex<BTreeMap<PathBuf, Watch>> = Mutex::new(BTreeMap::new());
    let mut watched = WATCHED.lock().unwrap_or_else(PoisonError::into_inner);
    let now = Instant::now();
    watched.entry(path.to_owned()).or_insert_with(|| Watch::new(modified, now)).look(modified, now)
}

/// What this process has seen of one heartbeat.
struct Watch {
    /// Only ever compared with itself.
    modified: SystemTime,
    unchanged_since: Instant,
    last_look: Instant,
    has_beaten: bool,
}

impl Watch {
    fn new(modified: SystemTime, now: Instant) -> Self {
        Self { modified, unchanged_since: now, last_look: now, has_beaten: false }
    }

    fn look(&mut self, modified: SystemTime, now: Instant) -> Life {
        if modified != self.modified {
            // After a long gap, the change may itself be old.
            let has_beaten = now - self.last_look < SILENCE;
            *self = Self { has_beaten, ..Self::new(modified, now) };
        }
        self.last_look = now;
        match now - self.unchanged_since {
            quiet if quiet >= SILENCE => Life::Dead,
            _ if self.has_beaten => Life::Alive,
            quiet if quiet >= LISTEN => Life::Quiet,
            _ => Life::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each look is at a second of this host's, and finds a time from the other host's clock.
    fn lives(looks: &[(u64, u64)]) -> Vec<Life> {
        let start = Instant::now();
        let theirs = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
        let mut watch = Watch::new(theirs(looks[0].1), start);
        looks.iter().map(|&(at, time)| watch.look(theirs(time), start + Duration::from_secs(at))).collect()
    }

    #[test]
    fn only_a_change_is_a_sign_of_life_whatever_the_other_clock_says() {
        use Life::*;
        for time in [100, 4_000_000_000] {
            assert_eq!(
                lives(&[(0, time), (1, time), (2, time), (10, time)]),
                [Unknown, Unknown, Quiet, Dead]
            );
            let set_back = time - 50;
            assert_eq!(
                lives(&[(0, time), (1, time + 1), (2, set_back), (11, set_back), (12, set_back), (13, time)]),
                [Unknown, Alive, Alive, Alive, Dead, Alive]
            );
            assert_eq!(lives(&[(0, time), (3600, time + 5), (3602, time + 5)]), [Unknown, Unknown, Quiet]);
        }
    }
}
