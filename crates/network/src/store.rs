//! The connection to the store, and the names of its keys.

use std::fmt::Display;
use std::net::UdpSocket;
use std::time::Duration;

use parking_lot::Mutex;
use redis::{Client, Cmd, ConnectionAddr, ErrorKind, InfoDict, RedisResult};
use serde::de::DeserializeOwned;
use tokio::runtime::{Builder, Runtime};

use crate::connection::Connection;
use crate::{NetworkError, Outcome};

/// What every key and channel starts with. The number is the version of the stored data.
const PREFIX: &str = "hylith:1";
/// How long the store may take to accept a connection or to answer.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(2);

/// Calls block, and any number can be under way at once. One that the store refuses fails by itself. After one that does
/// not reach the store, all fail at once until it has been [opened](Self::open) again, since the server must first find
/// out what has happened there meanwhile.
pub(crate) struct Store {
    client: Client,
    /// The thread that does the connection's I/O. It is there until the store is dropped.
    runtime: Option<Runtime>,
    connection: Mutex<Option<Connection>>,
    /// The latest refusal, so that it is logged only once.
    last_refusal: Mutex<String>,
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
        let help = "write redis://[USER:PASSWORD@]HOST[:PORT][/DB], or rediss:// for TLS";
        let client = Client::open(url.trim())
            .map_err(|_| NetworkError::Options(format!("the store's URL is not valid: {help}")))?;
        let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("network-store").enable_all().build();
        let runtime = runtime.map_err(|error| NetworkError::Options(format!("no thread can be started: {error}")))?;
        Ok(Self { client, runtime: Some(runtime), connection: Mutex::default(), last_refusal: Mutex::default() })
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
        let (ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. }) = self.address() else {
            return None;
        };
        let route = |any| UdpSocket::bind(any).ok().filter(|socket| socket.connect((host.as_str(), *port)).is_ok());
        Some(["0.0.0.0:0", "[::]:0"].into_iter().find_map(route)?.local_addr().ok()?.ip().to_string())
    }

    pub(crate) fn connect(&self) -> RedisResult<Connection> {
        let runtime = self.runtime.as_ref().ok_or((ErrorKind::Client, "the store is closed"))?;
        Connection::open(self.client.clone(), runtime.handle().clone())
    }

    /// A connection of its own, as a subscription needs.
    pub(crate) fn connect_alone(&self) -> RedisResult<redis::Connection> {
        let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        Ok(connection)
    }

    pub(crate) fn open(&self, connection: Connection) {
        *self.connection.lock() = Some(connection);
    }

    /// Fails all calls until it is opened again.
    pub(crate) fn close(&self, cause: impl Display) {
        if self.connection.lock().take().is_some() {
            tracing::warn!("The network's store has failed: {cause}. Play goes on; logins and transfers are refused.");
        }
    }

    pub(crate) fn run<T>(&self, work: impl FnOnce(&Connection) -> RedisResult<T>) -> Outcome<T> {
        let connection = self.connection.lock().clone().ok_or(NetworkError::Unavailable)?;
        work(&connection).map_err(|error| {
            if error.is_io_error() || error.is_connection_dropped() || error.is_timeout() {
                self.close(error);
            } else if std::mem::replace(&mut *self.last_refusal.lock(), error.to_string()) != error.to_string() {
                tracing::warn!("The network's store has refused a command: {error}");
            }
            NetworkError::Unavailable
        })
    }

    pub(crate) fn query<T: redis::FromRedisValue>(&self, command: &Cmd) -> Outcome<T> {
        self.run(|connection| connection.query(command))
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // Dropping a runtime would wait for its thread, which is not allowed inside another runtime.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Warns of settings under which the store loses what players carry.
pub(crate) fn warn_about_settings(connection: &Connection) {
    let Ok(info) = connection.query::<InfoDict>(&redis::cmd("INFO")) else {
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
