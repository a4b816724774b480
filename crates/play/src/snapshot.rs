//! A player's state at one moment. Taking it is quick. The document is made from it later, off the world's thread.

use std::sync::OnceLock;

use hylith_ecs::bson::Document;
use hylith_storage::{GameMode, KeyError, Location, PlayerDocument, bson_to_json};

pub(crate) struct Snapshot {
    /// The saved components, with all that Hylith does not understand.
    components: Document,
    world: String,
    placement: Placement,
    document: OnceLock<Result<PlayerDocument, KeyError>>,
}

/// What a player's file holds beside their saved components.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Placement {
    pub(crate) location: Location,
    /// The game mode, if it was set in this world.
    pub(crate) game_mode: Option<GameMode>,
}

impl Snapshot {
    pub(crate) fn new(components: Document, world: &str, placement: Placement) -> Self {
        Self { components, world: world.into(), placement, document: OnceLock::new() }
    }

    /// The player's file. It is an error if a plugin's component has spoiled it.
    pub(crate) fn document(&self) -> Result<&PlayerDocument, &KeyError> {
        self.document.get_or_init(|| self.make_document()).as_ref()
    }

    fn make_document(&self) -> Result<PlayerDocument, KeyError> {
        let mut document = PlayerDocument::from_json(bson_to_json(&self.components.clone().into()))?;
        document.set_location(&self.world, self.placement.location);
        if let Some(mode) = self.placement.game_mode {
            document.set_game_mode(mode);
        }
        Ok(document)
    }
}
