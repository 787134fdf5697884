//! Owning the terminal: the event loop, suspending, and leaving cleanly however it ends.

use std::io::{Write, stdout};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;
use crossterm::cursor::Show;
use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::execute;
use crossterm::style::Print;
use crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, SetTitle, disable_raw_mode, enable_raw_mode,
};
use ratatui::backend::CrosstermBackend;
use ratatui::{DefaultTerminal, Terminal};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};

use super::Theme;
use super::app::App;
use super::capabilities::Capabilities;
use crate::core::store::Workspace;
use crate::core::writing::printable;

/// xterm's stack of titles, which most terminals have.
const SAVE_TITLE: &str = "\x1b[22;0t";
const RESTORE_TITLE: &str = "\x1b[23;0t";
const TICK: Duration = Duration::from_millis(250);
/// While a job is running.
const QUICK_TICK: Duration = Duration::from_millis(10);
/// How long the first frame waits for the jobs that it started.
const PATIENCE_AT_START: Duration = Duration::from_millis(50);
/// Likewise the frame after a key.
const PATIENCE_AFTER_KEY: Duration = Duration::from_millis(4);

/// With a run to `follow`, opens on it and turns to its results when it ends.
pub fn open(workspace: Workspace, theme: Theme, follow: Option<String>) -> Result<()> {
    tui_logger::init_logger(log::LevelFilter::Info)?;
    let mut app = App::new(workspace, theme, Capabilities::detect(), follow);
    let owner = std::thread::current().id();
    let report = std::panic::take_hook();
    // A job that panics leaves the workbench standing.
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == owner {
            let _ = give_back_terminal();
            report(panic);
        } else {
            log::error!(target: "workbench", "{panic}");
        }
    }));
    let mut terminal = take_terminal()?;
    let outcome = interact(&mut terminal, &mut app);
    let restored = give_back_terminal();
    while app.is_writing() {
        app.settle(QUICK_TICK);
    }
    if is_terminal_gone() {
        // There is nothing to restore, and ratatui would panic while saying so.
        std::process::exit(0);
    }
    outcome.and(restored)
}

/// Rings the terminal, and puts the text in its title.
pub fn ring(terminal: &mut impl Write, text: &str) -> std::io::Result<()> {
    execute!(terminal, SetTitle(format!("roadrisk: {}", printable(text))), Print('\x07'))
}

fn take_terminal() -> Result<DefaultTerminal> {
    enable_raw_mode()?;
    execute!(stdout(), Print(SAVE_TITLE), EnterAlternateScreen, EnableMouseCapture, EnableBracketedPaste)?;
    Ok(Terminal::new(CrosstermBackend::new(stdout()))?)
}

fn give_back_terminal() -> Result<()> {
    disable_raw_mode()?;
    Ok(execute!(
        stdout(),
        DisableBracketedPaste,
        DisableMouseCapture,
        LeaveAlternateScreen,
        Show,
        Print(RESTORE_TITLE)
    )?)
}

fn flag_for(signals: &[i32]) -> Result<Arc<AtomicBool>> {
    let flag = Arc::default();
    for &signal in signals {
        signal_hook::flag::register(signal, Arc::clone(&flag))?;
    }
    Ok(flag)
}

fn interact(terminal: &mut DefaultTerminal, app: &mut App) -> Result<()> {
    let is_told_to_quit = flag_for(&[SIGINT, SIGTERM, SIGQUIT, SIGHUP])?;
    let is_told_to_suspend = flag_for(&[SIGTSTP])?;
    // On its own thread, because crossterm's read never returns once the terminal has gone.
    let (sender, events) = mpsc::channel();
    std::thread::spawn(move || while event::read().is_ok_and(|event| sender.send(event).is_ok()) {});

    app.settle(PATIENCE_AT_START);
    let mut is_stale = true;
    while !app.should_quit && !is_told_to_quit.load(Relaxed) && !is_terminal_gone() {
        if std::mem::take(&mut app.should_suspend) || is_told_to_suspend.swap(false, Relaxed) {
            give_back_terminal()?;
            suspend();
            *terminal = take_terminal()?;
            is_stale = true;
        }
        if let Some(text) = app.announcement.take() {
            ring(&mut stdout(), &text)?;
        }
        if std::mem::take(&mut is_stale) {
            terminal.draw(|frame| app.draw(frame))?;
        }
        match events.recv_timeout(if app.is_busy() { QUICK_TICK } else { TICK }) {
            Ok(event) => {
                for event in [event].into_iter().chain(events.try_iter()) {
                    is_stale |= app.handle(event);
                    is_stale |= app.tick();
                }
                if is_stale {
                    app.settle(PATIENCE_AFTER_KEY);
                }
            }
            Err(mpsc::RecvTimeoutError::Timeout) => is_stale = app.tick(),
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
    }
    Ok(())
}

/// Stops the whole job, as the terminal itself would, and returns when it is continued. Where no shell
/// could continue it, the system ignores the signal; it would not ignore `SIGSTOP`.
fn suspend() {
    // SAFETY: an all-zero action is the default one, and the handler that it replaces is put back whole.
    unsafe {
        let default: libc::sigaction = std::mem::zeroed();
        let mut handler: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGTSTP, &default, &mut handler);
        libc::kill(0, SIGTSTP);
        libc::sigaction(SIGTSTP, &handler, std::ptr::null_mut());
    }
}

fn is_terminal_gone() -> bool {
    let mut input = [PollFd::from_borrowed_fd(rustix::stdio::stdin(), PollFlags::empty())];
    poll(&mut input, Some(&Timespec::default())).is_ok()
        && input[0].revents().intersects(PollFlags::HUP | PollFlags::ERR)
}
