#![doc = include_str!("../README.md")]

mod account;
mod credentials;
mod ed25519;
mod http;
mod join;
mod keys;
#[cfg(any(test, feature = "mock"))]
mod mock;
mod secret;
mod services;
mod session_manager;
#[cfg(test)]
mod tests;
mod token;

pub use account::{Account, AuthOptions, OpenError};
pub use join::{Grant, Refusal, UnverifiedPlayer, Verified};
#[cfg(any(test, feature = "mock"))]
pub use mock::MockServices;
pub use secret::Secret;
pub use services::{ServiceUrl, Services};
pub use token::fingerprint;
