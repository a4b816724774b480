#![doc = include_str!("../README.md")]

mod completion;
mod cursor;
mod diagnostics;
mod document;
mod hover;
mod navigation;
mod project;
mod server;
mod stdio;

use std::path::PathBuf;

pub use cursor::Cursor;
pub use lsp_server::{Connection, Message, Notification, Request};
pub use server::serve;
pub use stdio::serve_stdio;

/// What is loaded beside the packs that are edited. An editor can also send these as `initializationOptions`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The base game.
    pub assets: Option<PathBuf>,
    /// Further packs, such as dependencies.
    pub with: Vec<PathBuf>,
}

/// The reason why a session has ended otherwise than by `shutdown` and `exit`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The editor has not kept to the protocol, or has gone.
    #[error("the editor has left the Language Server Protocol: {0}")]
    Protocol(#[from] lsp_server::ProtocolError),
    /// The editor has closed the connection, or sent `exit`, without `shutdown`.
    #[error("the editor has gone without `shutdown`")]
    Gone,
    /// The input is not the protocol's, or the output cannot be written.
    #[error("cannot talk to the editor: {0}")]
    Io(#[from] std::io::Error),
}
