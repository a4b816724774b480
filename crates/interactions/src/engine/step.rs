//! One tick of one interaction, as its type sees it.

use bevy_ecs::prelude::*;
use hylith_content::{Content, Interaction, Root};
use hylith_protocol::packets::{GameMode, InteractionCooldown, InteractionState, InteractionSyncData};
use hylith_voxel::BlockPos;

use super::runner::OwnerMemory;
use super::{Context, cooldowns, start};

/// An interaction that is running.
pub struct Step<'a> {
    /// The registries that its chain started with.
    pub content: &'a Content,
    /// The asset.
    pub interaction: &'a Interaction,
    /// What the chain acts with and on. Changes last for the rest of the chain.
    pub context: &'a mut Context,
    /// The client's record. A step that waits for the client has it, unless no client takes part.
    pub(crate) client: Option<&'a InteractionSyncData>,
    /// Whether a client runs the chain too.
    pub(crate) is_with_client: bool,
    pub(crate) state: &'a mut StepState,
    pub(crate) owner: &'a mut OwnerMemory,
    pub(crate) first_root: Option<&'a Root>,
    /// The engine's clock.
    pub(crate) now: f64,
    /// Whether the step has not run before.
    pub(crate) is_first_run: bool,
    /// The forks that it has made in this run.
    pub(super) new_forks: Vec<NewFork>,
    /// It would have ended by now, but for the client. The chain is cancelled if that goes on for too long.
    pub(crate) is_waiting: bool,
    /// About how many cells it has looked at in this run, with several for each entity that it has tested. That counts
    /// towards its entity's operations in the tick.
    pub(crate) examined_cells: usize,
}

/// What a step keeps from one tick to the next.
#[derive(Default)]
pub(crate) struct StepState {
    /// What the client is told.
    pub(crate) record: InteractionSyncData,
    /// Where the chain goes on when the step has ended.
    pub(crate) flow: Flow,
    /// The step's time in its last run before this one.
    pub(crate) earlier_time: f32,
    /// The entities that a selector has dealt with.
    pub(crate) seen_entities: Vec<Entity>,
    /// The blocks that it has.
    pub(crate) seen_blocks: Vec<BlockPos>,
    /// How many entities it has forked for.
    pub(crate) victim_count: usize,
    /// The state of the step's latest fork.
    pub(crate) last_fork: Option<InteractionState>,
}

/// Where a chain goes on after a step.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Flow {
    /// At the next operation, or at the branch for a failure if the step has failed.
    #[default]
    ByState,
    /// At the next operation, even after a failure.
    Onward,
    /// At the step's label with this number.
    Label(usize),
    /// At the start of the root with this index, and afterwards at the next operation.
    Enter(i32),
    /// Nowhere: the client has reported something impossible.
    Cancel,
}

/// How the client comes to know a fork.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ForkKind {
    /// It makes the same fork, under the same number.
    Predicted,
    /// It makes a fork for the same entity, under a number of its own.
    HitEntity,
    /// It is told, and takes part only if the root needs it.
    HitBlock,
}

pub(super) struct NewFork {
    pub(super) number: i32,
    pub(super) root: i32,
    pub(super) context: Context,
    pub(super) kind: ForkKind,
}

impl Step<'_> {
    /// The seconds for which the step has run.
    pub(crate) fn time(&self) -> f32 {
        self.state.record.progress
    }

    pub(crate) fn run_time(&self) -> f32 {
        self.interaction.sent.common().run_time
    }

    pub(crate) fn set_state(&mut self, state: InteractionState) {
        self.state.record.state = state;
    }

    pub(crate) fn fail(&mut self) {
        self.set_state(InteractionState::Failed);
    }

    /// Calls `act` in the first run only, and fails the step if that gives `false`. The step then sits out its time.
    pub(crate) fn once(&mut self, act: impl FnOnce(&mut Self) -> bool) {
        if self.is_first_run && !act(self) {
            self.fail();
        }
    }

    /// Ends the step at once, and goes on at one of its labels.
    pub(crate) fn finish_at(&mut self, label: usize) {
        self.set_state(InteractionState::Finished);
        self.state.flow = Flow::Label(label);
    }

    /// Ends the step at once, and enters a root. It fails if there is none.
    pub(crate) fn enter(&mut self, root: Option<i32>) {
        match root.filter(|&root| self.content.interactions().root(root).is_some()) {
            Some(root) => {
                self.set_state(InteractionState::Finished);
                (self.state.flow, self.state.record.entered_root_interaction) = (Flow::Enter(root), root);
            }
            None => self.fail(),
        }
    }

    /// Keeps the step running until the client has more to say.
    pub(crate) fn wait_for_client(&mut self) {
        self.set_state(InteractionState::NotFinished);
        self.is_waiting = true;
    }

    /// Once the step's own time is up, gives it the state that the client reports. A client cannot shorten it.
    pub(crate) fn follow_client(&mut self) {
        let Some(client) = self.client else { return };
        match (self.state.record.state, client.state) {
            (InteractionState::Finished, InteractionState::NotFinished) => self.wait_for_client(),
            (InteractionState::Finished, InteractionState::Failed) => self.fail(),
            _ => {}
        }
    }

    /// Starts a chain beside this one.
    pub(crate) fn fork(&mut self, root: i32, context: Context, kind: ForkKind) {
        let number = self.state.record.total_forks;
        self.state.record.total_forks = number.saturating_add(1);
        self.state.last_fork = Some(InteractionState::NotFinished);
        self.new_forks.push(NewFork { number, root, context, kind });
    }

    pub(crate) fn game_mode(&self, world: &World) -> GameMode {
        start::game_mode(world, self.context.owner)
    }

    /// The cooldown of the root that the chain started at.
    pub(crate) fn root_cooldown(&self, world: &World) -> Option<InteractionCooldown> {
        Some(cooldowns::of_root(self.first_root?, self.game_mode(world), self.context.kind))
    }
}
