//! The signals that ask the process to end.

use std::io;

/// The exit code after Ctrl-C.
pub(crate) const INTERRUPTED: u8 = 130;

/// Catches the signals from now on. The future completes on the first, with the exit code that goes with it.
#[cfg(unix)]
pub(crate) fn catch() -> io::Result<impl Future<Output = u8>> {
    use tokio::signal::unix::{SignalKind, signal};
    // A write past the limit on a file's size then fails, as on a full disk, and does not end the process.
    drop(signal(SignalKind::from_raw(nix::libc::SIGXFSZ))?);
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => INTERRUPTED,
            _ = terminate.recv() => 0,
        }
    })
}

/// Catches the signals from now on. The future completes on the first, with the exit code that goes with it.
#[cfg(windows)]
pub(crate) fn catch() -> io::Result<impl Future<Output = u8>> {
    use tokio::signal::windows::{ctrl_c, ctrl_close};
    let (mut interrupt, mut close) = (ctrl_c()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => INTERRUPTED,
            _ = close.recv() => 0,
        }
    })
}
