//! One bot's QUIC connection.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use hylith_protocol::packets::{BUILD, CRC, ClientDisconnect, Connect};
use hylith_protocol::{AnyPacket, Frame};
use hylith_quic::{Connection, Endpoint};
use quinn_proto::{ClientConfig, Dir};
use tokio::time::{timeout, timeout_at};

use crate::exchange::Exchange;
use crate::{Mirror, Profile};

/// How long the handshake may take.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long [`Bot::until`] waits.
const WAIT_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a bot that has said goodbye waits for the server to close.
pub(crate) const LEAVE_TIMEOUT: Duration = Duration::from_secs(2);

/// Why a bot cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BotError {
    /// No connection came about.
    #[error("cannot connect: {0}")]
    Connect(String),
    /// The server ended the connection.
    #[error("disconnected (code {code}): {reason}")]
    Disconnected {
        /// The QUIC application code.
        code: u64,
        /// The text of `ServerDisconnect`, or else of the QUIC close.
        reason: String,
    },
    /// The connection failed without the server's word.
    #[error("the connection was lost: {0}")]
    Lost(String),
    /// A packet, in either direction, breaks the protocol.
    #[error("protocol error: {0}")]
    Protocol(String),
    /// What was waited for did not happen.
    #[error("timed out")]
    Timeout,
}

/// A socket from which any number of bots reach one server.
#[derive(Clone)]
pub struct Connector {
    endpoint: Arc<Endpoint>,
    config: ClientConfig,
    server: SocketAddr,
    fingerprint: String,
}

/// A connected client. It works only while one of its futures is polled, and dereferences to its [`Mirror`].
pub struct Bot {
    pub(crate) connection: Connection,
    pub(crate) exchange: Exchange,
}

impl Connector {
    /// Opens a socket, on loopback if the server is there.
    pub fn new(server: SocketAddr) -> Result<Self, BotError> {
        Self::with_sockets(server, 1)
    }

    /// Opens several sockets, over which its bots are spread.
    pub(crate) fn with_sockets(server: SocketAddr, count: usize) -> Result<Self, BotError> {
        let local: IpAddr = match (server.is_ipv4(), server.ip().is_loopback()) {
            (true, true) => Ipv4Addr::LOCALHOST.into(),
            (true, false) => Ipv4Addr::UNSPECIFIED.into(),
            (false, true) => Ipv6Addr::LOCALHOST.into(),
            (false, false) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let sockets = (0..count).map(|_| hylith_quic::bind((local, 0).into())).collect::<Result<_, _>>();
        let endpoint = Arc::new(sockets.and_then(Endpoint::client).map_err(cannot_connect)?);
        let (config, fingerprint) = hylith_net::client_config().map_err(cannot_connect)?;
        Ok(Self { endpoint, config, server, fingerprint })
    }

    /// The fingerprint of the certificate that its bots present, to which an access token must be bound.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Connects, logs in, and returns when the server has placed the player in a world.
    pub async fn join(&self, profile: Profile) -> Result<Bot, BotError> {
        let mut bot = self.open(profile).await?;
        bot.send(Bot::greeting());
        bot.until(|seen| seen.position().is_some()).await?;
        Ok(bot)
    }

    /// Connects, and sends nothing.
    pub async fn open(&self, profile: Profile) -> Result<Bot, BotError> {
        let connection =
            self.endpoint.connect(self.config.clone(), self.server, "localhost").map_err(cannot_connect)?;
        let silence = |_| BotError::Connect(format!("no answer from {}; is a server running there?", self.server));
        timeout(CONNECT_TIMEOUT, connection.established()).await.map_err(silence)?.map_err(cannot_connect)?;
        let stream = connection.until(|streams| streams.open(Dir::Bi, 0)).await.map_err(cannot_connect)?;
        Ok(Bot { connection, exchange: Exchange::new(profile, stream) })
    }
}

impl Bot {
    /// The `Connect` packet of a game client of our build.
    pub fn greeting() -> Connect {
        let (client_version, language) = ("0.7.7".into(), "en-US".into());
        Connect { protocol_crc: CRC, protocol_build_number: BUILD, client_version, language, ..Connect::default() }
    }

    /// Queues bytes as they are, after the packets queued so far.
    pub fn send_bytes(&mut self, bytes: &[u8]) -> Result<(), BotError> {
        self.exchange.send_bytes(Bytes::copy_from_slice(bytes))
    }

    /// The fingerprint of the server's certificate.
    pub fn server_fingerprint(&self) -> Option<String> {
        hylith_net::peer_fingerprint(&self.connection)
    }

    /// How many bytes have come in on all streams.
    pub fn received_bytes(&self) -> u64 {
        self.exchange.received_bytes
    }

    /// Sends what is queued, and returns the next packet after the mirror has seen it. It is safe to cancel.
    pub async fn next(&mut self) -> Result<AnyPacket, BotError> {
        loop {
            let frame = self.next_frame().await?;
            if self.wants(frame.info()) {
                return self.exchange.decode_and_receive(&frame);
            }
        }
    }

    /// As [`next`](Self::next), but the frame is not decoded, and the mirror does not see it. What has arrived is read
    /// before the connection's end is reported.
    pub(crate) async fn next_frame(&mut self) -> Result<Frame, BotError> {
        loop {
            if let Some(frame) = self.exchange.next_frame()? {
                return Ok(frame);
            }
            let deadline = self.exchange.prepare_output(Instant::now())?;
            let arrival = self.connection.until(|streams| {
                self.exchange.write(streams);
                self.exchange.read(streams).then_some(())
            });
            let outcome = match deadline {
                Some(deadline) => timeout_at(deadline.into(), arrival).await.unwrap_or(Ok(())),
                None => arrival.await,
            };
            outcome.map_err(|end| self.exchange.explain(end))?;
        }
    }

    /// Handles packets until `holds` is true, for at most a minute.
    pub async fn until(&mut self, mut holds: impl FnMut(&Mirror) -> bool) -> Result<(), BotError> {
        let waiting = async {
            while !holds(self) {
                self.next().await?;
            }
            Ok(())
        };
        timeout(WAIT_TIMEOUT, waiting).await.map_err(|_| BotError::Timeout)?
    }

    /// Handles packets until the connection ends, for at most a minute, and returns how it ended.
    pub async fn until_closed(&mut self) -> BotError {
        self.until(|_| false).await.err().unwrap_or(BotError::Timeout)
    }

    /// Says goodbye, and waits briefly for the server to close.
    pub async fn leave(mut self) {
        self.send(ClientDisconnect::default());
        _ = timeout(LEAVE_TIMEOUT, self.until_closed()).await;
    }
}

impl Deref for Bot {
    type Target = Mirror;

    fn deref(&self) -> &Mirror {
        &self.exchange.mirror
    }
}

impl DerefMut for Bot {
    fn deref_mut(&mut self) -> &mut Mirror {
        &mut self.exchange.mirror
    }
}

fn cannot_connect(error: impl std::error::Error) -> BotError {
    BotError::Connect(error.to_string())
}

pub(crate) fn protocol(error: impl std::error::Error) -> BotError {
    BotError::Protocol(error.to_string())
}
