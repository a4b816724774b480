//! A player's state at one moment. Taking it is quick, and the document is made from it by whoever needs that.

use std::sync::{Arc, OnceLock};

use hylith_ecs::bson::Document;
use hylith_storage::{GameMode, KeyError, Location, PlayerDocument, bson_to_json};

pub(crate) struct Snapshot {
    /// The document with which the player came.
    origin: Arc<PlayerDocument>,
    state: Option<State>,
    document: OnceLock<Result<PlayerDocument, KeyError>>,
}

#[derive(PartialEq)]
pub(crate) struct State {
    pub(crate) location: Location,
    pub(crate) world: String,
    /// The game mode, if it was set in this world.
    pub(crate) game_mode: Option<GameMode>,
    pub(crate) stats: Vec<(String, f32)>,
    /// The saved components, with all that Hylith does not understand.
    pub(crate) holder: Document,
}

impl Snapshot {
    pub(crate) fn of(document: PlayerDocument) -> Arc<Self> {
        Arc::new(Self { origin: Arc::new(document), state: None, document: OnceLock::new() })
    }

    /// The snapshot after this one, unless nothing has changed.
    pub(crate) fn next(&self, state: State) -> Option<Arc<Self>> {
        let state = Some(state);
        (state != self.state).then(|| Arc::new(Self { origin: self.origin.clone(), state, document: OnceLock::new() }))
    }

    pub(crate) fn document(&self) -> Result<&PlayerDocument, &KeyError> {
        match &self.state {
            Some(state) => self.document.get_or_init(|| state.document()).as_ref(),
            None => Ok(&self.origin),
        }
    }

    /// The document, or the one with which the player came if a plugin's component has spoiled it.
    pub(crate) fn usable_document(&self) -> &PlayerDocument {
        self.document().unwrap_or(&self.origin)
    }
}

impl State {
    fn document(&self) -> Result<PlayerDocument, KeyError> {
        let mut document = PlayerDocument::from_json(bson_to_json(&self.holder.clone().into()))?;
        document.set_location(&self.world, self.location);
        self.game_mode.into_iter().for_each(|mode| document.set_game_mode(mode));
        self.stats.iter().for_each(|(name, value)| document.set_stat(name, *value));
        Ok(document)
    }
}
