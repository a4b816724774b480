//! One bot's QUIC connection.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use glam::DVec3;
use hylith_protocol::packets::{BUILD, CRC, ClientDisconnect, Connect};
use hylith_protocol::{AnyPacket, Channel, Frame, FrameReader, Frames, Side};
use quinn::{Connection, ConnectionError, Endpoint, RecvStream, SendStream};
use tokio::time::{Instant, sleep_until, timeout};

use crate::{Mirror, Profile};

/// How long the handshake may take.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long [`Bot::until`] waits.
const WAIT_TIMEOUT: Duration = Duration::from_secs(60);
/// How often a bot runs its chains, while it has any.
const FRAME: Duration = Duration::from_millis(16);
/// The largest packet that a bot takes. The game's largest registry is about 6 MB.
const PACKET_LIMIT: usize = 64 << 20;
/// Many bots share a socket, and the usual buffer would lose their datagrams. The system may grant less.
const SOCKET_BUFFER: usize = 4 << 20;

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
    endpoint: Endpoint,
    server: SocketAddr,
    fingerprint: String,
}

/// A connected client. It works only while one of its futures is polled, and dereferences to its [`Mirror`].
pub struct Bot {
    mirror: Mirror,
    connection: Connection,
    send: SendStream,
    unsent: Vec<u8>,
    inputs: [Input; 3],
    received_bytes: u64,
    /// When its chains last ran.
    advanced_at: Instant,
}

struct Input {
    stream: Option<RecvStream>,
    reader: FrameReader,
}

impl Connector {
    /// Opens a socket, on loopback if the server is there. This needs a tokio runtime.
    pub fn new(server: SocketAddr) -> Result<Self, BotError> {
        let local: IpAddr = match (server.is_ipv4(), server.ip().is_loopback()) {
            (true, true) => Ipv4Addr::LOCALHOST.into(),
            (true, false) => Ipv4Addr::UNSPECIFIED.into(),
            (false, true) => Ipv6Addr::LOCALHOST.into(),
            (false, false) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = std::net::UdpSocket::bind((local, 0)).map_err(cannot_connect)?;
        _ = socket2::SockRef::from(&socket).set_recv_buffer_size(SOCKET_BUFFER);
        let runtime = std::sync::Arc::new(quinn::TokioRuntime);
        let mut endpoint = Endpoint::new(Default::default(), None, socket, runtime).map_err(cannot_connect)?;
        let (config, fingerprint) = hylith_net::client_config().map_err(cannot_connect)?;
        endpoint.set_default_client_config(config);
        Ok(Self { endpoint, server, fingerprint })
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
        let connecting = self.endpoint.connect(self.server, "localhost").map_err(cannot_connect)?;
        let silence = |_| BotError::Connect(format!("no answer from {}; is a server running there?", self.server));
        let connection = timeout(CONNECT_TIMEOUT, connecting).await.map_err(silence)?.map_err(cannot_connect)?;
        let (send, receive) = connection.open_bi().await.map_err(cannot_connect)?;
        let inputs = [(Channel::Default, Some(receive)), (Channel::Chunks, None), (Channel::WorldMap, None)]
            .map(|(channel, stream)| Input { stream, reader: FrameReader::new(Side::Client, channel) });
        Ok(Bot {
            mirror: Mirror::new(profile),
            connection,
            send,
            unsent: Vec::new(),
            inputs,
            received_bytes: 0,
            advanced_at: Instant::now(),
        })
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
        self.encode_outgoing()?;
        self.unsent.extend_from_slice(bytes);
        Ok(())
    }

    /// The fingerprint of the server's certificate.
    pub fn server_fingerprint(&self) -> Option<String> {
        hylith_net::peer_fingerprint(&self.connection)
    }

    /// How many bytes have come in on all streams.
    pub fn received_bytes(&self) -> u64 {
        self.received_bytes
    }

    /// Sends what is queued, and returns the next packet after the mirror has seen it. It is safe to cancel.
    pub async fn next(&mut self) -> Result<AnyPacket, BotError> {
        loop {
            let frame = self.next_frame().await?;
            if self.mirror.wants(frame.info()) {
                return self.decode_and_receive(&frame);
            }
        }
    }

    /// Decodes a frame, and has the mirror see it.
    pub(crate) fn decode_and_receive(&mut self, frame: &Frame) -> Result<AnyPacket, BotError> {
        let packet = frame.decode().map_err(protocol)?;
        self.mirror.receive(&packet)?;
        Ok(packet)
    }

    /// As [`Mirror::move_to`], but encodes the packet at once.
    pub(crate) fn step_to(&mut self, position: DVec3) -> Result<(), BotError> {
        let report = Frames::of(&self.mirror.report_step(position)).map_err(protocol)?;
        self.send_bytes(report.bytes())
    }

    /// As [`next`](Self::next), but the frame is not decoded, and the mirror does not see it.
    pub(crate) async fn next_frame(&mut self) -> Result<Frame, BotError> {
        loop {
            if let Some(frame) = self.buffered_frame()? {
                self.received_bytes += frame.wire_size() as u64;
                return Ok(frame);
            }
            if self.mirror.is_busy() && self.advanced_at.elapsed() >= FRAME {
                let before = std::mem::replace(&mut self.advanced_at, Instant::now());
                self.mirror.advance((self.advanced_at - before).as_secs_f64());
            }
            self.encode_outgoing()?;
            self.exchange().await?;
        }
    }

    /// Handles packets until `holds` is true, for at most a minute.
    pub async fn until(&mut self, mut holds: impl FnMut(&Mirror) -> bool) -> Result<(), BotError> {
        let waiting = async {
            while !holds(&self.mirror) {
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
        _ = timeout(Duration::from_secs(2), self.until_closed()).await;
    }

    fn encode_outgoing(&mut self) -> Result<(), BotError> {
        for packet in self.mirror.take_outgoing() {
            self.unsent.extend_from_slice(Frames::of_any(&packet).map_err(protocol)?.bytes());
        }
        Ok(())
    }

    fn buffered_frame(&mut self) -> Result<Option<Frame>, BotError> {
        let mut frames = self.inputs.iter_mut().map(|input| input.reader.next(|_| Some(PACKET_LIMIT)));
        frames.find_map(Result::transpose).transpose().map_err(protocol)
    }

    /// Makes one step of progress on any stream. What has arrived is read before the end is reported.
    async fn exchange(&mut self) -> Result<(), BotError> {
        // The end of the connection ends the streams too, so while all are open there is nothing else to wait for.
        let lacks_a_stream = self.inputs.iter().any(|input| input.stream.is_none());
        let [default, chunks, map] = &mut self.inputs;
        tokio::select! {
            biased;
            written = self.send.write(&self.unsent), if !self.unsent.is_empty() => {
                self.unsent.drain(..written.unwrap_or(self.unsent.len()));
            }
            () = sleep_until(self.advanced_at + FRAME), if self.mirror.is_busy() => {}
            () = default.read() => {}
            () = chunks.read() => {}
            () = map.read() => {}
            opened = self.connection.accept_uni(), if lacks_a_stream => match opened {
                Ok(stream) => {
                    if let Some(input) = self.inputs.get_mut(1 + stream.id().index() as usize) {
                        input.stream = Some(stream);
                    }
                }
                Err(ConnectionError::ApplicationClosed(close)) => {
                    let reason = self.mirror.farewell().map_or_else(|| String::from_utf8_lossy(&close.reason), Into::into);
                    return Err(BotError::Disconnected { code: close.error_code.into(), reason: reason.into() });
                }
                Err(error) => return Err(BotError::Lost(error.to_string())),
            },
        }
        Ok(())
    }
}

impl Input {
    async fn read(&mut self) {
        let Some(stream) = &mut self.stream else { return std::future::pending().await };
        match stream.read_chunk(usize::MAX, true).await {
            Ok(Some(chunk)) => self.reader.push(&chunk.bytes),
            Ok(None) | Err(_) => self.stream = None,
        }
    }
}

impl Deref for Bot {
    type Target = Mirror;

    fn deref(&self) -> &Mirror {
        &self.mirror
    }
}

impl DerefMut for Bot {
    fn deref_mut(&mut self) -> &mut Mirror {
        &mut self.mirror
    }
}

fn cannot_connect(error: impl std::error::Error) -> BotError {
    BotError::Connect(error.to_string())
}

pub(crate) fn protocol(error: impl std::error::Error) -> BotError {
    BotError::Protocol(error.to_string())
}
