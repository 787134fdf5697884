//! Owning the terminal: the event loop, and leaving cleanly however it ends.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossterm::event::{self, Event};
use ratatui::DefaultTerminal;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::Theme;
use super::app::App;
use crate::core::store::Workspace;

const TICK: Duration = Duration::from_millis(250);

/// With a run to `follow`, opens on it and turns to its results when it ends.
pub fn open(workspace: Workspace, theme: Theme, follow: Option<String>) -> Result<()> {
    tui_logger::init_logger(log::LevelFilter::Info)?;
    let mut app = App::new(workspace, theme, follow);
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, stop.clone())?;
    }
    let mut terminal = ratatui::try_init()?;
    let outcome = interact(&mut terminal, &mut app, &stop);
    if is_terminal_gone() {
        // There is nothing to restore, and ratatui would panic while saying so.
        std::process::exit(0);
    }
    outcome.and(ratatui::try_restore().map_err(Into::into))
}

fn interact(terminal: &mut DefaultTerminal, app: &mut App, stop: &AtomicBool) -> Result<()> {
    // On its own thread, because crossterm's read never returns once the terminal has gone.
    let (sender, events) = mpsc::channel();
    std::thread::spawn(move || while event::read().is_ok_and(|event| sender.send(event).is_ok()) {});

    let (mut next_tick, mut is_stale) = (Instant::now() + TICK, true);
    while !app.should_quit && !stop.load(Ordering::Relaxed) && !is_terminal_gone() {
        if std::mem::take(&mut is_stale) {
            terminal.draw(|frame| app.draw(frame))?;
        }
        match events.recv_timeout(next_tick.saturating_duration_since(Instant::now())) {
            Ok(event) => {
                for event in [event].into_iter().chain(events.try_iter()) {
                    if let Event::Key(key) = event {
                        app.press(key);
                    }
                }
                is_stale = true;
            }
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
        if Instant::now() >= next_tick {
            is_stale |= app.tick();
            next_tick = Instant::now() + TICK;
        }
    }
    Ok(())
}

fn is_terminal_gone() -> bool {
    let mut input = [PollFd::from_borrowed_fd(rustix::stdio::stdin(), PollFlags::empty())];
    poll(&mut input, Some(&Timespec::default())).is_ok()
        && input[0].revents().intersects(PollFlags::HUP | PollFlags::ERR)
}
