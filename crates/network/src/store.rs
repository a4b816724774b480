//! The connection to the store, and the names of its keys.

use std::fmt::Display;
use std::net::UdpSocket;
use std::time::Duration;

use parking_lot::Mutex;
use redis::{Client, Connection, ConnectionAddr, ErrorKind, InfoDict, RedisResult};
use serde::de::DeserializeOwned;

use crate::{NetworkError, Outcome};

/// What every key and channel starts with. The number is the version of the stored data.
const PREFIX: &str = "hylith:1";
/// How long the store may take to accept a connection or to answer.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(2);

/// Calls block. After a failure they fail at once, until the store has been [opened](Self::open) again.
pub(crate) struct Store {
    client: Client,
    connection: Mutex<Option<Connection>>,
}

pub(crate) fn key(name: impl Display) -> String {
    format!("{PREFIX}:{name}")
}

pub(crate) fn parse<T: DeserializeOwned>(text: Option<String>) -> RedisResult<Option<T>> {
    let wrong =
        |error: serde_json::Error| (ErrorKind::Parse, "a stored value is not Hylith's", error.to_string()).into();
    text.map(|text| serde_json::from_str(&text).map_err(wrong)).transpose()
}

/// The store's clock, in milliseconds since 1970, from the answer to `TIME`.
pub(crate) fn millis((seconds, micros): (u64, u64)) -> u64 {
    seconds * 1000 + micros / 1000
}

impl Store {
    pub(crate) fn new(url: &str) -> Outcome<Self> {
        // The URL may hold a password, so it is never repeated.
        let help = "write redis://[USER:PASSWORD@]HOST[:PORT][/DB]. TLS is not supported";
        let client = Client::open(url.trim())
            .map_err(|_| NetworkError::Options(format!("the store's URL is not valid: {help}")))?;
        Ok(Self { client, connection: Mutex::default() })
    }

    pub(crate) fn address(&self) -> &ConnectionAddr {
        self.client.get_connection_info().addr()
    }

    /// Channels are shared by all of a store's databases, so their names have to tell those apart.
    pub(crate) fn channel(&self, name: impl Display) -> String {
        key(format_args!("{}:{name}", self.client.get_connection_info().redis_settings().db()))
    }

    /// This machine's address on the way to the store. Nothing is sent.
    pub(crate) fn own_ip(&self) -> Option<String> {
        let ConnectionAddr::Tcp(host, port) = self.address() else { return None };
        let route = |any| UdpSocket::bind(any).ok().filter(|socket| socket.connect((host.as_str(), *port)).is_ok());
        Some(["0.0.0.0:0", "[::]:0"].into_iter().find_map(route)?.local_addr().ok()?.ip().to_string())
    }

    pub(crate) fn connect(&self) -> RedisResult<Connection> {
        let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        Ok(connection)
    }

    pub(crate) fn open(&self, connection: Connection) {
        *self.connection.lock() = Some(connection);
    }

    pub(crate) fn run<T>(&self, work: impl FnOnce(&mut Connection) -> RedisResult<T>) -> Outcome<T> {
        let mut held = self.connection.lock();
        work(held.as_mut().ok_or(NetworkError::Unavailable)?).map_err(|error| {
            tracing::warn!("The network's store has failed: {error}. Play goes on; logins and transfers are refused.");
            // An answer may still be on its way, or a key be watched.
            *held = None;
            NetworkError::Unavailable
        })
    }
}

/// Warns of settings under which the store loses what players carry.
pub(crate) fn warn_about_settings(connection: &mut Connection) {
    let Ok(info) = redis::cmd("INFO").query::<InfoDict>(connection) else {
        return tracing::warn!(
            "The network's store does not tell whether it has append-only persistence. It must have."
        );
    };
    if info.get("aof_enabled") != Some(1) {
        let risk = "so its restart takes from players what they have gained";
        tracing::warn!("The network's store has no append-only persistence, {risk}. Start it with --appendonly yes.");
    }
    if info.get::<u64>("maxmemory") > Some(0) && info.get::<String>("maxmemory_policy").as_deref() != Some("noeviction")
    {
        tracing::warn!("The network's store drops keys when it is full. Start it with --maxmemory-policy noeviction.");
    }
}
