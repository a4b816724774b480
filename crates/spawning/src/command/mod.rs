//! The command `spawning`.

mod report;

use bevy_ecs::prelude::*;
use hylith_ecs::{RemoveReason, Store};
use hylith_npc::{Kept, Npc, NpcAssets};
use hylith_npc_assets::Table;
use hylith_play::place_of;
use hylith_server::{Call, CommandError, Sender, Server};
use hylith_storage::Switches;
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_world::{Chunks, Transform, update_config};

use crate::beacon::{AutomaticBeacon, ManualBeacon};
use crate::suppression::{self, Suppressor};
use crate::{SpawnMarker, TriggerBeacon, TriggerMarkers, add_beacon, add_marker, add_suppressor};

/// The usage line of the command.
pub(crate) const USAGE: &str = "spawning explain ROLE | stats | enable | disable | populate | beacons add|trigger|remove \
                                | markers add|trigger|remove|enable|disable | suppression add|remove|dump|dumpall";
/// How far `trigger` and `remove` reach.
const COMMAND_RANGE: f64 = 10.0;
/// The options that take no value.
const FLAGS: [&str; 5] = ["--manual", "--flip", "--verbose", "--markers", "--environments"];

pub(crate) fn run(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (flags, words): (Vec<_>, Vec<_>) = call.words().into_iter().partition(|word| word.starts_with("--"));
    let environment = flags.iter().find_map(|flag| flag.strip_prefix("--environment="));
    if let Some(flag) = flags.iter().find(|flag| !FLAGS.contains(flag) && !flag.starts_with("--environment=")) {
        return Err(CommandError::Failed(format!("There is no option {flag:?}.")));
    }
    let has = |flag| flags.contains(&flag);
    let lower: Vec<_> = words.iter().take(2).map(|word| word.to_lowercase()).collect();
    let (assets, rest) = (world.resource::<NpcAssets>().clone(), words.get(2..).unwrap_or_default());
    match (&lower.iter().map(String::as_str).collect::<Vec<_>>()[..], rest) {
        (["explain", _], place) => report::explain(world, call, words[1], place_of(world, call, place)?.position),
        (["stats"], []) => report::stats(world, call, has("--markers"), has("--environments"), has("--verbose")),
        ([state @ ("enable" | "disable")], []) => {
            switch(world, call, "Spawning", *state == "enable", |all| &mut all.is_spawning_npc)
        }
        (["populate"], []) => populate(world, call, environment)?,
        (["markers", state @ ("enable" | "disable")], []) => {
            switch(world, call, "Spawning from markers", *state == "enable", |all| &mut all.is_spawn_markers_enabled);
        }
        (["beacons", "add"], [id, place @ ..]) => {
            let (asset, is_manual) = (find(&assets.beacons, "beacon", id)?, has("--manual"));
            add(world, call, place, move |world, place| add_beacon(world, &asset, place.position, is_manual))?;
        }
        (["markers", "add"], [id, place @ ..]) => {
            let (asset, turn) =
                (find(&assets.markers, "marker", id)?, if has("--flip") { std::f32::consts::PI } else { 0.0 });
            add(world, call, place, move |world, mut place| {
                place.body.yaw += turn;
                place.look = place.body;
                add_marker(world, &asset, place)
            })?;
        }
        (["suppression", "add"], [id, place @ ..]) => {
            let asset = find(&assets.suppressions, "suppression", id)?;
            add(world, call, place, move |world, place| add_suppressor(world, &asset, place.position))?;
        }
        (["beacons", "trigger"], place) => {
            let beacon = nearest(world, call, place, "manual beacon", |entity| entity.contains::<ManualBeacon>())?;
            let target = if let &Sender::Player { entity, .. } = call.sender() { Some(entity) } else { None };
            world.raise(TriggerBeacon::new(beacon, target));
            call.reply("Triggered the beacon.");
        }
        (["markers", "trigger"], place) => {
            let fired = world.raise(TriggerMarkers::at(place_of(world, call, place)?.position)).fired;
            call.reply(format!("Triggered {fired} empty manual markers within {COMMAND_RANGE} blocks."));
        }
        ([kind @ ("beacons" | "markers" | "suppression"), "remove"], place) => {
            let (noun, is_one): (_, fn(EntityRef<'_>) -> bool) = match *kind {
                "beacons" => {
                    ("beacon", |entity| entity.contains::<ManualBeacon>() || entity.contains::<AutomaticBeacon>())
                }
                "markers" => ("marker", |entity| entity.contains::<SpawnMarker>()),
                _ => ("suppressor", |entity| entity.contains::<Suppressor>()),
            };
            world.remove_entity(nearest(world, call, place, noun, is_one)?, RemoveReason::Remove);
            call.reply(format!("Removed the {noun}."));
        }
        (["suppression", "dump"], []) => dump(world, call),
        (["suppression", "dumpall"], []) => {
            for (other, call) in world.resource::<Server>().worlds().into_iter().zip(std::iter::repeat(call.clone())) {
                other.run(move |world| dump(world, &call));
            }
        }
        _ => return Err(CommandError::Usage),
    }
    Ok(())
}

fn switch(world: &mut World, call: &Call, what: &str, on: bool, key: fn(&mut Switches) -> &mut bool) {
    update_config(world, move |config| {
        let mut switches = config.switches();
        *key(&mut switches) = on;
        config.set_switches(switches);
    });
    call.reply(format!("{what} is {} in this world.", if on { "on" } else { "off" }));
}

fn populate(world: &mut World, call: &Call, only: Option<&str>) -> Result<(), CommandError> {
    if let Some(id) = only.filter(|id| world.resource::<Chunks>().content().environment_id(id).is_none()) {
        return Err(CommandError::Failed(format!(
            "There is no environment {id:?}. /spawning stats lists those in use."
        )));
    }
    let is_selected =
        |npc: &Npc| npc.environment.as_ref().is_some_and(|own| only.is_none_or(|only| only.eq_ignore_ascii_case(own)));
    let mut query = world.query_filtered::<(Entity, &Npc), Without<Kept>>();
    let wild: Vec<_> = query.iter(world).filter(|(_, npc)| is_selected(npc)).map(|(entity, _)| entity).collect();
    for &npc in wild.iter() {
        _ = world.remove_entity_with(npc, RemoveReason::Remove, |_| ());
    }
    call.reply(format!("Removed {} wild NPCs, to be spawned anew.", wild.len()));
    switch(world, call, "Spawning", true, |all| &mut all.is_spawning_npc);
    Ok(())
}

fn find<T>(table: &Table<T>, kind: &str, id: &str) -> Result<std::sync::Arc<T>, CommandError> {
    table.get(id).cloned().map_err(|why| {
        let near = hylith_packs::nearest(id, table.ids()).filter(|near| !near.eq_ignore_ascii_case(id));
        let hint = near.map(|near| format!(" Did you mean {near}?")).unwrap_or_default();
        CommandError::Failed(format!("The {kind} {id:?} cannot be used: {why}.{hint}"))
    })
}

fn add(
    world: &mut World,
    call: &Call,
    place: &[&str],
    make: impl FnOnce(&mut World, Transform) -> Option<Entity> + Send + Sync + 'static,
) -> Result<(), CommandError> {
    let (place, call) = (place_of(world, call, place)?, call.clone());
    Chunks::when_loaded(world, ChunkPos::containing(place.position), move |world, loaded| {
        match loaded.ok().and_then(|()| make(world, place)) {
            Some(_) => call.reply(format!("Added at {}.", BlockPos::containing(place.position))),
            None => call.fail("Nothing can be added there."),
        }
    });
    Ok(())
}

fn nearest(
    world: &World,
    call: &Call,
    place: &[&str],
    noun: &str,
    is_one: fn(EntityRef<'_>) -> bool,
) -> Result<Entity, CommandError> {
    let centre = place_of(world, call, place)?.position;
    let found = crate::view::nearest(world, centre, COMMAND_RANGE, is_one).map(|(entity, _)| entity);
    found.ok_or_else(|| CommandError::Failed(format!("There is no {noun} within {COMMAND_RANGE} blocks.")))
}

fn dump(world: &World, call: &Call) {
    let lines = suppression::dump(world);
    call.reply(format!(
        "The world {} has {} suppressors.",
        world.resource::<hylith_world::WorldHandle>().name(),
        lines.len()
    ));
    report::send(call, lines);
}
