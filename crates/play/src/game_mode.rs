//! Game modes, the movement settings that go with each, and the command `gamemode`.

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_ecs::Store;
use hylith_protocol::packets::*;
use hylith_replication::Motion;
use hylith_server::{Call, CommandError, Server, Session};

use crate::{GameModeChanged, Player, actor, with_player};

/// Changes a player's game mode. It is saved as their own, whatever world they go to.
pub fn set_game_mode(world: &mut World, player: Entity, game_mode: GameMode) {
    let content = world.resource::<Server>().content();
    let Ok(mut entity) = world.get_entity_mut(player) else { return };
    let Ok((session, mut own, mut motion)) = entity.get_components_mut::<(&Session, &mut Player, &mut Motion)>() else {
        return;
    };
    (own.game_mode, own.has_chosen_mode) = (game_mode, true);
    let must_land = motion.0.flying && game_mode != GameMode::Creative;
    if must_land {
        motion.0.flying = false;
    }
    // A client that is still joining learns its game mode with the rest of its welcome.
    if !own.is_joining() {
        session.link().send(&SetGameMode { game_mode });
        session.link().send(&movement_settings(&content, game_mode));
        if must_land {
            session.link().send(&SetMovementStates { movement_states: Some(SavedMovementStates { flying: false }) });
        }
    }
    world.raise(GameModeChanged { player });
}

pub(crate) fn movement_settings(content: &Content, game_mode: GameMode) -> UpdateMovementSettings {
    let fly = if game_mode == GameMode::Creative { FlyMode::Allowed } else { FlyMode::Disabled };
    UpdateMovementSettings { movement_settings: MovementSettings { fly, ..content.movement_settings() } }
}

pub(crate) fn run_command(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let words = call.words();
    let (mode, who) = words.split_first().ok_or(CommandError::Usage)?;
    let (mode, word) = match mode.to_lowercase().as_str() {
        "adventure" | "a" => (GameMode::Adventure, "adventure"),
        "creative" | "c" => (GameMode::Creative, "creative"),
        _ => return Err(CommandError::Usage),
    };
    with_player(world, call, who, move |world, call, player| {
        set_game_mode(world, player, mode);
        call.reply(format!("{} is in {word} mode.", actor::name(world, player)));
    })
}
