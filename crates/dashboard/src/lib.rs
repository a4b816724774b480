#![doc = include_str!("../README.md")]

mod api;
mod guard;
mod http;
mod log;
mod metrics;
mod observe;

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use hylith_server::{Plugin, ServerScope, WorldScope};
use parking_lot::Mutex;
use uuid::Uuid;

use guard::Guard;
pub use log::LogTail;
use observe::Observers;

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// Receive, first: adds the last tick's timings to the world's statistics.
    pub const MEASURE: &str = "dashboard::measure";
    /// Send, last: notes edits, publishes what the map shows, and runs queries.
    pub const OBSERVE: &str = "dashboard::observe";
}

/// Serves the dashboard while the server listens. It needs all of Hylith's own plugins.
pub struct DashboardPlugin {
    listener: Mutex<Option<TcpListener>>,
    address: SocketAddr,
    guard: Guard,
    log: LogTail,
    observers: Arc<Observers>,
}

impl DashboardPlugin {
    /// Takes a TCP address, and makes a token that holds for this run.
    ///
    /// # Errors
    ///
    /// The address is taken, or is not this machine's.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let guard = Guard { token: hex::encode(Uuid::new_v4()), hosts: Vec::new() };
        let (address, listener) = (listener.local_addr()?, Mutex::new(Some(listener)));
        Ok(Self { listener, address, guard, log: LogTail::default(), observers: Arc::default() })
    }

    /// Uses a token that lasts, for programs that call the routes. It should be long, random, and safe in a URL.
    #[must_use]
    pub fn with_token(mut self, token: impl Into<String>) -> Self {
        self.guard.token = token.into();
        self
    }

    /// Also answers under a host name, on any port. Otherwise it does so only for `localhost` and for IP addresses.
    #[must_use]
    pub fn with_host(mut self, name: &str) -> Self {
        self.guard.hosts.push(name.split(':').next().unwrap_or(name).to_ascii_lowercase());
        self
    }

    /// Shows this log in the console.
    #[must_use]
    pub fn with_log(self, log: LogTail) -> Self {
        Self { log, ..self }
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The link that opens it. It carries the token, so it is a secret.
    pub fn link(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        format!("http://{address}/#token={}", self.guard.token)
    }
}

impl Plugin for DashboardPlugin {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        let Some(listener) = self.listener.lock().take() else { return };
        let (guard, log, observers) = (self.guard.clone(), self.log.clone(), self.observers.clone());
        server.add_task(move |server| http::serve(listener, api::routes(api::App::new(server, observers, log), guard)));
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        self.observers.attach(scope);
    }
}
