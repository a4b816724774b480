//! One QUIC connection: its streams, and its orderly end.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hylith_protocol::packets::{BUILD, StreamOpen, StreamOpenResponse, VERSION};
use hylith_protocol::{Channel, FrameReader, Frames, Packet, Side};
use parking_lot::Mutex;
use quinn::crypto::rustls::HandshakeData;
use quinn::{Connection, ConnectionError, Incoming, RecvStream, SendStream, TransportErrorCode};
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, timeout, timeout_at};

use crate::downloads::Downloads;
use crate::handshake_limiter::HandshakeLimiter;
use crate::join_slots::JoinSlot;
use crate::packet_filter::Stage;
use crate::password_throttle::PasswordThrottle;
use crate::token_verifier::TokenVerifier;
use crate::traffic::TrafficRecorder;
use crate::{Close, CloseCode, Host, Link, Peer, Settings, login, session, tls};

/// How long the reason for a disconnect may take to be delivered.
pub(crate) const DISCONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a client gets to read the reason and close by itself.
const CLIENT_CLOSE_TIMEOUT: Duration = Duration::from_millis(200);
/// How long a client that is sent to another server gets to close by itself. The game's own server leaves that to it.
const REFERRAL_TIMEOUT: Duration = Duration::from_secs(10);
/// How long the packets of a connection that has ended are still read, since the last one may say why.
const LAST_PACKETS_TIMEOUT: Duration = Duration::from_millis(200);
/// The most characters of QUIC's cause that are logged. The peer chooses part of it.
const MAX_CAUSE_CHARS: usize = 200;
/// The TLS alert for a client that speaks none of our protocols.
const NO_APPLICATION_PROTOCOL: u8 = 120;
/// How long a client may take to say what an extra stream is for.
const STREAM_OPEN_TIMEOUT: Duration = Duration::from_secs(5);
/// How many extra streams, such as those for voice, are answered on one connection.
const MAX_EXTRA_STREAMS: usize = 16;

/// What all the connections of a listener share.
pub(crate) struct Context<H> {
    pub(crate) settings: Settings,
    pub(crate) token_verifier: TokenVerifier,
    pub(crate) handshake_limiter: HandshakeLimiter,
    pub(crate) password_throttle: PasswordThrottle,
    pub(crate) downloads: Downloads,
    pub(crate) host: Arc<H>,
    pub(crate) stopping: watch::Receiver<Option<Close>>,
}

pub(crate) async fn serve<H: Host>(incoming: Incoming, context: Arc<Context<H>>, joining: JoinSlot) {
    let (address, deadline) = (incoming.remote_address(), Instant::now() + context.settings.timeouts.initial);
    let trace = context.settings.trace.as_ref().map(|trace| trace.connection(address));
    let recorder = Arc::new(TrafficRecorder { traffic: context.settings.traffic.clone(), trace });
    let failed = |close: Close| {
        tracing::debug!("{address} did not connect: {close}");
        if let Some(trace) = &recorder.trace {
            trace.closed(&close);
        }
    };
    let timed_out = |what| Close::silent(format!("timed out waiting for {what}")).with_code(CloseCode::Timeout);
    let handshake = async {
        context.handshake_limiter.wait_for_turn().await;
        incoming.await
    };
    let connection = match timeout_at(deadline, handshake).await {
        Ok(Ok(connection)) => connection,
        Ok(Err(ConnectionError::TransportError(error)))
            if error.code == TransportErrorCode::crypto(NO_APPLICATION_PROTOCOL) =>
        {
            let close = Close::silent(format!(
                "the client does not speak hytale/{VERSION} of this server's build {BUILD}, and is probably of a later one"
            ));
            tracing::info!("{address} did not join: {close}");
            return failed(close);
        }
        Ok(Err(error)) => return failed(Close::silent(format!("the handshake failed: {error}"))),
        Err(_) => return failed(timed_out("the handshake")),
    };
    let Ok(Ok((mut send, receive))) = timeout_at(deadline, connection.accept_bi()).await else {
        connection.close((CloseCode::Timeout as u32).into(), b"timed out waiting for Connect");
        return failed(timed_out("Connect"));
    };
    _ = send.set_priority(1);

    let (link, peer) = Link::pair();
    let (playing, mut joining, stage) = (Notify::new(), Some(joining), Mutex::new(Stage::Connect));
    let run_session = async {
        if !speaks_our_version(&connection) {
            return login::outdated();
        }
        let reached = |now| {
            *stage.lock() = now;
            if now == Stage::Play {
                joining = None;
                playing.notify_one();
            }
        };
        let Err(close) = session::run(&*context, &peer, &recorder, &connection, receive, reached).await;
        close
    };
    let mut stopping = context.stopping.clone();
    let stopped = async { stopping.wait_for(Option::is_some).await.ok().and_then(|close| close.clone()) };
    let close = {
        let mut writer =
            std::pin::pin!(write(&peer, &recorder, Channel::Default, &mut send, context.settings.timeouts.play));
        let mut writing = true;
        let close = {
            let (mut run_session, mut reading) = (std::pin::pin!(run_session), true);
            let close = tokio::select! {
                close = &mut run_session => {
                    reading = false;
                    close
                }
                close = peer.closing() => close,
                Some(close) = stopped => close,
                close = async { playing.notified().await; play_streams(&connection, &peer, &recorder).await } => close,
                close = &mut writer => {
                    writing = false;
                    close
                }
            };
            if reading && !link.is_closed() && connection.close_reason().is_some() {
                timeout(LAST_PACKETS_TIMEOUT, run_session).await.unwrap_or(close)
            } else {
                close
            }
        };
        link.close(close.clone());
        if writing {
            _ = timeout(DISCONNECT_TIMEOUT, writer).await;
        }
        link.closed().unwrap_or(close)
    };
    if let Some(trace) = &recorder.trace {
        trace.closed(&close);
    }
    log_end(address, &close, *stage.lock());
    if close.referral.is_some() {
        _ = timeout(REFERRAL_TIMEOUT, connection.closed()).await;
    } else if close.message.is_some() && send.finish().is_ok() {
        // Closing at once would discard the reason, so wait until the client has acknowledged it.
        if timeout(DISCONNECT_TIMEOUT, send.stopped()).await.is_ok() {
            _ = timeout(CLIENT_CLOSE_TIMEOUT, connection.closed()).await;
        }
    }
    let reason = match close.code {
        CloseCode::ClientOutdated | CloseCode::ServerOutdated => login::GAME_VERSION,
        _ => &close.cause,
    };
    connection.close((close.code as u32).into(), reason.as_bytes());
}

/// A player's leaving is logged by their world, with their name.
fn log_end(address: SocketAddr, close: &Close, stage: Stage) {
    if stage == Stage::Play {
        tracing::debug!("{address} disconnected: {close}");
    } else {
        tracing::info!("{address} did not join: {close} (it was {})", stage.describe());
    }
    if close.is_client_crash {
        tracing::warn!(
            "The client at {address} has crashed {}, which may be Hylith's fault. Please report it to the project, with \
             this log, the client's newest one from UserData/Logs, and the file that `serve --trace join.jsonl` writes \
             during another try.",
            stage.describe()
        );
    }
}

fn speaks_our_version(connection: &Connection) -> bool {
    let handshake = connection.handshake_data().and_then(|data| data.downcast::<HandshakeData>().ok());
    handshake.and_then(|data| data.protocol) == Some(tls::alpn(VERSION))
}

/// Writes what the link queues for one stream, all that is there at a time, until the link or the stream closes,
/// or the client has read nothing of it for `stall_timeout`.
async fn write(
    peer: &Peer,
    recorder: &TrafficRecorder,
    channel: Channel,
    stream: &mut SendStream,
    stall_timeout: Duration,
) -> Close {
    let (mut taken, mut chunks) = (Vec::new(), Vec::new());
    loop {
        peer.ready(channel).await;
        let closed = peer.begin_write(channel, |frames| taken.push(frames));
        // Outside the link's lock, which a tick may be waiting for.
        chunks.extend(taken.drain(..).inspect(|frames| recorder.sent(frames)).map(|frames| frames.bytes().clone()));
        let size = chunks.iter().map(|chunk| chunk.len()).sum();
        let mut done = 0;
        while done < chunks.len() {
            match timeout(stall_timeout, stream.write_chunks(&mut chunks[done..])).await {
                Ok(Ok(written)) => done += written.chunks,
                Ok(Err(error)) => return lost(error),
                Err(_) => return Close::text("Your client has stopped reading.").with_code(CloseCode::Timeout),
            }
        }
        chunks.clear();
        peer.end_write(channel, size);
        if closed {
            return peer.closing().await;
        }
    }
}

/// Runs the streams that exist only in play. The client tells Chunks from WorldMap only by the order of opening.
async fn play_streams(connection: &Connection, peer: &Peer, recorder: &TrafficRecorder) -> Close {
    let opened =
        async { Ok::<_, quinn::ConnectionError>((connection.open_uni().await?, connection.open_uni().await?)) };
    let (mut chunks, mut map) = match opened.await {
        Ok(streams) => streams,
        Err(error) => return lost(error),
    };
    _ = map.set_priority(-1);
    tokio::select! {
        close = write(peer, recorder, Channel::Chunks, &mut chunks, Duration::MAX) => close,
        close = write(peer, recorder, Channel::WorldMap, &mut map, Duration::MAX) => close,
        Err(close) = decline_streams(connection) => close,
    }
}

/// Tells a client that opens a voice stream that there is no voice.
async fn decline_streams(connection: &Connection) -> Result<Infallible, Close> {
    for _ in 0..MAX_EXTRA_STREAMS {
        let (send, receive) = connection.accept_bi().await.map_err(lost)?;
        _ = timeout(STREAM_OPEN_TIMEOUT, decline_stream(send, receive)).await;
    }
    std::future::pending().await
}

async fn decline_stream(mut send: SendStream, mut receive: RecvStream) -> Option<()> {
    let mut reader = FrameReader::new(Side::Server, Channel::Voice);
    let frame = loop {
        match reader.next(|packet| if packet == StreamOpen::INFO { Some(packet.max_size) } else { None }).ok()? {
            Some(frame) => break frame,
            None => reader.push(&receive.read_chunk(64, true).await.ok()??.bytes),
        }
    };
    let r#type = frame.decode().ok()?.get::<StreamOpen>()?.r#type;
    let response =
        StreamOpenResponse { r#type, accepted: false, rejection_reason: Some("This server has no voice chat.".into()) };
    send.write_all(Frames::of(&response).ok()?.bytes()).await.ok()
}

/// The end of a connection that failed, with QUIC's cause.
pub(crate) fn lost(error: impl std::error::Error) -> Close {
    let mut cause: &dyn std::error::Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    let cause: String = cause.to_string().escape_debug().take(MAX_CAUSE_CHARS).collect();
    Close::silent(format!("the connection was lost: {cause}"))
}
