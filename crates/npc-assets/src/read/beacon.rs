//! Reads beacons.

use hylith_packs::form::{
    Form, Keys, boolean, choice, duration, limited_integer, limited_unsigned, list, non_empty_string, object, positive,
    positive_seconds, range, seconds_range, string,
};
use std::sync::Arc;
use std::time::Duration;

use super::context::Context;
use super::tables::PackReader;
use super::{conditions, curve, entry, lints};
use crate::{Beacon, Cooldown, Origin, Table, limits};
use hylith_content::reading::AssetKind;
use hylith_content::reading::common_keys;

/// The values of `Debug`, which are checked and not used.
const DEBUG_LEVELS: &[(&str, ())] = &[("Disabled", ()), ("Irregularities", ()), ("All", ())];

pub(super) fn load(reader: &mut PackReader<'_>, context: &Context) -> Table<Beacon> {
    let assets = reader.load(AssetKind::BEACON, context, form(context));
    reader
        .rules(AssetKind::BEACON, assets, context, |beacon, name, origin| (beacon.name, beacon.origin) = (name, origin))
}

pub(crate) fn form(context: &Context) -> impl Form<Value = Beacon> {
    object(|keys| decode(keys, context))
}

fn decode(keys: &mut Keys<'_>, context: &Context) -> Option<Beacon> {
    common_keys(keys);
    let conditions = conditions::read(keys, context, list(conditions::environment(context, false)));
    let entries = entry::entries(keys, context);
    keys.optional("Debug", choice(DEBUG_LEVELS), "what vanilla logs about its search for positions");
    let distance = positive(limits::DISTANCE);
    let suppression = non_empty_string()
        .then(|field, _| context.find(AssetKind::SUPPRESSION, &context.suppressions, field).map(Arc::clone));
    let beacon = Beacon {
        name: String::new(),
        origin: Origin::default(),
        model: model(keys, context),
        target_distance: keys.or("TargetDistanceFromPlayer", distance, 15.0, "how far from a player it likes to spawn"),
        min_distance: keys.or("MinDistanceFromPlayer", distance, 5.0, "the least distance from that player"),
        radius: keys.or("BeaconRadius", distance, 20.0, "players within it wake the beacon; NPCs beyond it time out"),
        spawn_radius: keys.or(
            "SpawnRadius",
            positive(limits::SPAWN_RADIUS),
            15.0,
            "half the side of the searched square",
        ),
        y_range: keys.or(
            "YRange",
            range(limited_integer(-limits::HEIGHT..=limits::HEIGHT)),
            [-5, 5],
            "the heights of players and positions, from the beacon's block",
        ),
        max_npcs: keys.or(
            "MaxSpawnedNPCs",
            limited_unsigned(1..=limits::BEACON_NPCS),
            1,
            "the most NPCs, before scaling",
        ),
        wave: keys.or(
            "ConcurrentSpawnsRange",
            range(limited_unsigned(0..=limits::GROUP_SIZE)),
            [1, 1],
            "the size of a wave",
        ),
        cooldown: cooldown(keys),
        initial_delay: keys.optional(
            "InitialSpawnDelayRange",
            seconds_range(),
            "the real seconds that a new one waits",
        ),
        idle_time: Duration::from_secs_f64(keys.or(
            "NPCIdleDespawnTime",
            positive_seconds(),
            10.0,
            "the real seconds after which an idle NPC leaves",
        )),
        vacant_time: keys.optional(
            "BeaconVacantDespawnGameTime",
            duration(),
            "the game time after which a beacon without players is removed",
        ),
        state: keys.optional("NPCSpawnState", string(), "the state in which its NPCs start, such as `Chase`"),
        sub_state: keys.optional("NPCSpawnSubState", string(), "the sub-state in which its NPCs start"),
        target_slot: keys.or(
            "TargetSlot",
            non_empty_string(),
            "LockedTarget".into(),
            "the slot in which its NPCs get their player",
        ),
        suppression: keys.optional("SpawnSuppression", suppression, "the suppression that the beacon spreads"),
        overrides_suppressors: keys.or("OverrideSpawnSuppressors", boolean(), false, "whether it ignores suppressors"),
        max_curve: keys.optional(
            "MaxSpawnsScalingCurve",
            curve::scaling_form(context),
            "what is added to `MaxSpawnedNPCs`, by the number of players",
        ),
        wave_curve: keys.optional(
            "ConcurrentSpawnsScalingCurve",
            curve::scaling_form(context),
            "what is added to a wave, by the number of players",
        ),
        conditions: conditions?,
        entries: entries?,
    };
    lints::distances(keys, &beacon);
    lints::headroom(keys, &beacon.conditions, &beacon.entries, context);
    Some(beacon)
}

fn cooldown(keys: &mut Keys<'_>) -> Cooldown {
    let game = keys.optional("SpawnAfterGameTimeRange", range(duration()), "the pause after a wave, in game time");
    let real = keys.optional(
        "SpawnAfterRealTimeRange",
        range(duration()),
        "the pause after a wave in real time, if there is none in game time",
    );
    if game.is_some() && real.is_some() {
        lints::both_timers(keys.at("SpawnAfterRealTimeRange"), "SpawnAfterGameTimeRange");
    }
    Cooldown {
        range: game.or(real).unwrap_or([5, 10].map(Duration::from_secs)),
        is_real_time: game.is_none() && real.is_some(),
    }
}

/// The `Model` of a beacon or a marker.
pub(super) fn model(keys: &mut Keys<'_>, context: &Context) -> Option<String> {
    let model =
        non_empty_string().then(|field, _| Some(context.find(AssetKind::MODEL, &context.models, field)?.name.clone()));
    keys.optional("Model", model, "the model that players in creative mode see")
}
