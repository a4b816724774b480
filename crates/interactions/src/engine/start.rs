//! Starting chains: the client's, which may have to wait or be refused, and the server's own.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::{DVec3, Vec3};
use hylith_content::{Content, Root};
use hylith_items::{Inventory, Section, note_active_slot, resend_section};
use hylith_play::{Player, actor};
use hylith_protocol::packets::*;
use hylith_server::Session;
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Entities};

use super::chain::{Chain, MAX_CARRY};
use super::context::Variables;
use super::runner::{Runner, Turn};
use super::{Context, Held, cooldowns, rules};
use crate::projectile::{self, Claim};
use crate::{EntityInteractions, blocks, types};

/// The most chains that one entity has at once, without their forks.
const MAX_CHAINS: usize = 256;

/// A chain for the server to start, with [`start_chain`](super::start_chain).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChainStart {
    /// Its type.
    pub kind: InteractionType,
    /// The index of its root, from `Content::interactions`.
    pub root: i32,
    /// The entity that acts, if that is not the owner.
    pub user: Option<Entity>,
    /// The entity that is acted on.
    pub target: Option<Entity>,
    /// The cell that is acted on.
    pub block: Option<BlockPos>,
    /// Where something was hit.
    pub hit_location: Option<DVec3>,
    /// For how many seconds an entity without a client holds a charge or a guard.
    pub charge_seconds: f32,
    /// The root for each variable, in the place of the held item's.
    pub variables: Option<Arc<[(String, i32)]>>,
    /// The armour slot of an `Equipped` chain.
    pub(crate) armor_slot: Option<u16>,
}

/// A start of the client's that has not been accepted yet.
pub(super) struct WaitingStart {
    pub(super) update: SyncInteractionChain,
    /// The updates for the same chain that have come since.
    pub(super) later: Vec<SyncInteractionChain>,
    pub(super) arrived_at: f64,
}

/// Why a client's chain does not start now.
enum Refusal {
    Wait,
    Cancel,
}

impl ChainStart {
    /// A chain without a target.
    pub fn new(kind: InteractionType, root: i32) -> Self {
        let (user, target, block, hit_location, variables, armor_slot) = Default::default();
        Self { kind, root, user, target, block, hit_location, charge_seconds: 0.0, variables, armor_slot }
    }
}

impl WaitingStart {
    pub(super) fn has_proxy(&self) -> bool {
        self.update.data.as_ref().is_some_and(|data| !data.proxy_id.is_nil())
    }

    /// Cancels it, and undoes what the client may have shown of it.
    fn refuse(&self, world: &mut World, turn: &mut Turn<'_>) {
        turn.outbox.cancel(self.update.chain_id, None);
        let records = [&self.update].into_iter().chain(&self.later).flat_map(|update| &update.interaction_data);
        let shown = records.flatten().flatten().filter_map(|record| record.block_position);
        for pos in self.update.data.iter().filter_map(|data| data.block_position).chain(shown).take(8) {
            blocks::resend_block(world, turn.owner, blocks::position(pos));
        }
        resend_section(world, turn.owner, Section::Hotbar);
    }
}

impl Runner {
    pub(super) fn start_own(&mut self, world: &mut World, start: ChainStart, turn: &mut Turn<'_>) {
        use InteractionType::*;
        let (content, kind) = (turn.content, start.kind);
        let Some(root) = content.interactions().root(start.root).filter(|root| !root.operations.is_empty()) else {
            return;
        };
        let mut context = match (start.armor_slot, world.get::<Inventory>(turn.owner)) {
            (Some(slot), Some(inventory)) => {
                Context::new(kind, turn.owner, Some(super::Held::at(inventory, Section::Armor, slot)))
            }
            _ => Context::for_owner(world, content, kind, turn.owner),
        };
        context.user = start.user.unwrap_or(turn.owner);
        (context.target, context.block, context.hit_location) = (start.target, start.block, start.hit_location);
        context.charge_seconds = start.charge_seconds;
        context.source = projectile::source_of_hit(world, context.user);
        if let Some(variables) = start.variables {
            context.variables = Variables::Given(variables);
        }

        let cooldown = cooldowns::of_root(root, game_mode(world, turn.owner), kind);
        let follows_rules = matches!(kind, Held | HeldOffhand | Equipped);
        if self.chains.len() >= MAX_CHAINS
            || self.memory.cooldowns.is_holding_back(cooldown.cooldown_id.as_deref().unwrap_or_default(), turn.now)
            || follows_rules && !rules::make_way(&mut self.chains, root, &context, &mut turn.outbox)
        {
            return;
        }
        if !cooldown.skip_cooldown_reset && cooldown.cooldown > 0.0 {
            self.memory.cooldowns.trigger(&cooldown, turn.now);
        }
        let is_always_shared = kind == EntityStatEffect || context.user != turn.owner;
        let is_with_client = world.get::<Session>(turn.owner).is_some() && (root.needs_client || is_always_shared);
        self.last_server_id = self.last_server_id.checked_sub(1).unwrap_or(-1);
        let data = context.data(world);
        let chain = Chain::new(self.last_server_id, start.root, context, data, is_with_client, turn.now, content);
        self.add(chain, turn);
    }

    /// Starts each waiting chain that can start. One that cannot holds back the later ones, apart from projectiles'.
    pub(super) fn start_waiting(&mut self, world: &mut World, turn: &mut Turn<'_>) {
        let (mut is_held_back, mut still_waiting) = (false, Vec::new());
        while let Some(start) = self.waiting.pop_front() {
            // A projectile's start has half the time.
            let waited = (turn.now - start.arrived_at) * if start.has_proxy() { 2.0 } else { 1.0 };
            let outcome = if is_held_back && !start.has_proxy() {
                Err(Refusal::Wait)
            } else {
                self.try_start(world, &start, turn)
            };
            match outcome {
                Ok(mut chain) => {
                    is_held_back |= !start.has_proxy();
                    for update in [start.update].into_iter().chain(start.later) {
                        chain.receive(update, turn);
                    }
                    // It must run before the next start is judged, which may depend on what it does.
                    self.add(chain, turn);
                }
                Err(Refusal::Wait) if !turn.is_timed_out(world, waited) => {
                    is_held_back |= !start.has_proxy();
                    still_waiting.push(start);
                }
                Err(_) => start.refuse(world, turn),
            }
        }
        self.waiting.extend(still_waiting);
    }

    fn add(&mut self, chain: Chain, turn: &mut Turn<'_>) {
        self.chains.push(chain);
        turn.outbox.counts.started += 1;
        turn.chain_count += 1;
        turn.needs_another_pass = true;
    }

    fn try_start(&mut self, world: &mut World, start: &WaitingStart, turn: &mut Turn<'_>) -> Result<Chain, Refusal> {
        let (content, owner, update) = (turn.content, turn.owner, &start.update);
        let (kind, data) = (update.interaction_type, update.data.as_ref().ok_or(Refusal::Cancel)?);
        if !actor::can_act(world, owner) {
            return Err(Refusal::Cancel);
        }
        if self.chains.len() >= MAX_CHAINS {
            return Err(Refusal::Wait);
        }
        let mut context = Context::for_owner(world, content, kind, owner);
        let root_index = if start.has_proxy() {
            match projectile::check_claim(world, data, &mut context) {
                Claim::Valid { root } => root,
                Claim::NotYet => return Err(Refusal::Wait),
                Claim::Invalid => return Err(Refusal::Cancel),
            }
        } else {
            take_targets(world, content, data, &mut context);
            root_of_input(world, content, &context).ok_or(Refusal::Cancel)?
        };
        let root = content.interactions().root(root_index).filter(|root| !root.operations.is_empty());
        let root = root.ok_or(Refusal::Cancel)?;

        if !rules::make_way(&mut self.chains, root, &context, &mut turn.outbox) {
            return Err(Refusal::Wait);
        }
        if !start.has_proxy() && !agrees_about_hands(world, owner, content, update) {
            return Err(Refusal::Cancel);
        }
        if context.block.is_some_and(|pos| world.resource::<Chunks>().block(pos).is_none()) {
            return Err(Refusal::Cancel);
        }
        let begins_at = self.take_cooldown(root, &context, game_mode(world, owner), start.arrived_at, turn)?;
        if start.has_proxy() {
            projectile::accept_claim(world, &context);
        }
        Ok(Chain::new(update.chain_id, root_index, context, data.clone(), true, begins_at, content))
    }

    /// Starts the root's cooldown unless that holds the chain back, and gives the moment from which the chain counts.
    fn take_cooldown(
        &mut self,
        root: &Root,
        context: &Context,
        mode: GameMode,
        arrived_at: f64,
        turn: &Turn<'_>,
    ) -> Result<f64, Refusal> {
        let (cooldown, cooldowns) = (cooldowns::of_root(root, mode, context.kind), &mut self.memory.cooldowns);
        let id = cooldown.cooldown_id.as_deref().unwrap_or_default();
        let is_bypassed = cooldown.click_bypass || allows_skipping(root, mode);
        if !is_bypassed && cooldowns.is_holding_back(id, turn.now) {
            return Err(Refusal::Wait);
        }
        let follows =
            |end: &&(InteractionType, f64, f64)| end.0 == context.kind && turn.now - end.2 < 1.5 * turn.elapsed;
        let mut begins_at = match self.memory.ends.iter().find(follows) {
            Some(&(_, due, _)) => due.max(arrived_at - turn.elapsed),
            None => arrived_at,
        };
        begins_at = begins_at.max(turn.now - MAX_CARRY);
        if is_bypassed {
            cooldowns.reset(&cooldown, begins_at);
        } else {
            begins_at = begins_at.max(cooldowns.end_of(id, turn.now).unwrap_or(begins_at));
            if !cooldown.skip_cooldown_reset && cooldown.cooldown > 0.0 {
                cooldowns.trigger(&cooldown, begins_at);
            }
        }
        Ok(begins_at.min(turn.now))
    }
}

pub(super) fn game_mode(world: &World, entity: Entity) -> GameMode {
    world.get::<Player>(entity).map_or(GameMode::Adventure, Player::game_mode)
}

pub(super) fn allows_skipping(root: &Root, mode: GameMode) -> bool {
    root.sent.settings.iter().flatten().any(|(own, settings)| *own == mode && settings.allow_skip_chain_on_click)
}

/// The root for a key that the player has pressed. A client cannot start the types that are the server's to start.
fn root_of_input(world: &World, content: &Content, context: &Context) -> Option<i32> {
    use InteractionType::*;
    let kind = context.kind;
    let is_input = matches!(kind, Primary | Secondary | Ability1 | Ability2 | Ability3 | Ability4 | Use | Pick)
        // The game's client starts `Wielding` for a jump in the air.
        || matches!(kind, SwapFrom | Dodge | GameModeSwap | Wielding);
    if !is_input {
        return None;
    }
    let own = world.get::<EntityInteractions>(context.owner).and_then(|own| own.root(content, kind));
    let of_item = || context.held_item(content)?.interactions.get(kind);
    own.or_else(of_item).or_else(|| content.interactions().unarmed().get(kind))
}

/// Takes what the client says that it aims at, as far as the player can reach that. A block is checked when it is used.
fn take_targets(world: &World, content: &Content, data: &InteractionChainData, context: &mut Context) {
    let (owner, reach) = (context.owner, blocks::reach(world, content, context));
    context.block = data.block_position.map(blocks::position);
    context.target_slot = Some(data.target_slot);
    context.target = world.resource::<Entities>().by_network_id(data.entity_id);
    context.target.take_if(|target| !types::can_reach_entity(world, content, owner, *target, reach));
    if let (Some(location), Some(eye)) = (data.hit_location, actor::eye(world, owner)) {
        let location = Vec3::from(location).as_dvec3();
        context.hit_location = (eye.distance(location) <= reach).then_some(location);
    }
}

/// Whether the client believes the same slots to be active, and the same items to be in them. If not, it is corrected.
fn agrees_about_hands(world: &mut World, player: Entity, content: &Content, update: &SyncInteractionChain) -> bool {
    let hands = [
        (Section::Hotbar, update.active_hotbar_slot, &update.item_in_hand_id),
        (Section::Utility, update.active_utility_slot, &update.utility_item_id),
    ];
    let mut agrees = true;
    for (section, clients_slot, clients_item) in hands {
        let Some(inventory) = world.get::<Inventory>(player) else { return false };
        let slot = inventory.active_slot(section);
        // Clients are not shown an item that no pack has.
        let name_at = |held: Held| content.item_name(held.item.as_deref()?);
        let item = slot.and_then(|slot| name_at(Held::at(inventory, section, slot)));
        let tool =
            inventory.active_slot(Section::Tools).and_then(|slot| name_at(Held::at(inventory, Section::Tools, slot)));
        let clients_item = clients_item.as_deref().filter(|id| !["", "Empty"].contains(id));
        let is_same_item = clients_item == item || section == Section::Hotbar && tool.is_some() && clients_item == tool;
        if slot.map_or(-1, i32::from) != clients_slot || !is_same_item {
            agrees = false;
            note_active_slot(world, player, section, clients_slot);
            resend_section(world, player, section);
        }
    }
    if update.interaction_type == InteractionType::SwapFrom
        && let Some(data) = &update.data
    {
        // The client has changed its slot already, and is put back unless the chain does the same.
        note_active_slot(world, player, Section::Hotbar, data.target_slot);
    }
    agrees
}
