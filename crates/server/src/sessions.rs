//! The admitted clients. Each has one entry, from its admission until its [`Session`] is dropped.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::net::IpAddr;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_net::{Client, Close, Link};
use hylith_protocol::packets::{ClientType, FormattedMessage};
use hylith_world::WorldHandle;
use parking_lot::Mutex;
use tokio::sync::watch;
use uuid::Uuid;

use crate::plugin::Guard;
use crate::reload::ClientSync;

/// An admitted client. As a component, it makes a world hand the client's packets to its handlers.
///
/// The player can log in again as soon as this is dropped, so save what belongs to them before that.
#[derive(Component)]
pub struct Session {
    pub(crate) client: Client,
    link: Link,
    entries: SessionMap,
    /// Editors have no registries.
    pub(crate) content_sync: Option<Mutex<ClientSync>>,
    pub(crate) guards: Vec<Guard>,
}

/// A player who is past the setup.
#[derive(Clone)]
#[non_exhaustive]
pub struct Online {
    /// Who they are.
    pub uuid: Uuid,
    /// Their name.
    pub name: String,
    /// Their connection.
    pub link: Link,
    /// The world that they are in, or were last in while they move to another.
    pub world: Option<WorldHandle>,
}

/// How a player's name is compared with what was typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NameMatch {
    /// The same, letter case included.
    Exact,
    /// The same in any letter case.
    AnyCase,
    /// The name starts with it, in any letter case. A whole name wins over longer ones.
    Prefix,
}

type SessionMap = Arc<Mutex<HashMap<(Uuid, ClientType), SessionEntry>>>;

#[derive(Default)]
pub(crate) struct SessionTable(SessionMap);

struct SessionEntry {
    player: Online,
    origin: IpAddr,
    /// Whether the setup is complete.
    entered: bool,
    /// This is dropped with the entry, which wakes a second login of the same player that waits for it.
    ended: watch::Sender<()>,
}

impl Session {
    /// Who the client is.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The client's connection.
    pub fn link(&self) -> &Link {
        &self.link
    }

    /// The content whose registries a game client has been sent. After a reload it lags while files are on their way.
    pub fn content(&self) -> Option<Arc<Content>> {
        Some(self.content_sync.as_ref()?.lock().snapshot.content.clone())
    }

    /// Records the language in which a reload sends the client its texts.
    pub fn set_language(&self, language: &str) {
        if let Some(sync) = &self.content_sync {
            sync.lock().language = language.into();
        }
    }

    /// Records which world the client is in, for [`Online::world`].
    pub fn set_world(&self, world: &WorldHandle) {
        if let Some(entry) = self.entries.lock().get_mut(&(self.client.uuid, self.client.kind)) {
            entry.player.world = Some(world.clone());
        }
    }

    pub(crate) fn mark_entered(&self) {
        if let Some(entry) = self.entries.lock().get_mut(&(self.client.uuid, self.client.kind)) {
            entry.entered = true;
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let entry = self.entries.lock().remove(&(self.client.uuid, self.client.kind));
        // During the setup it is the connection that drops its session, and it has a better reason to give.
        if entry.is_some_and(|entry| entry.entered) {
            self.link.close(Close::text("The server has ended your session."));
        }
    }
}

impl SessionTable {
    /// Makes a session for a client. An earlier session of theirs from the same address is ended first, and waited for.
    pub(crate) async fn admit(&self, client: &Client, link: &Link, limit: Option<u32>) -> Result<Session, Close> {
        loop {
            let mut ended = {
                let mut entries = self.0.lock();
                let full = client.kind == ClientType::Game && is_full(&entries, limit);
                match entries.entry((client.uuid, client.kind)) {
                    Entry::Vacant(_) if full => return Err(Close::built_in("serverFull")),
                    Entry::Vacant(entry) => {
                        let player =
                            Online { uuid: client.uuid, name: client.name.clone(), link: link.clone(), world: None };
                        entry.insert(SessionEntry {
                            player,
                            origin: client.address.ip(),
                            entered: false,
                            ended: watch::Sender::new(()),
                        });
                        return Ok(Session {
                            client: client.clone(),
                            link: link.clone(),
                            entries: self.0.clone(),
                            content_sync: None,
                            guards: Vec::new(),
                        });
                    }
                    Entry::Occupied(entry) => {
                        let SessionEntry { player, origin, ended, .. } = entry.get();
                        let same_origin =
                            *origin == client.address.ip() || origin.is_loopback() && client.address.ip().is_loopback();
                        if !same_origin && !player.link.is_closed() {
                            return Err(Close::built_in("alreadyLoggedIn"));
                        }
                        player.link.close(Close::because(FormattedMessage::translated(
                            "server.general.disconnect.loggedInAgain",
                        )));
                        ended.subscribe()
                    }
                }
            };
            _ = ended.changed().await;
        }
    }

    /// Whether an earlier session of this client's still holds a place.
    pub(crate) fn has_session(&self, client: &Client) -> bool {
        self.0.lock().contains_key(&(client.uuid, client.kind))
    }

    /// The open connections of a player, of any kind and at any stage.
    pub(crate) fn links_of(&self, player: Uuid) -> Vec<Link> {
        let entries = self.0.lock();
        let theirs = entries.values().filter(|entry| entry.player.uuid == player && !entry.player.link.is_closed());
        theirs.map(|entry| entry.player.link.clone()).collect()
    }

    /// The open connections, of any kind and at any stage, each with the address that it comes from.
    pub(crate) fn origins(&self) -> Vec<(Online, IpAddr)> {
        let entries = self.0.lock();
        let open = entries.values().filter(|entry| !entry.player.link.is_closed());
        open.map(|entry| (entry.player.clone(), entry.origin.to_canonical())).collect()
    }

    pub(crate) fn for_each_player(&self, mut visit: impl FnMut(&Online)) {
        let entries = self.0.lock();
        entries
            .iter()
            .filter(|((_, kind), entry)| *kind == ClientType::Game && entry.entered)
            .for_each(|(_, entry)| visit(&entry.player));
    }
}

/// A player whose connection has ended does not count, though their world may not have noticed yet.
fn is_full(entries: &HashMap<(Uuid, ClientType), SessionEntry>, limit: Option<u32>) -> bool {
    let playing =
        || entries.iter().filter(|((_, kind), entry)| *kind == ClientType::Game && !entry.player.link.is_closed());
    limit.is_some_and(|limit| playing().count() >= limit as usize)
}
