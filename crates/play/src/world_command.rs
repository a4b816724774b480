//! The command `world`.

use bevy_ecs::prelude::*;
use hylith_server::{Call, CommandError, Sender, Server, ServerScope, WorldsError};
use hylith_storage::{Switches, WorldConfig};
use hylith_world::{Promise, WorldHandle, WorldSettings, new_world_config, update_config};
use uuid::Uuid;

use crate::{commands, move_to_world};

pub(crate) const USAGE: &str = "world list | add NAME [terrain|flat|void] | add NAME zones [FOLDER] \
                                | add NAME graph [STRUCTURE] | load NAME | remove WORLD | tp WORLD [PLAYER] \
                                | show WORLD | set WORLD SWITCH on|off";

pub(crate) fn add_arguments(server: &mut ServerScope<'_>) {
    server.add_argument("SWITCH", |_| settable_switches().map(Into::into).collect());
}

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
            let target = find(&server, name)?;
            commands::with_player(world, call, player, move |world, call, player| tp(world, &call, player, &target))?;
        }
        ("show", [name]) => {
            let call = call.clone();
            find(&server, name)?.run(move |world| {
                for (key, is_on) in world.resource::<WorldSettings>().switches.all() {
                    call.reply(format!("{key}: {}", on_or_off(is_on)));
                }
            });
        }
        ("set", [name, switch, value]) => set_switch(&find(&server, name)?, call.clone(), switch, value)?,
        _ => return Err(CommandError::Usage),
    }
    Ok(())
}

fn find(server: &Server, name: &str) -> Result<WorldHandle, CommandError> {
    server
        .world(name)
        .ok_or_else(|| CommandError::Failed(format!("There is no world {name:?}. /world list shows them.")))
}

fn on_or_off(is_on: bool) -> &'static str {
    if is_on { "on" } else { "off" }
}

/// The switches that can lose a world or its changes are set only in its config.
fn settable_switches() -> impl Iterator<Item = &'static str> {
    let keys = Switches::default().all().into_iter().map(|(key, _)| key);
    keys.filter(|key| !["Delete", "IsSaving", "SaveNew"].iter().any(|start| key.starts_with(start)))
}

fn set_switch(target: &WorldHandle, call: Call, switch: &str, value: &str) -> Result<(), CommandError> {
    let is_on = match value.to_lowercase().as_str() {
        "on" | "true" => true,
        "off" | "false" => false,
        _ => return Err(CommandError::Usage),
    };
    let Some(key) = settable_switches().find(|key| key.eq_ignore_ascii_case(switch)) else {
        let keys = settable_switches().collect::<Vec<_>>().join(", ");
        return Err(CommandError::Failed(format!("{switch:?} is none of the switches that a command sets: {keys}.")));
    };
    target.run(move |world| {
        update_config(world, move |config| config.set_switches(config.switches().with(key, is_on)));
        call.reply(format!("{key} is {} in {}.", on_or_off(is_on), world.resource::<WorldHandle>().name()));
    });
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
