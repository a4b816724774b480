//! What a listener asks of the server behind it.

use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use hylith_content::Content;
use hylith_protocol::packets::{ClientType, PlayerSkin, ServerInfo};
use uuid::Uuid;

use crate::{Close, Link};

/// A client that has logged in.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Client {
    /// Who the player is.
    pub uuid: Uuid,
    /// The player's name: 1 to 16 printable ASCII characters.
    pub name: String,
    /// The game or the asset editor.
    pub kind: ClientType,
    /// Where it connects from.
    pub address: SocketAddr,
    /// The language that it asks for. This is the client's own text.
    pub language: String,
    /// How the player looks.
    pub skin: Option<PlayerSkin>,
    /// The view radius in blocks, if it stated one during the setup.
    pub view_radius: Option<i32>,
    /// The data that it says it got from the server that sent it here: at most 4,096 bytes, which anyone can forge.
    pub referral: Option<Bytes>,
}

impl Client {
    /// A game client that asks for English and has no skin.
    pub fn new(uuid: Uuid, name: impl Into<String>, address: SocketAddr) -> Self {
        let (kind, language) = (ClientType::Game, "en-US".into());
        Self { uuid, name: name.into(), kind, address, language, skin: None, view_radius: None, referral: None }
    }
}

/// The server, as a listener sees it.
pub trait Host: Send + Sync + 'static {
    /// A client's place on the server, held from admission on. It is dropped if the setup fails.
    type Session: Send;

    /// Decides, before anything is known of a client but its kind, whether it may log in.
    fn check_client_kind(&self, kind: ClientType) -> Result<(), Close>;

    /// Decides whether a client that has logged in may stay. `link` can end its connection from now on.
    fn admit(&self, client: &Client, link: &Link) -> impl Future<Output = Result<Self::Session, Close>> + Send;

    /// The server's name and limits.
    fn info(&self) -> ServerInfo;

    /// What a game client is sent before it plays.
    fn content(&self) -> Arc<Content>;

    /// What one admitted client is sent, for a host whose content changes and that has to know which it was.
    fn content_for(&self, _session: &Self::Session) -> Arc<Content> {
        self.content()
    }

    /// Takes over a client whose setup is complete.
    fn enter(&self, session: Self::Session, client: Client);
}
