//! The chains that the server starts by itself: for held and worn items, stats, collisions, deaths, guards and pickups.

use bevy_ecs::prelude::*;
use hylith_combat::{Blocked, Dead, Death, Living, stat_of};
use hylith_content::{Content, Roots, StatType};
use hylith_ecs::{Raised, RemoveReason, Store};
use hylith_items::{Inventory, Item, PickUp, Section};
use hylith_physics::BoundingBox;
use hylith_play::actor;
use hylith_protocol::packets::InteractionType;
use hylith_server::Server;
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Transform};

use crate::engine::is_running;
use crate::{ChainStart, EntityInteractions, cancel_chains, dismount, start_chain, types};

/// How far beyond its box an entity touches a block, so that the one it stands on counts.
const CONTACT: f64 = 0.01;
/// A larger box is tested for collisions only this many blocks along each axis.
const MAX_EXTENT: f64 = 8.0;

/// What a player was like in the last tick.
#[derive(Component, Default)]
pub(crate) struct Watched {
    /// The value of each stat that starts a chain at one of its limits, in the order of the stats.
    stats: Vec<f32>,
}

/// The cells with collision chains that an entity touched in the last tick.
#[derive(Component, Default)]
pub(crate) struct Touching(Vec<(BlockPos, Roots)>);

pub(crate) fn watch_players(world: &mut World, players: &mut QueryState<Entity, With<Watched>>) {
    let content = world.resource::<Server>().content();
    let has_chains =
        |stat: &&StatType| !stat.at_min.interactions.all().is_empty() || !stat.at_max.interactions.all().is_empty();
    let stats: Vec<_> = content.stats().map(|(_, stat)| stat).filter(has_chains).collect();
    for player in players.iter(world).collect::<Vec<_>>() {
        if actor::can_act(world, player) {
            start_item_chains(world, &content, player);
            start_stat_chains(world, &stats, player);
        }
    }
}

/// The chain of a held or a worn item starts again whenever it has ended.
fn start_item_chains(world: &mut World, content: &Content, player: Entity) {
    let Some(inventory) = world.get::<Inventory>(player) else { return };
    let hands = [(InteractionType::Held, Section::Hotbar), (InteractionType::HeldOffhand, Section::Utility)];
    let hands = hands.into_iter().filter_map(|(kind, section)| Some((kind, section, inventory.active_slot(section)?)));
    let armor = inventory[Section::Armor].iter().map(|(slot, _)| (InteractionType::Equipped, Section::Armor, slot));
    let mut starts = Vec::new();
    for (kind, section, slot) in hands.chain(armor) {
        let root = inventory[section].get(slot).and_then(|stack| content.item(&stack.id)?.interactions.get(kind));
        if let Some(root) = root.filter(|_| !is_running(world, player, kind, slot)) {
            starts.push(ChainStart {
                armor_slot: (section == Section::Armor).then_some(slot),
                ..ChainStart::new(kind, root)
            });
        }
    }
    for start in starts {
        start_chain(world, player, start);
    }
}

fn start_stat_chains(world: &mut World, stats: &[&StatType], player: Entity) {
    let kind = InteractionType::EntityStatEffect;
    for (index, stat) in stats.iter().enumerate() {
        let (value, max) = stat_of(world, player, stat).unwrap_or_default();
        let Some(mut watched) = world.get_mut::<Watched>(player) else { return };
        let Some(known) = watched.stats.get_mut(index) else {
            watched.stats.push(value);
            continue;
        };
        let before = std::mem::replace(known, value);
        let low = if stat.at_min.triggers_at_zero && stat.min < 0.0 { 0.0 } else { stat.min };
        let high = if stat.at_max.triggers_at_zero && stat.min < 0.0 { 0.0 } else { max };
        let reached = if before > low && value <= low {
            &stat.at_min
        } else if before < high && value >= high {
            &stat.at_max
        } else {
            continue;
        };
        if let Some(root) = reached.interactions.get(kind) {
            start_chain(world, player, ChainStart::new(kind, root));
        }
    }
}

type Bodies = QueryState<
    (Entity, &'static Transform, &'static BoundingBox, Option<&'static Touching>),
    (With<Living>, Without<Dead>),
>;

pub(crate) fn watch_collisions(world: &mut World, bodies: &mut Bodies) {
    use InteractionType::{Collision, CollisionEnter, CollisionLeave};
    let (content, mut changes) = (world.resource::<Server>().content(), Vec::new());
    for (entity, transform, body, before) in bodies.iter(world) {
        let now = touched_cells(world.resource(), &content, body.at(transform.position));
        if !now.is_empty() || before.is_some() {
            changes.push((entity, now));
        }
    }
    for (entity, now) in changes {
        let before = world.entity_mut(entity).take::<Touching>().unwrap_or_default().0;
        let has = |cells: &[(BlockPos, Roots)], cell| cells.iter().any(|&(other, _)| other == cell);
        let touched =
            now.iter().map(|(cell, roots)| (if has(&before, *cell) { Collision } else { CollisionEnter }, cell, roots));
        let left =
            before.iter().filter(|(cell, _)| !has(&now, *cell)).map(|(cell, roots)| (CollisionLeave, cell, roots));
        for (kind, &cell, roots) in touched.chain(left) {
            if let Some(root) = roots.get(kind) {
                start_chain(world, entity, ChainStart { block: Some(cell), ..ChainStart::new(kind, root) });
            }
        }
        if !now.is_empty() {
            world.entity_mut(entity).insert(Touching(now));
        }
    }
}

/// The cells in a box whose block, or else whose fluid, has a collision chain.
fn touched_cells(chunks: &Chunks, content: &Content, bounds: BoundingBox) -> Vec<(BlockPos, Roots)> {
    use InteractionType::{Collision, CollisionEnter, CollisionLeave};
    let collides = |roots: &&Roots| {
        roots.all().iter().any(|(kind, _)| matches!(kind, Collision | CollisionEnter | CollisionLeave))
    };
    let first = BlockPos::containing(bounds.min - CONTACT);
    let last = BlockPos::containing((bounds.max + CONTACT).min(bounds.min + MAX_EXTENT));
    let mut cells = Vec::new();
    for (x, z) in (first.x..=last.x).flat_map(|x| (first.z..=last.z).map(move |z| (x, z))) {
        let Some(column) = chunks.column(BlockPos::new(x, 0, z).chunk()) else { continue };
        for cell in (first.y..=last.y).map(|y| BlockPos::new(x, y, z)) {
            let both = [
                &content.block(column.block_id(cell)).interactions,
                &content.fluid(column.fluid(cell).id).interactions,
            ];
            cells.extend(both.into_iter().find(collides).map(|roots| (cell, roots.clone())));
        }
    }
    cells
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
