//! Hitting, breaking and harvesting blocks, and what they give.

use bevy_ecs::prelude::*;
use hylith_blocks::SupportLost;
use hylith_content::{BlockDrops, BlockRules, Content, ItemType};
use hylith_ecs::{Delta, Raised};
use hylith_items::{
    Inventory, MAX_STACKS, Section, Stack, holds_unknown_items, resend_section, roll_loot, scatter, stacks_of,
};
use hylith_play::actor::{self, Action};
use hylith_play::tell_column;
use hylith_protocol::packets::{BlockPosition, UpdateBlockDamage};
use hylith_server::Server;
use hylith_voxel::{Block, BlockId, BlockPos, Rotation};
use hylith_world::{Chunks, edit_block};
use rustc_hash::FxHashMap;

use super::placing::NEEDS_NO_SUPPORT;
use super::{cells, may_edit, origin, resend_block};

/// The seconds after the last hit at which a block begins to heal.
const HEAL_DELAY: f32 = 5.0;
/// The health that it then gains in a second.
const HEAL_RATE: f32 = 0.1;
/// The share of its power that a worn-out tool has.
const BROKEN_TOOL_SHARE: f32 = 0.25;
/// Powers such as 0.1 do not add up to exactly 1, so this much health counts as none.
const ROUNDING: f32 = 1e-4;

/// The blocks that have lost some of their health, which starts at 1. It is not saved.
#[derive(Resource, Default)]
pub(crate) struct DamagedBlocks(FxHashMap<BlockPos, BlockDamage>);

struct BlockDamage {
    /// Another block that takes its place starts whole.
    block: BlockId,
    health: f32,
    seconds_since_hit: f32,
}

/// One hit on the block that covers `pos`. Unless the block goes, the client is sent it again.
pub(crate) fn hit(world: &mut World, player: Entity, pos: BlockPos) {
    let content = world.resource::<Server>().content();
    let Some((origin, block)) = origin(world, pos) else { return resend_block(world, player, pos) };
    let is_creative = actor::is_creative(world, player);
    let is_allowed = actor::try_action(world, player, if is_creative { Action::Edit } else { Action::Dig })
        && may_edit(world, player, pos, |rules| rules.allow_block_breaking)
        && may_remove(world, &content, player, origin);
    let is_gone = if is_creative {
        is_allowed && remove(world, player, origin)
    } else {
        is_allowed && dig(world, &content, player, origin, block)
    };
    if !is_gone {
        for cell in cells(&content, origin, block.id, block.rotation) {
            resend_block(world, player, cell);
        }
        resend_section(world, player, Section::Hotbar);
    }
}

/// Hits a block in adventure mode, and tells whether that has broken it.
fn dig(world: &mut World, content: &Content, player: Entity, pos: BlockPos, block: Block) -> bool {
    let Some(gives) = damage(world, content, player, pos, block) else { return false };
    let rules = &content.block(block.id).rules;
    // Such a block gives itself back if a player placed it, which its support value shows.
    let gives_itself = rules.returns_itself && support(world, pos) == NEEDS_NO_SUPPORT;
    if !remove(world, player, pos) {
        return false;
    }
    let mut itself = BlockDrops::default();
    itself.quantity = 1;
    drop_yield(world, content, pos, rules, if gives_itself { &itself } else { gives });
    true
}

/// Takes health from a block and wears the tool. If that was the last of its health, it tells what the block gives.
fn damage<'a>(
    world: &mut World,
    content: &'a Content,
    player: Entity,
    pos: BlockPos,
    block: Block,
) -> Option<&'a BlockDrops> {
    let (kind, held) = (content.block(block.id), world.get::<Inventory>(player)?.held());
    let (item, is_broken) = (held.and_then(|stack| content.item(&stack.id)), held.is_some_and(Stack::is_broken));
    let (Some(breaking), Some(power)) = (&kind.rules.breaking, power(content, item, &kind.rules)) else {
        // A soft block, such as grass, goes at the first hit of anything but a weapon.
        let is_weapon = item.is_some_and(|item| item.is_weapon);
        return if is_weapon && !kind.rules.is_weapon_breakable { None } else { kind.rules.soft.as_ref() };
    };
    if let Some(item) = item
        && item.tool.is_some()
        && kind.rules.soft.is_none()
    {
        let special = item.wear_on_blocks.iter().find(|wear| wear.blocks.contains(&kind.name));
        world.get_mut::<Inventory>(player)?.held_mut()?.wear(special.map_or(item.wear, |wear| wear.loss));
    }
    let power = if is_broken { power * BROKEN_TOOL_SHARE } else { power };
    let damaged = &mut world.resource_mut::<DamagedBlocks>().into_inner().0;
    let before = damaged.remove(&pos).filter(|damage| damage.block == block.id).map_or(1.0, |damage| damage.health);
    let health = before - power;
    if health <= ROUNDING {
        return Some(&breaking.gives);
    }
    damaged.insert(pos, BlockDamage { block: block.id, health, seconds_since_hit: 0.0 });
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
pub(super) fn harvest(world: &mut World, player: Entity, pos: BlockPos, gives: &BlockDrops) -> bool {
    let content = world.resource::<Server>().content();
    let id = world.resource::<Chunks>().block(pos).unwrap_or_default().id;
    let is_gone = may_edit(world, player, pos, |rules| rules.allow_block_gathering)
        && may_remove(world, &content, player, pos)
        && remove(world, player, pos);
    if is_gone {
        let stacks = roll_yield(world, &content, &content.block(id).rules, gives);
        let Some(mut inventory) = world.get_mut::<Inventory>(player) else { return true };
        let left: Vec<_> = stacks.into_iter().filter_map(|stack| inventory.add(&content, stack)).collect();
        scatter(world, &left, pos.center());
    }
    is_gone
}

pub(crate) fn on_support_lost(world: &mut World, lost: &mut Raised<SupportLost>) {
    let content = world.resource::<Server>().content();
    let rules = &content.block(lost.block.id).rules;
    if let Some(gives) = &rules.unsupported {
        drop_yield(world, &content, lost.pos, rules, gives);
    }
}

pub(crate) fn heal(world: &mut World) {
    let (seconds, mut healed) = (world.resource::<Delta>().0.as_secs_f32(), Vec::new());
    world.resource_mut::<DamagedBlocks>().0.retain(|&pos, damage| {
        damage.seconds_since_hit += seconds;
        if damage.seconds_since_hit > HEAL_DELAY {
            let gain = (HEAL_RATE * seconds).min(1.0 - damage.health);
            damage.health += gain;
            healed.push((pos, damage.health, gain));
        }
        damage.health < 1.0 - f32::EPSILON
    });
    for (pos, health, gain) in healed {
        show_health(world, pos, health, gain);
    }
}

fn show_health(world: &mut World, pos @ BlockPos { x, y, z }: BlockPos, health: f32, delta: f32) {
    let update = UpdateBlockDamage { block_position: Some(BlockPosition { x, y, z }), damage: health, delta };
    tell_column(world, pos.chunk(), &update);
}

fn remove(world: &mut World, player: Entity, pos: BlockPos) -> bool {
    world.resource_mut::<DamagedBlocks>().0.remove(&pos);
    edit_block(world, Some(player), pos, BlockId::EMPTY, Rotation::NONE).is_ok()
}

fn may_remove(world: &mut World, content: &Content, player: Entity, pos: BlockPos) -> bool {
    let is_kept = holds_unknown_items(world, content, pos);
    if is_kept {
        actor::tell_error(world, player, "That block holds items that this server cannot hand out, so it stays.");
    }
    !is_kept
}

fn support(world: &World, pos: BlockPos) -> u8 {
    world.resource::<Chunks>().column(pos.chunk()).map_or(0, |column| column.section(pos.y >> 5).support(pos.cell()))
}

fn drop_yield(world: &mut World, content: &Content, pos: BlockPos, block: &BlockRules, gives: &BlockDrops) {
    let stacks = roll_yield(world, content, block, gives);
    scatter(world, &stacks, pos.center().with_y(pos.y.into()));
}

/// The stacks that a block gives. A yield that names neither an item nor a list gives the block's own item.
fn roll_yield(world: &mut World, content: &Content, block: &BlockRules, gives: &BlockDrops) -> Vec<Stack> {
    let item = if gives.item.is_none() && gives.list.is_none() { &block.item } else { &gives.item };
    let mut stacks = item.as_ref().map(|item| stacks_of(content, item, gives.quantity)).unwrap_or_default();
    for list in gives.list.iter().cycle().take(gives.quantity as usize) {
        stacks.extend(roll_loot(world, content, list));
    }
    stacks.truncate(MAX_STACKS);
    stacks
}
