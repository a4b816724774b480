//! What each type of interaction does.
//!
//! A type that clients know has a record of its own, and is run by that. Any other is sent as a plain wait, and is run
//! by the handler that is registered under its name, as a plugin's is.

mod conditions;
mod control;
mod damage;
mod entities;
mod input;
mod inventory;
mod selector;
mod shapes;
mod stats;

use std::sync::Arc;

use bevy_ecs::prelude::*;
pub(crate) use damage::show as show_hit;
pub use entities::{EntityInteractions, NpcUsed};
pub(crate) use entities::{can_reach_entity, update_for_clients};
use hylith_ecs::Label;
use hylith_protocol::packets::Interaction as Sent;
pub(crate) use inventory::{replace_held, unique_uses_codec};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use shapes::{MAX_BODY_RADIUS, Viewpoint};

use crate::blocks::{self, breaking, chest, door, fluids, placing};
use crate::{Step, explosion, projectile, rest};

/// Does what a type of interaction does, in its first tick, and tells whether it has succeeded.
pub type Handler = fn(&mut World, &mut Step<'_>) -> bool;

/// The types that this crate has handlers for.
pub const TYPES: &[(&str, Handler)] = &[
    ("AddItem", inventory::add_item),
    ("Bed", rest::use_bed),
    ("CameraShake", |_, _| true),
    ("CanBreakRespawnPoint", rest::can_break_bed),
    ("ChangeStatWithModifier", stats::change_with_modifier),
    ("CheckUniqueItemUsage", inventory::check_unique_use),
    ("ContextualUseNPC", entities::use_npc),
    ("DestroyBlock", breaking::destroy),
    ("Door", door::toggle),
    ("EquipItem", inventory::equip),
    ("Explode", explosion::run),
    ("IncreaseBackpackCapacity", inventory::grow_backpack),
    ("Interrupt", control::interrupt),
    ("LaunchProjectile", projectile::launch_legacy),
    ("Mount", rest::mount_target),
    ("OpenContainer", chest::open),
    ("PlaceFluid", fluids::place),
    ("RefillContainer", fluids::refill),
    ("Seating", rest::sit),
    ("SendMessage", entities::send_message),
    ("SpawnMinecart", rest::spawn_cart),
    ("StatsConditionWithModifier", stats::condition_with_modifier),
    ("UseNPC", entities::use_npc),
];

type SharedHandler = Arc<dyn Fn(&mut World, &mut Step<'_>) -> bool + Send + Sync>;

/// A world's handlers for the types of interaction that clients do not know.
#[derive(Resource, Clone, Default)]
pub struct InteractionTypes {
    handlers: Arc<FxHashMap<Label, SharedHandler>>,
    /// The types that have been logged as unknown.
    reported: Arc<Mutex<FxHashSet<String>>>,
}

impl InteractionTypes {
    /// Has `handler` called when a step with this `Type` starts, in the place of any earlier handler. The step fails if
    /// it gives `false`. Its keys are in [`Action::Other`](hylith_content::Action::Other).
    pub fn add(
        world: &mut World,
        name: impl Into<Label>,
        handler: impl Fn(&mut World, &mut Step<'_>) -> bool + Send + Sync + 'static,
    ) {
        Arc::make_mut(&mut world.get_resource_or_init::<Self>().handlers).insert(name.into(), Arc::new(handler));
    }

    /// Adds several handlers.
    pub fn add_all(world: &mut World, handlers: &[(&'static str, Handler)]) {
        for &(name, handler) in handlers {
            Self::add(world, name, handler);
        }
    }

    /// Removes a type's handler, and tells whether it had one.
    pub fn remove(world: &mut World, name: &str) -> bool {
        Arc::make_mut(&mut world.get_resource_or_init::<Self>().handlers).remove(name).is_some()
    }

    /// Whether a type has a handler.
    pub fn contains(&self, name: &str) -> bool {
        self.handlers.contains_key(name)
    }

    /// Whether any of some types has no handler. Each such type is logged once.
    pub(crate) fn lacks_any(&self, names: &[String]) -> bool {
        let mut lacks_any = false;
        for name in names.iter().filter(|name| !self.contains(name)) {
            lacks_any = true;
            if self.reported.lock().insert(name.clone()) {
                tracing::warn!(
                    "No plugin handles the type of interaction {name:?}. Such a step fails, and its chain uses up no items"
                );
            }
        }
        lacks_any
    }
}

/// Runs one tick of a step.
pub(crate) fn run(world: &mut World, step: &mut Step<'_>, types: &InteractionTypes) {
    let interaction = step.interaction;
    match &interaction.sent {
        Sent::SimpleInteraction(_)
        | Sent::SimpleBlockInteraction(_)
        | Sent::SpawnDeployableFromRaycastInteraction(_)
            if interaction.needs_handler =>
        {
            step.once(|step| {
                let Some(handler) = types.handlers.get(&*interaction.type_name) else { return false };
                hylith_ecs::contain(|| handler(world, step)).unwrap_or_else(|panic| {
                    tracing::error!("The handler of the interaction type {:?} failed: {panic}", interaction.type_name);
                    false
                })
            });
        }

        Sent::ReplaceInteraction(replace) => control::replace(step, replace),
        Sent::RunRootInteraction(run) => step.enter(Some(run.root_interaction)),
        Sent::ParallelInteraction(parallel) => control::parallel(step, &parallel.next),
        Sent::RepeatInteraction(repeat) => control::repeat(step, repeat),
        Sent::ChangeActiveSlotInteraction(change) => step.once(|step| control::change_slot(world, step, change)),
        Sent::TriggerCooldownInteraction(it) => {
            step.once(|step| control::restart_cooldown(world, step, &it.cooldown, true))
        }
        Sent::ResetCooldownInteraction(it) => {
            step.once(|step| control::restart_cooldown(world, step, &it.cooldown, false))
        }
        Sent::IncrementCooldownInteraction(it) => step.once(|step| control::increment_cooldown(world, step, it)),
        Sent::CancelChainInteraction(cancel) => _ = step.owner.combos.remove(&cancel.chain_id),

        Sent::ChainingInteraction(chaining) => input::chaining(step, chaining),
        Sent::ChargingInteraction(charging) => input::charging(step, charging),
        Sent::WieldingInteraction(wielding) => input::wielding(world, step, wielding),
        Sent::FirstClickInteraction(_) => input::first_click(step),
        Sent::MovementConditionInteraction(_) => input::movement_condition(step),
        Sent::ApplyForceInteraction(force) => input::apply_force(world, step, force),
        Sent::PlaceModeSelectInteraction(_) => input::select_place_mode(world, step),
        Sent::DragPlaceBlockInteraction(it) => {
            input::drag(step, it.fork_interactions, it.max_blocks_per_tick, it.max_blocks_per_gesture)
        }
        Sent::DragEraseBlockInteraction(it) => {
            input::drag(step, it.fork_interactions, it.max_blocks_per_tick, it.max_blocks_per_gesture)
        }
        Sent::ExtrudePlaceBlockInteraction(it) => {
            input::drag(step, it.fork_interactions, it.max_blocks_per_tick, it.max_blocks_per_gesture)
        }
        Sent::SurfaceDrawPlaceBlockInteraction(it) => {
            input::drag(step, it.fork_interactions, it.max_blocks_per_tick, it.max_blocks_per_gesture)
        }

        Sent::ConditionInteraction(condition) => conditions::movement_and_mode(world, step, condition),
        Sent::StatsConditionInteraction(condition) => step.once(|step| stats::condition(world, step, condition)),
        Sent::EffectConditionInteraction(condition) => step.once(|step| conditions::effects(world, step, condition)),
        Sent::DurabilityConditionInteraction(it) => step.once(|step| conditions::durability(world, step, it)),
        Sent::GroundedConditionInteraction(it) => step.once(|step| conditions::grounded(world, step, it.tolerance)),
        Sent::CooldownConditionInteraction(condition) => {
            step.once(|step| !step.owner.cooldowns.is_holding_back(&condition.cooldown_id, step.now));
        }
        Sent::MemoriesConditionInteraction(condition) => conditions::memories(world, step, condition),

        Sent::SelectInteraction(select) => selector::run(world, step, select),
        Sent::DamageEntityInteraction(damage) => step.once(|step| damage::run(world, step, damage)),
        Sent::ChangeStatInteraction(change) => step.once(|step| stats::change(world, step, change)),
        Sent::ApplyEffectInteraction(apply) => step.once(|step| entities::apply_effect(world, step, apply)),
        Sent::ClearEntityEffectInteraction(clear) => step.once(|step| entities::clear_effect(world, step, clear)),
        Sent::RemoveEntityInteraction(remove) => step.once(|step| entities::remove(world, step, remove.entity_target)),
        Sent::UseEntityInteraction(_) => entities::use_entity(world, step),
        Sent::ModifyInventoryInteraction(modify) => step.once(|step| inventory::modify(world, step, modify)),
        Sent::ProjectileInteraction(launch) => step.once(|step| projectile::launch(world, step, launch)),

        Sent::UseBlockInteraction(_) => blocks::use_block(world, step),
        Sent::BreakBlockInteraction(hit) => step.once(|step| breaking::run(world, step, hit)),
        Sent::PlaceBlockInteraction(place) => placing::run(world, step, place),
        Sent::BlockConditionInteraction(condition) => step.once(|step| conditions::block(world, step, condition)),
        Sent::ChangeBlockInteraction(change) => step.once(|step| blocks::change_block(world, step, change)),
        Sent::ChangeStateInteraction(change) => step.once(|step| blocks::change_state(world, step, change)),

        Sent::BuilderToolInteraction(_) | Sent::PickBlockInteraction(_) | Sent::CameraInteraction(_) => {
            step.follow_client();
        }
        // The others only wait, or are the client's business.
        _ => {}
    }
}

/// The number of the label at which a chain goes on when a step with `count` labels has failed.
pub(crate) fn label_of_failure(sent: &Sent, count: usize) -> Option<usize> {
    match sent {
        Sent::ChargingInteraction(_) | Sent::WieldingInteraction(_) | Sent::MemoriesConditionInteraction(_) => {
            count.checked_sub(1)
        }
        _ => Some(0),
    }
}
