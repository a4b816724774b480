//! The types that decide what runs next, and those of cooldowns.

use bevy_ecs::prelude::*;
use hylith_content::{Action, NO_INDEX};
use hylith_items::{Inventory, Section};
use hylith_protocol::packets::*;

use crate::engine::ForkKind;
use crate::{Context, Step, cancel_chains};

pub(super) fn replace(step: &mut Step<'_>, replace: &ReplaceInteraction) {
    let own = replace.variable.as_deref().and_then(|name| step.context.variable(step.content, name));
    step.enter(own.or(Some(replace.default_value)));
}

/// Enters the first root and forks the others. Nothing waits for the forks.
pub(super) fn parallel(step: &mut Step<'_>, roots: &[i32]) {
    for &root in roots.iter().skip(1) {
        step.fork(root, step.context.clone(), ForkKind::Predicted);
    }
    step.enter(roots.first().copied());
}

/// Forks the root, and again each time that the fork has finished.
pub(super) fn repeat(step: &mut Step<'_>, repeat: &RepeatInteraction) {
    let has_more = repeat.repeat < 0 || step.state.record.total_forks < repeat.repeat;
    match step.state.last_fork {
        Some(InteractionState::Failed | InteractionState::ItemChanged) => step.fail(),
        Some(InteractionState::NotFinished) => step.set_state(InteractionState::NotFinished),
        _ if step.content.interactions().root(repeat.fork_interactions).is_none() => step.fail(),
        _ if has_more => {
            step.fork(repeat.fork_interactions, step.context.clone(), ForkKind::Predicted);
            step.set_state(InteractionState::NotFinished);
        }
        _ => step.set_state(InteractionState::Finished),
    }
}

pub(super) fn change_slot(world: &mut World, step: &mut Step<'_>, change: &ChangeActiveSlotInteraction) -> bool {
    let owner = step.context.owner;
    let slot = if change.target_slot == NO_INDEX { step.context.target_slot } else { Some(change.target_slot) };
    let (Some(Ok(slot)), Some(mut inventory)) = (slot.map(u16::try_from), world.get_mut::<Inventory>(owner)) else {
        return false;
    };
    if slot >= inventory[Section::Hotbar].capacity() {
        return false;
    }
    inventory.set_active_slot(Section::Hotbar, Some(slot));
    let taken_up = Context::for_owner(world, step.content, InteractionType::SwapTo, owner);
    step.context.held.clone_from(&taken_up.held);
    if let Some(root) = taken_up.held_item(step.content).and_then(|item| item.interactions.get(taken_up.kind)) {
        step.fork(root, taken_up, ForkKind::Predicted);
    }
    true
}

/// Restarts a cooldown's time. With `takes_charge` it takes a charge, and otherwise it fills them. What the asset
/// leaves out comes from the live cooldown, or else from the chain's first root.
pub(super) fn restart_cooldown(
    world: &World,
    step: &mut Step<'_>,
    given: &Option<InteractionCooldown>,
    takes_charge: bool,
) -> bool {
    let mut settings = given.clone().unwrap_or_default();
    let mut fallback = None;
    if settings.cooldown_id.is_none()
        && let Some(of_root) = step.root_cooldown(world)
    {
        settings.cooldown_id = of_root.cooldown_id;
        fallback = Some((of_root.cooldown, of_root.charge_times.unwrap_or_default()));
    }
    let cooldowns = &mut step.owner.cooldowns;
    let live = cooldowns.settings_of(settings.cooldown_id.as_deref().unwrap_or_default(), step.now);
    if let Some((seconds, charge_times)) = live.or(fallback) {
        if settings.cooldown <= 0.0 {
            settings.cooldown = seconds;
        }
        settings.charge_times.get_or_insert(charge_times);
    }
    if takes_charge {
        cooldowns.trigger(&settings, step.now);
    } else {
        cooldowns.reset(&settings, step.now);
    }
    true
}

pub(super) fn increment_cooldown(world: &World, step: &mut Step<'_>, by: &IncrementCooldownInteraction) -> bool {
    if let Some(id) = by.cooldown_id.clone().or_else(|| step.root_cooldown(world)?.cooldown_id) {
        let amounts = (by.cooldown_increment_time, by.cooldown_increment_charge, by.cooldown_increment_charge_time);
        step.owner.cooldowns.increment(&id, step.now, amounts, by.cooldown_increment_interrupt);
    }
    true
}

pub(super) fn interrupt(world: &mut World, step: &mut Step<'_>) -> bool {
    let Action::Interrupt { entity, types, required_tag, excluded_tag } = step.interaction.action.clone() else {
        return false;
    };
    if let Some(entity) = step.context.entity(entity) {
        cancel_chains(world, entity, move |kind, tags| {
            types.as_ref().is_none_or(|types| types.contains(&kind))
                && required_tag.as_ref().is_none_or(|tag| tags.contains(tag))
                && excluded_tag.as_ref().is_none_or(|tag| !tags.contains(tag))
        });
    }
    true
}
