//! Reads sensors.

use hylith_packs::expression::{Expression, Parameters};
use hylith_packs::{Field, Value};
use serde_json::json;

use super::keys::{FROM_ZERO, Or, Required, items, text_of};
use super::part::{Decoded, Part, Provided, Reader, Typed};
use super::schema;
use super::states::StateReference;
use crate::tree::*;
use crate::{Attitude, ControllerKind, ItemAttitude, LightRange, LightType, Window, limits};

pub(super) const READER: Reader<SensorKind> = Reader {
    class: Class::Sensor,
    types: &[
        "AdjustPosition",
        "Age",
        "Alarm",
        "And",
        "Animation",
        "Any",
        "Beacon",
        "Block",
        "BlockChange",
        "BlockType",
        "CanInteract",
        "CanPlaceBlock",
        "CombatActionEvaluator",
        "Count",
        "Damage",
        "DroppedItem",
        "EntityEvent",
        "Eval",
        "Flag",
        "FlockCombatDamage",
        "FlockLeader",
        "HasHostileTargetMemory",
        "HasInteracted",
        "InAir",
        "InWater",
        "InflictedDamage",
        "InteractionContext",
        "IsBackingAway",
        "IsBusy",
        "Kill",
        "Leash",
        "Light",
        "Mob",
        "MotionController",
        "Nav",
        "Not",
        "OnGround",
        "Or",
        "Path",
        "Player",
        "Random",
        "ReadPosition",
        "SearchRay",
        "Self",
        "State",
        "Switch",
        "Target",
        "Time",
        "Timer",
        "Weather",
    ],
    unsupported_types: &[
        "ChargeBlockCollisions",
        "ChargeEntityCollisions",
        "ChargeState",
        "HasTask",
        "Points",
        "ProjectToGround",
        "ValueProviderWrapper",
    ],
    decode,
    custom: SensorKind::Custom,
    broken: || SensorKind::Constant(false),
};

pub(super) const ANIMATION_SLOTS: &[(&str, AnimationSlot)] =
    &[("Status", AnimationSlot::Status), ("Action", AnimationSlot::Action), ("Face", AnimationSlot::Face)];

impl Part<'_> {
    /// The sensor under a key, unless it is absent or disabled.
    pub(super) fn sensor(&mut self, key: &'static str) -> Option<Sensor> {
        let field = self.ask(key, &|| schema::reference_to("Sensor"))?;
        self.sensor_at(field)
    }

    fn sensor_at(&mut self, field: Field<'_>) -> Option<Sensor> {
        self.typed(field, &READER).map(|Typed { id, once, kind }| Sensor { id, once, kind })
    }

    fn inner_sensor(&mut self) -> Option<Box<Sensor>> {
        self.require("Sensor");
        self.sensor("Sensor").map(Box::new)
    }

    fn provide(&mut self, provided: Provided) {
        self.compiler.provided = self.compiler.provided.or(provided);
    }

    /// The key `Range` of a sensor that searches for entities.
    fn search_range(&mut self) -> f64 {
        self.reach("Range", Required, limits::VIEW_RANGE)
    }

    pub(super) fn group_test(&mut self) -> GroupTest {
        GroupTest { include: self.groups("IncludeGroups"), exclude: self.groups("ExcludeGroups") }
    }
}

fn decode(part: &mut Part<'_>, name: &str, _: NodeId) -> Decoded<SensorKind> {
    let kind = match name {
        "And" | "Or" | "Not" | "AdjustPosition" | "BlockType" => {
            return wrapper(part, name).map_or(Decoded::Disabled, Decoded::Part);
        }
        "State" => Some(state(part).unwrap_or(SensorKind::Constant(false))),
        _ => giving_entity(part, name).or_else(|| giving_place(part, name)).or_else(|| giving_nothing(part, name)),
    };
    kind.map_or(Decoded::Unknown, Decoded::Part)
}

/// A sensor that holds others. It gives `None` if all of those are disabled.
fn wrapper(part: &mut Part<'_>, name: &str) -> Option<SensorKind> {
    Some(match name {
        "Not" => {
            let (use_target_slot, auto_unlock) =
                (part.optional_slot("UseTargetSlot"), part.optional_slot("AutoUnlockTargetSlot"));
            if use_target_slot.is_some() {
                part.provide(Provided::ENTITY);
            }
            SensorKind::Not { use_target_slot, auto_unlock, sensor: part.inner_sensor()? }
        }
        "AdjustPosition" => {
            part.require("Offset");
            part.provide(Provided::POSITION);
            SensorKind::AdjustPosition { offset: Box::new(part.vector("Offset")), sensor: part.inner_sensor()? }
        }
        "BlockType" => SensorKind::BlockType { blocks: part.block_set("BlockSet"), sensor: part.inner_sensor()? },
        _ => {
            part.require("Sensors");
            let auto_unlock = part.optional_slot("AutoUnlockTargetSlot");
            let list = part.ask("Sensors", &|| schema::list_of("Sensor"))?;
            if list.value()?.as_array().is_some_and(<[Value]>::is_empty) {
                part.refuse("Sensors", "out-of-range", "`Sensors` must not be empty", "list at least one");
            }
            let sensors: Box<[_]> = items(list).filter_map(|field| part.sensor_at(field)).collect();
            match name {
                _ if sensors.is_empty() => return None,
                "And" => SensorKind::And { sensors, auto_unlock },
                _ => SensorKind::Or { sensors, auto_unlock },
            }
        }
    })
}

fn state(part: &mut Part<'_>) -> Option<SensorKind> {
    let is_set_from_outside = part.flag("IgnoreMissingSetState", false);
    Some(match part.state_reference(Class::Sensor)? {
        StateReference::Local { copy, state } => SensorKind::LocalState { copy, state },
        StateReference::Role(name) => {
            if is_set_from_outside {
                part.note_state(Class::Action, &name, part.field.value()?);
            }
            SensorKind::State(part.state_pattern(&name))
        }
    })
}

fn giving_entity(part: &mut Part<'_>, name: &str) -> Option<SensorKind> {
    let kind = match name {
        "Target" => SensorKind::Target {
            slot: part.slot("TargetSlot"),
            range: part.positive("Range", Or(f64::INFINITY)),
            auto_unlock: part.flag("AutoUnlockTarget", false),
            filters: part.filters(),
        },
        "Player" | "Mob" => SensorKind::Nearby(Box::new(nearby(part, name == "Mob"))),
        "Beacon" => SensorKind::Beacon {
            message: part.name("Message", |tree| &mut tree.messages),
            range: part.positive("Range", Or(64.0)),
            slot: part.optional_slot("TargetSlot"),
            consume: part.flag("ConsumeMessage", true),
        },
        "BlockChange" | "EntityEvent" => event(part, name == "BlockChange"),
        "Damage" => damage(part),
        "InflictedDamage" => {
            use DamageDealer::*;
            let dealers = [("Self", Own), ("Flock", Flock), ("FlockLeader", FlockLeader)];
            SensorKind::InflictedDamage(part.choice("Target", &dealers, Or(Own)))
        }
        "FlockCombatDamage" => SensorKind::FlockCombatDamage { leader_only: part.flag("LeaderOnly", true) },
        "FlockLeader" => SensorKind::FlockLeader,
        "CombatActionEvaluator" => {
            note_combat_state(part);
            SensorKind::CombatActionEvaluator {
                target_in_range: part.required_flag("TargetInRange"),
                deviation: part.amount("AllowableDeviation", 0.5),
            }
        }
        _ => return None,
    };
    part.ignore(&["Rebind"]);
    part.provide(Provided::ENTITY);
    Some(kind)
}

fn nearby(part: &mut Part<'_>, is_mob: bool) -> NearbySensor {
    let gets_players = !is_mob || part.flag("GetPlayers", false);
    let gets_npcs = is_mob && part.flag("GetNPCs", true);
    let range = [part.amount("MinRange", 0.0), part.search_range()];
    let [lock_on_target, only_locked_target, auto_unlock] =
        ["LockOnTarget", "OnlyLockedTarget", "AutoUnlockTarget"].map(|key| part.flag(key, false));
    let uses_slot = lock_on_target || only_locked_target || auto_unlock;
    part.ignore(&["LockedTargetSlot"]);
    let sensor = NearbySensor {
        gets_players,
        gets_npcs,
        exclude_own_type: is_mob && part.flag("ExcludeOwnType", true),
        range,
        use_projected_distance: part.flag("UseProjectedDistance", false),
        locked_slot: if uses_slot { Some(part.slot("LockedTargetSlot")) } else { None },
        lock_on_target,
        only_locked_target,
        auto_unlock,
        ignored_slot: part.optional_slot("IgnoredTargetSlot"),
        priorities: priorities(part),
        collects_targets: part
            .ask("Collector", &|| json!({"type": "object"}))
            .is_some_and(|field| part.inner(field).choice("Type", &[("CombatTargets", true)], Required)),
        filters: part.filters(),
    };
    if gets_players {
        part.compiler.tree.player_range = part.compiler.tree.player_range.max(range[1]);
    }
    if !gets_players && !gets_npcs {
        part.refuse("GetNPCs", "out-of-range", "the sensor gets neither players nor NPCs", "set `GetPlayers`");
    }
    if range[0] > range[1] && !part.has_failed {
        part.refuse("MinRange", "reversed-range", "`MinRange` is greater than `Range`", "lower it");
    }
    let has_attitude_filter = sensor.filters.iter().any(|filter| matches!(filter.kind, FilterKind::Attitude(_)));
    if has_attitude_filter && !sensor.priorities.is_empty() {
        let help = "remove the filter: the prioritiser admits only its own attitudes";
        part.refuse("Filters", "duplicate-filter", "an `Attitude` filter stands beside a `Prioritiser`", help);
    }
    sensor
}

fn priorities(part: &mut Part<'_>) -> Vec<Attitude> {
    let Some(field) = part.ask("Prioritiser", &|| json!({"type": "object"})) else { return Vec::new() };
    let mut prioritiser = part.inner(field);
    prioritiser.choice("Type", &[("Attitude", ())], Required);
    prioritiser.require("AttitudesByPriority");
    prioritiser.choices("AttitudesByPriority", Attitude::NAMED)
}

fn event(part: &mut Part<'_>, is_of_blocks: bool) -> SensorKind {
    use SearchType::*;
    let source = if is_of_blocks {
        EventSource::Blocks(part.block_set("BlockSet"))
    } else {
        EventSource::Entities { group: part.group("NPCGroup"), flock_only: part.flag("FlockOnly", false) }
    };
    let events = [
        ("Damage", EventType::Damage),
        (if is_of_blocks { "Destruction" } else { "Death" }, EventType::Destruction),
        ("Interaction", EventType::Interaction),
    ];
    let listener = Listener {
        source,
        event: part.choice("EventType", &events, Or(EventType::Damage)),
        range: part.search_range(),
    };
    part.compiler.tree.listeners.push(listener);
    let searches =
        [("PlayerOnly", PlayerOnly), ("PlayerFirst", PlayerFirst), ("NpcFirst", NpcFirst), ("NpcOnly", NpcOnly)];
    SensorKind::Event {
        listener: part.compiler.tree.listeners.len() - 1,
        search: part.choice("SearchType", &searches, Or(PlayerOnly)),
        slot: part.optional_slot("TargetSlot"),
    }
}

fn damage(part: &mut Part<'_>) -> SensorKind {
    let [friendly, drowning, environment, other] =
        ["Friendly", "Drowning", "Environment", "Other"].map(|key| part.flag(key, false));
    let kinds = DamageKinds { combat: part.flag("Combat", true), friendly, drowning, environment, other };
    let slot = part.optional_slot("TargetSlot");
    part.ignore(&["IncludeDoT"]);
    if kinds == DamageKinds::default() {
        part.refuse("Combat", "out-of-range", "the sensor looks for no kind of damage", "set one of its kinds");
    }
    if slot.is_some() && (drowning || environment || other) {
        let help = "use one sensor for `Combat`, and another for the rest";
        part.refuse("TargetSlot", "misplaced", "`TargetSlot` works only with `Combat` damage", help);
    }
    SensorKind::Damage { kinds, slot }
}

fn note_combat_state(part: &mut Part<'_>) {
    let state = part.compiler.enclosing_state.clone();
    if part.compiler.combat_state.is_none() {
        part.compiler.combat_state = state;
    } else if state.is_some() && part.compiler.combat_state != state {
        let message = "`CombatActionEvaluator` sensors stand under two main states";
        part.refuse("Type", "misplaced", message, "keep them under one, and use its sub-states");
    }
}

fn giving_place(part: &mut Part<'_>, name: &str) -> Option<SensorKind> {
    let kind = match name {
        "Self" => {
            part.require("Filters");
            let filters = part.filters();
            super::lints::own_filters(part, &filters);
            SensorKind::Own(filters)
        }
        "Kill" => SensorKind::Kill { slot: part.optional_slot("TargetSlot") },
        "Leash" => SensorKind::Leash { range: part.positive("Range", Required) },
        "ReadPosition" => {
            let use_marked_target = part.flag("UseMarkedTarget", false);
            let slot = if use_marked_target {
                part.name("Slot", |tree| &mut tree.target_slots)
            } else {
                part.name("Slot", |tree| &mut tree.position_slots)
            };
            let range = [part.amount("MinRange", 0.0), part.positive("Range", Required)];
            SensorKind::ReadPosition { slot, use_marked_target, range }
        }
        "Block" => SensorKind::Block(Box::new(BlockSensor {
            blocks: part.block_set("Blocks"),
            range: part.reach("Range", Required, limits::BLOCK_RANGE),
            max_height: part.reach("MaxHeight", Or(4.0), limits::BLOCK_RANGE),
            random: part.flag("Random", false),
            reserve: part.flag("Reserve", false),
        })),
        "SearchRay" => {
            part.ignore(&["MinRetestAngle", "MinRetestMove", "ThrottleTime"]);
            SensorKind::SearchRay(Box::new(SearchRay {
                name: part.required_text("Name").into(),
                angle: part.bounded("Angle", Required, [-90.0, 90.0]).to_radians(),
                range: part.search_range(),
                blocks: part.block_set("Blocks"),
            }))
        }
        "CanPlaceBlock" => {
            let directions = [("Forward", 0.0), ("Left", 90.0), ("Backward", 180.0), ("Right", 270.0_f64)];
            let offsets = [("BodyPosition", false), ("HeadPosition", false), ("FootPosition", true)];
            part.ignore(&["RetryDelay", "AllowEmptyMaterials"]);
            SensorKind::CanPlaceBlock(Placement {
                turn: part.choice("Direction", &directions, Or(0.0)).to_radians(),
                is_underfoot: part.choice("Offset", &offsets, Or(false)),
            })
        }
        "DroppedItem" => {
            part.provide(Provided::ITEM);
            SensorKind::DroppedItem(Box::new(ItemSensor {
                range: part.search_range(),
                view_sector: part.sector("ViewSector"),
                line_of_sight: part.flag("LineOfSight", false),
                items: part.patterns("Items"),
                attitudes: part.choices("Attitudes", ItemAttitude::NAMED),
            }))
        }
        "Path" => {
            let types = [
                ("AnyPrefabPath", PathType::Prefab),
                ("CurrentPrefabPath", PathType::Prefab),
                ("WorldPath", PathType::World),
                ("TransientPath", PathType::Transient),
            ];
            part.provide(Provided::PATH);
            SensorKind::Path(Box::new(PathSensor {
                path_type: part.choice("PathType", &types, Or(PathType::Prefab)),
                name: part.text("Path"),
                range: part.amount("Range", 10.0).min(limits::VIEW_RANGE),
            }))
        }
        _ => return None,
    };
    part.provide(Provided::POSITION);
    Some(kind)
}

fn giving_nothing(part: &mut Part<'_>, name: &str) -> Option<SensorKind> {
    Some(match name {
        "Any" => SensorKind::Constant(true),
        "Switch" => SensorKind::Constant(part.required_flag("Switch")),
        "Flag" => SensorKind::Flag { flag: part.name("Name", |tree| &mut tree.flags), set: part.flag("Set", true) },
        "Timer" => {
            use TimerState::*;
            let states =
                [("Any", None), ("Running", Some(Running)), ("Paused", Some(Paused)), ("Stopped", Some(Stopped))];
            SensorKind::Timer {
                timer: part.name("Name", |tree| &mut tree.timers),
                state: part.choice("State", &states, Or(None)),
                remaining: part.span("TimeRemainingRange", FROM_ZERO),
            }
        }
        "Alarm" => {
            use AlarmState::*;
            SensorKind::Alarm {
                alarm: part.name("Name", |tree| &mut tree.alarms),
                state: part.choice("State", &[("Set", Set), ("Unset", Unset), ("Passed", Passed)], Required),
                clear: part.flag("Clear", false),
            }
        }
        "Random" => SensorKind::Random {
            true_duration: part.range("TrueDurationRange", Required, FROM_ZERO),
            false_duration: part.range("FalseDurationRange", Required, FROM_ZERO),
        },
        "Count" => SensorKind::Count(Box::new(CountSensor {
            count: part.range("Count", Required, FROM_ZERO),
            range: part.range("Range", Required, FROM_ZERO).map(|end| end.min(limits::VIEW_RANGE)),
            groups: part.group_test(),
        })),
        "Time" => {
            let (hours, is_scaled) = (part.pair("Period", Required, [0.0, 24.0]), part.flag("ScaleDayTimeRange", true));
            let hours = part.flag("CheckDay", true).then_some(hours);
            part.ignore(&["CheckYear"]);
            SensorKind::Time(Box::new(Window { hours, moon: None, is_scaled }))
        }
        "Age" => SensorKind::Age(part.game_time_range("AgeRange")),
        "Weather" => {
            part.require("Weathers");
            SensorKind::Weather(part.patterns("Weathers"))
        }
        "Light" => light(part),
        "MotionController" => {
            SensorKind::MotionController(ControllerKind::named(&part.required_text("MotionController")))
        }
        "Nav" => {
            use NavState::*;
            let states = [
                ("Progressing", Progressing),
                ("AtGoal", AtGoal),
                ("Blocked", Blocked),
                ("Aborted", Aborted),
                ("Defer", Defer),
            ];
            SensorKind::Nav {
                states: part.choices("NavStates", &states).into(),
                throttle_duration: part.amount("ThrottleDuration", 0.0),
                target_delta: part.amount("TargetDelta", 0.0),
            }
        }
        "Eval" => eval(part).unwrap_or(SensorKind::Constant(false)),
        "IsBackingAway" => SensorKind::IsBackingAway,
        "OnGround" => SensorKind::OnGround,
        "InAir" => SensorKind::InAir,
        "InWater" => SensorKind::InWater,
        "IsBusy" => SensorKind::IsBusy,
        "Animation" => SensorKind::Animation {
            slot: part.choice("Slot", ANIMATION_SLOTS, Required),
            animation: part.required_text("Animation").into(),
        },
        "HasHostileTargetMemory" => SensorKind::HasHostileTargetMemory,
        "CanInteract" | "HasInteracted" | "InteractionContext" => of_interaction(part, name),
        _ => return None,
    })
}

fn of_interaction(part: &mut Part<'_>, name: &str) -> SensorKind {
    part.only_in_interaction();
    match name {
        "HasInteracted" => SensorKind::HasInteracted,
        "InteractionContext" => SensorKind::InteractionContext(part.required_text("Context").into()),
        _ => {
            let mut attitudes = part.choices("Attitudes", Attitude::NAMED);
            if !part.has("Attitudes") {
                attitudes = vec![Attitude::Neutral, Attitude::Friendly, Attitude::Revered];
            }
            SensorKind::CanInteract {
                view_sector: part.sector("ViewSector"),
                attitudes: attitudes.into_iter().collect(),
            }
        }
    }
}

fn light(part: &mut Part<'_>) -> SensorKind {
    let keys = [
        ("LightRange", LightType::Light),
        ("SkyLightRange", LightType::SkyLight),
        ("SunlightRange", LightType::Sunlight),
        ("RedLightRange", LightType::RedLight),
        ("GreenLightRange", LightType::GreenLight),
        ("BlueLightRange", LightType::BlueLight),
    ];
    let ranges = keys.map(|(key, kind)| LightRange { kind, percent: part.range(key, Or([0.0, 100.0]), [0.0, 100.0]) });
    SensorKind::Light(ranges.into_iter().filter(|range| range.percent != [0.0, 100.0]).collect())
}

fn eval(part: &mut Part<'_>) -> Option<SensorKind> {
    let text = part.required_value("Expression")?;
    if text_of(&text).trim() == "blocked" {
        return Some(SensorKind::Blocked);
    }
    let scope = part.around.scope;
    let named = scope.names().filter(|name| text_of(&text).contains(name));
    let parameters = named.filter_map(|name| Some((name.to_owned(), scope.value(name)?.clone()))).collect();
    let outcome = Expression::compile(text_of(&text), text.span()).and_then(|expression| {
        let eval = Eval { text, expression, parameters };
        eval.holds(1.0, false)?;
        Ok(eval)
    });
    outcome.map(|eval| SensorKind::Eval(Box::new(eval))).map_err(|finding| part.field.report(*finding)).ok()
}
