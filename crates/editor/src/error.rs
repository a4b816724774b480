//! Why a request is not carried out, and how the editor is told.

use std::io;

use hylith_net::Link;
use hylith_protocol::packets::{
    AssetEditorPopupNotification, AssetEditorPopupNotificationType, FailureReply, FormattedMessage,
};

#[derive(Debug)]
pub(crate) enum RequestError {
    /// One of the game's own messages, by the last part of its translation key.
    GameMessage(&'static str),
    /// A message of Hylith's.
    Text(String),
}

pub(crate) type RequestResult<T = ()> = Result<T, RequestError>;

/// An error with one of the game's own messages, which the editor translates.
pub(crate) fn game_error(key: &'static str) -> RequestError {
    RequestError::GameMessage(key)
}

/// An error with a message of Hylith's.
pub(crate) fn error_text(text: impl Into<String>) -> RequestError {
    RequestError::Text(text.into())
}

impl RequestError {
    /// Answers the request with this token, or shows a popup for one that has none.
    pub(crate) fn send_to(self, link: &Link, token: Option<i32>) {
        let message = Some(match self {
            Self::GameMessage(key) => FormattedMessage::translated(format!("server.assetEditor.messages.{key}")),
            Self::Text(text) => FormattedMessage::text(text),
        });
        match token {
            Some(token) => link.send(&FailureReply { token, message }),
            None => {
                link.send(&AssetEditorPopupNotification { r#type: AssetEditorPopupNotificationType::Error, message })
            }
        }
    }
}

impl From<io::Error> for RequestError {
    fn from(error: io::Error) -> Self {
        error_text(format!("The server cannot access the file: {error}."))
    }
}
