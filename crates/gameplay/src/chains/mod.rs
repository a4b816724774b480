//! Interaction chains: every click, the use key, and a change of hotbar slot.
//!
//! The client runs a chain itself and reports its steps. Nothing is interpreted here. A step that places, breaks or
//! hits is acted on once, and every update is either acknowledged or cancelled, since a client waits for one of the two.

mod operations;

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use hylith_protocol::packets::*;
use hylith_server::Server;
use hylith_voxel::{BlockPos, Rotation};
use hylith_world::Chunks;
use operations::Operation;
pub(crate) use operations::Operations;
use rustc_hash::FxHashSet;

use crate::actor::{self, Deed};
use crate::blocks::{self, breaking, placing};
use crate::combat::melee;
use crate::items::shown;
use crate::{Inventory, Section};

/// How many of a player's chains are remembered, and how many forks and deeds of each. A drag places 512 blocks.
const MOST_CHAINS: usize = 32;
const MOST_DEEDS: usize = 2048;
/// The most steps in one update, and the most updates and forks that are acted on in one packet.
const MOST_STEPS: usize = 256;
const MOST_UPDATES: usize = 1024;
/// The most entities that one step hits.
const MOST_VICTIMS: usize = 16;
const NO_ROOT: i32 = i32::MIN;

/// A player's latest chains, oldest first.
#[derive(Component, Default)]
pub(crate) struct Chains(VecDeque<Chain>);

struct Chain {
    id: i32,
    kind: InteractionType,
    root: i32,
    /// The block that was aimed at when it began.
    aim: Option<BlockPos>,
    /// Its steps count. Those of a builder tool do not, since the tool has packets of its own.
    has_effect: bool,
    is_open: bool,
    done: FxHashSet<(Vec<(i32, i32)>, Done)>,
}

/// Something that happens once in a chain or in a fork of it.
#[derive(PartialEq, Eq, Hash)]
enum Done {
    Greeting,
    Step(i32),
    Hit(i32, i32),
    /// A block was hit by a step that may or may not have been meant to.
    Guess(BlockPos),
}

pub(crate) fn on_chains(world: &mut World, player: Entity, packet: &SyncInteractionChains) {
    let mut pending: Vec<_> = packet.updates.iter().rev().map(|update| (update, update.chain_id)).collect();
    let (Some(link), mut count) = (actor::link(world, player), 0) else { return };
    while let Some((update, chain_id)) = pending.pop() {
        pending.extend(update.new_forks.iter().flatten().rev().map(|fork| (fork, chain_id)));
        count += 1;
        // The chain is taken out while it is acted on, since that needs the whole world.
        let known = world.get_mut::<Chains>(player).and_then(|mut chains| {
            let at = chains.0.iter().position(|chain| chain.id == chain_id)?;
            chains.0.remove(at)
        });
        let mut chain = known.unwrap_or_else(|| begin(world, player, chain_id, update));
        chain.is_open &= actor::is_active(world, player)
            && count <= MOST_UPDATES
            && chain.done.len() < MOST_DEEDS
            && steps(update).count() <= MOST_STEPS;
        if chain.is_open {
            link.send(&SyncInteractionChains { updates: chain.follow(world, player, update) });
        } else {
            link.send(&CancelInteractionChain { chain_id, forked_id: update.forked_id.clone() });
            let shown = steps(update).take(MOST_STEPS).filter_map(|step| step.block_position);
            shown.for_each(|pos| blocks::correct(world, player, position(pos)));
            shown::resend(world, player, Section::Hotbar);
        }
        if let Some(mut chains) = world.get_mut::<Chains>(player) {
            if chains.0.len() == MOST_CHAINS {
                chains.0.pop_front();
            }
            chains.0.push_back(chain);
        }
    }
}

/// Cancels all that a player has under way.
pub(crate) fn cancel_all(world: &mut World, player: Entity) {
    let Some((link, mut chains)) = actor::link(world, player).zip(world.get_mut::<Chains>(player)) else { return };
    for chain in chains.0.iter_mut().filter(|chain| chain.is_open) {
        chain.is_open = false;
        link.send(&CancelInteractionChain { chain_id: chain.id, forked_id: None });
    }
}

/// Judges the first update of a chain, and does what needs no step.
fn begin(world: &mut World, player: Entity, id: i32, update: &SyncInteractionChain) -> Chain {
    let (server, kind) = (world.resource::<Server>(), update.interaction_type);
    let (content, operations) = (server.content(), server.shared::<Operations>().unwrap_or_default());
    let inventory = world.get::<Inventory>(player);
    let held = inventory.and_then(Inventory::held).and_then(|stack| content.item(&stack.id));
    let name = held.map(|item| item.name.as_str());
    let claimed = [&update.item_in_hand_id, &update.tools_item_id]
        .map(|id| id.as_deref().filter(|id| !["", "Empty"].contains(id)));
    let is_in_step = inventory.and_then(|inventory| inventory.active_slot(Section::Hotbar)).map(i32::from)
        == Some(update.active_hotbar_slot)
        && (claimed[0] == name || name.is_some() && claimed[1] == name);
    let is_tool = held.is_some_and(|item| item.is_builder_tool);
    let is_handled = match kind {
        InteractionType::Primary | InteractionType::Use | InteractionType::SwapFrom => true,
        InteractionType::Secondary => is_tool || held.is_some_and(|item| item.block.is_some()),
        _ => false,
    };
    let root = operations.root(name, kind).filter(|_| is_handled && is_in_step && actor::is_active(world, player));
    let data = update.data.as_ref().filter(|_| update.initial && update.forked_id.is_none() && id > 0);
    let aim = data.and_then(|data| data.block_position).map(position);
    if data.is_some() {
        shown::note_active(world, player, Section::Hotbar, update.active_hotbar_slot);
    }
    let is_open = match (root.and(data), kind) {
        (None, _) => false,
        (Some(data), InteractionType::SwapFrom) => swap(world, player, data.target_slot),
        (Some(_), InteractionType::Use) => {
            aim.is_some_and(|pos| actor::may(world, player, Deed::Use) && blocks::use_block(world, player, pos))
        }
        (Some(_), _) => true,
    };
    if let Some(data) = data.filter(|_| kind == InteractionType::SwapFrom) {
        shown::note_active(world, player, Section::Hotbar, data.target_slot);
    }
    Chain { id, kind, root: root.unwrap_or(NO_ROOT), aim, has_effect: !is_tool, is_open, done: FxHashSet::default() }
}

fn swap(world: &mut World, player: Entity, slot: i32) -> bool {
    let Some(mut inventory) = world.get_mut::<Inventory>(player) else { return false };
    let slot = u16::try_from(slot).ok().filter(|&slot| slot < inventory[Section::Hotbar].capacity());
    slot.inspect(|&slot| inventory.set_active_slot(Section::Hotbar, Some(slot))).is_some()
}

impl Chain {
    /// Acts on the new steps of an update, and gives its acknowledgement.
    fn follow(
        &mut self,
        world: &mut World,
        player: Entity,
        update: &SyncInteractionChain,
    ) -> Vec<SyncInteractionChain> {
        let ids = std::iter::successors(update.forked_id.as_ref(), |id| id.forked_id.as_deref());
        let fork: Vec<_> = ids.map(|id| (id.entry_index, id.sub_index)).collect();
        let mut echo = update.interaction_data.clone();
        for (number, step) in (update.operation_base_index..i32::MAX).zip(echo.iter_mut().flatten()) {
            let Some(step) = step else { continue };
            if self.has_effect && matches!(step.state, InteractionState::Finished | InteractionState::NotFinished) {
                self.act(world, player, &fork, number, step);
            }
            step.state = InteractionState::Finished;
        }
        let reply = SyncInteractionChain {
            chain_id: self.id,
            forked_id: update.forked_id.clone(),
            interaction_type: update.interaction_type,
            override_root_interaction: NO_ROOT,
            operation_base_index: update.operation_base_index,
            state: InteractionState::Finished,
            ..SyncInteractionChain::default()
        };
        let own_root = steps(update).next().filter(|_| !fork.is_empty()).map(|step| step.root_interaction);
        let greeting = self.done.insert((fork, Done::Greeting)).then(|| SyncInteractionChain {
            initial: true,
            override_root_interaction: own_root.unwrap_or(self.root),
            operation_base_index: 0,
            data: update.data.clone(),
            state: InteractionState::NotFinished,
            ..reply.clone()
        });
        greeting.into_iter().chain([SyncInteractionChain { interaction_data: echo, ..reply }]).collect()
    }

    fn act(
        &mut self,
        world: &mut World,
        player: Entity,
        fork: &[(i32, i32)],
        number: i32,
        step: &mut InteractionSyncData,
    ) {
        let operations = world.resource::<Server>().shared::<Operations>().unwrap_or_default();
        let (operation, at) =
            (operations.at(step.root_interaction, step.operation_counter), step.block_position.map(position));
        let mut is_new = |fork: &[_], what| self.done.insert((fork.to_vec(), what));
        match (self.kind, at, step.block_rotation) {
            (InteractionType::Secondary, Some(pos), Some(turns)) => {
                if is_new(fork, Done::Step(number)) {
                    let [yaw, pitch, roll] =
                        [turns.rotation_yaw, turns.rotation_pitch, turns.rotation_roll].map(|turn| turn as u8);
                    placing::place(world, player, pos, step.placed_block_id, Rotation::new(yaw, pitch, roll));
                }
                let placed = world.resource::<Chunks>().block(pos).unwrap_or_default();
                let turn = |quarters: u8| hylith_protocol::packets::Rotation::ALL[usize::from(quarters)];
                step.placed_block_id = placed.id.0 as i32;
                step.block_rotation = Some(BlockRotation {
                    rotation_yaw: turn(placed.rotation.yaw()),
                    rotation_pitch: turn(placed.rotation.pitch()),
                    rotation_roll: turn(placed.rotation.roll()),
                });
            }
            (InteractionType::Primary, ..) if let Some(hits @ [_, ..]) = step.hit_entities.as_deref() => {
                let hits = hits.iter().take(MOST_VICTIMS).map(|hit| hit.network_id);
                let victims: Vec<_> = hits.filter(|&id| is_new(fork, Done::Hit(number, id))).collect();
                if !victims.is_empty() && actor::may(world, player, Deed::Swing) {
                    victims.into_iter().for_each(|id| _ = melee::attack(world, player, id));
                }
            }
            (InteractionType::Primary, ..) => {
                // A step that has not finished may be waiting to learn its block.
                let aim = self.aim.filter(|_| step.state == InteractionState::Finished);
                let target = match operation {
                    Operation::Break => at.or(aim).filter(|_| is_new(fork, Done::Step(number))),
                    Operation::Unknown => at.filter(|&pos| is_new(&[], Done::Guess(pos))),
                    Operation::Other => None,
                };
                target.into_iter().for_each(|pos| breaking::hit(world, player, pos));
            }
            _ => {}
        }
    }
}

fn steps(update: &SyncInteractionChain) -> impl Iterator<Item = &InteractionSyncData> {
    update.interaction_data.iter().flatten().flatten()
}

fn position(BlockPosition { x, y, z }: BlockPosition) -> BlockPos {
    BlockPos::new(x, y, z)
}
