//! Decides who is let in, and hands them to their plugin.

use std::sync::Arc;

use hylith_content::Content;
use hylith_net::{Client, Close, Host, Link};
use hylith_protocol::packets::{ClientType, ServerInfo};
use uuid::Uuid;

use crate::reload::Following;
use crate::{Server, Session};

impl Host for Server {
    type Seat = Session;

    fn greet(&self, kind: ClientType) -> Result<(), Close> {
        match kind {
            // Where to send them can be decided only when it is known who they are.
            ClientType::Game if self.0.additions.detour.is_some() => Ok(()),
            _ if self.is_stopping() => Err(Close::built_in("serverShuttingDown")),
            // Whether the server is full is decided later too, since the last place may be this player's own.
            _ if self.0.additions.handlers.contains_key(&kind) => Ok(()),
            ClientType::Editor => Err(Close::built_in("editorNotSupported")),
            ClientType::Game => Err(Close::text("This server has no plugin that takes players.")),
        }
    }

    async fn admit(&self, client: &Client, link: &Link) -> Result<Session, Close> {
        self.check_access(client)?;
        for check in &self.0.additions.checks {
            check(self.clone(), client.clone()).await?;
        }
        let mut session = self.seat(client, link).await?;
        for make in &self.0.additions.guards {
            session.guards.push(make(self.clone(), client.clone(), link.clone()).await?);
        }
        session.following =
            (client.kind == ClientType::Game).then(|| Following::new(self.edition(), &client.language).into());
        // A ban that came while they waited found no connection to end.
        self.check_access(client).map(|()| session)
    }

    fn info(&self) -> ServerInfo {
        let config = self.config();
        ServerInfo {
            server_name: Some(config.server_name.clone()),
            motd: Some(config.motd.clone()),
            max_players: config.max_players.unwrap_or(0) as i32,
            fallback_server: config.fallback_server.clone(),
        }
    }

    fn content(&self) -> Arc<Content> {
        Self::content(self)
    }

    fn content_for(&self, session: &Session) -> Arc<Content> {
        session.content().unwrap_or_else(|| Self::content(self))
    }

    fn enter(&self, mut session: Session, client: Client) {
        session.client = client;
        session.mark_entered();
        if session.client.kind == ClientType::Game {
            session.link().send(&self.command_tree(session.client.uuid));
        }
        if let Some(handler) = self.0.additions.handlers.get(&session.client.kind) {
            handler(self, session);
        }
    }
}

impl Server {
    async fn seat(&self, client: &Client, link: &Link) -> Result<Session, Close> {
        let seated = match () {
            () if self.is_stopping() => Err(Close::built_in("serverShuttingDown")),
            () if self.is_memory_full() && !self.0.roster.has_seat(client) => {
                tracing::warn!("{} is turned away, since the server has used up its memory budget.", client.name);
                Err(Close::built_in("serverFull"))
            }
            () => self.0.roster.seat(client, link, self.config().max_players).await,
        };
        let has_no_place = |close: &Close| self.is_stopping() || *close == Close::built_in("serverFull");
        match seated {
            Err(close) if client.kind == ClientType::Game && has_no_place(&close) => {
                Err(self.detour(client.uuid).await.unwrap_or(close))
            }
            seated => seated,
        }
    }

    /// How a plugin would have a player who cannot stay sent elsewhere.
    pub(crate) async fn detour(&self, player: Uuid) -> Option<Close> {
        let server = self.0.additions.detour.as_ref().map(|_| self.clone())?;
        tokio::task::spawn_blocking(move || server.0.additions.detour.as_ref()?(&server, player)).await.ok()?
    }
}
