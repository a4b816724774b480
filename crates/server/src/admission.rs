//! Decides who is let in, and hands them to their plugin.

use std::sync::Arc;

use hylith_content::Content;
use hylith_net::{Client, Close, Host, Link};
use hylith_protocol::packets::{ClientType, ServerInfo};
use uuid::Uuid;

use crate::reload::ClientSync;
use crate::{Server, Session};

impl Host for Server {
    type Session = Session;

    fn check_client_kind(&self, kind: ClientType) -> Result<(), Close> {
        match kind {
            // Where to send them can be decided only when it is known who they are.
            ClientType::Game if self.0.registrations.overflow_redirect.is_some() => Ok(()),
            _ if self.is_stopping() => Err(Close::built_in("serverShuttingDown")),
            // Whether the server is full is decided later too, since the last place may be this player's own.
            _ if self.0.registrations.handlers.contains_key(&kind) => Ok(()),
            ClientType::Editor => Err(Close::built_in("editorNotSupported")),
            ClientType::Game => Err(Close::text("This server has no plugin that takes players.")),
        }
    }

    async fn admit(&self, client: &Client, link: &Link) -> Result<Session, Close> {
        self.check_access(client)?;
        for check in &self.0.registrations.checks {
            check(self.clone(), client.clone()).await?;
        }
        let mut session = self.start_session(client, link).await?;
        for make in &self.0.registrations.guards {
            session.guards.push(make(self.clone(), client.clone(), link.clone()).await?);
        }
        if client.kind == ClientType::Game {
            session.content_sync = Some(ClientSync::new(self.snapshot(), &client.language).into());
        }
        // Check again, since a ban that came during the checks above found no connection to close.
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
        if let Some(handler) = self.0.registrations.handlers.get(&session.client.kind) {
            handler(self, session);
        }
    }
}

impl Server {
    async fn start_session(&self, client: &Client, link: &Link) -> Result<Session, Close> {
        let admitted = if self.is_stopping() {
            Err(Close::built_in("serverShuttingDown"))
        } else if self.is_memory_full() && !self.0.sessions.has_session(client) {
            tracing::warn!("{} is turned away, since the server has used up its memory budget.", client.name);
            Err(Close::built_in("serverFull"))
        } else {
            self.0.sessions.admit(client, link, self.config().max_players).await
        };
        let has_no_room = |close: &Close| self.is_stopping() || *close == Close::built_in("serverFull");
        match admitted {
            Err(close) if client.kind == ClientType::Game && has_no_room(&close) => {
                Err(self.overflow_redirect(client.uuid).await.unwrap_or(close))
            }
            admitted => admitted,
        }
    }

    /// Asks the plugin that has set one where to send a player whom this server has no room for.
    pub(crate) async fn overflow_redirect(&self, player: Uuid) -> Option<Close> {
        self.0.registrations.overflow_redirect.as_ref()?;
        let server = self.clone();
        tokio::task::spawn_blocking(move || server.0.registrations.overflow_redirect.as_ref()?(&server, player))
            .await
            .ok()?
    }
}
