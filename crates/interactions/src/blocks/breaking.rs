//! Hitting, breaking and harvesting blocks, and what they give.

use bevy_ecs::prelude::*;
use hylith_blocks::SupportLost;
use hylith_content::{Action, BlockDrops, BlockRules, BlockType, Content, Explosion, ItemType, ToolSpec};
use hylith_ecs::{Cancellable, Delta, GameEvent, Raised, Store};
use hylith_items::{
    MAX_STACKS, Section, Stack, give, holds_unknown_items, resend_section, roll_loot, scatter, stacks_of,
};
use hylith_play::{actor, tell_column};
use hylith_protocol::packets::{BlockPosition, BreakBlockInteraction, UpdateBlockDamage};
use hylith_server::Server;
use hylith_voxel::{Block, BlockId, BlockPos, Rotation};
use hylith_world::{Chunks, WorldRng, WorldSettings, edit_block};
use rustc_hash::FxHashMap;

use super::placing::NEEDS_NO_SUPPORT;
use super::{cells, may_edit, resend_block, set_state};
use crate::Step;

/// The seconds after the last hit at which a block begins to heal.
const HEAL_DELAY: f32 = 5.0;
/// The health that it then gains in a second.
const HEAL_RATE: f32 = 0.1;
/// Powers such as 0.1 do not add up to exactly 1, so this much health counts as none.
const ROUNDING: f32 = 1e-4;

/// A block is about to be hit, whether or not that breaks it. If a handler cancels, the block does not crack and the
/// tool does not wear.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DamageBlock {
    /// The player or the NPC.
    pub by: Entity,
    /// The block's origin.
    pub pos: BlockPos,
    /// The block.
    pub block: Block,
}

impl GameEvent for DamageBlock {
    fn entity(&self) -> Option<Entity> {
        Some(self.by)
    }
}

impl Cancellable for DamageBlock {}

/// The blocks that have lost some of their health, which starts at 1. It is not saved.
#[derive(Resource, Default)]
pub(crate) struct DamagedBlocks(FxHashMap<BlockPos, BlockDamage>);

struct BlockDamage {
    /// Another block that takes its place starts whole.
    block: BlockId,
    health: f32,
    seconds_since_hit: f32,
}

/// One hit on the target block, or its harvest. Unless the block goes, the client is sent it again.
pub(crate) fn run(world: &mut World, step: &mut Step<'_>, sent: &BreakBlockInteraction) -> bool {
    let (content, owner) = (step.content, step.context.owner);
    let Some(target @ (pos, block)) = step.visible_block(world) else {
        if let Some(cell) = step.aimed_cell(world) {
            resend_block(world, owner, cell);
        }
        return false;
    };
    let has_worked = if sent.harvest { harvest(world, step, target) } else { hit(world, step, target, sent.soft_only) };
    if world.resource::<Chunks>().block(pos) == Some(block) {
        for cell in cells(content, pos, block.id, block.rotation) {
            resend_block(world, owner, cell);
        }
        resend_section(world, owner, Section::Hotbar);
    }
    step.record_cell(world, pos);
    has_worked
}

/// Tells whether the hit was allowed, even if it has done nothing.
fn hit(world: &mut World, step: &Step<'_>, (pos, block): (BlockPos, Block), soft_only: bool) -> bool {
    let (content, owner) = (step.content, step.context.owner);
    let (kind, item) = (content.block(block.id), step.context.held_item(content));
    // A builder tool has packets of its own for what it does.
    let is_allowed = !item.is_some_and(|item| item.is_builder_tool)
        && (!soft_only || kind.rules.soft.is_some())
        && may_edit(world, owner, pos, |rules| rules.allow_block_breaking)
        && may_remove(world, content, owner, pos)
        && !world.raise(DamageBlock { by: owner, pos, block }).is_cancelled();
    if !is_allowed {
        return false;
    }
    if actor::is_creative(world, owner) {
        return remove(world, owner, pos);
    }
    if let Action::BreakBlock { tool, match_tool } = &step.interaction.action {
        // Some tools take something from a block, as shears do, and may leave it in another state.
        if let Some(special) = kind.rules.tools.iter().find(|special| Some(&special.tool) == tool.as_ref()) {
            let is_done = match &special.state {
                Some(state) => {
                    kind.state_name() != state && step.block(world).is_some() && set_state(world, pos, state)
                }
                None => remove(world, owner, pos),
            };
            if is_done {
                step.wear_held(world, item.map_or(0.0, |item| item.wear));
                drop_yield(world, content, pos, &kind.rules, &special.gives);
            }
            return is_done;
        }
        if *match_tool {
            return false;
        }
    }
    dig(world, step, pos, block);
    true
}

/// Takes health from a block, and breaks it if that was the last. The tool wears, unless the breaking is refused.
fn dig(world: &mut World, step: &Step<'_>, pos: BlockPos, block: Block) {
    let (content, owner, id) = (step.content, step.context.owner, block.id);
    let (kind, item) = (content.block(id), step.context.held_item(content));
    let is_weapon = item.is_some_and(|item| item.is_weapon);
    let power = if is_weapon { None } else { power(content, item.and_then(|item| item.tool.as_deref()), &kind.rules) };
    let (Some(breaking), Some(mut power)) = (&kind.rules.breaking, power) else {
        // A soft block, such as grass, goes at the first hit of anything but a weapon.
        if kind.rules.soft.is_some() && (!is_weapon || kind.rules.is_weapon_breakable) {
            break_block(world, content, owner, (pos, block), kind.rules.soft.as_ref());
        }
        return;
    };
    if step.context.held_stack(world).is_some_and(Stack::is_broken) {
        power *= 1.0 - content.gameplay(&world.resource::<WorldSettings>().gameplay).survival.broken_tool_penalty;
    }
    if take_health(world, pos, id, power) && !break_block(world, content, owner, (pos, block), Some(&breaking.gives)) {
        return;
    }
    if let Some(item) = item.filter(|item| item.tool.is_some() && kind.rules.soft.is_none()) {
        step.wear_held(world, wear_on(content, item, id, kind));
    }
}

/// What one hit takes, if the tool, or without one the bare hand, can work on the block at all.
fn power(content: &Content, tool: Option<&[ToolSpec]>, block: &BlockRules) -> Option<f32> {
    let breaking = block.breaking.as_ref()?;
    let spec = match tool {
        Some(specs) => specs.iter().find(|spec| spec.gather_type == breaking.gather_type),
        None => content.unarmed_gathering(&breaking.gather_type),
    };
    spec.filter(|spec| spec.quality >= breaking.quality).map(|spec| spec.power)
}

/// The durability that a tool loses by one hit on a block.
fn wear_on(content: &Content, tool: &ItemType, id: BlockId, block: &BlockType) -> f64 {
    let is_in_set = |name: &String| content.block_sets().get(name).is_ok_and(|set| set.contains(id));
    let mut special = tool.wear_on_blocks.iter();
    special
        .find(|wear| wear.blocks.contains(&block.name) || wear.block_sets.iter().any(is_in_set))
        .map_or(tool.wear, |wear| wear.loss)
}

/// Tells whether that was the last of the block's health.
fn take_health(world: &mut World, pos: BlockPos, block: BlockId, power: f32) -> bool {
    let damaged = &mut world.resource_mut::<DamagedBlocks>().into_inner().0;
    let health =
        damaged.remove(&pos).filter(|damage| damage.block == block).map_or(1.0, |damage| damage.health) - power;
    if health > ROUNDING {
        damaged.insert(pos, BlockDamage { block, health, seconds_since_hit: 0.0 });
        show_health(world, pos, health, -power);
    }
    health <= ROUNDING
}

/// Removes a block and drops what it gives, and tells whether it has gone.
pub(super) fn break_block(
    world: &mut World,
    content: &Content,
    by: Entity,
    (pos, block): (BlockPos, Block),
    gives: Option<&BlockDrops>,
) -> bool {
    let rules = &content.block(block.id).rules;
    // Such a block gives itself back if a player placed it, which its support value shows.
    let gives_itself = rules.returns_itself && support(world, pos) == NEEDS_NO_SUPPORT;
    if !remove(world, by, pos) {
        // Clients have been shown its cracks.
        show_health(world, pos, 1.0, 0.0);
        return false;
    }
    let mut itself = BlockDrops::default();
    itself.quantity = 1;
    if let Some(gives) = gives {
        drop_yield(world, content, pos, rules, if gives_itself { &itself } else { gives });
    }
    true
}

/// Removes a block that is used, and hands what it gives straight to the user.
fn harvest(world: &mut World, step: &Step<'_>, (pos, block): (BlockPos, Block)) -> bool {
    let (content, owner) = (step.content, step.context.owner);
    let is_gone = content.block(block.id).rules.harvest.is_some()
        && may_edit(world, owner, pos, |rules| rules.allow_block_gathering)
        && may_remove(world, content, owner, pos)
        && remove(world, owner, pos);
    if is_gone {
        let stacks = harvest_yield(world, content, block.id);
        give(world, owner, stacks);
    }
    is_gone
}

/// Rolls what a block gives when it is harvested.
pub fn harvest_yield(world: &mut World, content: &Content, block: BlockId) -> Vec<Stack> {
    let rules = &content.block(block).rules;
    rules.harvest.as_ref().map(|gives| roll_yield(world, content, rules, gives)).unwrap_or_default()
}

/// Removes the target block at once. It drops nothing but what it held.
pub(crate) fn destroy(world: &mut World, step: &mut Step<'_>) -> bool {
    let (owner, Some((pos, _))) = (step.context.owner, step.visible_block(world)) else { return false };
    may_edit(world, owner, pos, |rules| rules.allow_block_breaking)
        && may_remove(world, step.content, owner, pos)
        && remove(world, owner, pos)
}

/// The hit of an explosion, whose `strength` there is from 0 to 1.
pub(crate) fn blast(
    world: &mut World,
    content: &Content,
    owner: Entity,
    (pos, block): (BlockPos, Block),
    explosion: &Explosion,
    strength: f32,
) {
    if !may_edit(world, owner, pos, |rules| rules.allow_block_breaking) || holds_unknown_items(world, content, pos) {
        return;
    }
    let rules = &content.block(block.id).rules;
    let gives = match (&rules.breaking, power(content, explosion.tool.as_deref(), rules)) {
        (Some(breaking), Some(power)) => take_health(world, pos, block.id, power * strength).then_some(&breaking.gives),
        _ => rules.soft.as_ref(),
    };
    if gives.is_some() {
        let drops = world.resource_mut::<WorldRng>().0.f64() < explosion.block_drop_chance;
        break_block(world, content, owner, (pos, block), if drops { gives } else { None });
    }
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

pub(super) fn may_remove(world: &mut World, content: &Content, player: Entity, pos: BlockPos) -> bool {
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
