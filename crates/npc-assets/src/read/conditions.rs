//! Reads the keys that world spawns and beacons share.

use hylith_packs::Field;
use hylith_packs::form::{
    Form, Keys, at_least, between, boolean, distinct, enum_map, limited_unsigned, non_empty_string, object, pair,
    reject, swap_advice,
};

use super::context::Context;
use super::lints;
use crate::{Conditions, LightRange, LightType, Window, limits};
use hylith_content::reading::AssetKind;

/// The keys of `LightRanges`.
const LIGHT_TYPES: &[(&str, LightType)] = &[
    ("Light", LightType::Light),
    ("SkyLight", LightType::SkyLight),
    ("Sunlight", LightType::Sunlight),
    ("RedLight", LightType::RedLight),
    ("GreenLight", LightType::GreenLight),
    ("BlueLight", LightType::BlueLight),
];

/// One name in `Environments`. With `needs_density`, as for a world spawn, an environment without `SpawnDensity` gets a
/// warning.
pub(super) fn environment(context: &Context, needs_density: bool) -> impl Form<Value = String> {
    non_empty_string().then(move |field, id| {
        if context.find(AssetKind::ENVIRONMENT, &context.environments, field).is_some_and(|density| **density == 0.0)
            && needs_density
        {
            lints::no_density(field, &id);
        }
        Some(id)
    })
}

pub(super) fn read(
    keys: &mut Keys<'_>,
    context: &Context,
    environments: impl Form<Value = Vec<String>>,
) -> Option<Conditions> {
    let environments =
        keys.required("Environments", environments.then(distinct), "the environments in which it applies");
    let is_scaled = keys.or(
        "ScaleDayTimeRange",
        boolean(),
        true,
        "whether hour 6 is sunrise and 18 sunset; if not, hours are the clock's whole hours",
    );
    let window = window(keys, context, is_scaled);
    let despawn = keys.optional(
        "Despawn",
        object(|keys| Some(self::window(keys, context, is_scaled))),
        "when its NPCs leave; both ranges must hold, and one that is left out always does",
    );
    let light = keys.optional(
        "LightRanges",
        enum_map(LIGHT_TYPES, pair(between(0.0, 100.0)).then(require_ordered)),
        "the least and the most light of each type, in percent and not in levels",
    );
    let light = light.into_iter().flatten().map(|(kind, percent)| LightRange { kind, percent }).collect();
    let is_sound = environments.is_some();
    let conditions = Conditions { environments: environments.unwrap_or_default(), window, despawn, light };
    lints::conditions(keys, &conditions, context);
    is_sound.then_some(conditions)
}

fn window(keys: &mut Keys<'_>, context: &Context, is_scaled: bool) -> Window {
    let hours = pair(at_least(0.0, limits::WEIGHT));
    let window = Window {
        hours: keys.optional("DayTimeRange", hours, "the first and the last hour; [20, 6] runs through midnight"),
        moon: keys.optional(
            "MoonPhaseRange",
            pair(limited_unsigned(0..=i32::MAX)),
            "the first and the last phase, from 0 at full moon to 4 at new moon; it may wrap",
        ),
        is_scaled,
    };
    lints::window(keys, &window, context);
    window
}

fn require_ordered(field: Field<'_>, [min, max]: [f64; 2]) -> Option<[f64; 2]> {
    if min > max {
        return reject(field, "reversed-range", "must have its lesser end first", &swap_advice(field));
    }
    Some([min, max])
}
