//! Saving a player on this server and in the store, consistently with the worlds.
//!
//! What a player carries has to fit the chests of this server, so the store gets it only after the save that has both
//! is committed here. A crash between the two would leave the store behind, and another server would then give the
//! player items that are in a chest as well. So each save takes three steps:
//!
//! 1. The players whose items have changed are marked in the store as being saved.
//! 2. The save is committed to this server's journal, with each player's file.
//! 3. Each player is sent to the store, which takes their mark away.
//!
//! No other server of the group admits a marked player. After a crash this server's files tell which side of the commit
//! it came on, and it settles its marks as soon as it is back.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use hylith_server::Server;
use hylith_storage::{PlayerDocument, PlayerError, PlayerStore};
use uuid::Uuid;

use crate::document::{self, Stamp};
use crate::lease;
use crate::node::Node;
use crate::session::Staged;

/// The most players who are sent to the store at once. All of a pipeline must be answered within the store's time limit.
const PLAYERS_PER_PIPELINE: usize = 128;

impl Node {
    /// The first step. If the store is unreachable the save goes on without it, and the other servers, which miss the store
    /// too, then distrust all of this server's players: see [`lease::note_outage`].
    pub(crate) fn before_commit(&self) {
        let mut marks = Vec::new();
        for session in self.all_sessions() {
            let state = session.state.lock();
            if let (Some(fence), Some(staged)) = (state.fence, &state.staged)
                && state.carried.as_ref() != Some(&staged.carried)
            {
                marks.push((session.player, fence));
            }
        }
        if !marks.is_empty()
            && self.store.run(|store| lease::mark_as_being_saved(store, &self.options, &marks)).is_err()
        {
            self.store.close("it has not noted who is being saved");
        }
    }

    /// The third step. What cannot be sent now is sent when the store is back.
    pub(crate) fn after_commit(self: &Arc<Self>, server: &Server) {
        // Players who have left come first, since another server is waiting for them.
        let (over, staying): (Vec<_>, Vec<_>) =
            self.all_sessions().into_iter().partition(|session| session.is_over.load(SeqCst));
        for session in over {
            session.state.lock().mark_committed();
            _ = self.end_session(server, &session);
        }
        for batch in staying.chunks(PLAYERS_PER_PIPELINE) {
            let mut states: Vec<_> = batch.iter().map(|session| session.state.lock()).collect();
            states.iter_mut().for_each(|state| state.mark_committed());
            let players = batch.iter().zip(&mut states).map(|(session, state)| (&**session, &mut **state));
            _ = self.send_all(players.collect(), true);
        }
    }
}

impl PlayerStore for Node {
    fn load(&self, player: Uuid) -> Result<Option<PlayerDocument>, PlayerError> {
        match self.session(player).and_then(|session| session.state.lock().document.clone()) {
            Some(document) => Ok(Some(document)),
            None => self.own_file(player),
        }
    }

    /// Writes this server's own file. The store gets the player after the next commit.
    fn save(&self, player: Uuid, document: &PlayerDocument) -> Result<(), PlayerError> {
        let Some(session) = self.session(player) else {
            return Err(PlayerError::Unfit("in a network, only a player's own server saves them".into()));
        };
        let mut state = session.state.lock();
        let Some(fence) = state.fence else {
            if state.carried.as_ref() != Some(&document::carried(document)) {
                state.discarded_save = Some(document.clone());
            }
            return Ok(());
        };
        state.last_save_number += 1;
        let staged = Staged { number: state.last_save_number, carried: document::carried(document) };
        // Outside of a save the journal may have to wait for one, and that takes this lock.
        drop(state);
        let stamped = Stamp::new(&self.options.group, [fence, staged.number], &staged.carried).put_on(document);
        self.disk.get().map_or(Ok(()), |disk| disk.save(player, &stamped))?;
        let mut state = session.state.lock();
        (state.staged, state.document) = (Some(staged), Some(document.clone()));
        Ok(())
    }
}
