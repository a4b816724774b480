//! The signals that ask the process to end.

use std::io;

/// The exit code after Ctrl-C.
pub(crate) const INTERRUPTED: u8 = 130;

/// Catches the signals from now on. The future completes on the first, with the exit code that goes with it.
#[cfg(unix)]
pub(crate) fn catch() -> io::Result<impl Future<Output = u8>> {
    use tokio::signal::unix::{SignalKind, signal};
    // A write past the limit on a file's size then fails, as on a full disk, and does not end the process.
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    // A terminal that closes sends SIGHUP. Whoever has it ignored, as `nohup` does, wants the server to outlive that.
    let hangup = if is_ignored(libc::SIGHUP) { None } else { Some(signal(SignalKind::hangup())?) };
    let hung_up = async move {
        match hangup {
            Some(mut hangup) => hangup.recv().await,
            None => std::future::pending().await,
        }
    };
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => INTERRUPTED,
            _ = terminate.recv() => 0,
            _ = hung_up => 0,
        }
    })
}

/// Whether the process ignores a signal now.
#[cfg(unix)]
#[allow(unsafe_code, reason = "no safe interface reads a signal's action without replacing it")]
fn is_ignored(signal: libc::c_int) -> bool {
    use libc::{SIG_IGN, sigaction};
    // SAFETY: all zeros are a valid `sigaction`, and with a null new action the call only writes the present one there.
    unsafe {
        let mut action: sigaction = std::mem::zeroed();
        sigaction(signal, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == SIG_IGN
    }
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
