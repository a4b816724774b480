//! The chains that the server starts by itself: for held and worn items, stats, collisions, deaths, guards and pickups.

use std::sync::{Arc, Weak};

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;
use hylith_combat::{Blocked, Dead, Death, Health, Living, Stats, value_and_max};
use hylith_content::{Content, Roots, StatType};
use hylith_ecs::{Raised, RemoveReason, Store};
use hylith_items::{Inventory, Item, PickUp, Section};
use hylith_physics::BoundingBox;
use hylith_play::Player;
use hylith_play::actor::Incapacitated;
use hylith_protocol::packets::InteractionType;
use hylith_server::Server;
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_world::{CellChanged, Chunks, SectionChanged, TICKS_PER_SECOND, Tick, Transform};
use rustc_hash::FxHashSet;

use crate::engine::Chains;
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
    /// The chains of their held and worn items: the type, the slot and the root.
    item_chains: Vec<(InteractionType, u16, i32)>,
    /// Whether they could act. If not, the other fields may be out of date.
    could_act: bool,
}

/// The cells with collision chains that an entity touched in the last tick.
#[derive(Component, Default)]
pub(crate) struct Touching(Vec<(BlockPos, Roots)>);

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

type Bodies = QueryState<
    (Entity, Ref<'static, Transform>, Ref<'static, BoundingBox>, Has<Touching>),
    (With<Living>, Without<Dead>),
>;
type Edits<'w, 's> = (MessageReader<'w, 's, CellChanged>, MessageReader<'w, 's, SectionChanged>);

/// An entity that stands still on land that has not changed is tested only once a second, which covers what else may
/// have changed, such as the packs.
pub(crate) fn watch_collisions(world: &mut World, bodies: &mut Bodies, edits: &mut SystemState<Edits<'_, '_>>) {
    use InteractionType::{Collision, CollisionEnter, CollisionLeave};
    let edited = edited_columns(world, edits);
    let (content, chunks, mut changes) = (world.resource::<Server>().content(), world.resource(), Vec::new());
    let tick = world.resource::<Tick>().number;
    for (entity, transform, body, is_touching) in bodies.iter(world) {
        let is_due = (tick + u64::from(entity.index_u32())).is_multiple_of(TICKS_PER_SECOND.into());
        let is_near_edit = || edited.contains(&ChunkPos::containing(transform.position));
        if is_touching || is_due || transform.is_changed() || body.is_changed() || is_near_edit() {
            let now = touched_cells(chunks, &content, body.at(transform.position));
            if !now.is_empty() || is_touching {
                changes.push((entity, now));
            }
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

/// The columns from which an entity may touch a cell that has changed since the last call.
fn edited_columns(world: &World, edits: &mut SystemState<Edits<'_, '_>>) -> FxHashSet<ChunkPos> {
    let Ok((mut cells, mut sections)) = edits.get(world) else { return FxHashSet::default() };
    let own: FxHashSet<_> =
        cells.read().map(|cell| cell.pos.chunk()).chain(sections.read().map(|section| section.pos.chunk())).collect();
    let mut near = FxHashSet::default();
    for column in own {
        for x in column.x - 1..=column.x + 1 {
            near.extend((column.z - 1..=column.z + 1).map(|z| ChunkPos::new(x, z)));
        }
    }
    near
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
            let (block, fluid) = (column.block_id(cell), column.fluid(cell));
            if block == hylith_voxel::BlockId::EMPTY && fluid.is_empty() {
                continue;
            }
            let both = [&content.block(block).interactions, &content.fluid(fluid.id).interactions];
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
