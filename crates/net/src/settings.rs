//! What an operator can set about connections.

use std::time::Duration;

use hylith_auth::Account;

use crate::{Trace, Traffic};

/// How connections are let in and limited.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Settings {
    /// How clients prove who they are.
    pub auth_mode: AuthMode,
    /// The server's account, without which the authenticated mode admits nobody.
    pub account: Option<Account>,
    /// The password that clients must know, if any.
    pub password: Option<String>,
    /// How long each stage may take.
    pub timeouts: Timeouts,
    /// How fast a client may send.
    pub rate_limit: RateLimit,
    /// Where packets are counted.
    pub traffic: Traffic,
    /// Where packets are written down, if anywhere.
    pub trace: Option<Trace>,
}

/// How clients prove who they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AuthMode {
    /// With tokens from Hytale's session service.
    #[default]
    Authenticated,
    /// Only the owner of a single-player world is admitted, which on a dedicated server is nobody.
    Offline,
    /// Clients state their name and UUID, and are believed.
    Insecure,
}

/// How long the server waits at each stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timeouts {
    /// For the handshake and `Connect`.
    pub initial: Duration,
    /// For the client to state its name, in the insecure mode.
    pub auth: Duration,
    /// For the session service to give a grant.
    pub auth_grant: Duration,
    /// For `AuthToken`.
    pub auth_token: Duration,
    /// For the session service to give the server's own access token.
    pub auth_exchange: Duration,
    /// For each attempt at the password.
    pub password: Duration,
    /// For admission checks and the player's saved data.
    pub admission: Duration,
    /// For `RequestAssets`.
    pub assets_request: Duration,
    /// For the files and registries to be sent, and again for the client to load them.
    pub send_assets: Duration,
    /// For any packet in play.
    pub play: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            initial: Duration::from_secs(20),
            auth: Duration::from_secs(30),
            auth_grant: Duration::from_secs(30),
            auth_token: Duration::from_secs(30),
            auth_exchange: Duration::from_secs(15),
            password: Duration::from_secs(45),
            admission: Duration::from_secs(60),
            assets_request: Duration::from_secs(120),
            send_assets: Duration::from_secs(120),
            play: Duration::from_secs(60),
        }
    }
}

/// How many packets a client may send, and how fast clients may connect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RateLimit {
    /// Whether the limits apply.
    pub enabled: bool,
    /// The sustained rate for each client.
    pub packets_per_second: u32,
    /// How many may come at once.
    pub burst: u32,
    /// The handshakes of all clients together. Further ones wait for their turn.
    pub handshakes_per_second: u32,
}

impl Default for RateLimit {
    fn default() -> Self {
        Self { enabled: true, packets_per_second: 2000, burst: 500, handshakes_per_second: 150 }
    }
}
