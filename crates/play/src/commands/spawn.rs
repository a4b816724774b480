//! The command `spawn`.

use bevy_ecs::prelude::*;
use hylith_server::{Call, CommandError, Server};
use hylith_storage::{Angles, SpawnPoint};
use hylith_voxel::ChunkPos;
use hylith_world::{Chunks, EntityUuid, Spawn, update_config};

use super::{place_of, refuse, teleport_when_loaded, with_player};

pub(super) const USAGE: &str = "spawn [PLAYER] | set [X Y Z]";

pub(super) fn run(world: &mut World, call: &Call) -> Result<(), CommandError> {
    match &call.words()[..] {
        [action, place @ ..] if action.eq_ignore_ascii_case("set") => set(world, call, place),
        name => with_player(world, call, name, |world, call, player| {
            let uuid = world.get::<EntityUuid>(player).map(|uuid| uuid.0).unwrap_or_default();
            let place = world.resource::<Spawn>().for_player(uuid);
            teleport_when_loaded(world, call, player, move |_| place, "Teleported to the spawn point.".into());
        }),
    }
}

fn set(world: &mut World, call: &Call, words: &[&str]) -> Result<(), CommandError> {
    world.resource::<Server>().require(call, "set")?;
    let (place, call) = (place_of(world, call, words)?, call.clone());
    Chunks::when_loaded(world, ChunkPos::containing(place.position), move |world, loaded| {
        if let Err(why) = loaded {
            return refuse(&call, &why);
        }
        let rotation = Angles { pitch: place.look.pitch, yaw: place.look.yaw, roll: 0.0 };
        update_config(world, move |config| config.set_spawn_point(SpawnPoint { position: place.position, rotation }));
        world.insert_resource(Spawn::at(place));
        call.reply(format!(
            "The spawn point is now {:.1} {:.1} {:.1}.",
            place.position.x, place.position.y, place.position.z
        ));
    });
    Ok(())
}
