//! Takes in what the client reports: new chains, the records of steps, and forks.

use bevy_ecs::world::World;
use hylith_protocol::packets::{InteractionState, InteractionSyncData, SyncInteractionChain};

use super::chain::Chain;
use super::runner::{Runner, Turn};
use super::start::WaitingStart;

/// The most starts of one player that wait.
const MAX_WAITING_STARTS: usize = 64;
/// The most updates that are kept for one waiting start.
const MAX_LATER_UPDATES: usize = 128;
/// The most updates that one chain keeps for forks that the server has not made yet.
const MAX_EARLY_UPDATES: usize = 1024;
/// How many steps a client may be ahead of the server.
const MAX_STEPS_AHEAD: usize = 256;
/// The most entities that one step hits.
const MAX_HITS: usize = 64;

/// Why a fork that the client names does not exist.
enum NoSuchFork {
    /// The step that would make it is still to come, or still runs.
    NotYet,
    Never,
}

/// The client's records of the current step and of those after it.
#[derive(Default)]
pub(super) struct ClientRecords {
    records: std::collections::VecDeque<InteractionSyncData>,
}

impl Runner {
    pub(super) fn receive(&mut self, update: SyncInteractionChain, turn: &mut Turn<'_>) {
        let id = update.chain_id;
        if update.desync {
            // The client goes back, so what it has started since is void.
            for start in self.waiting.iter().filter(|start| !start.has_proxy()) {
                turn.outbox.cancel(start.update.chain_id, None);
            }
            self.waiting.retain(WaitingStart::has_proxy);
        }
        if let Some(chain) = self.chains.iter_mut().find(|chain| chain.id == id) {
            return chain.receive(update, turn);
        }
        if let Some(at) = self.waiting.iter().position(|start| start.update.chain_id == id) {
            if self.waiting[at].later.len() < MAX_LATER_UPDATES {
                return self.waiting[at].later.push(update);
            }
            self.waiting.remove(at);
            return turn.outbox.cancel(id, None);
        }
        let is_start =
            update.initial && update.forked_id.is_none() && update.data.is_some() && id > self.last_client_id;
        if is_start && self.waiting.len() < MAX_WAITING_STARTS {
            self.last_client_id = id;
            self.waiting.push_back(WaitingStart { update, later: Vec::new(), arrived_at: turn.now });
        } else {
            turn.outbox.cancel(id, update.forked_id);
        }
    }
}

impl Chain {
    /// Takes an update for this chain, which is no fork, or for one of its forks.
    pub(super) fn receive(&mut self, update: SyncInteractionChain, turn: &mut Turn<'_>) {
        let (mut next, mut unread) = (Some(update), Vec::new());
        while let Some(mut update) = next {
            unread.extend(update.new_forks.take().into_iter().flatten().rev());
            self.deliver(update, turn.now, turn);
            next = unread.pop();
        }
    }

    /// Tries again the updates that came before their forks. They time out as any wait does, or a client could fill
    /// the server's memory during a hold that has no end.
    pub(super) fn deliver_early_updates(&mut self, world: &World, turn: &mut Turn<'_>) {
        let count = self.early_updates.len();
        for (update, arrived_at) in std::mem::take(&mut self.early_updates) {
            if turn.is_timed_out(world, turn.now - arrived_at) {
                turn.outbox.cancel(self.id, update.forked_id);
            } else {
                self.deliver(update, arrived_at, turn);
            }
        }
        turn.needs_another_pass |= self.early_updates.len() < count;
    }

    fn deliver(&mut self, update: SyncInteractionChain, arrived_at: f64, turn: &mut Turn<'_>) {
        let has_room = self.early_updates.len() < MAX_EARLY_UPDATES;
        match self.find(&update) {
            // A client has no say in a chain that the server runs alone, such as a trap's.
            Ok(chain) if chain.is_with_client => chain.apply(update, turn),
            Err(NoSuchFork::NotYet) if has_room => self.early_updates.push((update, arrived_at)),
            _ => turn.outbox.cancel(self.id, update.forked_id),
        }
    }

    /// The chain or the fork that an update is for.
    fn find(&mut self, update: &SyncInteractionChain) -> Result<&mut Self, NoSuchFork> {
        let mut chain = self;
        for id in std::iter::successors(update.forked_id.as_ref(), |id| id.forked_id.as_deref()) {
            let of_step = |fork: &Self| fork.path.last().is_some_and(|&(step, _)| step == id.entry_index);
            let has_number = |fork: &Self| {
                fork.path.last().is_some_and(|&(_, own)| own == id.sub_index)
                    || fork.clients_number == Some(id.sub_index)
            };
            // A client gives a selector's forks negative numbers of its own, so those are paired by their targets.
            let target = update.data.as_ref().filter(|data| data.block_position.is_none()).map(|data| data.entity_id);
            let may_pair = id.sub_index < 0 && id.forked_id.is_none();
            let has_target = |fork: &Self| {
                may_pair && !fork.is_predicted && fork.clients_number.is_none() && target == Some(fork.data.entity_id)
            };

            let known = chain.forks.iter().position(|fork| of_step(fork) && has_number(fork));
            let Some(at) = known.or_else(|| chain.forks.iter().position(|fork| of_step(fork) && has_target(fork)))
            else {
                let may_come = chain.is_running() && chain.step_number <= id.entry_index;
                return Err(if may_come { NoSuchFork::NotYet } else { NoSuchFork::Never });
            };
            chain = &mut chain.forks[at];
            if known.is_none() {
                chain.clients_number = Some(id.sub_index);
            }
        }
        Ok(chain)
    }

    fn apply(&mut self, update: SyncInteractionChain, turn: &mut Turn<'_>) {
        let records = update.interaction_data.unwrap_or_default();
        let end = update.operation_base_index.saturating_add(records.len() as i32);
        let has_records = !records.is_empty();
        for (number, record) in (update.operation_base_index..end).zip(records) {
            if let Some(record) = record
                && !self.accept(number, record)
            {
                // The client is expected to go back to that step, and to report anew from there.
                self.client_records.truncate(number.saturating_sub(self.step_number));
                return self.note_desync(turn);
            }
        }
        if has_records {
            self.client_records.truncate(end.saturating_sub(self.step_number));
        }
        let has_ended = update.state != InteractionState::NotFinished;
        self.client_ended_at = if has_ended { Some(self.client_ended_at.unwrap_or(turn.now)) } else { None };
    }

    /// Stores a record, and tells whether it agrees with the server's run.
    fn accept(&mut self, number: i32, mut record: InteractionSyncData) -> bool {
        let place = (record.root_interaction, record.operation_counter);
        let Ok(ahead) = usize::try_from(number.saturating_sub(self.step_number)) else {
            let done = usize::try_from(number).ok().and_then(|number| self.history.get(number));
            return done.is_none_or(|&done| done == place);
        };
        if ahead == 0 && (!self.is_running() || place != self.place()) {
            return false;
        }
        let records = &mut self.client_records.records;
        if let Some(hits) = &mut record.hit_entities {
            hits.truncate(MAX_HITS);
        }
        if let Some(earlier) = records.get_mut(ahead) {
            if earlier.state != InteractionState::NotFinished && record.state == InteractionState::NotFinished {
                return false;
            }
            // The server may not have seen the earlier record's hits yet.
            let mut hits = earlier.hit_entities.take().unwrap_or_default();
            for hit in record.hit_entities.take().into_iter().flatten() {
                if hits.len() < MAX_HITS && hits.iter().all(|other| other.network_id != hit.network_id) {
                    hits.push(hit);
                }
            }
            *earlier = InteractionSyncData { hit_entities: (!hits.is_empty()).then_some(hits), ..record };
        } else if ahead == records.len() && ahead < MAX_STEPS_AHEAD {
            records.push_back(record);
        }
        true
    }
}

impl ClientRecords {
    pub(super) fn current(&self) -> Option<&InteractionSyncData> {
        self.records.front()
    }

    /// Goes on to the next step.
    pub(super) fn advance(&mut self) {
        self.records.pop_front();
    }

    /// Keeps the records of this many steps, counted from the current one.
    pub(super) fn truncate(&mut self, steps: i32) {
        self.records.truncate(steps.max(0) as usize);
    }
}
