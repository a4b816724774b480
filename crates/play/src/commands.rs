//! The commands `tp` and `setblock`.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_server::{Call, Command, CommandError, Sender, Server, ServerScope, Session};
use hylith_voxel::{BlockId, BlockPos, ChunkPos, HEIGHT, Rotation};
use hylith_world::{Chunks, EditError, Transform, Unavailable, WORLD_LIMIT};

use crate::movement::refusal;
use crate::{Player, teleport};

pub(crate) fn add(server: &mut ServerScope<'_>) {
    server.add_command(Command::new(
        "tp [PLAYER] X Y Z",
        "Teleports you or a player. ~ is where they are, ~5 five further.",
        tp,
    ));
    server.add_command(Command::new(
        "setblock X Y Z BLOCK",
        "Sets one block. Empty is air, and ~ is where you are.",
        setblock,
    ));
}

fn tp(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let words = call.words();
    let (name, &place) = words.split_last_chunk().ok_or(CommandError::Usage)?;
    let player = match (name, call.sender()) {
        ([], &Sender::Player { entity, .. }) => entity,
        ([], _) => return Err(CommandError::Failed("Say whom to teleport: tp PLAYER X Y Z".into())),
        _ => find_player(world, &name.join(" "))?,
    };
    let (target, call) = (position(place, world.get(player))?, call.clone());
    Chunks::when_loaded(world, ChunkPos::containing(target), move |world, loaded| {
        match (loaded, world.get::<Transform>(player)) {
            (Err(why), _) => refuse(&call, &why),
            (Ok(()), None) => call.fail("That player has left."),
            (Ok(()), Some(&(mut transform))) => {
                transform.position = target;
                teleport(world, player, transform);
                call.reply(format!("Teleported to {:.1} {:.1} {:.1}.", target.x, target.y, target.z));
            }
        }
    });
    Ok(())
}

fn setblock(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let [x, y, z, name] = call.args()?;
    let origin = if let &Sender::Player { entity, .. } = call.sender() { world.get(entity) } else { None };
    let pos = BlockPos::containing(position([x, y, z], origin)?);
    let content = world.resource::<Server>().content();
    let id = content.block_id(name).ok_or_else(|| {
        let hint = hylith_packs::nearest(name, content.block_names()).map(|near| format!(" Did you mean {near}?"));
        CommandError::Failed(format!("There is no block {name:?}.{}", hint.unwrap_or_default()))
    })?;
    if !(0..HEIGHT).contains(&pos.y) {
        return Err(CommandError::Failed(format!("Not set: {}.", EditError::OutsideHeight(pos.y))));
    }
    place(world, call.clone(), pos, id);
    Ok(())
}

/// Sets the block, and first loads each column that the edit turns out to touch.
fn place(world: &mut World, call: Call, pos: BlockPos, id: BlockId) {
    match world.resource_mut::<Chunks>().set_block(pos, id, Rotation::NONE) {
        Ok(()) => {
            let content = world.resource::<Server>().content();
            call.reply(format!("Set {} {} {} to {}.", pos.x, pos.y, pos.z, content.block(id).name));
        }
        Err(EditError::NotLoaded(column)) => {
            Chunks::when_loaded(world, column, move |world, _| place(world, call, pos, id))
        }
        Err(EditError::Unavailable(why)) => refuse(&call, &why),
        Err(error) => call.fail(format!("Not set: {error}.")),
    }
}

fn refuse(call: &Call, why: &Unavailable) {
    call.fail(if *call.sender() == Sender::Console { format!("Not done: {why}.") } else { refusal(why).into() });
}

fn find_player(world: &mut World, name: &str) -> Result<Entity, CommandError> {
    let mut players = world.query_filtered::<(Entity, &Session), With<Player>>();
    let is_named = |session: &Session| {
        session.client().name.eq_ignore_ascii_case(name) || name.parse() == Ok(session.client().uuid)
    };
    match players.iter(world).filter(|(_, session)| is_named(session)).collect::<Vec<_>>()[..] {
        [(entity, _)] => Ok(entity),
        [] => Err(CommandError::Failed(format!("No player here is called {name:?}."))),
        _ => Err(CommandError::Failed(format!("Several players are called {name:?}; give the UUID instead."))),
    }
}

/// Three coordinates, each a number or `~` with an optional offset from `origin`.
fn position(words: [&str; 3], origin: Option<&Transform>) -> Result<DVec3, CommandError> {
    let mut position = DVec3::ZERO;
    for (axis, word) in words.into_iter().enumerate() {
        let (base, number) = match (word.strip_prefix('~'), origin) {
            (Some(offset), Some(origin)) => (origin.position[axis], if offset.is_empty() { "0" } else { offset }),
            (Some(_), None) => return Err(CommandError::Failed("The console is nowhere, so it cannot use ~.".into())),
            (None, _) => (0.0, word),
        };
        let number = number.parse::<f64>().ok().filter(|number| number.is_finite());
        position[axis] = base + number.ok_or_else(|| CommandError::Failed(format!("{word:?} is not a number.")))?;
    }
    let too_far = || CommandError::Failed(format!("A coordinate may be at most {WORLD_LIMIT} from 0."));
    Some(position).filter(|&position| Transform::is_possible(position)).ok_or_else(too_far)
}
