//! What one NPC remembers. Its tree is shared with all others of its role, and never changes.
//!
//! A large tree has hundreds of parts that can remember something, such as a `Timeout`, but only a few do at any time.
//! So those are kept in a short sorted list of [`Marks`] and not in a copy of the tree. Times are deadlines on the NPC's
//! own clock, so nothing has to be counted down while it does not think.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_npc_assets::Attitude;
use hylith_npc_assets::tree::{DamageKinds, Name, Names, NodeId, Range, State, TimerState, Tree};

use crate::think::{
    AttackMemory, BodyProgress, CombatMemory, FoundBlock, HeadProgress, Navigator, Neighbours, PendingSpawn,
};

/// Tick lengths are rounded, so a deadline that is this many seconds away counts as reached.
pub(crate) const ROUNDING: f64 = 1e-4;

#[derive(Debug, Default)]
pub(crate) struct Memory {
    /// The seconds for which it has lived here, without those in which it was frozen.
    pub(crate) now: f64,
    /// A new NPC does not run its instructions before this time.
    pub(crate) locked_until: f64,
    pub(crate) state: State,
    pub(crate) is_reset_pending: bool,
    pub(crate) transition: Option<Box<RunningTransition>>,
    /// What a reset clears: `Once` marks, places in blocking lists, `Timeout`s and `Random` picks.
    pub(crate) marks: Marks,
    /// What a reset leaves alone: the timers and the steps of motions, and the phases of sensors.
    pub(crate) lasting_marks: Marks,
    pub(crate) local_states: Box<[Name]>,
    pub(crate) slots: Box<[Option<Entity>]>,
    pub(crate) positions: Box<[Option<DVec3>]>,
    pub(crate) flags: Box<[bool]>,
    pub(crate) timers: Box<[Timer]>,
    pub(crate) mailboxes: Box<[Option<Mail>]>,
    /// The players, the NPCs and the dropped items near it.
    pub(crate) neighbours: [Neighbours; 3],
    /// The latest tests of sight: at whom, until when it holds, and its result.
    pub(crate) sight: Box<[(Entity, f64, bool)]>,
    /// What has happened to it since it last thought.
    pub(crate) recent: Option<Box<Recent>>,

    /// The instructions that held the body and the head when it last thought.
    pub(crate) body_holder: Option<Holder>,
    pub(crate) head_holder: Option<Holder>,
    pub(crate) body_progress: BodyProgress,
    pub(crate) head_progress: HeadProgress,
    pub(crate) navigator: Navigator,
    pub(crate) is_backing_away: bool,
    /// The name of the animation in the slots `Status`, `Action` and `Face`.
    pub(crate) animations: [Option<Arc<str>>; 3],
    pub(crate) attack: Option<Box<AttackMemory>>,
    pub(crate) combat: Option<Box<CombatMemory>>,
    pub(crate) extras: Option<Box<Extras>>,
}

/// What few roles need, and so is allocated only when one does.
#[derive(Debug, Default)]
pub(crate) struct Extras {
    /// The names of the instructions to reset in the next tick. `None` stands for all.
    pub(crate) pending_resets: Vec<Option<Arc<[String]>>>,
    pub(crate) pending_spawns: Option<PendingSpawn>,
    /// Each with the time at which it ends.
    pub(crate) attitude_overrides: Vec<(Entity, Attitude, f64)>,
    pub(crate) events: Vec<HeardEvent>,
    pub(crate) found_blocks: Vec<FoundBlock>,
    /// The game's second at which each alarm that it has looked at goes off. The saved ones are in its `Npc`.
    pub(crate) alarms: Vec<(Name, Option<i64>)>,
    /// The players who may use it, each with the hint that they were last sent.
    pub(crate) interactable_for: Vec<(Entity, Option<Arc<str>>)>,
    /// The players who have used it, until a sensor takes note.
    pub(crate) used_by: Vec<Entity>,
    /// The waypoints of its patrol path.
    pub(crate) patrol_path: Vec<DVec3>,
    pub(crate) block_to_place: Option<Arc<str>>,
    pub(crate) is_state_evaluator_off: bool,
    pub(crate) next_state_evaluation: f64,
    pub(crate) no_despawn_until: f64,
}

/// What some parts of a tree remember, sorted by their ids.
#[derive(Debug, Default)]
pub(crate) struct Marks(Vec<Mark>);

/// What one part of a tree remembers.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mark {
    id: NodeId,
    pub(crate) has_run: bool,
    /// It is a `Random` pick that only a reset by name drops.
    pub(crate) survives_state_reset: bool,
    /// A place in a list.
    pub(crate) index: u16,
    /// A deadline, or for a `Random` instruction the seconds that are left.
    pub(crate) time: Option<f64>,
}

/// An instruction that holds the body or the head.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Holder {
    pub(crate) id: NodeId,
    pub(crate) end: NodeId,
    pub(crate) is_blocking: bool,
}

#[derive(Debug)]
pub(crate) struct RunningTransition {
    /// The positions of the tree's transitions that are still to run, the next one last.
    pub(crate) remaining: Vec<usize>,
    pub(crate) has_begun: bool,
    pub(crate) keeps_body_motion: bool,
    pub(crate) keeps_head_motion: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timer {
    pub(crate) state: TimerState,
    pub(crate) value: f64,
    /// It is 0 for one that was never started.
    pub(crate) rate: f64,
    pub(crate) restart: Range,
    pub(crate) is_repeating: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mail {
    pub(crate) carried: Entity,
    pub(crate) expires_at: f64,
}

/// An event in the mailbox of one of the tree's listeners.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HeardEvent {
    pub(crate) listener: usize,
    pub(crate) causer: Entity,
    pub(crate) is_by_player: bool,
    pub(crate) position: DVec3,
    pub(crate) expires_at: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Recent {
    pub(crate) damage: DamageKinds,
    /// The attacker who did most damage, and how much.
    pub(crate) attacker: Option<(Entity, f32)>,
    pub(crate) friendly_attacker: Option<Entity>,
    pub(crate) victim: Option<Entity>,
    /// Whom it has killed, and where.
    pub(crate) kill: Option<(Entity, DVec3)>,
    /// Who has hurt a member of its flock, and who has hurt the leader.
    pub(crate) flock_attackers: [Option<Entity>; 2],
    /// Whom a member of its flock has hurt, and whom the leader has.
    pub(crate) flock_victims: [Option<Entity>; 2],
    /// The players who have used it with an item, each with the context.
    pub(crate) contexts: Vec<(Entity, String)>,
}

impl Memory {
    pub(crate) fn new(tree: &Tree) -> Self {
        Self {
            state: tree.start_state,
            local_states: tree.local_states.iter().map(|copy| copy.default).collect(),
            slots: one_for_each(&tree.target_slots),
            positions: one_for_each(&tree.position_slots),
            flags: one_for_each(&tree.flags),
            timers: one_for_each(&tree.timers),
            mailboxes: one_for_each(&tree.messages),
            ..Self::default()
        }
    }

    /// The memory for the reloaded form of its tree. Whatever has a name goes on under that name. What is remembered by
    /// position goes on only if the tree has kept its shape.
    pub(crate) fn carry_over(self, old: &Tree, new: &Tree) -> Self {
        let (main, sub) = (old.states.get(self.state.main), old.sub_states.get(self.state.sub));
        let mut memory = Self {
            now: self.now,
            locked_until: self.locked_until,
            state: new.find_state(main, Some(sub)).or(new.find_state(main, None)).unwrap_or(new.start_state),
            is_reset_pending: self.is_reset_pending,
            slots: by_name(&self.slots, &old.target_slots, &new.target_slots),
            positions: by_name(&self.positions, &old.position_slots, &new.position_slots),
            flags: by_name(&self.flags, &old.flags, &new.flags),
            timers: by_name(&self.timers, &old.timers, &new.timers),
            mailboxes: by_name(&self.mailboxes, &old.messages, &new.messages),
            animations: self.animations,
            ..Self::new(new)
        };
        let has_same_shape = old.nodes.len() == new.nodes.len()
            && old.transitions.len() == new.transitions.len()
            && old.local_states.len() == new.local_states.len()
            && old.sub_states.iter().eq(new.sub_states.iter())
            && old.nodes.iter().zip(&new.nodes).all(|(old, new)| old.class == new.class && old.label() == new.label());
        if has_same_shape {
            (memory.marks, memory.transition, memory.local_states) = (self.marks, self.transition, self.local_states);
        }
        if let Some(extras) = self.extras {
            let Extras { attitude_overrides, interactable_for, patrol_path, .. } = *extras;
            *memory.extras() = Extras { attitude_overrides, interactable_for, patrol_path, ..Extras::default() };
        }
        memory
    }

    pub(crate) fn extras(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    pub(crate) fn recent(&mut self) -> &mut Recent {
        self.recent.get_or_insert_default()
    }

    pub(crate) fn has_reached(&self, deadline: f64) -> bool {
        self.now + ROUNDING >= deadline
    }

    pub(crate) fn slot(&self, slot: Name) -> Option<Entity> {
        *self.slots.get(usize::from(slot))?
    }

    pub(crate) fn set_slot(&mut self, slot: Option<Name>, entity: Option<Entity>) {
        if let Some(own) = slot.and_then(|slot| self.slots.get_mut(usize::from(slot))) {
            *own = entity;
        }
    }

    /// Enters a state. A change of the main state starts its transitions, and abandons any that are running.
    pub(crate) fn set_state(&mut self, tree: &Tree, state: State, resets: bool) {
        let (from, to) = (self.state.main, state.main);
        self.state = state;
        self.is_reset_pending |= resets;
        if from == to {
            return;
        }
        let applicable =
            tree.transitions.iter().enumerate().filter_map(|(at, own)| Some((own.priority(from, to)?, at)));
        let mut applicable: Vec<_> = applicable.collect();
        applicable.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
        let remaining: Vec<_> = applicable.into_iter().map(|(_, position)| position).collect();
        self.transition = None;
        if !remaining.is_empty() {
            let (has_begun, keeps_body_motion, keeps_head_motion) = (false, false, false);
            self.transition =
                Some(Box::new(RunningTransition { remaining, has_begun, keeps_body_motion, keeps_head_motion }));
        }
    }
}

impl Marks {
    /// The mark of a part, which is blank if it remembers nothing.
    pub(crate) fn get(&self, id: NodeId) -> Mark {
        self.0.binary_search_by_key(&id, |mark| mark.id).map_or(Mark::default(), |position| self.0[position])
    }

    pub(crate) fn entry(&mut self, id: NodeId) -> &mut Mark {
        let position = self.0.binary_search_by_key(&id, |mark| mark.id).unwrap_or_else(|position| {
            self.0.reserve_exact(1);
            self.0.insert(position, Mark { id, ..Mark::default() });
            position
        });
        &mut self.0[position]
    }

    pub(crate) fn remove(&mut self, id: NodeId) {
        self.0.retain(|mark| mark.id != id);
    }

    /// Clears the marks of some parts, apart from the picks that survive a reset.
    pub(crate) fn reset(&mut self, ids: std::ops::Range<NodeId>) {
        self.0.retain(|mark| mark.survives_state_reset || !ids.contains(&mark.id));
    }
}

fn one_for_each<T: Default>(names: &Names) -> Box<[T]> {
    names.iter().map(|_| T::default()).collect()
}

fn by_name<T: Copy + Default>(values: &[T], old: &Names, new: &Names) -> Box<[T]> {
    new.iter()
        .map(|name| old.find(name).and_then(|at| values.get(usize::from(at)).copied()).unwrap_or_default())
        .collect()
}
