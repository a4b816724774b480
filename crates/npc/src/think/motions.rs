//! Runs the motions that have claimed the body and the head, with the `Timer`s and `Sequence`s round them.

use glam::DVec3;
use hylith_npc_assets::ControllerKind;
use hylith_npc_assets::tree::{BodyMotion, Custom, HeadMotion, ListMode, Motion, MotionKind, NavState};
use hylith_world::Transform;

use super::positioning::{KeptDistance, Patrol};
use super::thinker::Claim;
use super::wander::WanderLeg;
use super::{HeadProgress, Navigator, Sensed, Thinker};
use crate::Body;
use crate::body::{Gaze, Steering};
use crate::geometry::{pitch_of, yaw_of};
use crate::memory::Holder;
use crate::trace::Outcome;

/// How far a flyer is lifted when it takes off.
const TAKE_OFF_LIFT: f64 = 0.1;

/// How far the single motion that moves the body has come. Motions that find paths keep theirs in the [`Navigator`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum BodyProgress {
    #[default]
    NotStarted,
    Wandering(WanderLeg),
    KeepingDistance(KeptDistance),
    Patrolling(Patrol),
    Leaving {
        from: DVec3,
    },
    Teleporting {
        tries: u32,
        tried_for: DVec3,
        rest_until: f64,
    },
}

/// What a motion has come to in one thought.
pub(super) struct Advance<O> {
    pub(super) output: Option<O>,
    pub(super) is_finished: bool,
}

/// What differs between the motions of the body and those of the head.
trait SingleMotion: Sized {
    type Output;

    /// Forgets how far the last single motion had come.
    fn restart(thinker: &mut Thinker<'_>);
    fn run<'a>(&'a self, thinker: &mut Thinker<'a>, sensed: Sensed) -> Advance<Self::Output>;
    /// What a plugin's motion gives for a direction.
    fn along(direction: DVec3) -> Self::Output;
}

impl<O> Advance<O> {
    pub(super) const FINISHED: Self = Self { output: None, is_finished: true };
    pub(super) const WAITING: Self = Self { output: None, is_finished: false };

    /// It goes on if there is an output, and is finished if not.
    pub(super) fn of(output: Option<O>) -> Self {
        Self { is_finished: output.is_none(), output }
    }
}

impl SingleMotion for BodyMotion {
    type Output = Steering;

    fn restart(thinker: &mut Thinker<'_>) {
        (thinker.memory.body_progress, thinker.memory.navigator) = (BodyProgress::NotStarted, Navigator::default());
        thinker.memory.is_backing_away = false;
    }

    fn run<'a>(&'a self, thinker: &mut Thinker<'a>, sensed: Sensed) -> Advance<Steering> {
        match self {
            Self::Seek(seek) => thinker.seek(seek, sensed, 0.0),
            Self::Land { seek, goal_lenience } => {
                let advance = thinker.seek(seek, sensed, *goal_lenience);
                if thinker.memory.navigator.state == NavState::AtGoal {
                    thinker.change_controller(ControllerKind::Walk, 0.0, 0.0);
                }
                advance
            }
            Self::Flee(flee) => thinker.flee(flee, sensed),
            Self::Leave { navigation, distance } => thinker.leave(navigation, *distance),
            Self::Wander(wander) => Advance { output: thinker.wander(wander), is_finished: false },
            Self::MaintainDistance(keep) => {
                Advance { output: thinker.maintain_distance(keep, sensed), is_finished: true }
            }
            Self::Path(path) => Advance::of(thinker.patrol(path)),
            Self::Teleport(teleport) => thinker.teleport(teleport, sensed),
            Self::TakeOff { jump_speed } => {
                thinker.change_controller(ControllerKind::Fly, TAKE_OFF_LIFT, *jump_speed);
                Advance::FINISHED
            }
            Self::MatchLook => Advance::of(Some(Steering::facing(thinker.place.look.yaw.into()))),
            Self::AimCharge { relative_turn_speed } => Advance::of(thinker.aim_charge(*relative_turn_speed, sensed)),
        }
    }

    fn along(direction: DVec3) -> Steering {
        Steering::along(direction, direction.length().min(1.0))
    }
}

impl SingleMotion for HeadMotion {
    type Output = Gaze;

    fn restart(thinker: &mut Thinker<'_>) {
        thinker.memory.head_progress = HeadProgress::default();
    }

    fn run<'a>(&'a self, thinker: &mut Thinker<'a>, sensed: Sensed) -> Advance<Gaze> {
        Advance::of(thinker.move_head(self, sensed))
    }

    fn along(direction: DVec3) -> Gaze {
        Gaze { yaw: yaw_of(direction), pitch: pitch_of(direction), turn_factor: 1.0 }
    }
}

impl<'a> Thinker<'a> {
    pub(super) fn run_motions(&mut self) -> (Steering, Option<Gaze>) {
        let (body_claim, head_claim) = (self.body_claim, self.head_claim);
        let is_new_body = self.change_over(body_claim, |own| &mut own.memory.body_holder);
        let is_new_head = self.change_over(head_claim, |own| &mut own.memory.head_holder);
        if let Some(attack) = &mut self.memory.attack {
            attack.solution = None;
        }
        if is_new_body {
            BodyMotion::restart(self);
        }
        let steering =
            body_claim.and_then(|claim| self.run_claimed(claim.leaf.body_motion.as_ref()?, claim.sensed, is_new_body));
        let gaze =
            head_claim.and_then(|claim| self.run_claimed(claim.leaf.head_motion.as_ref()?, claim.sensed, is_new_head));
        if let Some(attack) = &mut self.memory.attack
            && attack.solution.is_none()
        {
            attack.aiming = None;
        }
        (steering.unwrap_or(Steering::STAND), gaze)
    }

    /// Notes who holds the body or the head now, and tells whether that is another instruction than before. The actions of
    /// the earlier one are then reset, unless they are a blocking list.
    fn change_over(&mut self, claim: Option<Claim<'a>>, holder: fn(&mut Self) -> &mut Option<Holder>) -> bool {
        let new = claim.map(|Claim { instruction, leaf, .. }| Holder {
            id: instruction.id,
            end: instruction.end,
            is_blocking: leaf.actions.mode == ListMode::Blocking,
        });
        let old = std::mem::replace(holder(self), new);
        if old != new
            && let Some(Holder { id, end, is_blocking: false }) = old
        {
            self.memory.marks.reset(id..end);
        }
        old != new
    }

    fn run_claimed<T: SingleMotion>(
        &mut self,
        motion: &'a Motion<T>,
        sensed: Sensed,
        is_new: bool,
    ) -> Option<T::Output> {
        if is_new {
            self.start(motion);
        }
        self.advance(motion, sensed).output
    }

    fn start<T: SingleMotion>(&mut self, motion: &'a Motion<T>) {
        match &motion.kind {
            MotionKind::Timer { time, motion: inner } => {
                self.memory.lasting_marks.entry(motion.id).time = Some(self.deadline(*time));
                self.start(inner);
            }
            MotionKind::Sequence { motions, restart_on_activate, .. } => {
                if *restart_on_activate {
                    self.memory.lasting_marks.remove(motion.id);
                }
                match motions.get(usize::from(self.memory.lasting_marks.get(motion.id).index)) {
                    Some(current) => self.start(current),
                    None => T::restart(self),
                }
            }
            _ => T::restart(self),
        }
    }

    fn advance<T: SingleMotion>(&mut self, motion: &'a Motion<T>, sensed: Sensed) -> Advance<T::Output> {
        self.begin(motion.id);
        let advance = match &motion.kind {
            MotionKind::Nothing => Advance::WAITING,
            MotionKind::Timer { motion: inner, .. } => {
                let end = self.memory.lasting_marks.get(motion.id).time.unwrap_or(0.0);
                self.note(|own| format!("{:.1} s are left", (end - own.memory.now).max(0.0)));
                if self.is_due(end) { Advance::FINISHED } else { self.advance(inner, sensed) }
            }
            MotionKind::Sequence { motions, looped, .. } => self.advance_sequence(motion.id, motions, *looped, sensed),
            MotionKind::Single(single) => single.run(self, sensed),
            MotionKind::Custom(custom) => self.run_custom_motion::<T>(custom, sensed),
        };
        self.end(Outcome::Ran);
        advance
    }

    /// A step that has finished is followed by the next in the same thought, but no step runs twice in one.
    fn advance_sequence<T: SingleMotion>(
        &mut self,
        id: u32,
        motions: &'a [Motion<T>],
        is_looped: bool,
        sensed: Sensed,
    ) -> Advance<T::Output> {
        let mut index = usize::from(self.memory.lasting_marks.get(id).index);
        for _ in 0..motions.len() {
            let Some(current) = motions.get(index) else { break };
            let advance = self.advance(current, sensed);
            if !advance.is_finished {
                return advance;
            }
            // As in the game, a loop of one step ends after one round.
            index = if is_looped && motions.len() > 1 { (index + 1) % motions.len() } else { index + 1 };
            self.memory.lasting_marks.entry(id).index = index as u16;
            match motions.get(index) {
                Some(next) => self.start(next),
                None => return advance,
            }
        }
        Advance { output: None, is_finished: index >= motions.len() }
    }

    fn run_custom_motion<T: SingleMotion>(&mut self, custom: &Custom, sensed: Sensed) -> Advance<T::Output> {
        match self.call_plugin(custom, sensed, self.types.motion(&custom.type_name)) {
            Some(direction) => Advance::of(direction.filter(|direction| direction.is_finite()).map(T::along)),
            None => Advance::WAITING,
        }
    }

    /// Changes to another controller, `lift` blocks higher and at `speed`.
    fn change_controller(&mut self, kind: ControllerKind, lift: f64, speed: f64) {
        let Ok(mut npc) = self.world.get_entity_mut(self.entity) else { return };
        let Ok((mut body, mut place, mut saved)) =
            npc.get_components_mut::<(&mut Body, &mut Transform, &mut crate::Npc)>()
        else {
            return;
        };
        if body.controller().kind() != kind && body.set_controller(kind) {
            place.position.y += lift;
            body.state.speed = speed;
            saved.set_controller(kind);
            (self.body, self.place, self.pause) = (Some(body.state), *place, 0.0);
        }
    }
}
