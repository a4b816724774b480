//! The command `world`.

use bevy_ecs::prelude::*;
use hylith_server::{Call, CommandError, Sender, Server, WorldsError};
use hylith_storage::WorldConfig;
use hylith_world::{Promise, WorldHandle, new_world_config};
use uuid::Uuid;

use crate::{commands, move_to_world};

pub(crate) const USAGE: &str = "world list | add NAME [terrain|flat|void] | add NAME zones [FOLDER] \
                                | add NAME graph [STRUCTURE] | load NAME | remove WORLD | tp WORLD [PLAYER]";

pub(crate) fn run(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (server, words) = (world.resource::<Server>().clone(), call.words());
    let (action, rest) = words.split_first().ok_or(CommandError::Usage)?;
    match (action.to_lowercase().as_str(), rest) {
        ("list", []) => list(&server, call),
        ("add", [name, kind @ ..]) => report_opening(call.clone(), server.add_generated_world(name, config(kind)?)),
        ("load", [name]) => report_opening(call.clone(), server.load_world(name)),
        ("remove", [name]) => {
            let (call, name) = (call.clone(), name.to_string());
            server.remove_world(&name).map_err(|error| CommandError::Failed(format!("Not removed: {error}.")))?.then(
                move |report| match report.filter(|report| report.failures.is_empty()) {
                    Some(_) => call.reply(format!("Removed the world {name}.")),
                    None => call.fail(format!(
                        "The world {name} is closed, but not all of it was saved. Each save tries again, and the server's log has the cause."
                    )),
                },
            );
        }
        ("tp", [name, player @ ..]) => {
            let target = server
                .world(name)
                .ok_or_else(|| CommandError::Failed(format!("There is no world {name:?}. /world list shows them.")))?;
            commands::with_player(world, call, player, move |world, call, player| tp(world, &call, player, &target))?;
        }
        _ => return Err(CommandError::Usage),
    }
    Ok(())
}

fn list(server: &Server, call: &Call) {
    let players = server.players();
    for world in server.worlds() {
        let count =
            players.iter().filter(|player| player.world.as_ref().is_some_and(|own| own.name() == world.name())).count();
        call.reply(format!("{}: {count} online", world.name()));
    }
}

fn config(kind: &[&str]) -> Result<WorldConfig, CommandError> {
    let seed = Uuid::new_v4().as_u64_pair().1 as u32 as i64;
    let Some((kind, rest)) = kind.split_first() else { return Ok(new_world_config(seed)) };
    let world_gen: &[(&str, &str)] = match (kind.to_lowercase().as_str(), rest) {
        ("terrain", []) => return Ok(new_world_config(seed)),
        ("flat", []) => &[("Type", "Flat")],
        ("void", []) => &[("Type", "Void")],
        ("zones", []) => &[("Type", "Hytale"), ("Name", "Default")],
        ("zones", [folder]) => &[("Type", "Hytale"), ("Name", folder)],
        ("graph", []) => &[("Type", "HytaleGenerator"), ("WorldStructure", "Default")],
        ("graph", [structure]) => &[("Type", "HytaleGenerator"), ("WorldStructure", structure)],
        _ => return Err(CommandError::Usage),
    };
    Ok(WorldConfig::new(Uuid::new_v4(), seed, world_gen.iter().copied().collect(), Default::default()))
}

fn report_opening(call: Call, opening: Promise<Result<WorldHandle, WorldsError>>) {
    opening.then(move |opened| match opened {
        Some(Ok(world)) => call.reply(format!("The world {} is open.", world.name())),
        Some(Err(error)) if *call.sender() == Sender::Console => call.fail(format!("Not opened: {error}.")),
        other => {
            if let Some(Err(error)) = other {
                tracing::warn!("A world was not opened: {error}");
            }
            call.fail("That world cannot be opened. The server's log has the cause.");
        }
    });
}

fn tp(world: &mut World, call: &Call, player: Entity, target: &WorldHandle) {
    if world.resource::<WorldHandle>().name() == target.name() {
        call.fail(format!("Already in {}.", target.name()));
    } else if move_to_world(world, player, target, None) {
        call.reply(format!("Moving to {}.", target.name()));
    }
}
