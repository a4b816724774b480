//! Interaction chains: every click, the use key, and a change of hotbar slot.
//!
//! The client runs a chain itself and reports its steps. Nothing is interpreted here. A step that places, breaks or
//! hits is acted on once, and every update is either acknowledged or cancelled, since a client waits for one of the two.

mod operations;

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use hylith_combat::Death;
use hylith_ecs::Raised;
use hylith_items::{Inventory, Section, note_active_slot, resend_section};
use hylith_play::actor::{self, Action};
use hylith_protocol::packets::*;
use hylith_server::Server;
use hylith_voxel::{BlockPos, Rotation};
use hylith_world::Chunks;
use operations::Operation;
pub(crate) use operations::Operations;
use rustc_hash::FxHashSet;

use crate::blocks::{self, breaking, placing};
use crate::melee;

/// How many of a player's chains are remembered.
const MAX_CHAINS: usize = 32;
/// How many forks, steps and hits of one chain are acted on. A drag places 512 blocks.
const MAX_HANDLED: usize = 2048;
/// The most steps in one update.
const MAX_STEPS: usize = 256;
/// The most updates and forks that are acted on in one packet.
const MAX_UPDATES: usize = 1024;
/// The most entities that one step hits.
const MAX_VICTIMS: usize = 16;
/// The index that stands for no root interaction.
const NO_ROOT: i32 = i32::MIN;

/// The way from a chain to one of its forks, as an entry index and a sub-index for each level. The chain's own is empty.
type ForkPath = Vec<(i32, i32)>;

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
    /// It has not been refused or cancelled.
    is_open: bool,
    /// A client reports a step several times, and it must count once.
    handled: FxHashSet<(ForkPath, Handled)>,
}

/// Something that happens once in a chain or in a fork of it.
#[derive(PartialEq, Eq, Hash)]
enum Handled {
    /// The server's own first update, which the client needs before any other.
    Start,
    /// The step with this number has placed or broken a block.
    Step(i32),
    /// The step with the first number has hit the entity whose network id is the second.
    Hit(i32, i32),
    /// A block was hit by a step whose operation is not known, and that may or may not have been meant to.
    GuessedBlock(BlockPos),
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
        chain.is_open &= actor::can_act(world, player)
            && count <= MAX_UPDATES
            && chain.handled.len() < MAX_HANDLED
            && steps(update).count() <= MAX_STEPS;
        if chain.is_open {
            link.send(&SyncInteractionChains { updates: chain.apply(world, player, update) });
        } else {
            link.send(&CancelInteractionChain { chain_id, forked_id: update.forked_id.clone() });
            let shown = steps(update).take(MAX_STEPS).filter_map(|step| step.block_position);
            for pos in shown {
                blocks::resend_block(world, player, position(pos));
            }
            resend_section(world, player, Section::Hotbar);
        }
        if let Some(mut chains) = world.get_mut::<Chains>(player) {
            if chains.0.len() == MAX_CHAINS {
                chains.0.pop_front();
            }
            chains.0.push_back(chain);
        }
    }
}

/// Cancels all that a player has under way.
pub(crate) fn on_death(world: &mut World, death: &mut Raised<Death>) {
    let (Some(link), Some(mut chains)) = (actor::link(world, death.victim), world.get_mut::<Chains>(death.victim))
    else {
        return;
    };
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
    let (name, is_tool) = (held.map(|item| item.name.as_str()), held.is_some_and(|item| item.is_builder_tool));
    let is_supported = match kind {
        InteractionType::Primary | InteractionType::Use | InteractionType::SwapFrom => true,
        InteractionType::Secondary => is_tool || held.is_some_and(|item| item.block.is_some()),
        _ => false,
    };
    let may_start = is_supported
        && inventory.is_some_and(|inventory| agrees_about_the_hand(update, inventory, name))
        && actor::can_act(world, player);
    let root = if may_start { operations.root(name, kind) } else { None };
    let (has_effect, handled) = (!is_tool, FxHashSet::default());
    let mut chain = Chain { id, kind, root: root.unwrap_or(NO_ROOT), aim: None, has_effect, is_open: false, handled };

    // Anything else is a late update of a chain that has been forgotten, or claims an id that is the server's to give.
    let is_start = update.initial && update.forked_id.is_none() && id > 0;
    let (true, Some(data)) = (is_start, &update.data) else { return chain };
    chain.aim = data.block_position.map(position);
    let clients_slot = if kind == InteractionType::SwapFrom { data.target_slot } else { update.active_hotbar_slot };
    note_active_slot(world, player, Section::Hotbar, clients_slot);
    chain.is_open = match kind {
        _ if root.is_none() => false,
        InteractionType::SwapFrom => select_hotbar_slot(world, player, data.target_slot),
        InteractionType::Use => chain
            .aim
            .is_some_and(|pos| actor::try_action(world, player, Action::Use) && blocks::use_block(world, player, pos)),
        _ => true,
    };
    chain
}

/// Whether the client believes the same slot to be active, and the item `held` to be in hand.
fn agrees_about_the_hand(update: &SyncInteractionChain, inventory: &Inventory, held: Option<&str>) -> bool {
    let [in_hand, in_tools] = [&update.item_in_hand_id, &update.tools_item_id]
        .map(|id| id.as_deref().filter(|id| !["", "Empty"].contains(id)));
    inventory.active_slot(Section::Hotbar).map(i32::from) == Some(update.active_hotbar_slot)
        && (in_hand == held || held.is_some() && in_tools == held)
}

/// Tells whether there is such a slot.
fn select_hotbar_slot(world: &mut World, player: Entity, slot: i32) -> bool {
    let (Some(mut inventory), Ok(slot)) = (world.get_mut::<Inventory>(player), u16::try_from(slot)) else {
        return false;
    };
    let exists = slot < inventory[Section::Hotbar].capacity();
    if exists {
        inventory.set_active_slot(Section::Hotbar, Some(slot));
    }
    exists
}

impl Chain {
    /// Acts on the new steps of an update, and gives its acknowledgement.
    fn apply(&mut self, world: &mut World, player: Entity, update: &SyncInteractionChain) -> Vec<SyncInteractionChain> {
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
        // A fork runs a root of its own, which its steps name.
        let own_root = if fork.is_empty() { None } else { steps(update).next().map(|step| step.root_interaction) };
        let start = self.handled.insert((fork, Handled::Start)).then(|| SyncInteractionChain {
            initial: true,
            override_root_interaction: own_root.unwrap_or(self.root),
            operation_base_index: 0,
            data: update.data.clone(),
            state: InteractionState::NotFinished,
            ..reply.clone()
        });
        start.into_iter().chain([SyncInteractionChain { interaction_data: echo, ..reply }]).collect()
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
        let mut is_new = |fork: &[_], what| self.handled.insert((fork.to_vec(), what));
        match (self.kind, at, step.block_rotation) {
            (InteractionType::Secondary, Some(pos), Some(turns)) => {
                if is_new(fork, Handled::Step(number)) {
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
                let hits = hits.iter().take(MAX_VICTIMS).map(|hit| hit.network_id);
                let victims: Vec<_> = hits.filter(|&id| is_new(fork, Handled::Hit(number, id))).collect();
                if !victims.is_empty() && actor::try_action(world, player, Action::Swing) {
                    for victim in victims {
                        melee::attack(world, player, victim);
                    }
                }
            }
            (InteractionType::Primary, ..) => {
                // A step that has not finished may be waiting to learn its block.
                let aim = if step.state == InteractionState::Finished { self.aim } else { None };
                let target = match (operation, at.or(aim), at) {
                    (Operation::Break, Some(pos), _) if is_new(fork, Handled::Step(number)) => pos,
                    (Operation::Unknown, _, Some(pos)) if is_new(&[], Handled::GuessedBlock(pos)) => pos,
                    _ => return,
                };
                breaking::hit(world, player, target);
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
