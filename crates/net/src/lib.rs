#![doc = include_str!("../README.md")]

mod close;
mod connection;
mod downloads;
mod handshake_limiter;
mod host;
mod input;
mod join_slots;
mod link;
mod listener;
mod login;
mod packet_filter;
mod password_throttle;
mod pings;
mod pump;
mod rate;
mod session;
mod settings;
mod setup;
mod tls;
mod token_verifier;
mod trace;
mod traffic;

pub use close::{Close, CloseCode};
pub use host::{Client, Host};
pub use link::{Link, Peer};
pub use listener::{BindError, Listener};
pub use login::{GAME_VERSION, password_proof};
pub use rate::TokenBucket;
pub use settings::{AuthMode, RateLimit, Settings, Timeouts};
pub use setup::PART_SIZE;
pub use tls::{TlsError, client_config, peer_fingerprint};
pub use trace::Trace;
pub use traffic::{PacketCount, Traffic};
