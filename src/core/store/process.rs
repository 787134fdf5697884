//! Telling whether a process on this host still runs, with no clock.

use std::fmt;
use std::sync::LazyLock;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

/// Process ids mean something only within one boot of one container.
static THIS_SYSTEM: LazyLock<Option<String>> = LazyLock::new(|| {
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let namespace = std::fs::read_link("/proc/self/ns/pid").ok()?;
    Some(blake3::hash(format!("{boot}{}", namespace.display()).as_bytes()).to_hex()[..16].to_owned())
});

/// One process, which a later one with the same number is not taken for. Its text suits a file name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct ProcessId {
    system: String,
    number: u32,
    /// In ticks since boot.
    started: u64,
}

struct Stat {
    state: char,
    started: u64,
}

fn stat(number: u32) -> Option<Stat> {
    let text = std::fs::read_to_string(format!("/proc/{number}/stat")).ok()?;
    // As in proc_pid_stat(5). The name, field 2, may hold spaces and brackets.
    let from_third: Vec<&str> = text.rsplit_once(')')?.1.split_whitespace().collect();
    let field = |place: usize| from_third.get(place - 3);
    Some(Stat { state: field(3)?.chars().next()?, started: field(22)?.parse().ok()? })
}

impl ProcessId {
    pub fn of(number: u32) -> Self {
        match (&*THIS_SYSTEM, stat(number)) {
            (Some(system), Some(stat)) => Self { system: system.clone(), number, started: stat.started },
            _ => Self { number, ..Self::default() },
        }
    }

    pub fn current() -> &'static Self {
        static CURRENT: LazyLock<ProcessId> = LazyLock::new(|| ProcessId::of(std::process::id()));
        &CURRENT
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('-');
        Some(Self {
            system: parts.next()?.to_owned(),
            number: parts.next()?.parse().ok()?,
            started: parts.next()?.parse().ok()?,
        })
    }

    /// A stopped process does not run. `None` if it is on another system.
    pub fn is_running(&self) -> Option<bool> {
        if THIS_SYSTEM.as_ref() != Some(&self.system) {
            return None;
        }
        match stat(self.number) {
            Some(stat) => Some(stat.started == self.started && !matches!(stat.state, 'Z' | 'X' | 'T')),
            // Some servers hide other users' processes from /proc.
            None => Some(test_kill_process(Pid::from_raw(self.number.try_into().ok()?)?) == Err(Errno::PERM)),
        }
    }
}

impl fmt::Display for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}-{}", self.system, self.number, self.started)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_runs_until_it_is_killed_and_is_not_taken_for_another() {
        let mut child = std::process::Command::new("sleep").arg("60").spawn().unwrap();
        let id = ProcessId::parse(&ProcessId::of(child.id()).to_string()).unwrap();
        assert_eq!(id.is_running(), Some(true));
        assert_eq!(ProcessId { started: id.started - 1, ..id.clone() }.is_running(), Some(false));
        assert_eq!(ProcessId { system: "other".into(), ..id.clone() }.is_running(), None);
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(id.is_running(), Some(false));
    }
}
