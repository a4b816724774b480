//! Game modes, and the physics that go with each.

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_protocol::packets::*;
use hylith_server::{Server, Session};

use crate::{Motion, Player};

/// Changes a player's game mode. It is saved as their own, whatever world they go to.
pub fn set_game_mode(world: &mut World, player: Entity, game_mode: GameMode) {
    let content = world.resource::<Server>().content();
    let Ok(mut entity) = world.get_entity_mut(player) else { return };
    let Ok((session, mut player, mut motion)) = entity.get_components_mut::<(&Session, &mut Player, &mut Motion)>()
    else {
        return;
    };
    (player.game_mode, player.has_chosen_mode) = (game_mode, true);
    let lands = motion.0.flying && game_mode != GameMode::Creative;
    motion.0.flying &= !lands;
    // A client that is still joining is told with the rest.
    if !player.is_joining() {
        session.link().send(&SetGameMode { game_mode });
        session.link().send(&movement_settings(&content, game_mode));
        if lands {
            session.link().send(&SetMovementStates { movement_states: Some(SavedMovementStates { flying: false }) });
        }
    }
}

pub(crate) fn movement_settings(content: &Content, game_mode: GameMode) -> UpdateMovementSettings {
    let fly = if game_mode == GameMode::Creative { FlyMode::Allowed } else { FlyMode::Disabled };
    UpdateMovementSettings { movement_settings: MovementSettings { fly, ..content.movement_settings() } }
}
