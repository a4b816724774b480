//! One chain: its place in its root, its forks, and its tick.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::{Content, Interaction, NO_INDEX, Operation, Root};
use hylith_protocol::packets::{self as p, InteractionItemChangeBehavior, InteractionState, WaitForDataFrom};
use hylith_protocol::packets::{ForkedChainId, InteractionChainData, InteractionSyncData, SyncInteractionChain};

use super::outbox::{Outbox, Shown};
use super::receive::ClientRecords;
use super::runner::{OwnerMemory, Turn};
use super::step::{NewFork, StepState};
use super::{Context, Flow, ForkKind, Step, start};
use crate::types;

/// The most seconds by which a step may count from before the tick in which it starts.
pub(super) const MAX_CARRY: f64 = 0.25;
/// The most steps of one chain, jumps included.
const MAX_STEPS: i32 = 4096;
/// How many roots a chain may have entered and not left.
const MAX_ENTERED_ROOTS: usize = 64;
/// Looking at so many cells counts as one operation, so that large selectors and explosions cannot stall a tick.
const CELLS_PER_OPERATION: usize = 64;
/// How deep forks of forks may go.
const MAX_FORK_DEPTH: usize = 16;
/// The most chains and forks that one entity has at once.
const MAX_CHAINS_AND_FORKS: usize = 1024;
/// Tick lengths are rounded, so a step that is this close to its end has reached it.
const ROUNDING: f32 = 1e-4;

pub(super) struct Chain {
    /// The client's ids are positive, and the server's negative. A fork has that of its chain.
    pub(super) id: i32,
    /// For each fork on the way from the chain to this one: the step that made it, and its number among that step's.
    pub(super) path: Vec<(i32, i32)>,
    /// The number that the client has given this fork, if that is another.
    pub(super) clients_number: Option<i32>,
    pub(super) is_predicted: bool,
    pub(super) context: Context,
    pub(super) data: InteractionChainData,
    /// A reload does not change a chain that runs.
    content: Arc<Content>,
    /// The type of the chain that this is a fork of, or its own.
    outer_kind: p::InteractionType,
    first_root: i32,
    root: i32,
    counter: i32,
    /// The root and the counter of each step that has entered another root.
    entered_from: Vec<(i32, i32)>,
    pub(super) step_number: i32,
    /// The root and the counter of each step that has ended.
    pub(super) history: Vec<(i32, i32)>,
    state: InteractionState,
    current: Option<Current>,
    /// The moment from which the next step counts its time.
    due: f64,
    /// When it first ran, and when it ended.
    started_at: Option<f64>,
    ended_at: f64,
    may_skip: bool,
    pub(super) is_with_client: bool,
    is_announced: bool,
    pub(super) client_records: ClientRecords,
    pub(super) client_ended_at: Option<f64>,
    pub(super) forks: Vec<Chain>,
    /// The client's updates for forks that do not exist yet, each with the time at which it came. Only a chain that is
    /// no fork has any.
    pub(super) early_updates: Vec<(SyncInteractionChain, f64)>,
}

/// The step that a chain is at.
struct Current {
    state: StepState,
    /// The moment from which it counts its time, once it has run.
    began_at: Option<f64>,
    /// Since when it has been waiting for the client.
    waiting_since: Option<f64>,
    /// Its record as the client was last told.
    sent: Option<InteractionSyncData>,
    is_shown: bool,
}

/// What one run of a chain has to tell the client.
struct Report {
    first_step: i32,
    records: Vec<Option<InteractionSyncData>>,
    /// How many steps after `records` have a record that the client knows. In most ticks that is all there is.
    unchanged: usize,
    new_forks: Vec<SyncInteractionChain>,
}

impl Chain {
    pub(super) fn new(
        id: i32,
        root: i32,
        context: Context,
        data: InteractionChainData,
        is_with_client: bool,
        begins_at: f64,
        content: &Arc<Content>,
    ) -> Self {
        Self {
            id,
            path: Vec::new(),
            clients_number: None,
            is_predicted: false,
            outer_kind: context.kind,
            context,
            data,
            content: content.clone(),
            first_root: root,
            root,
            counter: 0,
            entered_from: Vec::new(),
            step_number: 0,
            history: Vec::new(),
            state: InteractionState::NotFinished,
            current: None,
            due: begins_at,
            started_at: None,
            ended_at: begins_at,
            may_skip: false,
            is_with_client,
            is_announced: false,
            client_records: ClientRecords::default(),
            client_ended_at: None,
            forks: Vec::new(),
            early_updates: Vec::new(),
        }
    }

    pub(super) fn is_running(&self) -> bool {
        self.state == InteractionState::NotFinished
    }

    pub(super) fn has_client_ended(&self) -> bool {
        self.client_ended_at.is_some()
    }

    /// Whether both sides have ended it, and its forks are gone.
    pub(super) fn is_over(&self) -> bool {
        !self.is_running() && self.forks.is_empty() && (!self.is_with_client || self.has_client_ended())
    }

    /// How many chains it is, with its forks.
    pub(super) fn size(&self) -> usize {
        1 + self.forks.iter().map(Self::size).sum::<usize>()
    }

    /// The root that it is in, and the index of its operation there.
    pub(super) fn place(&self) -> (i32, i32) {
        (self.root, self.counter)
    }

    pub(super) fn root(&self) -> Option<&Root> {
        self.content.interactions().root(self.root)
    }

    pub(super) fn first_root_tags(&self) -> &[String] {
        self.content.interactions().root(self.first_root).map_or(&[], |root| &root.tags)
    }

    /// What other crates are told of it, unless it is over.
    pub(super) fn summary(&self, now: f64) -> Option<super::RunningChain<'_>> {
        if self.is_over() {
            return None;
        }
        let (root, seconds) =
            (self.content.interactions().root(self.first_root)?, now - self.started_at.unwrap_or(now));
        Some(super::RunningChain { kind: self.context.kind, root, seconds })
    }

    /// The interaction that it is at.
    pub(super) fn interaction(&self) -> Option<&Interaction> {
        self.content.interactions().interaction(self.interaction_index()?)
    }

    fn interaction_index(&self) -> Option<i32> {
        match self.root()?.operations.get(self.counter as usize)? {
            Operation::Run { interaction, .. } => Some(*interaction),
            Operation::Jump(_) => None,
        }
    }

    /// Ends it and its forks on both sides. Nothing is undone.
    pub(super) fn cancel(&mut self, outbox: &mut Outbox) {
        self.end_step_for_viewers(outbox);
        if self.is_with_client {
            outbox.cancel(self.id, self.forked_id());
        }
        for mut fork in std::mem::take(&mut self.forks) {
            fork.cancel(outbox);
        }
        (self.state, self.current, self.is_with_client) = (InteractionState::Failed, None, false);
    }

    /// Has the server's record of the current step sent again, since the client is somewhere else.
    pub(super) fn note_desync(&mut self, turn: &mut Turn<'_>) {
        turn.outbox.counts.desyncs += 1;
        self.client_ended_at = None;
        if let Some(current) = &mut self.current {
            current.sent = None;
        }
    }

    /// One pass over a chain that is no fork.
    pub(super) fn tick_with_forks(&mut self, world: &mut World, memory: &mut OwnerMemory, turn: &mut Turn<'_>) {
        self.tick(world, memory, turn);
        // If only the fork at the limit were cancelled, its siblings would go on forking almost without end.
        if std::mem::take(&mut turn.has_too_many_forks) {
            self.cancel(&mut turn.outbox);
        }
        if !self.early_updates.is_empty() {
            self.deliver_early_updates(world, turn);
        }
    }

    fn tick(&mut self, world: &mut World, memory: &mut OwnerMemory, turn: &mut Turn<'_>) {
        for fork in &mut self.forks {
            fork.tick(world, memory, turn);
            if let Some(Current { state, .. }) = &mut self.current
                && fork.path.last() == Some(&(self.step_number, state.record.total_forks - 1))
                && state.last_fork.replace(fork.state) != Some(fork.state)
            {
                // A fork that follows this one, as in a `Repeat`, counts from its end.
                self.due = fork.due;
            }
        }
        self.forks.retain(|fork| !fork.is_over());

        if self.is_running() {
            let records = turn.outbox.spare_records.pop().unwrap_or_default();
            let mut report = Report { first_step: self.step_number, records, unchanged: 0, new_forks: Vec::new() };
            let outcome = self.run(world, memory, turn, &mut report);
            self.send(report, &mut turn.outbox);
            if outcome.is_err() {
                self.cancel(&mut turn.outbox);
            }
            if !self.is_running() {
                self.ended_at = turn.now;
                memory.note_end(self.context.kind, self.due, turn.now);
            }
        }
        let waiting_since = match self.client_ended_at {
            Some(at) if self.is_running() => Some(at),
            None if !self.is_running() && self.is_with_client => Some(self.ended_at),
            _ => self.current.as_ref().and_then(|current| current.waiting_since),
        };
        if waiting_since.is_some_and(|since| turn.is_timed_out(world, turn.now - since)) {
            self.cancel(&mut turn.outbox);
        }
    }

    /// Runs operations until one stays unfinished.
    fn run(
        &mut self,
        world: &mut World,
        memory: &mut OwnerMemory,
        turn: &mut Turn<'_>,
        report: &mut Report,
    ) -> Result<(), MustCancel> {
        let content = self.content.clone();
        if self.started_at.is_none() {
            self.started_at = Some(turn.now);
            self.on_entering_root(world, turn);
        }
        let mut last_state = InteractionState::Finished;
        loop {
            let operations = content.interactions().root(self.root).map_or(&[][..], |root| &root.operations);
            let Some(operation) = operations.get(self.counter as usize) else {
                match self.entered_from.pop() {
                    Some((root, counter)) => (self.root, self.counter) = (root, counter + 1),
                    None => {
                        self.state = last_state;
                        return Ok(());
                    }
                }
                continue;
            };
            if self.step_number >= MAX_STEPS {
                return Err(MustCancel);
            }
            if turn.operations_left == 0 {
                return Ok(());
            }
            turn.operations_left -= 1;
            let place = self.place();
            if self.client_records.current().is_some_and(|own| (own.root_interaction, own.operation_counter) != place) {
                self.client_records.truncate(0);
                self.note_desync(turn);
            }

            let (interaction, labels) = match operation {
                Operation::Jump(target) => {
                    last_state = InteractionState::Finished;
                    if self.is_with_client {
                        report.push(Some(InteractionSyncData { state: last_state, ..fresh_record(place) }));
                    }
                    self.advance(*target);
                    continue;
                }
                Operation::Run { interaction, labels } => {
                    (content.interactions().interaction(*interaction).ok_or(MustCancel)?, labels)
                }
            };
            let flow;
            (last_state, flow) = self.run_step(world, &content, interaction, (memory, turn), report)?;
            let label = match (last_state, flow) {
                (InteractionState::NotFinished, _) => return Ok(()),
                (InteractionState::ItemChanged, _) | (_, Flow::Cancel) => {
                    self.state = last_state;
                    return Err(MustCancel);
                }
                (_, Flow::Label(label)) => Some(label),
                (InteractionState::Failed, Flow::ByState) => types::label_of_failure(&interaction.sent, labels.len()),
                _ => None,
            };
            self.end_step_for_viewers(&mut turn.outbox);
            if let Flow::Enter(root) = flow {
                if self.entered_from.len() == MAX_ENTERED_ROOTS {
                    return Err(MustCancel);
                }
                self.entered_from.push(place);
                self.advance(0);
                self.root = root;
                self.on_entering_root(world, turn);
            } else {
                self.advance(label.and_then(|label| labels.get(label)).copied().unwrap_or(self.counter + 1));
            }
        }
    }

    /// Runs the current interaction once, and gives its state and where to go on if it has ended.
    fn run_step(
        &mut self,
        world: &mut World,
        content: &Arc<Content>,
        interaction: &Interaction,
        (memory, turn): (&mut OwnerMemory, &mut Turn<'_>),
        report: &mut Report,
    ) -> Result<(InteractionState, Flow), MustCancel> {
        let (common, place) = (interaction.sent.common(), self.place());
        let current = self.current.get_or_insert_with(|| Current {
            state: StepState { record: fresh_record(place), ..StepState::default() },
            began_at: None,
            waiting_since: None,
            sent: None,
            is_shown: false,
        });
        let client = self.client_records.current();
        if self.is_with_client && common.wait_for_data_from == WaitForDataFrom::Client && client.is_none() {
            current.waiting_since.get_or_insert(turn.now);
            report.push(current.changed_record());
            return Ok((InteractionState::NotFinished, Flow::ByState));
        }

        let is_first_run = current.began_at.is_none();
        if is_first_run && current.waiting_since.is_some_and(|since| since < turn.now) {
            self.due = turn.now;
        }
        let began_at = *current.began_at.get_or_insert(self.due.max(turn.now - MAX_CARRY.max(turn.elapsed)));
        let record = &mut current.state.record;
        current.state.earlier_time = record.progress;
        record.progress = (turn.now - began_at) as f32;
        let has_time_left = record.progress < common.run_time - ROUNDING;
        record.state = if has_time_left { InteractionState::NotFinished } else { InteractionState::Finished };

        let ignores_item = matches!(interaction.sent, p::Interaction::ChangeActiveSlotInteraction(_));
        let mut step = Step {
            content,
            interaction,
            context: &mut self.context,
            client,
            is_with_client: self.is_with_client,
            state: &mut current.state,
            owner: memory,
            first_root: content.interactions().root(self.first_root),
            now: turn.now,
            is_first_run,
            new_forks: Vec::new(),
            is_waiting: false,
            examined_cells: 0,
        };
        match common.on_item_change_behavior {
            InteractionItemChangeBehavior::Ignore => types::run(world, &mut step, turn.types),
            _ if ignores_item || !step.context.has_item_changed(world) => types::run(world, &mut step, turn.types),
            InteractionItemChangeBehavior::Cancel => step.set_state(InteractionState::ItemChanged),
            InteractionItemChangeBehavior::Fail => step.fail(),
            InteractionItemChangeBehavior::Finish => step.set_state(InteractionState::Finished),
        }
        let Step { new_forks, is_waiting, examined_cells, .. } = step;
        turn.operations_left = turn.operations_left.saturating_sub(examined_cells / CELLS_PER_OPERATION);
        let was_waiting = current.waiting_since.is_some() && !is_first_run;
        current.waiting_since = if is_waiting { Some(current.waiting_since.unwrap_or(turn.now)) } else { None };

        let record = &mut current.state.record;
        if record.state == InteractionState::NotFinished
            && client.is_some_and(|client| client.state == InteractionState::Skip)
            && self.started_at != Some(turn.now)
        {
            let mode = start::game_mode(world, turn.owner);
            if self.may_skip || common.settings.iter().flatten().any(|(own, it)| *own == mode && it.allow_skip_on_click)
            {
                record.state = InteractionState::Skip;
            }
        }
        let (state, flow) = (record.state, current.state.flow);
        if state != InteractionState::NotFinished && !is_first_run {
            // A step that its own time has ended was due at an exact moment. Any other has ended in this tick.
            let was_timed = !has_time_left && !was_waiting && current.state.earlier_time < common.run_time;
            if was_timed {
                self.due = began_at + f64::from(common.run_time);
            } else if !matches!(interaction.sent, p::Interaction::RepeatInteraction(_)) {
                self.due = turn.now;
            }
        } else if state == InteractionState::Finished && !has_time_left {
            self.due = began_at + f64::from(common.run_time);
        }
        if self.is_with_client {
            report.push(current.changed_record());
        }
        if is_first_run && state != InteractionState::Failed {
            current.is_shown = true;
            self.show_step(false, &mut turn.outbox);
        }
        for fork in new_forks {
            self.add_fork(world, fork, turn, report)?;
        }
        Ok((state, flow))
    }

    /// Ends the current step, and goes to the operation at `counter`.
    fn advance(&mut self, counter: i32) {
        self.history.push(self.place());
        self.client_records.advance();
        (self.step_number, self.counter, self.current) = (self.step_number + 1, counter, None);
    }

    fn on_entering_root(&mut self, world: &World, turn: &Turn<'_>) {
        let Some(root) = self.content.interactions().root(self.root) else { return };
        self.may_skip |= start::allows_skipping(root, start::game_mode(world, turn.owner));
        self.context.lacks_a_type |= turn.types.lacks_any(&root.handled_types);
    }

    fn add_fork(
        &mut self,
        world: &World,
        new: NewFork,
        turn: &mut Turn<'_>,
        report: &mut Report,
    ) -> Result<(), MustCancel> {
        if self.path.len() == MAX_FORK_DEPTH || turn.chain_count >= MAX_CHAINS_AND_FORKS {
            turn.has_too_many_forks = true;
            return Err(MustCancel);
        }
        let Some(root) = self.content.interactions().root(new.root) else { return Ok(()) };
        let is_with_client = self.is_with_client && (new.kind != ForkKind::HitBlock || root.needs_client);
        let mut data = new.context.data(world);
        data.target_slot = new.context.target_slot.filter(|&slot| slot != NO_INDEX).unwrap_or(0);
        // A selector's fork starts when its target is found, and any other when its step was due.
        let begins_at = if new.kind == ForkKind::Predicted { self.due } else { turn.now };
        let fork = Self {
            path: [&self.path[..], &[(self.step_number, new.number)]].concat(),
            is_predicted: new.kind == ForkKind::Predicted,
            outer_kind: self.outer_kind,
            may_skip: self.may_skip,
            is_announced: true,
            ..Self::new(self.id, new.root, new.context, data, is_with_client, begins_at, &self.content)
        };
        if is_with_client {
            report.new_forks.push(fork.update(true));
        }
        self.forks.push(fork);
        turn.chain_count += 1;
        turn.needs_another_pass = true;
        Ok(())
    }

    /// Queues the update for one run, unless it says nothing new.
    fn send(&mut self, mut report: Report, outbox: &mut Outbox) {
        let has_news =
            !self.is_announced || !self.is_running() || !report.new_forks.is_empty() || !report.records.is_empty();
        if self.is_with_client && has_news {
            report.fill_in_unchanged();
            outbox.updates.push(SyncInteractionChain {
                operation_base_index: report.first_step,
                interaction_data: Some(report.records),
                new_forks: (!report.new_forks.is_empty()).then_some(report.new_forks),
                ..self.update(!self.is_announced)
            });
            self.is_announced = true;
        } else {
            outbox.spare_records.push(report.records);
        }
    }

    fn update(&self, initial: bool) -> SyncInteractionChain {
        SyncInteractionChain {
            initial,
            override_root_interaction: if initial { self.first_root } else { NO_INDEX },
            interaction_type: self.context.kind,
            equip_slot: self.context.equip_slot(),
            chain_id: self.id,
            forked_id: self.forked_id(),
            data: Some(self.data.clone()),
            state: self.state,
            ..SyncInteractionChain::default()
        }
    }

    fn forked_id(&self) -> Option<ForkedChainId> {
        self.path.iter().rfold(None, |inner, &(entry_index, sub_index)| {
            Some(ForkedChainId { entry_index, sub_index, forked_id: inner.map(Box::new) })
        })
    }

    fn end_step_for_viewers(&self, outbox: &mut Outbox) {
        if self.current.as_ref().is_some_and(|current| current.is_shown) {
            self.show_step(true, outbox);
        }
    }

    fn show_step(&self, has_ended: bool, outbox: &mut Outbox) {
        let (Some(interaction_id), Some(interaction)) = (self.interaction_index(), self.interaction()) else { return };
        let packet = p::PlayInteractionFor {
            entity_id: 0,
            chain_id: self.id,
            forked_id: self.forked_id(),
            operation_index: self.step_number,
            interaction_id,
            interacted_item_id: None,
            interaction_type: self.outer_kind,
            cancel: has_ended,
        };
        let (user, view_distance) = (self.context.user, interaction.view_distance);
        outbox.show(Shown { user, packet, view_distance, is_for_owner: !self.is_with_client });
    }
}

/// The chain has broken a limit, has lost its item, or has been told something impossible.
struct MustCancel;

impl Report {
    /// Adds the next step's record, or `None` if the client has it.
    fn push(&mut self, record: Option<InteractionSyncData>) {
        if record.is_some() {
            self.fill_in_unchanged();
            self.records.push(record);
        } else {
            self.unchanged += 1;
        }
    }

    fn fill_in_unchanged(&mut self) {
        self.records.resize_with(self.records.len() + std::mem::take(&mut self.unchanged), || None);
    }
}

impl Current {
    /// The step's record, unless the client has it. Its progress counts only in whole seconds.
    fn changed_record(&mut self) -> Option<InteractionSyncData> {
        let record = &self.state.record;
        if let Some(sent) = &mut self.sent {
            let is_same_second = sent.progress.floor() == record.progress.floor();
            sent.progress = record.progress;
            if is_same_second && sent == record {
                return None;
            }
        }
        self.sent = Some(record.clone());
        self.sent.clone()
    }
}

/// The record of a step that has not run yet.
fn fresh_record((root_interaction, operation_counter): (i32, i32)) -> InteractionSyncData {
    InteractionSyncData {
        state: InteractionState::NotFinished,
        operation_counter,
        root_interaction,
        entered_root_interaction: NO_INDEX,
        placed_block_id: NO_INDEX,
        charge_value: -1.0,
        chaining_index: -1,
        flag_index: -1,
        ..InteractionSyncData::default()
    }
}
