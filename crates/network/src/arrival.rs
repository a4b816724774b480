//! What a player has on arriving: the group's state of them, or this server's own file.

use std::time::Duration;

use hylith_server::Server;
use hylith_storage::PlayerDocument;
use uuid::Uuid;

use crate::document::{self, Stamp};
use crate::lease::Taken;
use crate::node::Node;
use crate::unused_states;

/// A player whom one server of the group has just created as new may have a real file on another. For this long that
/// file wins, whatever they were given in the lobby. Afterwards it wins only if they carry nothing.
const NEW_PLAYER_PERIOD: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) enum Arrival {
    /// Nobody has a state of them, so this server makes one.
    New,
    /// This server's own file, which becomes the group's state.
    Own(PlayerDocument),
    /// The group's state, at the places that they have on this server.
    Group(PlayerDocument),
}

impl Node {
    /// Decides what an arriving player has. Where two states meet, the one that is not used is kept in a file.
    pub(crate) fn arrive(&self, server: &Server, player: Uuid, taken: &Taken) -> Result<Arrival, String> {
        let group = &self.options.group;
        let own = self.own_file(player).map_err(|error| error.to_string())?;
        let Some(carried) = &taken.carried else { return Ok(own.map_or(Arrival::New, Arrival::Own)) };
        let theirs =
            document::arriving(carried, own.as_ref()).map_err(|why| format!("in the network's store: {why}"))?;
        let Some(own) = own else { return Ok(Arrival::Group(theirs)) };

        let stamp = Stamp::of(&own).filter(|stamp| stamp.group == *group);
        if stamp.as_ref().zip(taken.carried_save_id).is_some_and(|(stamp, save_id)| stamp.is_ahead_of(save_id)) {
            // Their last saves here never reached the store.
            return Ok(Arrival::Own(own));
        }
        if stamp.is_some_and(|stamp| stamp.fits(&own)) {
            // The file is only an earlier state of the group's.
            return Ok(Arrival::Group(theirs));
        }

        let carries_nothing = document::item_count(&theirs) == 0;
        if taken.created_ago.is_some_and(|age| age < NEW_PLAYER_PERIOD || carries_nothing) {
            if !carries_nothing {
                unused_states::keep(
                    server,
                    group,
                    player,
                    &theirs,
                    "This server's own file replaces the group's new state",
                )?;
            }
            return Ok(Arrival::Own(own));
        }
        unused_states::keep(server, group, player, &own, "The group's state replaces this server's own file")?;
        Ok(Arrival::Group(theirs))
    }
}
