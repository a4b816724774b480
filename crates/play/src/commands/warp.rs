//! The command `warp`. The universe's `warps.json` is read anew, on a worker, for each use.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_server::{Call, CommandError, Sender, Server, ServerScope};
use hylith_world::{Transform, WorldHandle};
use serde_json::{Value, json};

use super::warp_file::{self, EditError, MAX_WARPS, is_named};
use super::{place_of, send, with_player};

pub(super) const USAGE: &str = "warp WARP [PLAYER] | go WARP [PLAYER] | list | set NAME [X Y Z] | remove WARP";
const ACTIONS: [&str; 4] = ["go", "list", "set", "remove"];
const MAX_NAME: usize = 64;
const UNUSABLE: &str = "The warps cannot be used";

pub(super) fn add_to_server(server: &mut ServerScope<'_>) {
    server.share(warp_file::Unwritten::default());
    server.add_pending_writer(warp_file::write_unwritten);
    server.add_argument("WARP", |server| ids(&warp_file::read(server).unwrap_or_default()).map(Into::into).collect());
}

pub(super) fn run(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (server, words) = (world.resource::<Server>().clone(), call.words());
    let (action, rest) = words.split_first().ok_or(CommandError::Usage)?;
    match (action.to_lowercase().as_str(), rest) {
        ("list", []) => {
            server.require(call, "list")?;
            list(&server, call.clone());
        }
        ("set", [name, place @ ..]) => set(world, call, name, place)?,
        ("remove", [name]) => {
            server.require(call, "remove")?;
            edit(&server, call, name, None, format!("Removed the warp {name}."));
        }
        ("go", [name, player @ ..]) => go(world, call, name, player)?,
        (word, _) if ACTIONS.contains(&word) => return Err(CommandError::Usage),
        (_, player) => go(world, call, action, player)?,
    }
    Ok(())
}

fn list(server: &Server, call: Call) {
    let handle = server.clone();
    server.workers().compute(move || match warp_file::read(&handle) {
        Ok(warps) if warps.is_empty() => call.reply("There are no warps."),
        Ok(warps) => ids(&warps).collect::<Vec<_>>().chunks(20).for_each(|ids| call.reply(ids.join(", "))),
        Err(cause) => fail(&call, UNUSABLE, &cause),
    });
}

fn go(world: &mut World, call: &Call, name: &str, player: &[&str]) -> Result<(), CommandError> {
    world.resource::<Server>().require(call, "go")?;
    let name = name.to_owned();
    with_player(world, call, player, move |world, call, player| {
        let (server, home) = (world.resource::<Server>().clone(), world.resource::<WorldHandle>().clone());
        server.workers().clone().compute(move || {
            let warps = match warp_file::read(&server) {
                Ok(warps) => warps,
                Err(cause) => return fail(&call, UNUSABLE, &cause),
            };
            let Some(warp) = warps.iter().find(|warp| is_named(warp, &name)) else {
                return call.fail(no_such_warp(&name, &warps));
            };
            match (warp["World"].as_str().and_then(|world| server.world(world)), place(warp)) {
                (_, None) => call.fail(format!("The warp {name} has no usable X, Y and Z in warps.json.")),
                (None, _) => {
                    call.fail(format!("The warp {name} is in the world {}, which is not open.", warp["World"]))
                }
                (Some(to), Some(place)) => {
                    home.run(move |world| send(world, call, player, &to, place, format!("Warped to {name}.")))
                }
            }
        });
    })
}

fn set(world: &World, call: &Call, name: &str, words: &[&str]) -> Result<(), CommandError> {
    world.resource::<Server>().require(call, "set")?;
    if name.chars().count() > MAX_NAME || ACTIONS.contains(&name.to_lowercase().as_str()) {
        let actions = ACTIONS.join(", ");
        return Err(CommandError::Failed(format!(
            "A name has at most {MAX_NAME} characters, and is none of {actions}."
        )));
    }
    let Transform { position, look, .. } = place_of(world, call, words)?;
    let creator = if let Sender::Player { name, .. } = call.sender() { name } else { "Console" };
    let new = json!({
        "Id": name,
        "World": world.resource::<WorldHandle>().name(),
        "Creator": creator,
        "CreationDate": jiff::Timestamp::now().to_string(),
        "X": position.x,
        "Y": position.y,
        "Z": position.z,
        "Yaw": look.yaw,
    });
    edit(world.resource(), call, name, Some(new), format!("Set the warp {name}."));
    Ok(())
}

/// Sets the keys of a warp or removes it, on the disk's thread, and answers with `done`.
fn edit(server: &Server, call: &Call, name: &str, keys: Option<Value>, done: String) {
    let (handle, call, name) = (server.clone(), call.clone(), name.to_owned());
    server.workers().write(move || match warp_file::edit(&handle, &name, keys) {
        Ok(()) => call.reply(done),
        Err(EditError::NoSuchWarp(warps)) => call.fail(no_such_warp(&name, &warps)),
        Err(EditError::TooMany) => call.fail(format!("There are {MAX_WARPS} warps, which is the limit.")),
        Err(EditError::Unreadable(cause)) => fail(&call, UNUSABLE, &cause),
        Err(EditError::Unwritten(cause)) => {
            fail(&call, &format!("{done} That is in effect but not saved yet, and each save tries again"), &cause)
        }
    });
}

fn ids(warps: &[Value]) -> impl Iterator<Item = &str> {
    warps.iter().filter_map(|warp| warp["Id"].as_str())
}

fn place(warp: &Value) -> Option<Transform> {
    let mut place = Transform::at(DVec3::new(warp["X"].as_f64()?, warp["Y"].as_f64()?, warp["Z"].as_f64()?));
    let yaw = (warp["Yaw"].as_f64().unwrap_or(0.0) % std::f64::consts::TAU) as f32;
    (place.body.yaw, place.look.yaw) = (yaw, yaw);
    Transform::is_possible(place.position).then_some(place)
}

fn no_such_warp(name: &str, warps: &[Value]) -> String {
    match hylith_packs::nearest(name, ids(warps)) {
        Some(near) => format!("There is no warp {name:?}. Did you mean {near}?"),
        None => format!("There is no warp {name:?}. /warp list shows them."),
    }
}

/// Players are not shown paths.
fn fail(call: &Call, what: &str, cause: &str) {
    if *call.sender() == Sender::Console {
        return call.fail(format!("{what}: {cause}"));
    }
    tracing::error!("{what}: {cause}");
    call.fail(format!("{what}. The server's log has the cause."));
}
