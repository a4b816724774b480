//! The actions that make, change and remove NPCs.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{kill, push};
use hylith_ecs::{GameEvent, RemoveReason, Store};
use hylith_npc_assets::tree::{ActionKind, Spawn};
use hylith_play::Player;

use super::{Sensed, Thinker};
use crate::body::BodyState;
use crate::geometry::{direction, draw, forward, launch_pitch, yaw_of};
use crate::npc::ChangingRole;
use crate::{Mind, NewNpc, NpcAssets, flock, leaving};

/// How many places are tried for each NPC of a `Spawn`.
const TRIES_PER_NPC: u32 = 5;
/// How far above or below the spawner an NPC may appear.
const MAX_HEIGHT_DIFFERENCE: f64 = 3.0;
/// A `Spawn` makes nothing while this many NPCs are within [`CROWD_RADIUS`], or a role could multiply without end.
const MAX_CROWD: usize = 128;
/// See [`MAX_CROWD`].
const CROWD_RADIUS: f64 = 48.0;
/// The speed at which an NPC is thrown by `LaunchAtTarget`, in blocks a second.
const LAUNCH_SPEED: f64 = 20.0;
/// The gravity under which that arc is worked out.
const LAUNCH_GRAVITY: f64 = 32.0;

/// An NPC's `TriggerSpawnBeacon` asks for a wave from the nearest manual beacon of an id.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BeaconRequested {
    /// The id of the beacon's asset.
    pub beacon: String,
    /// Where the NPC is.
    pub position: DVec3,
    /// How far from there the beacon may be.
    pub range: f64,
    /// Whom the wave is aimed at.
    pub target: Entity,
}

/// An NPC's `TriggerSpawners` asks for manual markers to be fired.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MarkersRequested {
    /// The id of the markers' asset, or `None` for any.
    pub marker: Option<String>,
    /// Where the NPC is.
    pub position: DVec3,
    /// How far from there the markers may be.
    pub range: f64,
    /// How many are drawn, or `None` for all.
    pub count: Option<usize>,
}

impl GameEvent for BeaconRequested {}

impl GameEvent for MarkersRequested {}

/// The NPCs of a `Spawn` that are not out yet.
#[derive(Debug)]
pub(crate) struct PendingSpawn {
    action: Arc<Spawn>,
    total: u32,
    spawned: u32,
    tries_left: u32,
    next_at: f64,
    target: Option<DVec3>,
}

impl Thinker<'_> {
    pub(super) fn act_on_life(&mut self, action: &ActionKind, sensed: Sensed) {
        let (npc, position) = (self.entity, self.place.position);
        match *action {
            ActionKind::Spawn(ref spawn) => {
                let total = self.rng.u32(spawn.count[0] as u32..=spawn.count[1] as u32);
                let (tries_left, next_at, target) = (total * TRIES_PER_NPC, self.memory.now, sensed.position());
                let pending = PendingSpawn { action: spawn.clone(), total, spawned: 0, tries_left, next_at, target };
                self.memory.extras().pending_spawns = Some(pending);
                self.continue_spawning();
            }
            ActionKind::TriggerSpawnBeacon { ref beacon, range, slot } => {
                let target = slot.and_then(|slot| self.memory.slot(slot)).unwrap_or(npc);
                self.with_world(|world| {
                    world.raise(BeaconRequested { beacon: beacon.clone(), position, range, target })
                });
            }
            ActionKind::TriggerSpawners { ref marker, range, count } => {
                self.with_world(|world| {
                    world.raise(MarkersRequested { marker: marker.clone(), position, range, count })
                });
            }
            ActionKind::Role(ref change) => {
                self.note(|_| &change.role);
                self.with_world(|world| {
                    _ = world.get_entity_mut(npc).map(|mut own| _ = own.insert(ChangingRole(change.clone())))
                });
            }
            ActionKind::Despawn { force: false } => self.with_world(|world| leaving::begin_to_despawn(world, npc)),
            ActionKind::Despawn { force: true } | ActionKind::Remove { use_target: false } => {
                self.with_world(|world| leaving::remove_after_tick(world, npc));
            }
            ActionKind::Remove { use_target: true } => match sensed {
                Sensed::Item(item, _) => {
                    self.with_world(|world| _ = world.remove_entity_with(item, RemoveReason::Remove, |_| ()))
                }
                _ => {
                    if let Some(other) = sensed.entity().filter(|&other| self.world.get::<Player>(other).is_none()) {
                        self.with_world(|world| leaving::remove_after_tick(world, other));
                    }
                }
            },
            ActionKind::Die => self.with_world(|world| kill(world, npc, "Command", None)),
            _ => {}
        }
    }

    /// Tries to make the next NPC of a `Spawn`, if its time has come.
    pub(super) fn continue_spawning(&mut self) {
        let Some(mut pending) = self.memory.extras.as_mut().and_then(|extras| extras.pending_spawns.take()) else {
            return;
        };
        if pending.spawned < pending.total && self.is_due(pending.next_at) {
            pending.tries_left -= 1;
            if self.spawn_one(&pending).is_some() {
                pending.spawned += 1;
                pending.next_at = self.deadline(pending.action.delay);
            }
            self.wake();
        }
        if pending.spawned < pending.total && pending.tries_left > 0 {
            self.memory.extras().pending_spawns = Some(pending);
        }
    }

    fn spawn_one(&mut self, pending: &PendingSpawn) -> Option<()> {
        let (action, spawner) = (&*pending.action, self.entity);
        let role = self.world.resource::<NpcAssets>().roles.get(&action.role).ok()?.clone();
        if role.controllers.is_empty() || self.count_within([0.0, CROWD_RADIUS], |role, _| role.is_some()) >= MAX_CROWD
        {
            return None;
        }
        let share =
            if action.fan_out { (f64::from(pending.spawned) + 0.5) / f64::from(pending.total) } else { self.rng.f64() };
        let yaw = f64::from(self.place.body.yaw) + action.direction + (share - 0.5) * action.angle;
        let launched_at = if action.launch_at_target { pending.target } else { None };
        let (mover, near) =
            (BodyState::new(&role, 0, role.scale[1]).mover(&role), forward(yaw) * draw(self.rng, action.distance));
        let position = match launched_at {
            Some(_) => self.eye(),
            None => mover.footing(&self.blocks(), self.place.position + near, MAX_HEIGHT_DIFFERENCE)?,
        };
        let mut new = NewNpc::new(role, position);
        new.transform.body.yaw = yaw as f32;
        new.transform.look = new.transform.body;
        self.with_world(|world| {
            let npc = new.spawn(world, ())?;
            if let (Some(state), Some(mut mind)) = (&action.state, world.get_mut::<Mind>(npc)) {
                mind.set_state(state, action.sub_state.as_deref());
            }
            if action.join_flock {
                flock::recruit(world, spawner, npc);
            }
            if let Some(way) = launched_at.map(|target| target - position) {
                let pitch =
                    launch_pitch(way, LAUNCH_SPEED, LAUNCH_GRAVITY, false).unwrap_or(std::f64::consts::FRAC_PI_4);
                push(world, npc, (direction(yaw_of(way), pitch) * LAUNCH_SPEED).as_vec3(), true);
            }
            Some(())
        })
    }
}
