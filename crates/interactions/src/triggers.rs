//! The chains that the server starts by itself: for held and worn items, stats, deaths, guards and pickups.

use std::sync::{Arc, Weak};

use bevy_ecs::prelude::*;
use hylith_combat::{Blocked, Death, Health, Stats, value_and_max};
use hylith_content::{Content, StatType};
use hylith_ecs::{Raised, RemoveReason, Store};
use hylith_items::{Inventory, Item, PickUp, Section};
use hylith_play::Player;
use hylith_play::actor::Incapacitated;
use hylith_protocol::packets::InteractionType;
use hylith_server::Server;
use hylith_world::Transform;

use crate::engine::Chains;
use crate::{ChainStart, EntityInteractions, cancel_chains, dismount, start_chain, types};

/// What a player was like in the last tick.
#[derive(Component, Default)]
pub(crate) struct Watched {
    /// The value of each stat that starts a chain at one of its limits, in the order of the stats.
    stats: Vec<f32>,
    /// The chains of their held and worn items: the type, the slot and the root.
    item_chains: Vec<(InteractionType, u16, i32)>,
    /// Whether they could act. If not, the other fields may be out of date.
    could_act: bool,
}

type WatchedPlayer = (
    Entity,
    (&'static Player, Has<Incapacitated>),
    (Ref<'static, Inventory>, &'static Chains),
    (Ref<'static, Health>, Ref<'static, Stats>),
    &'static mut Watched,
);

/// Items and stats are looked at only when they have changed, or the packs have.
pub(crate) fn watch_players(
    mut players: Query<WatchedPlayer>,
    server: Res<Server>,
    mut last_content: Local<Weak<Content>>,
    mut commands: Commands,
) {
    let (content, mut starts) = (server.content(), Vec::new());
    let is_reloaded = !std::mem::replace(&mut *last_content, Arc::downgrade(&content)).ptr_eq(&last_content);
    let has_chains =
        |stat: &&StatType| !stat.at_min.interactions.all().is_empty() || !stat.at_max.interactions.all().is_empty();
    let stat_types: Vec<_> = content.stats().map(|(_, stat)| stat).filter(has_chains).collect();
    for (entity, (player, is_incapacitated), (inventory, chains), (health, stats), mut watched) in &mut players {
        let can_act = player.is_playing() && !is_incapacitated;
        let is_out_of_date = !std::mem::replace(&mut watched.could_act, can_act) || is_reloaded;
        if !can_act {
            continue;
        }
        if is_out_of_date || inventory.is_changed() {
            watched.item_chains = item_chains(&content, &inventory);
        }
        // The chain of a held or a worn item starts again whenever it has ended.
        for &(kind, slot, root) in &watched.item_chains {
            if !chains.is_running(kind, slot) {
                let armor_slot = if kind == InteractionType::Equipped { Some(slot) } else { None };
                starts.push((entity, ChainStart { armor_slot, ..ChainStart::new(kind, root) }));
            }
        }
        if is_out_of_date || health.is_changed() || stats.is_changed() {
            for (index, stat) in stat_types.iter().enumerate() {
                let start = watched.note_stat(index, stat, value_and_max(&health, Some(&stats), stat));
                starts.extend(start.map(|start| (entity, start)));
            }
        }
    }
    if !starts.is_empty() {
        commands.queue(move |world: &mut World| {
            for (player, start) in starts {
                start_chain(world, player, start);
            }
        });
    }
}

fn item_chains(content: &Content, inventory: &Inventory) -> Vec<(InteractionType, u16, i32)> {
    let hands = [(InteractionType::Held, Section::Hotbar), (InteractionType::HeldOffhand, Section::Utility)];
    let hands = hands.into_iter().filter_map(|(kind, section)| Some((kind, section, inventory.active_slot(section)?)));
    let armor = inventory[Section::Armor].iter().map(|(slot, _)| (InteractionType::Equipped, Section::Armor, slot));
    let with_root = |(kind, section, slot): (_, Section, _)| {
        Some((kind, slot, content.item(&inventory[section].get(slot)?.id)?.interactions.get(kind)?))
    };
    hands.chain(armor).filter_map(with_root).collect()
}

impl Watched {
    /// Takes note of a stat's value, and gives the chain to start if that has just reached a limit.
    fn note_stat(&mut self, index: usize, stat: &StatType, (value, max): (f32, f32)) -> Option<ChainStart> {
        let Some(known) = self.stats.get_mut(index) else {
            self.stats.push(value);
            return None;
        };
        let before = std::mem::replace(known, value);
        let low = if stat.at_min.triggers_at_zero && stat.min < 0.0 { 0.0 } else { stat.min };
        let high = if stat.at_max.triggers_at_zero && stat.min < 0.0 { 0.0 } else { max };
        let reached = if before > low && value <= low {
            &stat.at_min
        } else if before < high && value >= high {
            &stat.at_max
        } else {
            return None;
        };
        let kind = InteractionType::EntityStatEffect;
        Some(ChainStart::new(kind, reached.interactions.get(kind)?))
    }
}

pub(crate) fn on_death(world: &mut World, death: &mut Raised<Death>) {
    let (victim, kind, content) = (death.victim, InteractionType::Death, world.resource::<Server>().content());
    cancel_chains(world, victim, |_, _| true);
    dismount(world, victim);
    let own = world.get::<EntityInteractions>(victim).and_then(|own| own.root(&content, kind));
    if let Some(root) = own.or_else(|| content.interactions().unarmed().get(kind)) {
        start_chain(world, victim, ChainStart { target: death.by, ..ChainStart::new(kind, root) });
    }
}

pub(crate) fn on_blocked(world: &mut World, blocked: &mut Raised<Blocked>) {
    if let Some(&Transform { position, .. }) = world.get(blocked.victim) {
        types::show_hit(world, &blocked.guard.effects, position, blocked.victim);
    }
    if blocked.guard.blocked_root != hylith_content::NO_INDEX {
        let start = ChainStart::new(InteractionType::Wielding, blocked.guard.blocked_root);
        start_chain(world, blocked.victim, ChainStart { target: Some(blocked.by), ..start });
    }
}

/// An item with a `Pickup` chain is used up by it, and does not go into the inventory.
pub(crate) fn on_pickup(world: &mut World, pickup: &mut Raised<PickUp>) {
    let (kind, content) = (InteractionType::Pickup, world.resource::<Server>().content());
    let root = world.get::<Item>(pickup.item).and_then(|item| content.item(&item.id)?.interactions.get(kind));
    let Some(root) = root else { return };
    // If a part of the chain cannot run, the player keeps the item until it can.
    let handled_types = content.interactions().root(root).map_or(&[][..], |root| &root.handled_types);
    if !world.resource::<crate::InteractionTypes>().lacks_any(handled_types) {
        pickup.cancel();
        world.remove_entity_with(pickup.item, RemoveReason::Remove, |_| ());
        start_chain(world, pickup.player, ChainStart::new(kind, root));
    }
}
