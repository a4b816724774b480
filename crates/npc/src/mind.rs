//! What NPCs do by themselves: wander, follow their leader, and chase.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use fastrand::Rng;
use glam::DVec3;
use hylith_ecs::Delta;
use hylith_npc_assets::{MotionController, Role};
use hylith_physics::BlockView;
use hylith_play::PlayerIndex;
use hylith_world::{Chunks, Transform, WorldRng, WorldSettings};

use crate::path::PathRequests;
use crate::{Body, FlockMember, Flocks, Leaving, Npc, Pace};

/// The state in which an NPC runs after its target.
const CHASE: &str = "Chase";
/// The target slot that a chase prefers.
const LOCKED_TARGET: &str = "LockedTarget";
/// The seconds between two decisions.
const THINK_SECONDS: f64 = 0.5;
/// The same in a chase.
const CHASE_THINK_SECONDS: f64 = 0.25;
/// How far from its home an NPC wanders.
const WANDER_RADIUS: f64 = 10.0;
/// How far from its leader a follower strolls.
const FLOCK_RADIUS: f64 = 3.0;
/// A follower that is further than this from its leader runs to catch up.
const CATCH_UP_DISTANCE: f64 = 8.0;
/// A chase ends this far from the target, or at twice the role's view range if that is more.
const MAX_CHASE_DISTANCE: f64 = 48.0;
/// How far from its home a [`Tethered`] NPC chases.
const TETHER_LENGTH: f64 = 24.0;
/// Beyond this many blocks from every player, an NPC moves in longer steps.
const DISTANT_FROM_PLAYERS: f64 = 80.0;
/// The seconds after which a chaser that found no way looks for one again.
const PATH_PAUSE: f64 = 1.0;

/// An NPC's role, state and targets. One whose role is missing has none. It is not saved.
#[derive(Component, Debug)]
pub struct Mind {
    role: Arc<Role>,
    state: String,
    sub_state: Option<String>,
    targets: Vec<(String, Entity)>,
    /// The seconds until its next decision.
    next_thought: f64,
    /// The seconds until it may set off again.
    pause: f64,
    path: Path,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Path {
    None,
    /// It waits for the path finder.
    Wanted,
    /// It follows one that leads towards this place.
    To(DVec3),
}

/// Switches an NPC's own behaviour off, so that a plugin can steer its [`Body`].
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Scripted;

/// Keeps an NPC from chasing anyone who is more than 24 blocks from its home.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Tethered;

impl Mind {
    pub(crate) fn new(role: Arc<Role>, first_thought: f64) -> Self {
        let (state, sub_state, targets) = (role.start_state.clone(), None, Vec::new());
        Self { role, state, sub_state, targets, next_thought: first_thought, pause: 0.0, path: Path::None }
    }

    pub(crate) fn set_role(&mut self, role: Arc<Role>) {
        self.role = role;
    }

    /// Its role.
    pub fn role(&self) -> &Arc<Role> {
        &self.role
    }

    /// Its state, such as `Idle`. In `Chase` it runs after its target.
    pub fn state(&self) -> &str {
        &self.state
    }

    /// Its sub-state, if one was set.
    pub fn sub_state(&self) -> Option<&str> {
        self.sub_state.as_deref()
    }

    /// Puts it in a state.
    pub fn set_state(&mut self, state: &str, sub_state: Option<&str>) {
        (self.state, self.sub_state) = (state.into(), sub_state.map(Into::into));
    }

    /// Whether its state is one of its role's `BusyStates`, in which no rule despawns it.
    pub fn is_busy(&self) -> bool {
        self.role.busy_states.contains(&self.state)
    }

    /// The entity in a target slot.
    pub fn target(&self, slot: &str) -> Option<Entity> {
        self.targets.iter().find(|(name, _)| name == slot).map(|&(_, target)| target)
    }

    /// Fills or empties a target slot. A chase goes after `LockedTarget`, or else after the slot that was filled first.
    pub fn set_target(&mut self, slot: &str, target: Option<Entity>) {
        self.targets.retain(|(name, _)| name != slot);
        if let Some(target) = target {
            self.targets.push((slot.into(), target));
        }
    }

    /// Empties every target slot that holds `target`.
    pub fn forget(&mut self, target: Entity) {
        self.targets.retain(|&(_, other)| other != target);
    }

    /// Tells whether it still wants a path, and notes that it gets one.
    pub(crate) fn take_path_request(&mut self, goal: DVec3) -> bool {
        let is_wanted = self.path == Path::Wanted;
        if is_wanted {
            (self.path, self.pause) = (Path::To(goal), PATH_PAUSE);
        }
        is_wanted
    }

    /// Has it run after an entity.
    pub fn start_chase(&mut self, target: Entity) {
        self.set_target(LOCKED_TARGET, Some(target));
        self.set_state(CHASE, None);
    }

    /// The entity that it runs after, if its state is `Chase`.
    pub fn chase_target(&self) -> Option<Entity> {
        if self.state != CHASE {
            return None;
        }
        self.target(LOCKED_TARGET).or_else(|| self.targets.first().map(|&(_, target)| target))
    }

    /// Runs straight at `goal`, and tells whether it needs a path instead.
    fn chase(&mut self, body: &mut Body, at: DVec3, goal: DVec3) -> bool {
        let reach = 1.0 + body.profile.bounds.max.x;
        match self.path {
            _ if at.distance(goal) <= reach => {
                self.path = Path::None;
                body.stop();
            }
            Path::Wanted => {}
            Path::To(end) if body.is_moving() && end.distance(goal) <= (at.distance(goal) / 2.0).max(2.0) => {}
            Path::To(_) if self.pause > 0.0 => {}
            _ if body.is_blocked() || at.with_y(goal.y).distance(goal) <= reach / 2.0 => {
                self.path = Path::Wanted;
                return true;
            }
            _ => {
                self.path = Path::None;
                body.go_to(goal - (goal - at).normalize_or_zero() * (reach / 2.0), Pace::Run);
            }
        }
        false
    }
}

type Thinker =
    (Entity, &'static mut Mind, &'static mut Body, &'static Npc, Option<&'static FlockMember>, Has<Tethered>);

pub(crate) fn think(
    mut npcs: Query<Thinker, (Without<Scripted>, Without<Leaving>)>,
    places: Query<&Transform>,
    (players, flocks, chunks): (Res<PlayerIndex>, Res<Flocks>, Res<Chunks>),
    (settings, delta): (Res<WorldSettings>, Res<Delta>),
    (mut requests, mut rng): (ResMut<PathRequests>, ResMut<WorldRng>),
) {
    if settings.switches.is_all_npc_frozen {
        return;
    }
    let (content, seconds, rng) = (chunks.content(), delta.0.as_secs_f64(), &mut rng.0);
    let blocks = BlockView::ticking(&chunks, &content);
    let place = |entity| places.get(entity).ok().map(|transform| transform.position);
    for (entity, mut mind, mut body, npc, member, is_tethered) in &mut npcs {
        mind.next_thought -= seconds;
        if mind.next_thought > 0.0 {
            continue;
        }
        let Some(at) = place(entity) else { continue };
        body.is_distant = !players.all().is_empty() && players.within(at, DISTANT_FROM_PLAYERS).next().is_none();
        let (temper, home) = (mind.role.temper, npc.home.into());
        let is_in_reach = |target: DVec3| {
            at.distance(target) <= MAX_CHASE_DISTANCE.max(2.0 * temper.view_range)
                && (!is_tethered || target.distance(home) <= TETHER_LENGTH)
        };
        mind.targets.retain(|&(_, target)| place(target).is_some_and(is_in_reach));
        if temper.is_hostile && mind.state != CHASE {
            let seen =
                players.within(at, temper.view_range).filter(|seen| seen.is_adventurer && is_in_reach(seen.position));
            if let Some(nearest) = seen.min_by(|a, b| a.position.distance(at).total_cmp(&b.position.distance(at))) {
                mind.start_chase(nearest.entity);
            }
        }
        let chase_target = mind.chase_target().and_then(place);
        let interval = if chase_target.is_some() { CHASE_THINK_SECONDS } else { THINK_SECONDS };
        // A little chance keeps NPCs that were made together from all thinking in the same tick.
        mind.next_thought = interval * (0.8 + 0.4 * rng.f64());
        mind.pause -= mind.next_thought.max(seconds);
        if let Some(goal) = chase_target {
            if mind.chase(&mut body, at, goal) {
                requests.0.push_back((entity, goal));
            }
            continue;
        }
        if mind.state == CHASE {
            let role = mind.role.clone();
            mind.set_state(if role.start_state == CHASE { "Idle" } else { &role.start_state }, None);
            mind.path = Path::None;
            body.stop();
        }
        let leader = member.and_then(|member| flocks.leader(member)).filter(|&leader| leader != entity).and_then(place);
        match leader {
            Some(leader) if at.distance(leader) > CATCH_UP_DISTANCE && !body.is_blocked() => {
                body.go_to(leader + around(rng, FLOCK_RADIUS), Pace::Run);
            }
            _ if body.is_moving() => mind.pause = mind.pause.max(rest(&body, rng)),
            _ if mind.pause > 0.0 => {}
            _ => {
                let goal = match leader {
                    Some(leader) => leader + around(rng, FLOCK_RADIUS),
                    None => at_height(&blocks, &body, at, home + around(rng, WANDER_RADIUS), rng),
                };
                body.go_to(goal, Pace::Stroll);
                mind.pause = rest(&body, rng);
            }
        }
    }
}

/// The seconds for which an NPC stays where it has arrived.
fn rest(body: &Body, rng: &mut Rng) -> f64 {
    if matches!(body.controller(), MotionController::Walk(_)) { 1.5 + 4.0 * rng.f64() } else { rng.f64() }
}

/// A level offset of at most `radius`, with every point of that disc as likely.
fn around(rng: &mut Rng, radius: f64) -> DVec3 {
    let (sin, cos) = (rng.f64() * std::f64::consts::TAU).sin_cos();
    DVec3::new(cos, 0.0, sin) * radius * rng.f64().sqrt()
}

/// A flyer keeps its role's height over the ground, and a swimmer drifts up and down.
fn at_height(blocks: &BlockView<'_>, body: &Body, at: DVec3, goal: DVec3, rng: &mut Rng) -> DVec3 {
    let MotionController::Fly(fly) = body.controller() else { return goal.with_y(at.y + 3.0 * rng.f64() - 1.5) };
    let [lowest, highest] = fly.height_over_ground;
    let ground = blocks.ground(body.profile.bounds, at, highest.min(64.0)).unwrap_or(at.y - highest);
    goal.with_y(
        (ground + lowest + (highest - lowest) * rng.f64())
            .clamp(at.y - WANDER_RADIUS / 2.0, at.y + WANDER_RADIUS / 2.0),
    )
}
