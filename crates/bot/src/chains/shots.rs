//! The client's copies of its own projectiles. It flies each, and starts the chain of its impact.

use glam::{DVec3, Vec3};
use hylith_protocol::packets::*;
use hylith_voxel::BlockPos;
use uuid::Uuid;

use super::known::{Roots, find};
use super::{Chains, Click, chain_data};
use crate::Mirror;

/// The seconds after which a projectile that has met nothing is given up.
const MAX_SECONDS: f64 = 10.0;
/// The most projectiles in flight. As on the server, a further one removes the oldest.
const MAX_SHOTS: usize = 128;
/// An impact starts no chain while the bot holds this many, running or recently ended. A pack's projectiles may launch
/// more when they hit, and would otherwise fill the memory.
const MAX_RUNS: usize = 1024;
/// The longest piece of a flight that is taken without a test, in blocks.
const STEP: f64 = 0.25;
/// The box that a target is taken to have, round its feet.
const BODY: [DVec3; 2] = [DVec3::new(-0.6, 0.0, -0.6), DVec3::new(0.6, 1.8, 0.6)];

pub(super) struct Shot {
    id: Uuid,
    position: DVec3,
    velocity: DVec3,
    physics: PhysicsConfig,
    roots: Roots,
    /// The entities that it is meant for. It flies through any other.
    targets: Vec<i32>,
    seconds: f64,
}

impl Chains {
    /// Aims above the click's target by what the projectile will drop, and launches it.
    pub(super) fn shoot(
        &mut self,
        mirror: &mut Mirror,
        sent: &ProjectileInteraction,
        click: &Click,
        record: &mut InteractionSyncData,
    ) {
        let config = sent.config_id.as_ref().and_then(|id| self.known.projectiles.get(id));
        let (Some(config), Some(eye)) = (config, mirror.eye()) else { return };
        let physics = config.physics_config.unwrap_or_default();
        if let Some(target) = mirror.aim_of(click) {
            let seconds = target.distance(eye) / config.launch_force.max(1.0);
            mirror.look_at(target + DVec3::Y * 0.5 * physics.gravity * seconds * seconds);
        }
        let (look, turn, id) = (mirror.look, config.rotation_offset.unwrap_or_default(), Uuid::new_v4());
        (record.attacker_pos, record.attacker_rot) = (Some(Position { x: eye.x, y: eye.y, z: eye.z }), Some(look));
        record.generated_uuid = Some(id);
        let turned =
            |vector: DVec3| vector.rotate_x((look.pitch + turn.pitch).into()).rotate_y((look.yaw + turn.yaw).into());
        if self.shots.len() >= MAX_SHOTS {
            self.shots.remove(0);
        }
        self.shots.push(Shot {
            id,
            position: eye + turned(config.spawn_offset.map(Vec3::from).unwrap_or_default().as_dvec3()),
            velocity: turned(DVec3::NEG_Z) * config.launch_force,
            physics,
            roots: config.interactions.clone().unwrap_or_default(),
            targets: click.entities.clone(),
            seconds: 0.0,
        });
    }

    pub(super) fn fly_shots(&mut self, mirror: &Mirror, seconds: f64) {
        for mut shot in std::mem::take(&mut self.shots) {
            let Some(click) = self.fly(mirror, &mut shot, seconds) else {
                self.shots.extend(Some(shot).filter(|shot| shot.seconds < MAX_SECONDS));
                continue;
            };
            if let Some(root) = find(&shot.roots, click.kind)
                && self.runs.len() < MAX_RUNS
            {
                let hit_location = Some(shot.position.as_vec3().into());
                let data = InteractionChainData { proxy_id: shot.id, hit_location, ..chain_data(&click) };
                let item = self.known.item_for(&mirror.inventory, click.kind);
                self.start(mirror, root, (click, item), data);
            }
        }
    }

    /// Moves a projectile, and tells what it has met.
    fn fly(&self, mirror: &Mirror, shot: &mut Shot, seconds: f64) -> Option<Click> {
        let (speed, gravity) = (shot.velocity.length(), shot.physics.gravity);
        let drag = gravity.abs() * (speed / shot.physics.terminal_velocity_air.max(0.01)).powi(2);
        shot.velocity -= shot.velocity.normalize_or_zero() * (drag * seconds).min(speed) + DVec3::Y * gravity * seconds;
        shot.seconds += seconds;
        let pieces = (shot.velocity.length() * seconds / STEP).ceil().min(1024.0);
        for _ in 0..pieces as u32 {
            shot.position += shot.velocity * seconds / pieces;
            let is_met = |id: &&i32| {
                let offset = mirror.entities().get(id).map(|entity| shot.position - entity.position);
                offset.is_some_and(|offset| offset == offset.clamp(BODY[0], BODY[1]))
            };
            if let Some(&target) = shot.targets.iter().find(is_met) {
                return Some(Click::new(InteractionType::ProjectileHit).on_entity(target));
            }
            let cell = BlockPos::containing(shot.position);
            let block = mirror.column(cell.chunk()).and_then(|column| self.known.blocks.get(&column.block_id(cell).0));
            if block.is_some_and(|block| block.is_solid) {
                return Some(Click::new(InteractionType::ProjectileMiss).on_block(cell));
            }
        }
        None
    }
}
