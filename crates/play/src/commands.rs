//! The command `tp`, and what the commands that name a player or a place share.

mod give;
mod setblock;
mod spawn;
mod warp;
mod warp_file;

use bevy_ecs::prelude::*;
pub use give::GiveArguments;
use glam::DVec3;
use hylith_server::{Call, Command, CommandError, NameMatch, Sender, Server, ServerScope};
use hylith_voxel::ChunkPos;
use hylith_world::{Chunks, Entities, Transform, Unavailable, WORLD_LIMIT, WorldHandle};

use crate::movement::refusal;
use crate::{game_mode, move_to_world, teleport, weather, world_command};

pub(crate) fn add(server: &mut ServerScope<'_>) {
    server.add_command(
        Command::new(
            "tp [PLAYER] X Y Z | [PLAYER] PLAYER",
            "Teleports you or a player, to a place or to a player. ~ is where they are, ~5 five further.",
            tp,
        )
        .acting_on_players()
        .with_permission_alias("teleport"),
    );
    server.add_command(Command::new(
        "setblock X Y Z BLOCK",
        "Sets one block or fluid. Empty is air, and ~ is where you are.",
        setblock::run,
    ));
    server.add_command(Command::new(
        world_command::USAGE,
        "Lists, opens, closes and enters worlds, and shows and sets their switches.",
        world_command::run,
    ));
    server.add_command(
        Command::new(spawn::USAGE, "Teleports to the world's spawn point, or moves that.", spawn::run)
            .acting_on_players()
            .with_parts(&[], &["set"]),
    );
    server.add_command(
        Command::new(warp::USAGE, "Teleports to a named place, or names one.", warp::run)
            .with_parts(&["go", "list"], &["set", "remove"]),
    );
    server.add_command(
        Command::new("gamemode adventure|creative [PLAYER]", "Sets the game mode.", game_mode::run_command)
            .acting_on_players(),
    );
    warp::add_to_server(server);
    weather::add_command(server);
    world_command::add_arguments(server);
}

fn tp(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let words = call.words();
    // One or two words name players, unless they look like a place that lacks a coordinate.
    if let [_] | [_, _] = words[..]
        && !words.iter().all(|word| word.starts_with('~') || (words.len() == 2 && word.parse::<f64>().is_ok()))
    {
        return tp_to_player(world, call, &words);
    }
    let (name, place) = words.split_last_chunk::<3>().ok_or(CommandError::Usage)?;
    let place = place.map(str::to_owned);
    with_player(world, call, name, move |world, call, player| {
        let target = match position(place.each_ref().map(String::as_str), world.get(player)) {
            Ok(target) => target,
            Err(message) => return call.fail(message),
        };
        let place = move |mut own: Transform| {
            own.position = target;
            own
        };
        teleport_when_loaded(
            world,
            call,
            player,
            place,
            format!("Teleported to {:.1} {:.1} {:.1}.", target.x, target.y, target.z),
        );
    })
}

fn tp_to_player(world: &mut World, call: &Call, words: &[&str]) -> Result<(), CommandError> {
    let (who, goal) = words.split_at(words.len() - 1);
    let (uuid, home) = find_player(world.resource(), call, who)?;
    world.resource::<Server>().require_to_act_on(call, uuid)?;
    let done = format!("Teleported to {}.", goal.join(" "));
    // Nothing is done to the player at the goal, so that needs no permission.
    let goal = find_player(world.resource(), call, goal)?;
    run_in_players_world(world, call, goal, move |world, call, goal| {
        let (to, Some(&place)) = (world.resource::<WorldHandle>().clone(), world.get::<Transform>(goal)) else {
            return;
        };
        home.run(move |world| match world.resource::<Entities>().by_uuid(uuid) {
            Some(player) => send(world, call, player, &to, place, done),
            None => call.fail("That player has left."),
        });
    });
    Ok(())
}

/// Takes a player to a place in any world, and answers with `done`.
fn send(world: &mut World, call: Call, player: Entity, to: &WorldHandle, place: Transform, done: String) {
    if to.name() == world.resource::<WorldHandle>().name() {
        teleport_when_loaded(world, call, player, move |_| place, done);
    } else if move_to_world(world, player, to, Some(place)) {
        call.reply(done);
    } else {
        call.fail("That player has left.");
    }
}

/// Teleports a player to what `place` makes of their own place, once the land there is loaded, and answers with `done`.
fn teleport_when_loaded(
    world: &mut World,
    call: Call,
    player: Entity,
    place: impl Fn(Transform) -> Transform + Send + Sync + 'static,
    done: String,
) {
    let column = ChunkPos::containing(place(Transform::default()).position);
    Chunks::when_loaded(world, column, move |world, loaded| match (loaded, world.get::<Transform>(player)) {
        (Err(why), _) => refuse(&call, &why),
        (Ok(()), None) => call.fail("That player has left."),
        (Ok(()), Some(&own)) => {
            teleport(world, player, place(own));
            call.reply(done);
        }
    });
}

/// Answers that the land cannot be had. Only the console is told the cause, which may name a path.
fn refuse(call: &Call, why: &Unavailable) {
    call.fail(if *call.sender() == Sender::Console { format!("Not done: {why}.") } else { refusal(why).into() });
}

/// Calls `then` in the world of the player whom `name` names, or of the sender if it has no words.
///
/// A sender who names someone else needs the permission `hytale.command.<name>.other`.
pub fn with_player(
    world: &mut World,
    call: &Call,
    name: &[&str],
    then: impl FnOnce(&mut World, Call, Entity) + Send + 'static,
) -> Result<(), CommandError> {
    let (uuid, home) = find_player(world.resource(), call, name)?;
    world.resource::<Server>().require_to_act_on(call, uuid)?;
    run_in_players_world(world, call, (uuid, home), then);
    Ok(())
}

/// Calls `then` with a player's entity, in the world that they are in.
fn run_in_players_world(
    world: &mut World,
    call: &Call,
    (uuid, home): (uuid::Uuid, WorldHandle),
    then: impl FnOnce(&mut World, Call, Entity) + Send + 'static,
) {
    let call = call.clone();
    let task = move |world: &mut World| match world.resource::<Entities>().by_uuid(uuid) {
        Some(entity) => then(world, call, entity),
        None => call.fail("That player has left."),
    };
    if home.name() == world.resource::<WorldHandle>().name() { task(world) } else { home.run(task) }
}

fn find_player(server: &Server, call: &Call, name: &[&str]) -> Result<(uuid::Uuid, WorldHandle), CommandError> {
    let name = name.join(" ");
    let player = match call.sender() {
        Sender::Player { uuid, .. } if name.is_empty() => server.player(*uuid),
        _ if name.is_empty() => return Err(CommandError::Failed("The console must name a player.".into())),
        _ => match name.parse() {
            Ok(uuid) => server.player(uuid),
            Err(_) => server.find_player(&name, NameMatch::Prefix),
        },
    };
    let found = player.and_then(|player| Some((player.uuid, player.world?)));
    found.ok_or_else(|| CommandError::Failed(format!("Not exactly one player is called {name:?}. A UUID also works.")))
}

/// The place that a command means: the `X Y Z` in `words`, or with no words the sender's own. It faces as they do.
pub fn place_of(world: &World, call: &Call, words: &[&str]) -> Result<Transform, CommandError> {
    let own = if let &Sender::Player { entity, .. } = call.sender() { world.get::<Transform>(entity) } else { None };
    let mut place = own.copied().unwrap_or_default();
    match *words {
        [] if own.is_some() => {}
        [] => return Err(CommandError::Failed("The console is nowhere, so it must add X Y Z.".into())),
        [x, y, z] => place.position = position([x, y, z], own).map_err(CommandError::Failed)?,
        _ => return Err(CommandError::Usage),
    }
    Ok(place)
}

/// Three coordinates, each a number or `~` with an optional offset from `origin`.
fn position(words: [&str; 3], origin: Option<&Transform>) -> Result<DVec3, String> {
    let mut position = DVec3::ZERO;
    for (axis, word) in words.into_iter().enumerate() {
        let (base, number) = match (word.strip_prefix('~'), origin) {
            (Some(offset), Some(origin)) => (origin.position[axis], if offset.is_empty() { "0" } else { offset }),
            (Some(_), None) => return Err("The console is nowhere, so it cannot use ~.".into()),
            (None, _) => (0.0, word),
        };
        let number = number.parse::<f64>().ok().filter(|number| number.is_finite());
        position[axis] = base + number.ok_or_else(|| format!("{word:?} is not a number."))?;
    }
    if !Transform::is_possible(position) {
        return Err(format!("A coordinate may be at most {WORLD_LIMIT} from 0."));
    }
    Ok(position)
}
