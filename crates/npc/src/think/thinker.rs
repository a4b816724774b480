//! One NPC while it thinks, and the order of a thought.

use std::fmt::Display;

use bevy_ecs::prelude::*;
use fastrand::Rng;
use glam::DVec3;
use hylith_content::Content;
use hylith_npc_assets::tree::{Instruction, Leaf, Name, NodeId, Range, TimerState, Tree};
use hylith_npc_assets::{Attitude, Role};
use hylith_physics::{BlockView, BoundingBox};
use hylith_play::actor;
use hylith_world::Transform;

use crate::body::{BodyState, Gaze, Mover, Steering};
use crate::geometry::draw;
use crate::memory::Memory;
use crate::spatial::{Creature, SpatialIndex};
use crate::trace::{Outcome, Trace};
use crate::{BehaviourTypes, Body, Mind, Npc};

/// What all NPCs use in one tick.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a> {
    pub(super) content: &'a Content,
    pub(super) index: &'a SpatialIndex,
    pub(super) types: &'a BehaviourTypes,
}

pub(super) struct Thinker<'a> {
    pub(super) world: &'a mut World,
    pub(super) content: &'a Content,
    pub(super) index: &'a SpatialIndex,
    pub(super) types: &'a BehaviourTypes,
    pub(super) rng: &'a mut Rng,
    pub(super) entity: Entity,
    pub(super) role: &'a Role,
    pub(super) tree: &'a Tree,
    pub(super) memory: Box<Memory>,
    /// It is false while the memory is back in the NPC's `Mind`.
    pub(super) holds_memory: bool,
    pub(super) place: Transform,
    /// A role whose controllers are all a plugin's has no body.
    pub(super) body: Option<BodyState>,
    /// The seconds since its last thought.
    pub(super) seconds: f64,
    /// The seconds until its next.
    pub(super) pause: f64,
    pub(super) trace: Option<Box<Trace>>,
    pub(super) body_claim: Option<Claim<'a>>,
    pub(super) head_claim: Option<Claim<'a>>,
    /// The player for whom the `InteractionInstruction` is being run.
    pub(super) current_player: Option<Creature>,
    /// The slot whose entity it does not keep apart from in this tick, in the place of `LockedTarget`.
    pub(super) unavoided_slot: Option<Name>,
    /// The heights over the ground that a flyer keeps in this tick, in the place of its controller's.
    pub(super) altitude_override: Option<Range>,
}

/// What a sensor that has matched gives to its instruction's actions and motions.
#[derive(Clone, Copy, Debug)]
pub(super) enum Sensed {
    Nothing,
    Creature(Creature),
    /// The combat evaluator's target, for which it also says how to stand.
    CombatTarget(Creature),
    Position(DVec3),
    Item(Entity, DVec3),
}

/// An instruction that has claimed the body or the head in this thought.
#[derive(Clone, Copy)]
pub(super) struct Claim<'a> {
    pub(super) instruction: &'a Instruction,
    pub(super) leaf: &'a Leaf,
    pub(super) sensed: Sensed,
}

impl Sensed {
    pub(super) fn creature(self) -> Option<Creature> {
        match self {
            Self::Creature(creature) | Self::CombatTarget(creature) => Some(creature),
            _ => None,
        }
    }

    pub(super) fn entity(self) -> Option<Entity> {
        match self {
            Self::Item(item, _) => Some(item),
            _ => self.creature().map(|creature| creature.entity),
        }
    }

    pub(super) fn position(self) -> Option<DVec3> {
        match self {
            Self::Position(position) | Self::Item(_, position) => Some(position),
            _ => self.creature().map(|creature| creature.position),
        }
    }
}

impl<'a> Thinker<'a> {
    pub(super) fn new(
        world: &'a mut World,
        Shared { content, index, types }: Shared<'a>,
        rng: &'a mut Rng,
        (entity, role, memory): (Entity, &'a Role, Box<Memory>),
        (place, body, seconds): (Transform, Option<BodyState>, f64),
    ) -> Self {
        Self {
            world,
            content,
            index,
            types,
            rng,
            entity,
            role,
            tree: role.tree(),
            memory,
            holds_memory: true,
            place,
            body,
            seconds,
            pause: 0.0,
            trace: None,
            body_claim: None,
            head_claim: None,
            current_player: None,
            unavoided_slot: None,
            altitude_override: None,
        }
    }

    /// Gives where the body is to go, and where the head is to look.
    pub(super) fn think(&mut self, is_dead: bool) -> (Steering, Option<Gaze>) {
        // A new NPC's clock starts with its first thought.
        let is_locked = !self.memory.has_reached(self.memory.locked_until);
        self.let_time_pass();
        let mut outcome = (Steering::STAND, None);
        if !is_dead {
            self.evaluate_combat();
        }
        for slot in &mut self.memory.slots {
            slot.take_if(|target| self.index.get(*target).is_none());
        }
        self.apply_resets();
        if is_dead {
            self.run_siblings(self.tree.death_instruction.as_slice());
        } else if !is_locked {
            self.evaluate_state();
            self.continue_spawning();
            self.run_interaction_instruction();
            self.run_instructions_or_transition();
            outcome = self.run_motions();
            self.keep_apart(&mut outcome.0);
        }
        self.memory.recent = None;
        self.wake_for_timers();
        outcome
    }

    fn let_time_pass(&mut self) {
        self.memory.now += self.seconds;
        for timer in self.memory.timers.iter_mut().filter(|timer| timer.state == TimerState::Running) {
            timer.value -= timer.rate * self.seconds;
            if timer.value > crate::memory::ROUNDING * timer.rate {
                continue;
            }
            if timer.is_repeating {
                timer.value = draw(self.rng, timer.restart);
            } else {
                (timer.value, timer.state) = (0.0, TimerState::Stopped);
            }
        }
    }

    fn wake_for_timers(&mut self) {
        for timer in self.memory.timers.iter().filter(|timer| timer.state == TimerState::Running) {
            self.pause = self.pause.min(timer.value / timer.rate);
        }
    }

    /// Has it think again in the next tick.
    pub(super) fn wake(&mut self) {
        self.pause = 0.0;
    }

    /// Whether a deadline has been reached. If not, it will think in the tick in which it is.
    pub(super) fn is_due(&mut self, deadline: f64) -> bool {
        let is_due = self.memory.has_reached(deadline);
        if !is_due {
            self.pause = self.pause.min(deadline - self.memory.now);
        }
        is_due
    }

    /// A deadline that is a drawn time from now.
    pub(super) fn deadline(&mut self, seconds: Range) -> f64 {
        self.memory.now + draw(self.rng, seconds)
    }

    /// Runs code that may look at this NPC's `Mind`, or remove the NPC: a plugin's, or an event's handlers.
    pub(super) fn with_world<T>(&mut self, work: impl FnOnce(&mut World) -> T) -> T {
        self.swap_memory();
        let outcome = work(self.world);
        self.swap_memory();
        outcome
    }

    fn swap_memory(&mut self) {
        if let Some(mut mind) = self.world.get_mut::<Mind>(self.entity) {
            std::mem::swap(&mut mind.memory, &mut self.memory);
            self.holds_memory = !self.holds_memory;
        } else if !self.holds_memory {
            // The NPC is gone, and its memory with it. The rest of the thought has a blank one.
            (*self.memory, self.holds_memory) = (Memory::new(self.tree), true);
        }
    }

    pub(super) fn blocks(&self) -> BlockView<'_> {
        BlockView::ticking(self.world.resource(), self.content)
    }

    pub(super) fn mover(&self) -> Option<Mover<'a>> {
        self.body.map(|body| body.mover(self.role))
    }

    /// The NPC itself, as others see it.
    pub(super) fn own(&self) -> Creature {
        Creature { entity: self.entity, position: self.place.position, role: Some(self.role.index) }
    }

    pub(super) fn eye(&self) -> DVec3 {
        self.place.position + DVec3::Y * self.body.map_or(self.role.eye_height, |body| body.eye_height)
    }

    pub(super) fn eye_of(&self, creature: Creature) -> DVec3 {
        match creature.role {
            Some(_) => {
                creature.position
                    + DVec3::Y * self.world.get::<Body>(creature.entity).map_or(0.0, |body| body.state.eye_height)
            }
            None => actor::eye_above(self.content, creature.position),
        }
    }

    /// A creature's box, in world coordinates. A stand-in for a player has none, and is given a player's.
    pub(super) fn bounds_of(&self, creature: Creature) -> BoundingBox {
        let of_player =
            || self.content.model("Player").map(|model| BoundingBox { min: model.hitbox.min, max: model.hitbox.max });
        self.world
            .get::<BoundingBox>(creature.entity)
            .copied()
            .or_else(of_player)
            .unwrap_or_default()
            .at(creature.position)
    }

    pub(super) fn distance_to(&self, position: DVec3) -> f64 {
        self.place.position.distance(position)
    }

    /// The distance that it would have to move: a walker's ignores height.
    pub(super) fn move_distance_to(&self, position: DVec3) -> f64 {
        let way = position - self.place.position;
        self.mover().map_or(way, |mover| mover.project(way)).length()
    }

    /// The entity in a slot, unless it is gone.
    pub(super) fn target_in(&self, slot: Name) -> Option<Creature> {
        self.index.get(self.memory.slot(slot)?)
    }

    pub(super) fn leash_point(&self) -> DVec3 {
        self.world.get::<Npc>(self.entity).map_or(self.place.position, |npc| npc.home.into())
    }

    pub(super) fn attitude_to(&self, entity: Entity, role: Option<u32>) -> Attitude {
        if let Some(extras) = &self.memory.extras
            && let Some(&(_, attitude, end)) = extras.attitude_overrides.iter().find(|(own, ..)| *own == entity)
            && !self.memory.has_reached(end)
        {
            return attitude;
        }
        self.tree.settings.attitude(role)
    }

    /// Opens a step of the trace.
    #[inline]
    pub(super) fn begin(&mut self, node: NodeId) {
        if let Some(trace) = &mut self.trace {
            trace.begin(node);
        }
    }

    /// Closes it.
    #[inline]
    pub(super) fn end(&mut self, outcome: Outcome) {
        if let Some(trace) = &mut self.trace {
            trace.end(outcome);
        }
    }

    /// Passes a test's result on. In a trace it notes what the open step wants and what it has found, which `texts` gives.
    #[inline]
    pub(super) fn check<W: Display, A: Display>(
        &mut self,
        has_passed: bool,
        texts: impl FnOnce(&Self) -> (W, A),
    ) -> bool {
        if self.trace.is_some() {
            let (wanted, actual) = texts(self);
            self.write_step(&wanted, &actual);
        }
        has_passed
    }

    /// Notes in a trace what the open step has done.
    #[inline]
    pub(super) fn note<A: Display>(&mut self, text: impl FnOnce(&Self) -> A) {
        self.check(true, |own| ("", text(own)));
    }

    #[cold]
    fn write_step(&mut self, wanted: &dyn Display, actual: &dyn Display) {
        if let Some(step) = self.trace.as_mut().and_then(|trace| trace.current()) {
            (step.wanted, step.actual) = (wanted.to_string(), actual.to_string());
        }
    }

    /// Notes in a trace the circle within which the open step looks.
    #[inline]
    pub(super) fn note_range(&mut self, centre: DVec3, radius: f64) {
        if let Some(trace) = &mut self.trace
            && let Some(node) = trace.current().map(|step| step.node)
            && radius.is_finite()
        {
            trace.ranges.push((centre, radius, node));
        }
    }

    /// A creature and its distance, for a trace.
    pub(super) fn describe(&self, creature: Creature) -> String {
        format!("{} at {:.1}", name_of(self.world, creature.entity), self.distance_to(creature.position))
    }
}

/// What explanations call a player or an NPC.
pub(crate) fn name_of(world: &World, entity: Entity) -> String {
    match (world.get::<Npc>(entity), actor::name(world, entity)) {
        (Some(npc), _) => npc.role.clone(),
        (None, name) if name.is_empty() => "the player".into(),
        (None, name) => name,
    }
}
