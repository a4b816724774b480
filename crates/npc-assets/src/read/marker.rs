//! Reads markers.

use hylith_packs::form::{
    Form, Keys, at_least, boolean, choice, duration, non_empty_list, non_empty_string, object, positive,
    positive_seconds, reject, seconds,
};
use std::time::Duration;

use hylith_packs::{Diagnostic, Value};

use super::context::Context;
use super::tables::PackReader;
use super::{beacon, entry, flock, lints};
use crate::{Marker, MarkerEntry, Origin, Placement, Table, limits};
use hylith_content::reading::AssetKind;
use hylith_content::reading::common_keys;

/// The values of `SpawnPositionSearch`.
const SEARCHES: &[(&str, &str)] = &[("Line", "Line"), ("Range", "Range")];

pub(super) fn load(reader: &mut PackReader<'_>, context: &Context) -> Table<Marker> {
    let assets = reader.load(AssetKind::MARKER, context, form(context));
    reader
        .rules(AssetKind::MARKER, assets, context, |marker, name, origin| (marker.name, marker.origin) = (name, origin))
}

pub(crate) fn form(context: &Context) -> impl Form<Value = Marker> {
    object(|keys| decode(keys, context))
}

fn decode(keys: &mut Keys<'_>, context: &Context) -> Option<Marker> {
    common_keys(keys);
    let is_real_time = keys.or(
        "RealtimeRespawn",
        boolean(),
        false,
        "whether its entries use `RealtimeRespawnTime`, and not `SpawnAfterGameTime`",
    );
    let entries = non_empty_list(object(|keys| entry(keys, is_real_time, context)));
    let entries = keys.required("NPCs", entries, "what it may spawn, with weights and respawn times");
    Some(Marker {
        placement: placement(keys),
        name: String::new(),
        origin: Origin::default(),
        model: beacon::model(keys, context),
        exclusion_radius: keys.or(
            "ExclusionRadius",
            at_least(0.0, limits::REACH),
            0.0,
            "a player this near holds it back",
        ),
        max_drop_height: keys.or("MaxDropHeight", positive(limits::DISTANCE), 2.0, "how far from it an NPC may stand"),
        is_real_time,
        is_manual: keys.or("ManualTrigger", boolean(), false, "whether it spawns only when it is triggered"),
        deactivation_distance: keys.or(
            "DeactivationDistance",
            positive(limits::REACH),
            40.0,
            "its NPCs are stored away when no player is this near",
        ),
        deactivation_time: Duration::from_secs_f64(keys.or(
            "DeactivationTime",
            positive_seconds(),
            5.0,
            "the real seconds after which they are",
        )),
        entries: entries?,
    })
}

fn entry(keys: &mut Keys<'_>, is_real_time: bool, context: &Context) -> Option<MarkerEntry> {
    let role = keys.optional("Name", non_empty_string(), "the role; an entry without one spawns nothing");
    if role.is_some() {
        context.find(AssetKind::ROLE, &context.roles, keys.at("Name"));
    } else if let Some(id) = keys.undocumented("Id") {
        let finding =
            Diagnostic::warning("marker-id", "a marker's entry names its role with `Name`, so this one is empty");
        let role = id.value().and_then(Value::as_str).unwrap_or("...");
        id.report(finding.with_help(format!(r#"write "Name": "{role}""#)));
    }
    let (weight, flock) = (entry::weight(keys), flock::key(keys, context));
    Some(MarkerEntry { role, weight, flock, respawn: respawn(keys, is_real_time)? })
}

fn respawn(keys: &mut Keys<'_>, is_real_time: bool) -> Option<Duration> {
    /// The key of the respawn time in real seconds.
    const REAL_TIME_KEY: &str = "RealtimeRespawnTime";
    /// The key of the respawn time in game time.
    const GAME_TIME_KEY: &str = "SpawnAfterGameTime";
    let real =
        keys.optional(REAL_TIME_KEY, seconds(), "the real seconds until the next spawn, under `RealtimeRespawn`");
    let game = keys.optional(GAME_TIME_KEY, duration(), "the game time until the next spawn");
    let (used, unused) = if is_real_time { (REAL_TIME_KEY, GAME_TIME_KEY) } else { (GAME_TIME_KEY, REAL_TIME_KEY) };
    if !keys.at(used).is_present() {
        let help = match (is_real_time, keys.at(unused).is_present()) {
            (true, true) => r#"to use `SpawnAfterGameTime`, remove "RealtimeRespawn": true from the marker"#,
            (true, false) => r#"add the real seconds until the next spawn, as in "RealtimeRespawnTime": 120"#,
            (false, true) => r#"to use `RealtimeRespawnTime`, add "RealtimeRespawn": true to the marker"#,
            (false, false) => r#"add the game time until the next spawn, as in "SpawnAfterGameTime": "PT2H""#,
        };
        keys.report_missing(used, help);
    } else if game.is_some() && real.is_some_and(|seconds| seconds > 0.0) && !keys.is_partial() {
        lints::both_timers(keys.at(unused), used);
    }
    match real {
        _ if !is_real_time => game,
        Some(0.0) => {
            reject(keys.at(REAL_TIME_KEY), "out-of-range", "must be above 0", "write the seconds until the next spawn")
        }
        _ => real.map(Duration::from_secs_f64),
    }
}

fn placement(keys: &mut Keys<'_>) -> Placement {
    let mut length = |key, default, meaning| keys.or(key, at_least(0.0, limits::DISTANCE), default, meaning);
    let max_offset = length("MaxHorizontalSpawnOffset", 0.0, "how far from the marker a place is searched for");
    let max_lift = length("BlockOverlapHeightCompensation", 1.0, "how far a marker inside blocks may be lifted");
    let search = keys.or("SpawnPositionSearch", choice(SEARCHES), "Line", "along the marker's facing, or all round");
    let mut flag = |key, default, meaning| keys.or(key, boolean(), default, meaning);
    Placement {
        refuses_inside_blocks: flag("ValidatePosition", true, "whether a marker inside blocks spawns nothing"),
        refuses_over_empty_space: flag("ValidateBelowPosition", true, "whether one over empty space spawns nothing"),
        must_fit_at_marker_height: flag("RequireFitAtMarkerHeight", false, "whether the NPC must fit at its height"),
        max_lift,
        max_offset,
        searches_all_round: search == "Range",
    }
}
