//! The keys of an interaction that clients are not sent.

use std::sync::Arc;

use glam::DVec3;
use hylith_packs::form::Keys;
use hylith_protocol::packets::{ChangeStatBehaviour, InteractionTarget, InteractionType, MountController, ValueType};

use super::owners::roots_by_type;
use super::sent::Reader;
use super::{DamageSpec, Explosion, Guard, Roots, damage, shared_keys};
use crate::plain_keys::PlainKeys;

/// What the server knows about an [`Interaction`](super::Interaction) beyond its record. Each variant is named after
/// the type that has it, and each field after its key.
#[derive(Debug, Clone)]
#[allow(missing_docs, reason = "the names are those of the assets")]
#[non_exhaustive]
pub enum Action {
    /// The type has no such keys.
    None,
    /// All keys of a type that Hylith does not know, for the plugin that does.
    Other(Arc<serde_json::Value>),
    Selector {
        hit_block: i32,
    },
    DamageEntity(Arc<DamageSpec>),
    Wielding(Arc<Guard>),
    ApplyEffect {
        duration: f32,
    },
    ModifyInventory {
        notify_on_break: Option<bool>,
        message: Option<String>,
    },
    BreakBlock {
        tool: Option<String>,
        match_tool: bool,
    },
    /// The `Tag` of each matcher.
    BlockCondition {
        tags: Vec<Option<String>>,
    },
    ChangeBlock {
        sound: Option<String>,
    },
    ChangeState {
        update_block_state: bool,
    },
    Door {
        is_horizontal: bool,
    },
    LaunchProjectile {
        projectile_id: String,
    },
    Explode(Arc<Explosion>),
    IncreaseBackpackCapacity {
        capacity: u16,
    },
    RefillContainer(Vec<Refill>),
    PlaceFluid {
        fluid: String,
    },
    AddItem {
        item: String,
        quantity: i32,
    },
    LearnRecipe {
        item: Option<String>,
    },
    OpenCustomUi {
        page: String,
        repair_penalty: f64,
    },
    SendMessage {
        message: Option<String>,
        key: Option<String>,
    },
    SpawnNpc(Arc<SpawnNpc>),
    UseNpc {
        context: Option<String>,
    },
    Interrupt {
        entity: InteractionTarget,
        types: Option<Vec<InteractionType>>,
        required_tag: Option<String>,
        excluded_tag: Option<String>,
    },
    HarvestCrop {
        require_not_broken: bool,
    },
    UseWateringCan {
        game_seconds: f64,
    },
    ChangeFarmingStage(StageChange),
    WithModifier(Arc<StatsWithModifier>),
    SpawnMinecart {
        model: String,
        interactions: Roots,
    },
    Mount {
        offset: DVec3,
        controller: MountController,
    },
}

/// One of the `States` of a `RefillContainer`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Refill {
    /// The state that the held item takes.
    pub state: String,
    /// The fluids that fill it.
    pub fluids: Vec<String>,
    /// What the fluid's cell becomes, if it changes.
    pub transform_fluid: Option<String>,
    /// The durability of the filled item, unless it is that state's maximum.
    pub durability: Option<f64>,
}

/// The keys of a `SpawnNPC`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SpawnNpc {
    /// The roles, of which one is drawn by its weight.
    pub roles: Vec<(String, f64)>,
    /// The chance, from 0 to 1, that one appears at all.
    pub chance: f64,
    /// Its place, from the block's centre.
    pub offset: DVec3,
    /// Its yaw, from the block's, in radians.
    pub yaw_offset: f32,
}

/// The keys of a `ChangeFarmingStage`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StageChange {
    /// The stage to go to. -1 is the last.
    pub stage: i32,
    /// The stages to go forward or back by instead, if it is given.
    pub by: Option<i32>,
    /// The set of stages to change to.
    pub set: Option<String>,
}

/// The keys of a `ChangeStatWithModifier` or a `StatsConditionWithModifier`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StatsWithModifier {
    /// The change, or the cost, for each stat.
    pub amounts: Vec<(String, f32)>,
    /// The entry in worn armour's `InteractionModifiers` that scales them.
    pub modifier_id: String,
    /// The unit of the amounts.
    pub value_type: ValueType,
    /// How a change is applied.
    pub behaviour: ChangeStatBehaviour,
    /// Whether a condition passes below the amount, instead of from it up.
    pub less_than: bool,
    /// Whether a condition lets a stat be overdrawn.
    pub lenient: bool,
}

pub(super) fn decode(reader: &mut Reader<'_, '_, '_>, type_name: &str, needs_handler: bool) -> Action {
    let keys = &mut reader.keys;
    match type_name {
        "Selector" => Action::Selector { hit_block: reader.root("HitBlock") },
        "DamageEntity" => Action::DamageEntity(Arc::new(damage::spec(keys))),
        "Wielding" => Action::Wielding(Arc::new(damage::guard(reader))),
        "ApplyEffect" => Action::ApplyEffect { duration: keys.seconds("Duration") },
        "ModifyInventory" => Action::ModifyInventory {
            notify_on_break: keys.optional_flag("NotifyOnBreak"),
            message: keys.text("NotifyOnBreakMessage"),
        },
        "BreakBlock" => Action::BreakBlock { tool: keys.text("Tool"), match_tool: keys.flag("MatchTool", false) },
        "BlockCondition" => {
            let tag = |matcher: &mut Keys<'_>| matcher.object("Block")?.text("Tag");
            Action::BlockCondition { tags: keys.objects("Matchers").iter_mut().map(tag).collect() }
        }
        "ChangeBlock" => Action::ChangeBlock { sound: keys.text("WorldSoundEventId") },
        "ChangeState" => Action::ChangeState { update_block_state: keys.flag("UpdateBlockState", false) },
        "Door" => Action::Door { is_horizontal: keys.flag("Horizontal", false) },
        "LaunchProjectile" => Action::LaunchProjectile { projectile_id: reader.name("ProjectileId") },
        "Explode" => Action::Explode(Arc::new(damage::explosion(&mut Keys::open(keys.at("Config"))))),
        "IncreaseBackpackCapacity" => {
            Action::IncreaseBackpackCapacity { capacity: keys.whole("Capacity", 1).clamp(0, 1024) as u16 }
        }
        "RefillContainer" => Action::RefillContainer(refills(keys)),
        "PlaceFluid" => Action::PlaceFluid { fluid: reader.name("FluidToPlace") },
        "AddItem" => Action::AddItem { quantity: keys.whole("Quantity", 1), item: reader.name("ItemId") },
        "LearnRecipe" => Action::LearnRecipe { item: keys.text("ItemId") },
        "OpenCustomUI" => {
            let page = &mut Keys::open(keys.at("Page"));
            // Each page has keys of its own.
            page.field().has_other_keys();
            let repair_penalty = page.number("RepairPenalty", 0.0).max(0.0);
            Action::OpenCustomUi { page: page.text("Id").unwrap_or_default(), repair_penalty }
        }
        "SendMessage" => Action::SendMessage { message: keys.text("Message"), key: keys.text("Key") },
        "SpawnNPC" => Action::SpawnNpc(Arc::new(spawn_npc(keys))),
        "UseNPC" | "ContextualUseNPC" => Action::UseNpc { context: keys.text("Context") },
        "Interrupt" => Action::Interrupt {
            types: shared_keys::chain_types(keys, "InterruptTypes"),
            required_tag: keys.text("RequiredTag"),
            excluded_tag: keys.text("ExcludedTag"),
            entity: reader.entity(),
        },
        "HarvestCrop" => Action::HarvestCrop { require_not_broken: keys.flag("RequireNotBroken", false) },
        "UseWateringCan" => Action::UseWateringCan { game_seconds: keys.number("Duration", 0.0).max(0.0) },
        "ChangeFarmingStage" => {
            let by = keys.optional_number("Increase").or(keys.optional_number("Decrease").map(|stages| -stages));
            let (stage, by) = (keys.whole("Stage", -1), by.map(|stages| stages as i32));
            Action::ChangeFarmingStage(StageChange { stage, by, set: keys.text("StageSet") })
        }
        "ChangeStatWithModifier" => with_modifier(keys, "StatModifiers"),
        "StatsConditionWithModifier" => with_modifier(keys, "Costs"),
        "SpawnMinecart" => Action::SpawnMinecart {
            interactions: roots_by_type(reader.linker, reader.owner, keys, "CartInteractions"),
            model: reader.name("Model"),
        },
        "Mount" => Action::Mount {
            offset: keys.vector("AttachmentOffset").unwrap_or_default().clamp_length_max(16.0),
            controller: keys.member("Controller").unwrap_or_default(),
        },
        _ if needs_handler => Action::Other(Arc::new(own_keys(reader.owner.json))),
        _ => Action::None,
    }
}

/// An interaction's keys without its links, which may be large and have been read already.
fn own_keys(json: &hylith_packs::Value) -> serde_json::Value {
    let members = json.as_object().unwrap_or_default().iter().filter_map(|(key, value)| {
        let key = key.as_str().filter(|key| !["Next", "Failed", "Effects"].contains(key))?;
        Some((key, value.to_json()))
    });
    members.collect()
}

fn refills(keys: &mut Keys<'_>) -> Vec<Refill> {
    let mut refills = Vec::new();
    for (state, field) in keys.members("States") {
        let keys = &mut Keys::open(field);
        refills.push(Refill {
            state: state.to_owned(),
            fluids: keys.texts("AllowedFluids"),
            transform_fluid: keys.text("TransformFluid"),
            durability: keys.optional_number("Durability").filter(|&durability| durability > 0.0),
        });
    }
    refills
}

fn spawn_npc(keys: &mut Keys<'_>) -> SpawnNpc {
    let (mut roles, single) = (crate::rules::weighted(keys, "WeightedEntityIds", "Id"), keys.text("EntityId"));
    if roles.is_empty() {
        roles.extend(single.map(|role| (role, 1.0)));
    }
    SpawnNpc {
        roles,
        chance: keys.number("SpawnChance", 1.0),
        offset: keys.vector("SpawnOffset").unwrap_or_default().clamp_length_max(64.0),
        yaw_offset: keys.float("SpawnYawOffset", 0.0).to_radians(),
    }
}

fn with_modifier(keys: &mut Keys<'_>, amounts_key: &'static str) -> Action {
    Action::WithModifier(Arc::new(StatsWithModifier {
        amounts: keys.amounts(amounts_key),
        modifier_id: keys.text("InteractionModifierId").unwrap_or_default(),
        value_type: keys.member("ValueType").unwrap_or(ValueType::Absolute),
        behaviour: keys.member("Behaviour").unwrap_or_default(),
        less_than: keys.flag("LessThan", false),
        lenient: keys.flag("Lenient", false),
    }))
}
