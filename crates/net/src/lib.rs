#![doc = include_str!("../README.md")]

mod close;
mod connection;
mod downloads;
mod gate;
mod host;
mod input;
mod link;
mod listener;
mod lobby;
mod login;
mod password_throttle;
mod pings;
mod rate;
mod session;
mod settings;
mod setup;
mod tls;
mod trace;
mod traffic;
mod turnstile;
mod vouch;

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
