//! A model's process, and the socket to it. Nothing that it starts outlives this program.

use std::env;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde::Deserialize;
use tempfile::TempDir;

use super::PythonModel;
use super::messages::{Reply, Said};
use crate::core::cuda::python_interpreter;
use crate::core::models::Device;

macro_rules! module_file {
    ($name:literal) => {
        (
            concat!("roadrisk/", $name),
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/python/roadrisk/", $name)),
        )
    };
}

/// The binary brings the module, so the two never differ in version.
const FILES: [(&str, &str); 7] = [
    (START, "import roadrisk._runner\n\nif __name__ == '__main__':\n    roadrisk._runner.main()\n"),
    module_file!("__init__.py"),
    module_file!("_channel.py"),
    module_file!("_model.py"),
    module_file!("_past.py"),
    module_file!("_results.py"),
    module_file!("_runner.py"),
];
const START: &str = "start.py";
/// It leads the process group. Its input ends when this program does, however that comes about.
const WATCHMAN: &str = r#"read -r _; rm -rf -- "$1"; kill -s KILL 0"#;
const THREAD_VARIABLES: [&str; 3] = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"];
const LOOK_AGAIN: Duration = Duration::from_millis(100);
const LONGEST_LINE: u64 = 1 << 20;
const LARGEST_PAYLOAD: u64 = 1 << 32;

static IS_STOPPING: AtomicBool = AtomicBool::new(false);

/// For a worker that is to end. Each wait for a model's process then fails.
pub fn stop_python_models() {
    IS_STOPPING.store(true, Relaxed);
}

pub struct Process {
    socket: BufReader<Patient>,
    watchman: Child,
    _folder: TempDir,
}

/// Waits on the socket for as long as the process lives and has spoken lately.
struct Patient {
    socket: UnixStream,
    child: Child,
    timeout: Duration,
}

impl Patient {
    fn wait_for<T>(
        &mut self,
        mut attempt: impl FnMut(&mut UnixStream) -> std::io::Result<T>,
    ) -> std::io::Result<T> {
        let started = Instant::now();
        loop {
            match attempt(&mut self.socket) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                outcome => return outcome,
            }
            // Its own children may hold the socket open.
            if IS_STOPPING.load(Relaxed) || self.child.try_wait()?.is_some() {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            if started.elapsed() > self.timeout {
                return Err(ErrorKind::TimedOut.into());
            }
        }
    }
}

impl Read for Patient {
    fn read(&mut self, bytes: &mut [u8]) -> std::io::Result<usize> {
        self.wait_for(|socket| socket.read(bytes))
    }
}

impl Write for Patient {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.wait_for(|socket| socket.write(bytes))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// The one card that it may see, as the driver's variable names it.
fn visible_cards(device: Device) -> OsString {
    let Device::Cuda(index) = device else { return OsString::new() };
    let listed = env::var("CUDA_VISIBLE_DEVICES")
        .ok()
        .and_then(|all| Some(all.split(',').nth(index)?.trim().to_owned()));
    listed.filter(|card| !card.is_empty()).unwrap_or_else(|| index.to_string()).into()
}

impl Process {
    pub fn start(model: &PythonModel, device: Device) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("roadrisk-").tempdir()?;
        std::fs::create_dir(folder.path().join("roadrisk"))?;
        for (name, text) in FILES {
            std::fs::write(folder.path().join(name), text)?;
        }
        let mut watchman = Command::new("/bin/sh");
        watchman.args(["-c", WATCHMAN, "roadrisk-watchman"]).arg(folder.path()).process_group(0);
        let mut watchman =
            watchman.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;

        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(LOOK_AGAIN))?;
        socket.set_write_timeout(Some(LOOK_AGAIN))?;
        let python = python_interpreter();
        let mut command = Command::new(&python);
        command
            .arg(folder.path().join(START))
            .arg(std::path::absolute(&model.file)?)
            .process_group(watchman.id() as i32);
        command
            .env("CUDA_VISIBLE_DEVICES", visible_cards(device))
            .envs(THREAD_VARIABLES.map(|name| (name, model.threads.to_string())));
        command.envs([("PYTHONUNBUFFERED", "1"), ("PYTHONHASHSEED", "0")]);
        match command.stdin(OwnedFd::from(theirs)).stdout(std::io::stderr()).spawn() {
            Ok(child) => {
                let socket = BufReader::new(Patient { socket, child, timeout: model.timeout });
                Ok(Self { socket, watchman, _folder: folder })
            }
            Err(error) => {
                // Waiting closes its input, and so ends it.
                watchman.wait()?;
                bail!(
                    "cannot start `{}` ({error}); set ROADRISK_PYTHON to a Python that has NumPy",
                    python.display()
                )
            }
        }
    }

    pub fn send(&mut self, Reply { mut header, payload }: Reply) -> Result<()> {
        header["size"] = payload.len().into();
        let socket = self.socket.get_mut();
        let sent =
            socket.write_all(format!("{header}\n").as_bytes()).and_then(|()| socket.write_all(&payload));
        sent.map_err(|error| self.explain(&error))
    }

    pub fn receive(&mut self) -> Result<(Said, Vec<u8>)> {
        #[derive(Deserialize)]
        struct Sized {
            size: u64,
        }
        ensure!(!IS_STOPPING.load(Relaxed), "stopped");
        let mut line = Vec::new();
        match self.socket.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line) {
            Ok(0) => return Err(self.explain(&ErrorKind::UnexpectedEof.into())),
            outcome => outcome.map_err(|error| self.explain(&error))?,
        };
        let unreadable = || {
            format!(
                "its process sent a message that is not understood: {:.200}",
                String::from_utf8_lossy(&line)
            )
        };
        let Sized { size } = serde_json::from_slice(&line).with_context(unreadable)?;
        ensure!(size <= LARGEST_PAYLOAD, "it sent {size} bytes at once, and the limit is 4 GiB");
        let mut payload = vec![0; size as usize];
        self.socket.read_exact(&mut payload).map_err(|error| self.explain(&error))?;
        Ok((serde_json::from_slice(&line).with_context(unreadable)?, payload))
    }

    fn explain(&mut self, error: &std::io::Error) -> anyhow::Error {
        let Patient { child, timeout, .. } = self.socket.get_mut();
        if error.kind() == ErrorKind::TimedOut {
            // Python then prints where it is.
            let _ = kill_process(Pid::from_child(child), Signal::USR1);
            std::thread::sleep(3 * LOOK_AGAIN);
            return anyhow!(
                "it seems to hang, having said nothing for {} s, and the log shows where; if it is only slow, call task.report or raise its option timeout",
                timeout.as_secs()
            );
        }
        // It closes the socket a moment before it ends.
        let asked = Instant::now();
        while !IS_STOPPING.load(Relaxed) && asked.elapsed() < 20 * LOOK_AGAIN {
            if let Ok(Some(status)) = child.try_wait() {
                let python = python_interpreter();
                return anyhow!(
                    "its process ended early ({status}), and the log may say why; `{}` must be Python 3.10 or later, with NumPy",
                    python.display()
                );
            }
            std::thread::sleep(LOOK_AGAIN / 10);
        }
        anyhow!("its process stopped answering")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // With the socket closed, a model that is waiting ends as a program does, and its files are flushed.
        let Patient { socket, child, .. } = self.socket.get_mut();
        let _ = socket.shutdown(std::net::Shutdown::Both);
        let asked = Instant::now();
        while !IS_STOPPING.load(Relaxed)
            && asked.elapsed() < 10 * LOOK_AGAIN
            && matches!(child.try_wait(), Ok(None))
        {
            std::thread::sleep(LOOK_AGAIN / 20);
        }
        let _ = kill_process_group(Pid::from_child(&self.watchman), Signal::KILL);
        let _ = child.kill();
        let _ = child.wait();
        let _ = self.watchman.wait();
    }
}
