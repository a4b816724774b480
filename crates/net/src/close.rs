//! Why and how a connection ends.

use std::fmt;

use hylith_protocol::packets::{
    ClientDisconnect, ClientDisconnectReason, ClientReferral, DisconnectType, FormattedMessage,
};
use hylith_protocol::{EncodeError, FrameError};

/// The application code with which a QUIC connection is closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CloseCode {
    /// An ordinary end.
    NoError = 0,
    /// The client sent too much.
    RateLimited = 1,
    /// The client did not prove who it is.
    AuthFailed = 2,
    /// The client was silent for too long.
    Timeout = 4,
    /// The client's build is older than the server's.
    ClientOutdated = 5,
    /// The client's build is newer than the server's.
    ServerOutdated = 6,
    /// The server failed.
    Crash = 7,
}

/// The end of a connection.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Close {
    /// The code that QUIC carries.
    pub code: CloseCode,
    /// What the player is shown, if they can be told.
    pub message: Option<Box<FormattedMessage>>,
    /// What the log and the QUIC close say.
    pub cause: String,
    /// Where the client is told to go instead.
    pub referral: Option<Box<ClientReferral>>,
    /// The client has said that it crashed.
    pub(crate) is_client_crash: bool,
}

impl Close {
    /// An ordinary end whose reason the player is shown.
    pub fn because(message: FormattedMessage) -> Self {
        let cause = message.to_string();
        Self { message: Some(Box::new(message)), ..Self::silent(cause) }
    }

    /// An ordinary end for a reason that the client has a translation of, under `client.general.disconnect`.
    pub fn built_in(key: &str) -> Self {
        Self::because(FormattedMessage::translated(format!("client.general.disconnect.{key}")))
    }

    /// An end with no `ServerDisconnect`.
    pub fn silent(cause: impl Into<String>) -> Self {
        Self { code: CloseCode::NoError, message: None, cause: cause.into(), referral: None, is_client_crash: false }
    }

    /// An end that sends the client to another server.
    pub fn refer(referral: ClientReferral, cause: impl Into<String>) -> Self {
        Self { referral: Some(Box::new(referral)), ..Self::silent(cause) }
    }

    /// An ordinary end whose reason is plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::because(FormattedMessage::text(text))
    }

    /// The end that a client has announced.
    pub(crate) fn by_client(ClientDisconnect { reason, r#type: kind }: &ClientDisconnect) -> Self {
        let is_client_crash = *kind == DisconnectType::Crash || *reason == ClientDisconnectReason::Crash;
        let what = if is_client_crash { "crashed" } else { "left" };
        Self { is_client_crash, ..Self::silent(format!("the client {what} (type {kind:?}, reason {reason:?})")) }
    }

    /// Sets the code.
    #[must_use]
    pub fn with_code(self, code: CloseCode) -> Self {
        Self { code, ..self }
    }
}

/// The end of a connection through the server's own failure.
pub(crate) fn crash(text: &str) -> Close {
    Close::text(text).with_code(CloseCode::Crash)
}

impl fmt::Display for Close {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl From<FrameError> for Close {
    fn from(error: FrameError) -> Self {
        let FrameError::Unexpected { id, .. } = error else { return Self::text(format!("Protocol error: {error}")) };
        let key = "client.general.disconnect.protocol.unexpectedPacket";
        let message = FormattedMessage::translated(key).with_param("packetId", id.to_string());
        Self { cause: error.to_string(), ..Self::because(message) }
    }
}

impl From<EncodeError> for Close {
    fn from(error: EncodeError) -> Self {
        tracing::error!("A packet could not be encoded: {error}");
        Self::text(format!("The server could not encode a packet: {error}")).with_code(CloseCode::Crash)
    }
}
