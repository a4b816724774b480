//! Decides who is let in, and hands them to their plugin.

use std::sync::Arc;

use hylith_content::Content;
use hylith_net::{Client, Close, Host, Link};
use hylith_protocol::packets::{ClientType, ServerInfo};

use crate::{Server, Session};

const JOIN_PERMISSION: &str = "hytale.server.join";

impl Host for Server {
    type Seat = Session;

    fn greet(&self, kind: ClientType) -> Result<(), Close> {
        match kind {
            _ if self.is_stopping() => Err(Close::built_in("serverShuttingDown")),
            ClientType::Game if self.0.roster.is_full(self.config().max_players) => Err(Close::built_in("serverFull")),
            _ if self.0.additions.handlers.contains_key(&kind) => Ok(()),
            ClientType::Editor => Err(Close::built_in("editorNotSupported")),
            ClientType::Game => Err(Close::text("This server has no plugin that takes players.")),
        }
    }

    async fn admit(&self, client: &Client, link: &Link) -> Result<Session, Close> {
        if self.config().require_join_permission && !self.allows(client.uuid, JOIN_PERMISSION) {
            let mut close = Close::text("You are not on this server's whitelist.");
            close.cause = format!("{} ({}) lacks the permission {JOIN_PERMISSION}", client.name, client.uuid);
            return Err(close);
        }
        for check in &self.0.additions.checks {
            check(self.clone(), client.clone()).await?;
        }
        self.0.roster.seat(client, link, self.config().max_players).await
    }

    fn info(&self) -> ServerInfo {
        let config = self.config();
        ServerInfo {
            server_name: Some(config.server_name.clone()),
            motd: Some(config.motd.clone()),
            max_players: config.max_players.unwrap_or(0) as i32,
            fallback_server: None,
        }
    }

    fn content(&self) -> Arc<Content> {
        Self::content(self)
    }

    fn enter(&self, mut session: Session, client: Client) {
        session.client = client;
        session.mark_entered();
        if let Some(handler) = self.0.additions.handlers.get(&session.client.kind) {
            handler(self, session);
        }
    }
}
