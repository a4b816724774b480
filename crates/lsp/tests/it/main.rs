//! The language server as an editor sees it.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failure names its line")]

mod cursor;
mod editor;
mod features;
