//! Hitting, breaking and harvesting blocks, and what they give.

use bevy_ecs::prelude::*;
use bson::Bson;
use hylith_blocks::SupportLost;
use hylith_content::{BlockRules, Content, ItemType, Yield};
use hylith_ecs::{Delta, Stored};
use hylith_play::tell_column;
use hylith_protocol::packets::{BlockPosition, UpdateBlockDamage};
use hylith_server::Server;
use hylith_voxel::{Block, BlockId, BlockPos, Rotation};
use hylith_world::{Chunks, edit_block};
use rustc_hash::FxHashMap;

use super::placing::DECORATION;
use super::{cells, correct, may_edit, origin};
use crate::actor::{self, Deed};
use crate::items::{dropped, shown};
use crate::{Chest, Inventory, Section, Stack};

/// The seconds after the last hit at which a block begins to heal, and the health that it gains in a second.
const HEAL_AFTER: f32 = 5.0;
const HEAL_RATE: f32 = 0.1;
/// The share of its power that a worn-out tool has.
const BROKEN_TOOL: f32 = 0.25;

/// The blocks that have lost some of their health, which starts at 1. It is not saved.
#[derive(Resource, Default)]
pub(crate) struct Damaged(FxHashMap<BlockPos, Wound>);

struct Wound {
    block: BlockId,
    health: f32,
    since_hit: f32,
}

/// One hit on the block that covers `pos`. Unless the block goes, the client is sent it again.
pub(crate) fn hit(world: &mut World, player: Entity, pos: BlockPos) {
    let content = world.resource::<Server>().content();
    let Some((origin, block)) = origin(world, pos) else { return correct(world, player, pos) };
    let is_creative = actor::is_creative(world, player);
    let rules = &content.block(block.id).rules;
    let is_allowed = actor::may(world, player, if is_creative { Deed::Edit } else { Deed::Dig })
        && may_edit(world, player, pos, |rules| rules.allow_block_breaking)
        && may_remove(world, &content, player, origin);
    let is_gone = match is_allowed {
        true if is_creative => remove(world, player, origin),
        true if let Some(gives) = dig(world, &content, player, origin, block) => {
            let is_own = rules.returns_itself && support(world, origin) == DECORATION;
            let mut own = Yield::default();
            own.quantity = 1;
            let is_gone = remove(world, player, origin);
            is_gone.then(|| scatter(world, &content, origin, rules, if is_own { &own } else { gives })).is_some()
        }
        _ => false,
    };
    if !is_gone {
        cells(&content, origin, block.id, block.rotation).for_each(|cell| correct(world, player, cell));
        shown::resend(world, player, Section::Hotbar);
    }
}

/// Takes health from a block, and tells what it gives if that was its last.
fn dig<'a>(world: &mut World, content: &'a Content, player: Entity, pos: BlockPos, block: Block) -> Option<&'a Yield> {
    let (kind, held) = (content.block(block.id), world.get::<Inventory>(player)?.held());
    let (item, is_broken) = (held.and_then(|stack| content.item(&stack.id)), held.is_some_and(Stack::is_broken));
    let Some((breaking, power)) = kind.rules.breaking.as_ref().zip(power(content, item, &kind.rules)) else {
        return kind
            .rules
            .soft
            .as_ref()
            .filter(|_| kind.rules.is_weapon_breakable || item.is_none_or(|item| !item.is_weapon));
    };
    if let Some(item) = item.filter(|item| item.tool.is_some() && kind.rules.soft.is_none()) {
        let own = item.wear_on_blocks.iter().find(|wear| wear.blocks.contains(&kind.name));
        world.get_mut::<Inventory>(player)?.held_mut()?.wear(own.map_or(item.wear, |wear| wear.loss));
    }
    let power = if is_broken { power * BROKEN_TOOL } else { power };
    let wounds = &mut world.resource_mut::<Damaged>().into_inner().0;
    let health = wounds.remove(&pos).filter(|wound| wound.block == block.id).map_or(1.0, |wound| wound.health) - power;
    // Powers such as 0.1 do not add up to exactly 1.
    if health <= 1e-4 {
        return Some(&breaking.gives);
    }
    wounds.insert(pos, Wound { block: block.id, health, since_hit: 0.0 });
    show_health(world, pos, health, -power);
    None
}

/// What one hit takes, if what is in hand can work on the block at all.
fn power(content: &Content, item: Option<&ItemType>, block: &BlockRules) -> Option<f32> {
    let breaking = block.breaking.as_ref()?;
    let spec = match item {
        Some(item) if item.is_weapon || item.is_builder_tool => None,
        Some(ItemType { tool: Some(specs), .. }) => specs.iter().find(|spec| spec.gather_type == breaking.gather_type),
        _ => content.unarmed_gathering(&breaking.gather_type),
    };
    spec.filter(|spec| spec.quality >= breaking.quality).map(|spec| spec.power)
}

/// Removes a block that is used, and hands what it gives straight to the player.
pub(super) fn harvest(world: &mut World, player: Entity, pos: BlockPos, gives: &Yield) -> bool {
    let content = world.resource::<Server>().content();
    let id = world.resource::<Chunks>().block(pos).unwrap_or_default().id;
    let is_gone = may_edit(world, player, pos, |rules| rules.allow_block_gathering)
        && may_remove(world, &content, player, pos)
        && remove(world, player, pos);
    if is_gone {
        let stacks = stacks(world, &content, &content.block(id).rules, gives);
        let Some(mut inventory) = world.get_mut::<Inventory>(player) else { return true };
        let left: Vec<_> = stacks.into_iter().filter_map(|stack| inventory.add(&content, stack)).collect();
        dropped::scatter(world, &left, pos.center());
    }
    is_gone
}

pub(crate) fn on_support_lost(lost: On<SupportLost>, mut commands: Commands) {
    let SupportLost { pos, block, .. } = *lost.event();
    commands.queue(move |world: &mut World| {
        let content = world.resource::<Server>().content();
        let rules = &content.block(block.id).rules;
        rules.unsupported.iter().for_each(|gives| scatter(world, &content, pos, rules, gives));
    });
}

pub(crate) fn heal(world: &mut World) {
    let (seconds, mut healed) = (world.resource::<Delta>().0.as_secs_f32(), Vec::new());
    world.resource_mut::<Damaged>().0.retain(|&pos, wound| {
        wound.since_hit += seconds;
        if wound.since_hit > HEAL_AFTER {
            let gain = (HEAL_RATE * seconds).min(1.0 - wound.health);
            wound.health += gain;
            healed.push((pos, wound.health, gain));
        }
        wound.health < 1.0 - f32::EPSILON
    });
    healed.into_iter().for_each(|(pos, health, gain)| show_health(world, pos, health, gain));
}

fn show_health(world: &mut World, pos @ BlockPos { x, y, z }: BlockPos, health: f32, delta: f32) {
    let update = UpdateBlockDamage { block_position: Some(BlockPosition { x, y, z }), damage: health, delta };
    tell_column(world, pos.chunk(), &update);
}

fn remove(world: &mut World, player: Entity, pos: BlockPos) -> bool {
    world.resource_mut::<Damaged>().0.remove(&pos);
    edit_block(world, Some(player), pos, BlockId::EMPTY, Rotation::NONE).is_ok()
}

fn may_remove(world: &mut World, content: &Content, player: Entity, pos: BlockPos) -> bool {
    let is_kept = holds_unknown_items(world, content, pos);
    if is_kept {
        actor::complain(world, player, "That block holds items that this server cannot hand out, so it stays.");
    }
    !is_kept
}

/// Whether the block that covers `pos` holds items that would be lost with it: in a component that no codec has read,
/// such as a furnace's, or in a chest but from a pack that is missing.
pub(super) fn holds_unknown_items(world: &mut World, content: &Content, pos: BlockPos) -> bool {
    let Some(entity) = Chunks::block_entity(world, pos) else {
        // One that is stored, but not in the store, could not be read.
        return origin(world, pos).is_some_and(|(origin, _)| world.resource::<Chunks>().has_block_entity(origin));
    };
    let in_chest = world
        .get::<Chest>(entity)
        .is_some_and(|chest| chest.iter().any(|(_, stack)| content.item(&stack.id).is_none()));
    let unread = |stored: &Stored| stored.unread().filter_map(|id| stored.component(id)).any(holds_a_stack);
    in_chest || world.get::<Stored>(entity).is_some_and(unread)
}

fn holds_a_stack(value: &Bson) -> bool {
    match value {
        Bson::Document(members) => {
            members.contains_key("Id") && members.contains_key("Quantity")
                || members.get_document("Items").is_ok_and(|items| !items.is_empty())
                || members.values().any(holds_a_stack)
        }
        Bson::Array(items) => items.iter().any(holds_a_stack),
        _ => false,
    }
}

fn support(world: &World, pos: BlockPos) -> u8 {
    world.resource::<Chunks>().column(pos.chunk()).map_or(0, |column| column.section(pos.y >> 5).support(pos.cell()))
}

fn scatter(world: &mut World, content: &Content, pos: BlockPos, block: &BlockRules, gives: &Yield) {
    let stacks = stacks(world, content, block, gives);
    dropped::scatter(world, &stacks, pos.center().with_y(pos.y.into()));
}

fn stacks(world: &mut World, content: &Content, block: &BlockRules, gives: &Yield) -> Vec<Stack> {
    let item = gives.item.as_ref().or(block.item.as_ref().filter(|_| gives.list.is_none()));
    let mut stacks = item.map(|item| dropped::stacks_of(content, item, gives.quantity)).unwrap_or_default();
    for list in gives.list.iter().cycle().take(gives.quantity as usize) {
        stacks.extend(dropped::roll(world, content, list));
    }
    stacks.truncate(dropped::MOST_STACKS);
    stacks
}
