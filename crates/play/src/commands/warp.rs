//! The command `warp`. The universe's `warps.json` is read anew, on a worker, for each use.

use std::path::PathBuf;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_server::{Call, CommandError, Sender, Server};
use hylith_world::{Transform, WorldHandle};
use serde_json::{Value, json};

use super::{place_of, require, send, with_player};

pub(super) const USAGE: &str = "warp WARP [PLAYER] | go WARP [PLAYER] | list | set NAME [X Y Z] | remove WARP";
const ACTIONS: [&str; 4] = ["go", "list", "set", "remove"];
const MAX_NAME: usize = 64;
const MAX_WARPS: usize = 10_000;

pub(super) fn run(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (server, words) = (world.resource::<Server>().clone(), call.words());
    let (action, rest) = words.split_first().ok_or(CommandError::Usage)?;
    match (action.to_lowercase().as_str(), rest) {
        ("list", []) => list(&server, call.clone()),
        ("set", [name, place @ ..]) => set(world, call, name, place)?,
        ("remove", [name]) => {
            require(world, call, "hytale.command.warp.remove")?;
            let name = name.to_string();
            edit(&server, call, move |warps| match warps.extract_if(.., |warp| is_named(warp, &name)).count() {
                0 => Err(no_such_warp(&name, warps)),
                _ => Ok(format!("Removed the warp {name}.")),
            });
        }
        ("go", [name, player @ ..]) => go(world, call, name, player)?,
        (word, _) if ACTIONS.contains(&word) => return Err(CommandError::Usage),
        (_, player) => go(world, call, action, player)?,
    }
    Ok(())
}

/// This blocks.
pub(super) fn names(server: &Server) -> Vec<String> {
    read(server).iter().flat_map(|(_, file)| ids(warps(file))).map(Into::into).collect()
}

fn list(server: &Server, call: Call) {
    let handle = server.clone();
    server.workers().compute(move || match read(&handle) {
        Ok((_, file)) if warps(&file).is_empty() => call.reply("There are no warps."),
        Ok((_, file)) => ids(warps(&file)).collect::<Vec<_>>().chunks(20).for_each(|ids| call.reply(ids.join(", "))),
        Err(cause) => fail(&call, &cause),
    });
}

fn go(world: &mut World, call: &Call, name: &str, player: &[&str]) -> Result<(), CommandError> {
    let name = name.to_owned();
    with_player(world, call, player, move |world, call, player| {
        let (server, home) = (world.resource::<Server>().clone(), world.resource::<WorldHandle>().clone());
        server.workers().clone().compute(move || {
            let file = match read(&server) {
                Ok((_, file)) => file,
                Err(cause) => return fail(&call, &cause),
            };
            let Some(warp) = warps(&file).iter().find(|warp| is_named(warp, &name)) else {
                return call.fail(no_such_warp(&name, warps(&file)));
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
    require(world, call, "hytale.command.warp.set")?;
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
    let name = name.to_owned();
    edit(world.resource(), call, move |warps| {
        let is_full = warps.len() >= MAX_WARPS;
        match warps.iter_mut().find(|warp| is_named(warp, &name)).and_then(Value::as_object_mut) {
            Some(old) => old.extend(new.as_object().cloned().unwrap_or_default()),
            None if is_full => return Err(format!("There are {MAX_WARPS} warps, which is the limit.")),
            None => warps.push(new),
        }
        Ok(format!("Set the warp {name}."))
    });
    Ok(())
}

/// Changes the file on the disk's thread. `change` gives the answer.
fn edit(server: &Server, call: &Call, change: impl FnOnce(&mut Vec<Value>) -> Result<String, String> + Send + 'static) {
    let (handle, call) = (server.clone(), call.clone());
    server.workers().write(move || {
        let edited = read(&handle).and_then(|(path, mut file)| {
            let mut list = warps(&file).to_vec();
            let answer = change(&mut list);
            if answer.is_ok() {
                file["Warps"] = list.into();
                hylith_storage::write_json(path, &file).map_err(|error| error.to_string())?;
            }
            Ok(answer)
        });
        match edited {
            Ok(Ok(answer)) => call.reply(answer),
            Ok(Err(refusal)) => call.fail(refusal),
            Err(cause) => fail(&call, &cause),
        }
    });
}

fn read(server: &Server) -> Result<(PathBuf, Value), String> {
    let path = server.universe_dir().ok_or("the server has stopped")?.join("warps.json");
    match hylith_storage::read_json(&path).map_err(|error| error.to_string())? {
        None => Ok((path, json!({}))),
        // Going on from the backup would undo an edit that only has a typing mistake.
        Some(hylith_storage::JsonFile { fallback: Some(error), .. }) if path.exists() => Err(error.to_string()),
        Some(file) if file.value["Warps"].is_array() || file.value == json!({}) => Ok((path, file.value)),
        Some(_) => Err(format!("{} must have a list under `Warps`", path.display())),
    }
}

fn warps(file: &Value) -> &[Value] {
    file["Warps"].as_array().map_or(&[], Vec::as_slice)
}

fn ids(warps: &[Value]) -> impl Iterator<Item = &str> {
    warps.iter().filter_map(|warp| warp["Id"].as_str())
}

fn is_named(warp: &Value, name: &str) -> bool {
    warp["Id"].as_str().is_some_and(|id| id.to_lowercase() == name.to_lowercase())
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

fn fail(call: &Call, cause: &str) {
    if *call.sender() == Sender::Console {
        return call.fail(format!("The warps cannot be used: {cause}"));
    }
    tracing::error!("The warps cannot be used: {cause}");
    call.fail("The warps cannot be used. The server's log has the cause.");
}
