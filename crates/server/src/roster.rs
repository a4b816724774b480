//! Who is connected.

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
use crate::reload::Following;

/// An admitted client. As a component, it makes a world hand the client's packets to its handlers.
///
/// The client's place is free again when this is dropped, so save what belongs to them before that.
#[derive(Component)]
pub struct Session {
    pub(crate) client: Client,
    link: Link,
    seats: Seats,
    /// Editors have no registries.
    pub(crate) following: Option<Mutex<Following>>,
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

type Seats = Arc<Mutex<HashMap<(Uuid, ClientType), Seat>>>;

#[derive(Default)]
pub(crate) struct Roster(Seats);

struct Seat {
    player: Online,
    origin: IpAddr,
    entered: bool,
    /// Its receivers learn that the seat is free when it is dropped.
    taken: watch::Sender<()>,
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
        Some(self.following.as_ref()?.lock().edition.content.clone())
    }

    /// Records the language in which a reload sends the client its texts.
    pub fn set_language(&self, language: &str) {
        self.following.iter().for_each(|following| following.lock().language = language.into());
    }

    /// Records which world the client is in, for [`Online::world`].
    pub fn set_world(&self, world: &WorldHandle) {
        if let Some(seat) = self.seats.lock().get_mut(&(self.client.uuid, self.client.kind)) {
            seat.player.world = Some(world.clone());
        }
    }

    pub(crate) fn mark_entered(&self) {
        if let Some(seat) = self.seats.lock().get_mut(&(self.client.uuid, self.client.kind)) {
            seat.entered = true;
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let seat = self.seats.lock().remove(&(self.client.uuid, self.client.kind));
        // During the setup it is the connection that drops its session, and it has a better reason to give.
        if seat.is_some_and(|seat| seat.entered) {
            self.link.close(Close::text("The server has ended your session."));
        }
    }
}

impl Roster {
    /// Gives the client a place. An earlier session of theirs from the same address is ended first, and waited for.
    pub(crate) async fn seat(&self, client: &Client, link: &Link, limit: Option<u32>) -> Result<Session, Close> {
        loop {
            let mut taken = {
                let mut seats = self.0.lock();
                let full = client.kind == ClientType::Game && is_full(&seats, limit);
                match seats.entry((client.uuid, client.kind)) {
                    Entry::Vacant(_) if full => return Err(Close::built_in("serverFull")),
                    Entry::Vacant(seat) => {
                        let player =
                            Online { uuid: client.uuid, name: client.name.clone(), link: link.clone(), world: None };
                        seat.insert(Seat {
                            player,
                            origin: client.address.ip(),
                            entered: false,
                            taken: watch::Sender::new(()),
                        });
                        return Ok(Session {
                            client: client.clone(),
                            link: link.clone(),
                            seats: self.0.clone(),
                            following: None,
                            guards: Vec::new(),
                        });
                    }
                    Entry::Occupied(seat) => {
                        let Seat { player, origin, taken, .. } = seat.get();
                        let same_origin =
                            *origin == client.address.ip() || origin.is_loopback() && client.address.ip().is_loopback();
                        if !same_origin && !player.link.is_closed() {
                            return Err(Close::built_in("alreadyLoggedIn"));
                        }
                        player.link.close(Close::because(FormattedMessage::translated(
                            "server.general.disconnect.loggedInAgain",
                        )));
                        taken.subscribe()
                    }
                }
            };
            _ = taken.changed().await;
        }
    }

    /// Whether an earlier session of this client's still holds a place.
    pub(crate) fn has_seat(&self, client: &Client) -> bool {
        self.0.lock().contains_key(&(client.uuid, client.kind))
    }

    /// The open connections of a player, of any kind and at any stage.
    pub(crate) fn links_of(&self, player: Uuid) -> Vec<Link> {
        let seats = self.0.lock();
        let theirs = seats.values().filter(|seat| seat.player.uuid == player && !seat.player.link.is_closed());
        theirs.map(|seat| seat.player.link.clone()).collect()
    }

    pub(crate) fn for_each_player(&self, mut visit: impl FnMut(&Online)) {
        let seats = self.0.lock();
        seats
            .iter()
            .filter(|((_, kind), seat)| *kind == ClientType::Game && seat.entered)
            .for_each(|(_, seat)| visit(&seat.player));
    }
}

/// A player whose connection has ended does not count, though their world may not have noticed yet.
fn is_full(seats: &HashMap<(Uuid, ClientType), Seat>, limit: Option<u32>) -> bool {
    let playing =
        || seats.iter().filter(|((_, kind), seat)| *kind == ClientType::Game && !seat.player.link.is_closed());
    limit.is_some_and(|limit| playing().count() >= limit as usize)
}
