//! Owning the terminal: the event loop, and leaving cleanly however it ends.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;
use crossterm::cursor::Show;
use crossterm::event::{self, DisableMouseCapture, EnableMouseCapture};
use crossterm::execute;
use ratatui::DefaultTerminal;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::Theme;
use super::app::App;
use super::capabilities::Capabilities;
use crate::core::store::Workspace;

const TICK: Duration = Duration::from_millis(250);
/// While a job is running.
const QUICK_TICK: Duration = Duration::from_millis(10);
/// How long the first frame, and the frame after a key, wait for the jobs that they started.
const PATIENCE: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(4)];

/// With a run to `follow`, opens on it and turns to its results when it ends.
pub fn open(workspace: Workspace, theme: Theme, follow: Option<String>) -> Result<()> {
    tui_logger::init_logger(log::LevelFilter::Info)?;
    let mut app = App::new(workspace, theme, Capabilities::detect(), follow);
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGQUIT, SIGHUP] {
        signal_hook::flag::register(signal, stop.clone())?;
    }
    let (mut terminal, owner) = (ratatui::try_init()?, std::thread::current().id());
    let restore_and_report = std::panic::take_hook();
    // A job that panics leaves the workbench standing.
    std::panic::set_hook(Box::new(move |panic| match std::thread::current().id() == owner {
        true => {
            let _ = execute!(std::io::stdout(), DisableMouseCapture, Show);
            restore_and_report(panic);
        }
        false => log::error!(target: "workbench", "{panic}"),
    }));
    let outcome = interact(&mut terminal, &mut app, &stop);
    let restored = execute!(std::io::stdout(), DisableMouseCapture).and(ratatui::try_restore());
    while app.is_acting() {
        app.settle(QUICK_TICK);
    }
    if is_terminal_gone() {
        // There is nothing to restore, and ratatui would panic while saying so.
        std::process::exit(0);
    }
    outcome.and(restored.map_err(Into::into))
}

fn interact(terminal: &mut DefaultTerminal, app: &mut App, stop: &AtomicBool) -> Result<()> {
    execute!(std::io::stdout(), EnableMouseCapture)?;
    // On its own thread, because crossterm's read never returns once the terminal has gone.
    let (sender, events) = mpsc::channel();
    std::thread::spawn(move || while event::read().is_ok_and(|event| sender.send(event).is_ok()) {});

    app.settle(PATIENCE[0]);
    let mut is_stale = true;
    while !app.should_quit && !stop.load(Ordering::Relaxed) && !is_terminal_gone() {
        if std::mem::take(&mut is_stale) {
            terminal.draw(|frame| app.draw(frame))?;
        }
        match events.recv_timeout(if app.is_busy() { QUICK_TICK } else { TICK }) {
            Ok(event) => {
                for event in [event].into_iter().chain(events.try_iter()) {
                    is_stale |= app.handle(event) | app.tick();
                }
                if is_stale {
                    app.settle(PATIENCE[1]);
                }
            }
            Err(mpsc::RecvTimeoutError::Timeout) => is_stale = app.tick(),
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
    }
    Ok(())
}

fn is_terminal_gone() -> bool {
    let mut input = [PollFd::from_borrowed_fd(rustix::stdio::stdin(), PollFlags::empty())];
    poll(&mut input, Some(&Timespec::default())).is_ok()
        && input[0].revents().intersects(PollFlags::HUP | PollFlags::ERR)
}
