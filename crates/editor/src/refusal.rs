//! Why a request is not carried out, and how the editor is told.

use std::io;

use hylith_net::Link;
use hylith_protocol::packets::{
    AssetEditorPopupNotification, AssetEditorPopupNotificationType, FailureReply, FormattedMessage,
};

#[derive(Debug)]
pub(crate) enum Refusal {
    /// The end of a key that the game has a text for.
    Known(&'static str),
    Text(String),
}

pub(crate) type Outcome<T = ()> = Result<T, Refusal>;

pub(crate) fn known(key: &'static str) -> Refusal {
    Refusal::Known(key)
}

pub(crate) fn because(text: impl Into<String>) -> Refusal {
    Refusal::Text(text.into())
}

impl Refusal {
    /// Answers the request with this token, or shows a popup for one that has none.
    pub(crate) fn tell(self, link: &Link, token: Option<i32>) {
        let message = Some(match self {
            Self::Known(key) => FormattedMessage::translated(format!("server.assetEditor.messages.{key}")),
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

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        because(format!("The server's disk refuses: {error}."))
    }
}
