//! Reads actions.

use std::sync::Arc;

use glam::DVec3;
use hylith_content::DropList;
use hylith_content::reading::AssetKind;
use hylith_packs::Field;
use hylith_protocol::packets::InteractionType;
use serde_json::json;

use super::component::ComponentClass;
use super::keys::{ANY_NUMBER, FROM_ZERO, Or, Required, items};
use super::part::{Decoded, Part, Provided, Reader, Typed};
use super::schema;
use super::sensor::ANIMATION_SLOTS;
use super::states::StateReference;
use crate::tree::*;
use crate::{Attitude, kinds, limits};

pub(super) const READER: Reader<ActionKind> = Reader {
    class: Class::Action,
    types: &[
        "AddToHostileTargetMemory",
        "Appearance",
        "ApplyEntityEffect",
        "Attack",
        "Beacon",
        "CombatAbility",
        "Crouch",
        "DelayDespawn",
        "Despawn",
        "Die",
        "DisplayName",
        "DropItem",
        "FlockBeacon",
        "FlockState",
        "FlockTarget",
        "IgnoreForAvoidance",
        "Inventory",
        "JoinFlock",
        "LeaveFlock",
        "LockOnInteractionTarget",
        "Log",
        "MakePath",
        "ModelAttachment",
        "Mount",
        "Nothing",
        "Notify",
        "OverrideAltitude",
        "OverrideAttitude",
        "ParentState",
        "PickUpItem",
        "PlaceBlock",
        "PlayAnimation",
        "PlaySound",
        "Random",
        "RecomputePath",
        "ReleaseTarget",
        "Remove",
        "ResetBlockSensors",
        "ResetInstructions",
        "ResetPath",
        "ResetSearchRays",
        "Role",
        "Sequence",
        "SetAlarm",
        "SetBlockToPlace",
        "SetFlag",
        "SetInteractable",
        "SetLeashPosition",
        "SetMarkedTarget",
        "SetStat",
        "Spawn",
        "SpawnParticles",
        "State",
        "StorePosition",
        "Timeout",
        "TimerContinue",
        "TimerModify",
        "TimerPause",
        "TimerRestart",
        "TimerStart",
        "TimerStop",
        "ToggleStateEvaluator",
        "TriggerSpawnBeacon",
        "TriggerSpawners",
    ],
    unsupported_types: &[
        "AdjustPosition",
        "BlockHitInteraction",
        "CompleteTask",
        "EntityHitInteraction",
        "ForEach",
        "OpenBarterShop",
        "OpenShop",
        "ProjectToGround",
        "SetHealthRegen",
        "SetInvulnerable",
        "SpawnInteraction",
        "StartObjective",
        "Test",
    ],
    decode,
    custom: ActionKind::Custom,
    broken: || ActionKind::Nothing,
};

pub(super) const ATTACK_TYPES: &[(&str, InteractionType)] = &[
    ("Primary", InteractionType::Primary),
    ("Secondary", InteractionType::Secondary),
    ("Ability1", InteractionType::Ability1),
    ("Ability2", InteractionType::Ability2),
    ("Ability3", InteractionType::Ability3),
    ("Ability4", InteractionType::Ability4),
];

/// The bounds of a number that must be above 0.
const POSITIVE: Range = [f64::MIN_POSITIVE, f64::INFINITY];

impl Part<'_> {
    /// The key `Actions`, which is a list or an `ActionList` component.
    pub(super) fn action_list(&mut self, owner: NodeId, mode: ListMode) -> ActionList {
        let mut actions = Vec::new();
        let schema = || json!({"anyOf": [schema::list_of("Action"), schema::reference_to("Reference")]});
        if let Some(field) = self.ask("Actions", &schema) {
            self.resolve(field, ComponentClass(Some("ActionList")), &mut |list| {
                actions.extend(items(list.field).filter_map(|field| list.action_at(field)));
            });
        }
        ActionList { owner, mode, actions }
    }

    fn action(&mut self) -> Option<Action> {
        let field = self.ask("Action", &|| schema::reference_to("Action"))?;
        self.action_at(field)
    }

    fn action_at(&mut self, field: Field<'_>) -> Option<Action> {
        self.typed(field, &READER).map(|Typed { id, once, kind }| Action { id, once, kind })
    }

    fn timer(&mut self) -> Name {
        self.name("Name", |tree| &mut tree.timers)
    }

    fn message(&mut self) -> Message {
        let seconds = self.number("ExpirationTime", 1.0);
        Message {
            name: self.required_text("Message").into(),
            send_target_slot: self.optional_slot("SendTargetSlot"),
            expiration_time: if seconds < 0.0 { f64::INFINITY } else { seconds },
        }
    }

    /// The key `UseTarget`, with which an action is done to the sensor's entity and not to the NPC.
    fn use_target(&mut self, needed: Provided) -> bool {
        let use_target = self.flag("UseTarget", true);
        if use_target {
            self.needs(needed);
        }
        use_target
    }
}

fn decode(part: &mut Part<'_>, name: &str, id: NodeId) -> Decoded<ActionKind> {
    let kind = control(part, name, id)
        .or_else(|| memory(part, name))
        .or_else(|| social(part, name))
        .or_else(|| looks(part, name))
        .or_else(|| belongings(part, name))
        .or_else(|| life(part, name));
    kind.map_or(Decoded::Unknown, Decoded::Part)
}

/// The actions that decide what else runs, and where the NPC goes.
fn control(part: &mut Part<'_>, name: &str, id: NodeId) -> Option<ActionKind> {
    Some(match name {
        "Nothing" => ActionKind::Nothing,
        "Log" => ActionKind::Log(part.required_text("Message")),
        "State" | "ParentState" => state(part, name == "ParentState").unwrap_or(ActionKind::Nothing),
        "ResetInstructions" => {
            let names = part.texts("Instructions");
            ActionKind::ResetInstructions(if names.is_empty() { None } else { Some(names.into()) })
        }
        "ToggleStateEvaluator" => ActionKind::ToggleStateEvaluator(part.flag("On", true)),
        "Timeout" => ActionKind::Timeout {
            delay: part.span("Delay", [1.0; 2]),
            delay_after: part.flag("DelayAfter", false),
            action: part.action().map(Box::new),
        },
        "Sequence" => {
            part.require("Actions");
            let mode = match (part.flag("Blocking", false), part.flag("Atomic", false)) {
                (true, _) => ListMode::Blocking,
                (false, true) => ListMode::Atomic,
                (false, false) => ListMode::Plain,
            };
            ActionKind::Sequence(part.action_list(id, mode))
        }
        "Random" => {
            part.require("Actions");
            let mut options = Vec::new();
            for field in part.ask("Actions", &|| schema::list_of("WeightedAction")).into_iter().flat_map(items) {
                options.extend(weighted_action(&mut part.inner(field)));
            }
            ActionKind::Random(options)
        }
        "Attack" => ActionKind::Attack(Box::new(attack(part))),
        "CombatAbility" => ActionKind::CombatAbility,
        "OverrideAltitude" => ActionKind::OverrideAltitude(part.range("DesiredAltitudeRange", Required, FROM_ZERO)),
        "IgnoreForAvoidance" => ActionKind::IgnoreForAvoidance(part.name("TargetSlot", |tree| &mut tree.target_slots)),
        "RecomputePath" => ActionKind::RecomputePath,
        "ResetPath" => ActionKind::ResetPath,
        "MakePath" => ActionKind::MakePath(waypoints(part)),
        _ => return None,
    })
}

fn state(part: &mut Part<'_>, is_of_parent: bool) -> Option<ActionKind> {
    part.not_in_transition();
    let [clear_state, clear_body_motion, clear_head_motion] =
        ["ClearState", "ClearBodyMotion", "ClearHeadMotion"].map(|key| part.flag(key, true));
    let reference =
        if is_of_parent { StateReference::Role(part.imported_state()?) } else { part.state_reference(Class::Action)? };
    Some(match reference {
        StateReference::Local { copy, state } => ActionKind::LocalState { copy, state },
        StateReference::Role(name) => {
            ActionKind::State { state: part.state(&name), clear_state, clear_body_motion, clear_head_motion }
        }
    })
}

pub(super) fn weighted_action(entry: &mut Part<'_>) -> Option<(f64, Action)> {
    entry.require("Action");
    Some((entry.positive("Weight", Required), entry.action()?))
}

fn attack(part: &mut Part<'_>) -> Attack {
    use BallisticMode::*;
    let modes = [("Short", Short), ("Long", Long), ("Alternate", Alternate), ("Random", Random)];
    let id = part.value("Attack");
    part.compiler.attack_roots.extend(id.clone());
    let attack = Attack {
        root: id.map(|id| RootLink::Id(part.note_use(kinds::ROOT, id).into())),
        attack_type: part.choice("AttackType", ATTACK_TYPES, Or(InteractionType::Primary)),
        pause: part.span("AttackPauseRange", [0.0; 2]),
        aiming_time: part.span("AimingTimeRange", [0.0; 2]),
        melee_cone_angle: part.angle("MeleeConeAngle", 30.0),
        charge_for: part.amount("ChargeFor", 0.0),
        charge_distance: part.amount("ChargeDistance", 0.0),
        line_of_sight: part.flag("LineOfSight", false),
        avoid_friendly_fire: part.flag("AvoidFriendlyFire", true),
        damage_friendlies: part.flag("DamageFriendlies", false),
        skip_aiming: part.flag("SkipAiming", false),
        ballistic_mode: part.choice("BallisticMode", &modes, Or(Short)),
        variables: part.variables(),
    };
    if attack.skip_aiming && (attack.avoid_friendly_fire || attack.line_of_sight) {
        let message = "`SkipAiming` leaves no target for `AvoidFriendlyFire` or `LineOfSight`";
        part.refuse("SkipAiming", "conflicting-keys", message, "set both of those to false");
    }
    attack
}

fn waypoints(part: &mut Part<'_>) -> Vec<[f64; 2]> {
    let mut waypoints = Vec::new();
    part.require("Path");
    if let Some(field) = part.ask("Path", &|| json!({"type": "object"})) {
        part.resolve(field, ComponentClass(Some("Path")), &mut |path| {
            let scale = path.positive("Scale", Or(1.0));
            for field in items(path.field.get("Waypoints")) {
                let mut waypoint = path.inner(field);
                let distance = scale * waypoint.positive("Distance", Or(1.0));
                waypoints.push([waypoint.angle("Rotation", 0.0), distance.min(limits::DISTANCE)]);
            }
        });
    }
    waypoints
}

/// The actions that change what the NPC remembers.
fn memory(part: &mut Part<'_>, name: &str) -> Option<ActionKind> {
    Some(match name {
        "SetFlag" => {
            ActionKind::SetFlag { flag: part.name("Name", |tree| &mut tree.flags), value: part.flag("SetTo", true) }
        }
        "TimerStart" => ActionKind::TimerStart {
            timer: part.timer(),
            start: part.range("StartValueRange", Required, POSITIVE),
            restart: part.range("RestartValueRange", Required, POSITIVE),
            rate: part.positive("Rate", Or(1.0)),
            repeating: part.flag("Repeating", false),
        },
        "TimerRestart" => ActionKind::TimerRestart(part.timer()),
        "TimerStop" => ActionKind::TimerStop(part.timer()),
        "TimerPause" => ActionKind::TimerPause(part.timer()),
        "TimerContinue" => ActionKind::TimerContinue(part.timer()),
        "TimerModify" => {
            let [set_value, add_value, max_value, rate] =
                ["SetValue", "AddValue", "MaxValue", "Rate"].map(|key| part.amount(key, 0.0));
            ActionKind::TimerModify { timer: part.timer(), set_value, add_value, max_value, rate }
        }
        "SetAlarm" => ActionKind::SetAlarm {
            alarm: part.name("Name", |tree| &mut tree.alarms),
            duration: part.game_time_range("DurationRange"),
        },
        "SetMarkedTarget" => {
            part.needs(Provided::ENTITY);
            part.ignore(&["Rebind"]);
            ActionKind::SetMarkedTarget(part.slot("TargetSlot"))
        }
        "LockOnInteractionTarget" => {
            part.only_in_interaction();
            part.ignore(&["Rebind"]);
            ActionKind::LockOnInteractionTarget(part.slot("TargetSlot"))
        }
        "ReleaseTarget" => ActionKind::ReleaseTarget(part.slot("TargetSlot")),
        "StorePosition" => {
            part.needs(Provided::ANY);
            ActionKind::StorePosition(part.name("Slot", |tree| &mut tree.position_slots))
        }
        "SetLeashPosition" => {
            let (to_current, to_target) = (part.flag("ToCurrent", false), part.flag("ToTarget", false));
            if !to_current && !to_target {
                part.fail("Type", "missing-key", "the action names no position", "set `ToCurrent` or `ToTarget`");
            } else if !to_current {
                part.needs(Provided::ENTITY.or(Provided::ITEM));
            }
            ActionKind::SetLeashPosition { to_target: !to_current }
        }
        "OverrideAttitude" => {
            part.needs(Provided::ENTITY);
            let attitude = part.choice("Attitude", Attitude::NAMED, Required);
            ActionKind::OverrideAttitude { attitude, duration: part.positive("Duration", Or(10.0)) }
        }
        "AddToHostileTargetMemory" => {
            part.needs(Provided::ENTITY);
            ActionKind::AddToHostileTargetMemory
        }
        "ResetBlockSensors" => ActionKind::ResetBlockSensors(part.texts("BlockSets")),
        "ResetSearchRays" => ActionKind::ResetSearchRays(part.texts("Names")),
        _ => return None,
    })
}

/// The actions for messages and flocks.
fn social(part: &mut Part<'_>, name: &str) -> Option<ActionKind> {
    Some(match name {
        "Beacon" => {
            part.require("TargetGroups");
            let send_count = part.number("SendCount", -1.0);
            ActionKind::Beacon {
                message: part.message(),
                groups: part.groups("TargetGroups").unwrap_or_default(),
                range: part.reach("Range", Or(64.0), limits::VIEW_RANGE),
                send_count: (send_count > 0.0).then_some(send_count as usize),
            }
        }
        "FlockBeacon" => ActionKind::FlockBeacon {
            message: part.message(),
            send_to_self: part.flag("SendToSelf", true),
            send_to_leader_only: part.flag("SendToLeaderOnly", false),
        },
        "Notify" => {
            let use_target_slot = part.optional_slot("UseTargetSlot");
            if use_target_slot.is_none() {
                part.needs(Provided::ENTITY);
            }
            ActionKind::Notify { message: part.message(), use_target_slot }
        }
        "JoinFlock" => {
            part.needs(Provided::ENTITY);
            ActionKind::JoinFlock { force: part.flag("ForceJoin", false) }
        }
        "LeaveFlock" => ActionKind::LeaveFlock,
        "FlockState" => {
            part.not_in_transition();
            ActionKind::FlockState(part.required_text("State"))
        }
        "FlockTarget" => ActionKind::FlockTarget {
            slot: part.text("TargetSlot").unwrap_or_else(|| "LockedTarget".into()),
            clear: part.flag("Clear", false),
        },
        _ => return None,
    })
}

/// The actions that players see and hear.
fn looks(part: &mut Part<'_>, name: &str) -> Option<ActionKind> {
    Some(match name {
        "PlayAnimation" => ActionKind::PlayAnimation {
            slot: part.choice("Slot", ANIMATION_SLOTS, Required),
            animation: part.text("Animation").map(Into::into),
        },
        "SpawnParticles" => {
            part.ignore(&["Delay", "PositionSource"]);
            ActionKind::SpawnParticles(Box::new(Particles {
                system: part.required_text("ParticleSystem"),
                range: part.positive("Range", Or(75.0)),
                offset: part.vector("Offset"),
                target_node: part.text("TargetNodeName"),
                is_detached: part.flag("IsDetachedFromModel", false),
                scale: part.positive("Scale", Or(1.0)),
            }))
        }
        "PlaySound" => {
            part.ignore(&["Delay", "PositionSource"]);
            ActionKind::PlaySound(part.required_text("SoundEventId"))
        }
        "Crouch" => ActionKind::Crouch(part.flag("Crouch", true)),
        "DisplayName" => {
            part.require("DisplayName");
            ActionKind::DisplayName(part.text("DisplayName").unwrap_or_default())
        }
        "Appearance" => ActionKind::Appearance(part.required_asset("Appearance", AssetKind::MODEL)),
        "ModelAttachment" => {
            part.require("Attachment");
            let attachment = part.text("Attachment").unwrap_or_default();
            ActionKind::ModelAttachment { slot: part.required_text("Slot"), attachment }
        }
        "SetInteractable" => {
            part.only_in_interaction();
            let hint = part.text("Hint").map(Arc::from);
            let hint = if part.flag("ShowPrompt", true) { hint } else { Some("".into()) };
            ActionKind::SetInteractable { interactable: part.flag("Interactable", true), hint }
        }
        "Mount" => {
            part.ignore(&["MovementConfig"]);
            let bounds = [-limits::NPC_REACH, limits::NPC_REACH];
            ActionKind::Mount(DVec3::from(
                ["AnchorX", "AnchorY", "AnchorZ"].map(|key| part.bounded(key, Or(0.0), bounds)),
            ))
        }
        _ => return None,
    })
}

/// The actions for items, stats and blocks.
fn belongings(part: &mut Part<'_>, name: &str) -> Option<ActionKind> {
    Some(match name {
        "Inventory" => ActionKind::Inventory(Box::new(inventory(part))),
        "PickUpItem" => {
            use StorageTarget::*;
            let targets = [("Hotbar", Hotbar), ("Inventory", Inventory), ("Destroy", Destroy)];
            let hoover = part.flag("Hoover", false);
            if !hoover {
                part.needs(Provided::ITEM);
            }
            ActionKind::PickUpItem(Box::new(PickUp {
                range: part.reach("Range", Or(1.0), limits::VIEW_RANGE),
                delay: part.span("Delay", [1.0; 2]),
                storage: part.choice("StorageTarget", &targets, Or(Hotbar)),
                hoover,
                items: part.patterns("Items"),
            }))
        }
        "DropItem" => {
            if !part.has("Item") && !part.has("DropList") {
                part.fail("Type", "missing-key", "the action names nothing to drop", "add `Item` or `DropList`");
            }
            ActionKind::DropItem(Box::new(Throw {
                item: part.asset("Item", kinds::ITEM),
                drop_list: part.asset("DropList", kinds::DROP_LIST).as_deref().map(DropList::named),
                delay: part.span("Delay", [1.0; 2]),
                throw_speed: part.reach("ThrowSpeed", Or(1.0), limits::SPEED),
                distance: part.span("Distance", [1.0; 2]),
                drop_sector: part.range("DropSector", Or([0.0; 2]), [-360.0, 360.0]).map(f64::to_radians),
                pitch_high: part.flag("PitchHigh", false),
            }))
        }
        "SetStat" => ActionKind::SetStat {
            stat: part.required_asset("Stat", kinds::STAT),
            value: part.bounded("Value", Required, ANY_NUMBER),
            add: part.flag("Add", false),
        },
        "ApplyEntityEffect" => ActionKind::ApplyEntityEffect {
            effect: part.required_asset("EntityEffect", kinds::EFFECT),
            use_target: part.use_target(Provided::ENTITY),
        },
        "SetBlockToPlace" => ActionKind::SetBlockToPlace(part.required_asset("Block", kinds::ITEM).into()),
        "PlaceBlock" => {
            part.needs(Provided::ANY);
            part.ignore(&["Range", "AllowEmptyMaterials"]);
            ActionKind::PlaceBlock
        }
        _ => return None,
    })
}

fn inventory(part: &mut Part<'_>) -> InventoryAction {
    use InventoryOperation::*;
    let operations = [
        ("Add", Add),
        ("Remove", Remove),
        ("Equip", Equip),
        ("ClearHeldItem", ClearHeldItem),
        ("RemoveHeldItem", RemoveHeldItem),
        ("SetHotbar", SetHotbar),
        ("SetOffHand", SetOffHand),
        ("EquipHotbar", EquipHotbar),
        ("EquipOffHand", EquipOffHand),
    ];
    InventoryAction {
        operation: part.choice("Operation", &operations, Or(Add)),
        item: part.asset("Item", kinds::ITEM),
        count: part.positive("Count", Or(1.0)) as i32,
        slot: part.number("Slot", 0.0) as i32,
        use_target: part.use_target(Provided::ENTITY),
    }
}

/// The actions that make, change and remove NPCs.
fn life(part: &mut Part<'_>, name: &str) -> Option<ActionKind> {
    Some(match name {
        "Spawn" => ActionKind::Spawn(Arc::new(spawn(part))),
        "TriggerSpawnBeacon" => ActionKind::TriggerSpawnBeacon {
            beacon: part.required_text("BeaconSpawn"),
            range: part.reach("Range", Required, limits::VIEW_RANGE),
            slot: part.optional_slot("TargetSlot"),
        },
        "TriggerSpawners" => {
            let count = part.count("Count", 0, usize::MAX);
            ActionKind::TriggerSpawners {
                marker: part.text("SpawnMarker"),
                range: part.reach("Range", Required, limits::VIEW_RANGE),
                count: (count > 0).then_some(count),
            }
        }
        "Role" => {
            part.ignore(&["DetachFromSpawning"]);
            ActionKind::Role(Arc::new(RoleChange {
                role: part.role_id("Role"),
                change_appearance: part.flag("ChangeAppearance", true),
                state: part.text("State"),
            }))
        }
        "Despawn" => {
            let force = part.flag("Force", false);
            if force {
                part.warn(
                    "Force",
                    "vanilla-crash",
                    "a forced `Despawn` has crashed the game's server",
                    "remove `Force`",
                );
            }
            ActionKind::Despawn { force }
        }
        "DelayDespawn" => {
            part.ignore(&["Shorten"]);
            ActionKind::DelayDespawn(part.positive("Time", Required))
        }
        "Remove" => ActionKind::Remove { use_target: part.use_target(Provided::ENTITY.or(Provided::ITEM)) },
        "Die" => ActionKind::Die,
        _ => return None,
    })
}

fn spawn(part: &mut Part<'_>) -> Spawn {
    part.ignore(&["Flock", "LaunchSpread", "PitchHigh"]);
    if !part.has("CountRange") {
        part.warn("Type", "surprising-default", "without `CountRange` it spawns five", r#"add "CountRange": [1, 1]"#);
    }
    let launch_at_target = part.flag("LaunchAtTarget", false);
    if launch_at_target {
        part.needs(Provided::ANY);
    }
    Spawn {
        role: part.role_id("Kind"),
        count: part.span("CountRange", [5.0; 2]).map(|count| count.min(limits::GROUP_SIZE.into())),
        distance: part.span("DistanceRange", [1.0; 2]).map(|distance| distance.min(limits::SPAWN_RADIUS)),
        delay: part.span("DelayRange", [0.25; 2]),
        direction: part.angle("SpawnDirection", 0.0),
        angle: part.angle("SpawnAngle", 360.0),
        fan_out: part.flag("FanOut", false),
        join_flock: part.flag("JoinFlock", false),
        launch_at_target,
        state: part.text("SpawnState"),
        sub_state: part.text("SpawnSubState"),
    }
}
