//! All chains of one entity, and one tick of them.

use std::collections::VecDeque;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_combat::Living;
use hylith_content::{Content, Guard};
use hylith_protocol::packets::{InteractionType, SyncInteractionChain};
use hylith_server::Session;
use rustc_hash::FxHashMap;

use super::chain::Chain;
use super::cooldowns::Cooldowns;
use super::outbox::Outbox;
use super::start::WaitingStart;
use super::{ChainFilter, ChainStart};
use crate::InteractionTypes;

/// The most operations that one entity runs in a tick. The rest waits for the next.
const MAX_OPERATIONS_PER_TICK: usize = 2048;
/// The operations that each entity may run in a tick, whatever the others do.
const GUARANTEED_OPERATIONS: usize = 64;
/// A world's budget in a tick for the operations that its entities run beyond [`GUARANTEED_OPERATIONS`] each. Without
/// it, many entities with costly chains could together stall the tick.
const SHARED_OPERATIONS: usize = 8192;
/// How often an entity's chains are run in one tick, as forks appear and waiting starts become free.
const MAX_PASSES: usize = 16;
/// The seconds that a client has to answer, on top of two round trips.
const TIMEOUT_SECONDS: f64 = 3.0;
/// An inbox that has grown beyond this many updates is freed.
const RETAINED_INBOX_CAPACITY: usize = 4;

#[derive(Default)]
pub(super) struct Runner {
    /// The client's updates that have come since the last tick.
    pub(super) inbox: Vec<SyncInteractionChain>,
    /// The chains that the server has asked to start since then.
    pub(super) requested: Vec<ChainStart>,
    /// The client's starts that something still holds back, oldest first.
    pub(super) waiting: VecDeque<WaitingStart>,
    pub(super) chains: Vec<Chain>,
    pub(super) last_client_id: i32,
    pub(super) last_server_id: i32,
    pub(super) memory: OwnerMemory,
}

/// What an entity's chains share, and what outlasts them.
#[derive(Default)]
pub(crate) struct OwnerMemory {
    pub(crate) cooldowns: Cooldowns,
    /// For each of an NPC's combos: the entry that it last ran, and when.
    pub(crate) combos: FxHashMap<String, (usize, f64)>,
    /// For each type, when its latest chain was due to end, and the time of the tick in which it did.
    pub(super) ends: Vec<(InteractionType, f64, f64)>,
    /// The guard that a step has held up in the latest pass.
    pub(crate) guard: Option<Arc<Guard>>,
    /// Whether a step has been charging in the latest pass.
    pub(crate) is_charging: bool,
}

/// What all of one entity's chains need during a tick. One is made for the tick, and passes from entity to entity.
pub(super) struct Turn<'a> {
    pub(super) owner: Entity,
    pub(super) content: &'a Arc<Content>,
    pub(super) types: &'a InteractionTypes,
    pub(super) now: f64,
    /// The seconds since the last tick.
    pub(super) elapsed: f64,
    pub(super) outbox: Outbox,
    /// How many operations the entity may still run in this tick.
    pub(super) operations_left: usize,
    /// What is left of [`SHARED_OPERATIONS`].
    shared_operations_left: usize,
    /// How many chains and forks the entity has.
    pub(super) chain_count: usize,
    /// The chain that is being run, or one of its forks, has tried to fork beyond a limit. The whole chain is cancelled.
    pub(super) has_too_many_forks: bool,
    /// Something has happened after which another pass could get further.
    pub(super) needs_another_pass: bool,
}

impl Runner {
    pub(super) fn is_idle(&self) -> bool {
        self.chains.is_empty() && self.inbox.is_empty() && self.waiting.is_empty() && self.requested.is_empty()
    }

    pub(super) fn is_running(&self, kind: InteractionType, slot: u16) -> bool {
        let is_same = |chain: &&Chain| chain.context.kind == kind && chain.context.equip_slot() == i32::from(slot);
        self.chains.iter().filter(is_same).any(Chain::is_running)
    }

    pub(super) fn tick(&mut self, world: &mut World, owner: Entity, turn: &mut Turn<'_>) {
        let allowance = MAX_OPERATIONS_PER_TICK.min(GUARANTEED_OPERATIONS + turn.shared_operations_left);
        (turn.owner, turn.operations_left) = (owner, allowance);
        turn.chain_count = self.chains.iter().map(Chain::size).sum();
        let mut inbox = std::mem::take(&mut self.inbox);
        for update in inbox.drain(..) {
            self.receive(update, turn);
        }
        if inbox.capacity() <= RETAINED_INBOX_CAPACITY {
            self.inbox = inbox;
        }
        for start in std::mem::take(&mut self.requested) {
            self.start_own(world, start, turn);
        }
        for _ in 0..MAX_PASSES {
            (self.memory.guard, self.memory.is_charging, turn.needs_another_pass) = (None, false, false);
            for chain in &mut self.chains {
                chain.tick_with_forks(world, &mut self.memory, turn);
            }
            self.chains.retain(|chain| !chain.is_over());
            self.start_waiting(world, turn);
            if !turn.needs_another_pass {
                break;
            }
        }
        let operations_run = allowance - turn.operations_left;
        turn.shared_operations_left -= operations_run.saturating_sub(GUARANTEED_OPERATIONS);
        if self.chains.is_empty() {
            // A chain may be cancelled in the pass in which it has guarded, and an idle entity has no further pass.
            (self.memory.guard, self.memory.is_charging) = (None, false);
        }
        self.show_guard(world, owner);
        turn.outbox.flush(world, owner);
    }

    pub(super) fn cancel_matching(&mut self, world: &mut World, owner: Entity, filter: &ChainFilter) {
        let mut outbox = Outbox::default();
        for chain in self.chains.iter_mut().filter(|chain| filter(chain.context.kind, chain.first_root_tags())) {
            chain.cancel(&mut outbox);
            // If another chain guards, it says so again in the next tick.
            (self.memory.guard, self.memory.is_charging) = (None, false);
        }
        self.chains.retain(|chain| !chain.is_over());
        self.show_guard(world, owner);
        outbox.flush(world, owner);
    }

    fn show_guard(&self, world: &mut World, owner: Entity) {
        if let Some(mut living) = world.get_mut::<Living>(owner) {
            (living.guard, living.is_charging) = (self.memory.guard.clone(), self.memory.is_charging);
        }
    }
}

impl<'a> Turn<'a> {
    pub(super) fn new(content: &'a Arc<Content>, types: &'a InteractionTypes, now: f64, elapsed: f64) -> Self {
        Self {
            owner: Entity::PLACEHOLDER,
            content,
            types,
            now,
            elapsed,
            outbox: Outbox::default(),
            operations_left: 0,
            shared_operations_left: SHARED_OPERATIONS,
            chain_count: 0,
            has_too_many_forks: false,
            needs_another_pass: false,
        }
    }

    /// Whether a wait of some seconds for the owner's client is too long.
    pub(super) fn is_timed_out(&self, world: &World, waited: f64) -> bool {
        // Asking for the round trip takes the connection's lock, and nearly all waits are far shorter.
        let round_trip = || world.get::<Session>(self.owner).map_or(0.0, |own| own.link().round_trip().as_secs_f64());
        waited > TIMEOUT_SECONDS && waited > TIMEOUT_SECONDS + 2.0 * round_trip()
    }
}

impl OwnerMemory {
    /// Notes that a chain or a fork has ended in the tick at `now`, and was due to end at `due`.
    pub(super) fn note_end(&mut self, kind: InteractionType, due: f64, now: f64) {
        match self.ends.iter_mut().find(|(other, ..)| *other == kind) {
            Some(end) => *end = (kind, due.max(end.1), now),
            None => self.ends.push((kind, due, now)),
        }
    }
}
