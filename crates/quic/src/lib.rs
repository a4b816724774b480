#![doc = include_str!("../README.md")]

mod connection;
mod driver;
mod endpoint;
mod patient_acks;
mod schedule;
mod socket;
mod state;
mod streams;
mod wake;

pub use connection::Connection;
pub use endpoint::{Endpoint, Incoming};
pub use patient_acks::PatientAcks;
pub use socket::bind;
pub use state::Handler;
pub use streams::{ReadEnd, Streams};
