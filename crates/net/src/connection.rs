//! One QUIC connection: its streams, and its orderly end.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hylith_protocol::packets::{BUILD, StreamOpen, StreamOpenResponse, VERSION};
use hylith_protocol::{Channel, FrameReader, Frames, Packet, Side};
use hylith_quic::{Connection, Incoming};
use parking_lot::Mutex;
use quinn_proto::crypto::rustls::HandshakeData;
use quinn_proto::{ConnectionError, Dir, StreamId, TransportErrorCode};
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};

use crate::downloads::Downloads;
use crate::handshake_limiter::HandshakeLimiter;
use crate::input::Input;
use crate::join_slots::JoinSlot;
use crate::packet_filter::Stage;
use crate::password_throttle::PasswordThrottle;
use crate::pump::Pump;
use crate::token_verifier::TokenVerifier;
use crate::traffic::TrafficRecorder;
use crate::{Close, CloseCode, Host, Link, Settings, login, session, tls};

/// How long the reason for a disconnect may take to be delivered.
pub(crate) const DISCONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a client gets to read the reason and close by itself.
const CLIENT_CLOSE_TIMEOUT: Duration = Duration::from_millis(200);
/// How long a client that is sent to another server gets to close by itself. The game's own server leaves that to it.
const REFERRAL_TIMEOUT: Duration = Duration::from_secs(10);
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
        let connection = incoming.accept()?;
        connection.established().await.map(|()| connection)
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
    let Ok(Ok(stream)) = timeout_at(deadline, connection.until(|streams| streams.accept(Dir::Bi))).await else {
        connection.close((CloseCode::Timeout as u32).into(), "timed out waiting for Connect".into());
        return failed(timed_out("Connect"));
    };

    let (link, peer) = Link::over(connection.waker().clone());
    let pump = connection
        .with(|streams| Pump::new(link.clone(), recorder.clone(), context.settings.timeouts.play, streams, stream));
    connection.set_handler(pump);
    let (mut joining, stage) = (Some(joining), Mutex::new(Stage::Connect));
    let run_session = async {
        if !speaks_our_version(&connection) {
            return Err(login::outdated());
        }
        let reached = |now| {
            *stage.lock() = now;
            if now == Stage::Play {
                joining = None;
            }
        };
        let input = Input::new(stream, recorder.clone(), context.settings.rate_limit);
        // Boxed, so that a player does not carry the login's state for the whole session.
        let play = Box::pin(session::enter(&*context, &peer, &connection, input, reached)).await?;
        connection.with_handler(|pump: &mut Pump, streams| pump.begin_play(play, streams));
        decline_streams(&connection).await
    };
    let mut stopping = context.stopping.clone();
    let stopped = async { stopping.wait_for(Option::is_some).await.ok().and_then(|close| close.clone()) };
    let close = tokio::select! {
        Err(close) = run_session => close,
        close = peer.closing() => close,
        Some(close) = stopped => close,
    };
    link.close(close.clone());
    let close = link.closed().unwrap_or(close);
    log_end(address, &close, *stage.lock());
    if close.referral.is_some() {
        _ = timeout(REFERRAL_TIMEOUT, connection.closed()).await;
    } else if close.message.is_some() {
        // Closing at once would discard the reason, so wait until the client has acknowledged the stream's end.
        let delivery = connection.until(|streams| streams.is_delivered(stream).then_some(()));
        if timeout(DISCONNECT_TIMEOUT, delivery).await.is_ok() {
            _ = timeout(CLIENT_CLOSE_TIMEOUT, connection.closed()).await;
        }
    }
    // The trace ends after the wait above, so that it includes the last packets, with the reason among them.
    if let Some(trace) = &recorder.trace {
        trace.closed(&close);
    }
    let reason = match close.code {
        CloseCode::ClientOutdated | CloseCode::ServerOutdated => login::GAME_VERSION,
        _ => &close.cause,
    };
    connection.close((close.code as u32).into(), reason.to_owned().into());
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
    let handshake = connection.with(|streams| streams.quic().crypto_session().handshake_data());
    let handshake = handshake.and_then(|data| data.downcast::<HandshakeData>().ok());
    handshake.and_then(|data| data.protocol) == Some(tls::alpn(VERSION))
}

/// Tells a client that opens a voice stream that there is no voice, until the connection ends.
async fn decline_streams(connection: &Connection) -> Result<Infallible, Close> {
    for _ in 0..MAX_EXTRA_STREAMS {
        let stream = connection.until(|streams| streams.accept(Dir::Bi)).await.map_err(lost)?;
        _ = timeout(STREAM_OPEN_TIMEOUT, decline_stream(connection, stream)).await;
        connection.with(|streams| {
            streams.finish(stream);
            streams.stop(stream);
        });
    }
    Err(lost(connection.closed().await))
}

async fn decline_stream(connection: &Connection, stream: StreamId) -> Option<()> {
    let mut reader = FrameReader::new(Side::Server, Channel::Voice);
    let frame = loop {
        if let Some(frame) = reader.next(|packet| (packet == StreamOpen::INFO).then_some(packet.max_size)).ok()? {
            break frame;
        }
        let arrival = connection.until(|streams| match streams.read(stream, |bytes| reader.push(bytes)) {
            Ok(false) => None,
            outcome => Some(outcome),
        });
        arrival.await.ok()?.ok()?;
    };
    let r#type = frame.decode().ok()?.get::<StreamOpen>()?.r#type;
    let response =
        StreamOpenResponse { r#type, accepted: false, rejection_reason: Some("This server has no voice chat.".into()) };
    let mut unwritten = vec![Frames::of(&response).ok()?.bytes().clone()];
    let writing = connection
        .until(|streams| (streams.write(stream, &mut unwritten).is_err() || unwritten.is_empty()).then_some(()));
    writing.await.ok()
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
