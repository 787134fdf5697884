//! Catching a GPU's faults before they can become results.
//!
//! When an allocation or a launch fails, CubeCL panics on a thread of its own, catches the panic and
//! serves the next request, so later kernels read whatever the memory held. Here a thread that panics
//! never runs again. CubeCL serves requests in order, so nothing that follows a fault is ever read
//! back. The main thread, which does not use the GPU, sees the fault and ends the process.

use std::fmt;
use std::sync::OnceLock;

const LONGEST_CAUSE: usize = 160;

static FIRST: OnceLock<DeviceFault> = OnceLock::new();

/// How a GPU failed during a fit.
#[derive(Clone, Debug, PartialEq)]
pub enum DeviceFault {
    OutOfMemory,
    /// With its cause, in one short line.
    Other(String),
}

/// Call it on the main thread.
pub fn catch() {
    let main_thread = std::thread::current().id();
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == main_thread {
            return usual_hook(panic);
        }
        FIRST.get_or_init(|| DeviceFault::from_message(panic.payload_as_str().unwrap_or_default()));
        halt_if_any();
    }));
}

pub fn first() -> Option<&'static DeviceFault> {
    FIRST.get()
}

/// After a fault on any thread, this never returns. It comes before each write of a fit's work.
pub fn halt_if_any() {
    while first().is_some() {
        std::thread::park();
    }
}

impl DeviceFault {
    /// A panic's text is all that CubeCL gives. It may hold megabytes of source code.
    fn from_message(message: &str) -> Self {
        if message.contains("can't allocate buffer") || message.contains("CUDA_ERROR_OUT_OF_MEMORY") {
            return Self::OutOfMemory;
        }
        if let Some(start) = message.find("CUDA_ERROR_") {
            let code = message[start..].chars().take_while(|&c| c.is_ascii_uppercase() || c == '_');
            return Self::Other(code.collect());
        }
        let telling = message.find("[Compilation Error]").map_or(message, |start| &message[start..]);
        let telling = telling.trim_start_matches("called `Result::unwrap()` on an `Err` value: ");
        let telling = telling.replace("No backtrace available", "");
        let words: Vec<&str> = telling.split_whitespace().take(LONGEST_CAUSE).collect();
        Self::Other(words.join(" ").chars().take(LONGEST_CAUSE).collect())
    }
}

impl fmt::Display for DeviceFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OutOfMemory => f.write_str("ran out of memory"),
            Self::Other(cause) => write!(f, "failed ({cause})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_is_told_in_one_short_line() {
        let told = |message: &str| DeviceFault::from_message(message).to_string();
        assert_eq!(told("on an `Err` value: can't allocate buffer of size: 512\n"), "ran out of memory");
        assert_eq!(
            told("value: DriverError(CUDA_ERROR_ILLEGAL_ADDRESS, \"an illegal access\")"),
            "failed (CUDA_ERROR_ILLEGAL_ADDRESS)"
        );
        let long = told(&format!("Launch:\n[Compilation Error]\n   bad option\n{}", "é\n".repeat(100_000)));
        assert!(long.starts_with("failed ([Compilation Error] bad option é é") && long.chars().count() < 200);
    }
}
