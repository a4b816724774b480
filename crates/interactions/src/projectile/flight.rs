//! Moves projectiles, and finds what they meet.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{Attack, Dead, Living, Strike, strike};
use hylith_content::Content;
use hylith_ecs::{RemoveReason, Store};
use hylith_physics::{BlockView, BoundingBox, RayHit, VOID_HEIGHT};
use hylith_play::feedback;
use hylith_protocol::packets::{InteractionType, RotationMode};
use hylith_server::Server;
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_world::{Chunks, Entities, Tick, Transform};

use super::{Predicted, Projectile, source};
use crate::types::MAX_BODY_RADIUS;
use crate::{ChainStart, explosion, start_chain};

/// The seconds after which any projectile is removed.
pub(super) const MAX_SECONDS: f32 = 300.0;
/// The box of a projectile whose model no pack has.
pub(super) const DEFAULT_BOUNDS: BoundingBox = BoundingBox { min: DVec3::splat(-0.1), max: DVec3::splat(0.1) };
/// How many positions of a path are kept. At one a tick, that covers a client's timeout.
const MAX_PATH: usize = 128;
/// The density of any fluid.
const FLUID_DENSITY: f64 = 1000.0;
/// How far from the face that it has met a projectile is put.
const CLEARANCE: f64 = 0.01;
/// The longest step in seconds, so that a slow tick does not throw a projectile far off its course.
const MAX_STEP: f64 = 0.1;

/// What has become of a projectile in one tick.
enum Event {
    Hit(Entity),
    Miss(BlockPos),
    Bounce(BlockPos),
    /// Its time is up, its shooter is gone, or it has left the land.
    End,
}

/// What a flight is worked out against.
struct Surroundings<'a, 'w, 's> {
    blocks: BlockView<'a>,
    entities: &'a Entities,
    bodies: &'a Bodies<'w, 's>,
    seconds: f64,
}

type Bodies<'w, 's> =
    Query<'w, 's, (&'static Transform, &'static BoundingBox), (With<Living>, Without<Dead>, Without<Projectile>)>;

pub(crate) fn fly(
    mut projectiles: Query<(Entity, &mut Projectile, &mut Transform, Has<Predicted>)>,
    (bodies, existing): (Bodies<'_, '_>, Query<()>),
    (chunks, entities, tick): (Res<Chunks>, Res<Entities>, Res<Tick>),
    mut commands: Commands,
) {
    let (content, seconds) = (chunks.content(), tick.elapsed.as_secs_f64().min(MAX_STEP));
    let around =
        Surroundings { blocks: BlockView::loaded(&chunks, &content), entities: &entities, bodies: &bodies, seconds };
    for (entity, mut projectile, mut transform, is_predicted) in &mut projectiles {
        projectile.seconds_left -= seconds as f32;
        let is_lost =
            transform.position.y < VOID_HEIGHT || chunks.column(ChunkPos::containing(transform.position)).is_none();
        let is_orphan = projectile.legacy.is_none() && !existing.contains(projectile.shooter);
        let event = if projectile.seconds_left <= 0.0 || is_lost || is_orphan {
            Some(Event::End)
        } else if projectile.has_stopped {
            None
        } else {
            projectile.advance(&mut transform, &around, is_predicted)
        };
        // A player's client says what their projectile meets.
        if let Some(event) = event.filter(|event| !is_predicted || matches!(event, Event::End)) {
            commands.queue(move |world: &mut World| handle(world, entity, event));
        }
    }
}

impl Projectile {
    fn advance(
        &mut self,
        transform: &mut Transform,
        around: &Surroundings<'_, '_, '_>,
        is_predicted: bool,
    ) -> Option<Event> {
        let from = transform.position;
        self.accelerate(around.blocks.is_wet(from), around.seconds);
        let mut to = from + self.velocity * around.seconds;
        self.face_motion(transform);

        let wall = around.blocks.cast_ray(from, to);
        if let Some(wall) = &wall {
            to = wall.point + wall.normal * CLEARANCE;
        }
        let victim = if is_predicted { None } else { self.first_victim(around, from, to) };
        let event = if let Some((share, victim)) = victim {
            (to, self.has_stopped) = (from.lerp(to, share), true);
            Some(Event::Hit(victim))
        } else {
            wall.and_then(|wall| self.meet_block(&wall, around.seconds))
        };
        transform.position = to;
        if is_predicted {
            if self.path.len() == MAX_PATH {
                self.path.pop_front();
            }
            self.path.push_back(to);
        }
        event
    }

    /// Gravity, buoyancy, and a drag that equals gravity at the terminal speed.
    fn accelerate(&mut self, is_in_fluid: bool, seconds: f64) {
        let physics = &self.config.physics;
        if is_in_fluid && !self.is_in_fluid {
            self.velocity *= 1.0 - physics.hit_water_impulse_loss;
        }
        self.is_in_fluid = is_in_fluid;
        let terminal = if is_in_fluid { physics.terminal_velocity_water } else { physics.terminal_velocity_air };
        let (speed, direction) = (self.velocity.length(), self.velocity.normalize_or_zero());
        let size = (self.bounds.max - self.bounds.min).max(DVec3::splat(0.01));
        let outline =
            direction.abs().dot(DVec3::new(size.y * size.z, size.x * size.z, size.x * size.y)) / (size.x * size.z);
        let drag = physics.gravity.abs() * (speed / terminal.max(0.01)).powi(2) * outline;
        let weight = if is_in_fluid { 1.0 - FLUID_DENSITY / physics.density } else { 1.0 };
        self.velocity -= direction * (drag * seconds).min(speed) + DVec3::Y * physics.gravity * weight * seconds;
        self.velocity = self.velocity.clamp_length_max(1000.0);
    }

    fn face_motion(&self, transform: &mut Transform) {
        let (physics, velocity) = (&self.config.physics, self.velocity);
        if physics.rotation_mode == RotationMode::None || velocity == DVec3::ZERO {
            return;
        }
        if physics.compute_yaw {
            transform.body.yaw = (-velocity.x).atan2(-velocity.z) as f32;
        }
        if physics.compute_pitch {
            transform.body.pitch = velocity.y.atan2(velocity.x.hypot(velocity.z)) as f32;
        }
        transform.look = transform.body;
    }

    /// The first body, but the shooter's, that the box meets on its way, with the share of the way to there.
    fn first_victim(&self, around: &Surroundings<'_, '_, '_>, from: DVec3, to: DVec3) -> Option<(f64, Entity)> {
        let near = around.entities.in_box(from.min(to) - MAX_BODY_RADIUS, from.max(to) + MAX_BODY_RADIUS);
        let met = near.filter(|&(entity, _)| entity != self.shooter).filter_map(|(entity, _)| {
            let (transform, body) = around.bodies.get(entity).ok()?;
            let BoundingBox { min, max } = body.at(transform.position);
            let grown = BoundingBox { min: min - self.bounds.max, max: max - self.bounds.min };
            Some((grown.intersect_line(from, to)?, entity))
        });
        met.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    fn meet_block(&mut self, wall: &RayHit, seconds: f64) -> Option<Event> {
        let physics = &self.config.physics;
        let mirrored = self.velocity.reflect(wall.normal) * physics.bounciness;
        let has_bounces_left = physics.bounce_count < 0 || self.bounces < physics.bounce_count;
        if has_bounces_left && mirrored.length() * seconds >= physics.bounce_limit.max(f64::EPSILON) {
            (self.velocity, self.bounces) = (mirrored, self.bounces + 1);
            return Some(Event::Bounce(wall.cell));
        }
        if physics.allow_rolling {
            self.velocity = self.velocity.reject_from_normalized(wall.normal) * physics.rolling_friction_factor;
            return None;
        }
        if wall.normal.y > 0.0 || physics.sticks_vertically {
            self.has_stopped = true;
            return Some(Event::Miss(wall.cell));
        }
        self.velocity = DVec3::ZERO;
        None
    }
}

fn handle(world: &mut World, entity: Entity, event: Event) {
    let (Some(projectile), Some(&Transform { position, .. })) = (world.get::<Projectile>(entity), world.get(entity))
    else {
        return;
    };
    if projectile.legacy.is_some() {
        let content = world.resource::<Server>().content();
        return handle_legacy(world, &content, entity, position, event);
    }
    let (kind, target, block) = match event {
        Event::Hit(victim) => (InteractionType::ProjectileHit, Some(victim), None),
        Event::Miss(cell) => (InteractionType::ProjectileMiss, None, Some(cell)),
        Event::Bounce(cell) => (InteractionType::ProjectileBounce, None, Some(cell)),
        Event::End => {
            world.remove_entity_with(entity, RemoveReason::Remove, |_| ());
            return;
        }
    };
    if let (Some(root), shooter) = (projectile.config.interactions.get(kind), projectile.shooter) {
        let start = ChainStart {
            user: Some(entity),
            target,
            block,
            hit_location: Some(position),
            ..ChainStart::new(kind, root)
        };
        start_chain(world, shooter, start);
    }
}

fn handle_legacy(world: &mut World, content: &Content, entity: Entity, position: DVec3, event: Event) {
    let Some(mut projectile) = world.get_mut::<Projectile>(entity) else { return };
    let (Some(asset), shooter, velocity) = (projectile.legacy.clone(), projectile.shooter, projectile.velocity) else {
        return;
    };
    match event {
        Event::Hit(victim) => {
            projectile.seconds_left = asset.dead_time.min(MAX_SECONDS);
            let mut attack = Attack::default();
            attack.damage = vec![("Projectile".into(), asset.damage)];
            let mut details = Strike::by(world, world.get_entity(shooter).is_ok().then_some(shooter));
            details.source = Some(source(position, velocity));
            strike(world, victim, &attack, details);
            feedback::play_sound_at(world, asset.hit_sound.as_deref(), position);
        }
        Event::Miss(_) => {
            projectile.seconds_left = asset.dead_time_miss.min(MAX_SECONDS);
            feedback::play_sound_at(world, asset.miss_sound.as_deref(), position);
        }
        Event::Bounce(_) => {}
        Event::End => {
            world.remove_entity_with(entity, RemoveReason::Remove, |_| ());
            // Without the shooter, nothing would say whose permissions the explosion has.
            if let Some(blast) = &asset.explosion
                && world.get_entity(shooter).is_ok()
            {
                explosion::explode(world, content, blast, position, shooter);
            }
        }
    }
}
