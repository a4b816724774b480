//! The two kinds of projectile asset.

use std::sync::Arc;

use glam::DVec3;
use hylith_packs::AssetType;
use hylith_packs::form::Keys;
use hylith_protocol::packets::{self as p, Direction, PhysicsConfig};

use super::linker::{Linker, Owner};
use super::owners::{roots_by_type, with_keys};
use super::{Explosion, Roots, damage};
use crate::ModelAsset;
use crate::loader::Loader;
use crate::plain_keys::PlainKeys;
use crate::registry::{Registry, named};

/// The fastest that a projectile is launched, in blocks a second.
const MAX_SPEED: f64 = 1000.0;
/// The farthest from the shooter's eye that a projectile starts, in blocks.
const MAX_OFFSET: f64 = 16.0;

/// An asset in `ProjectileConfigs`. Its roots decide what it does when it hits.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ProjectileConfig {
    /// The asset's id.
    pub name: String,
    /// The id of its model, which gives its box.
    pub model: String,
    /// Its speed at the start, in blocks a second.
    pub launch_force: f64,
    /// Where it starts, from the shooter's eye.
    pub spawn_offset: DVec3,
    /// Whether that offset turns with the shooter's pitch.
    pub offset_follows_pitch: bool,
    /// The same for the yaw.
    pub offset_follows_yaw: bool,
    /// What is added to the shooter's look.
    pub rotation_offset: Direction,
    /// How it flies.
    pub physics: PhysicsConfig,
    /// The roots for its start, its hits, its misses and its bounces.
    pub interactions: Roots,
    /// The sound that others hear when it is launched.
    pub launch_sound: Option<String>,
}
named!(ProjectileConfig);

/// An asset in `Projectiles`, which is the older kind. It does its damage by itself.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LegacyProjectile {
    /// The asset's id.
    pub name: String,
    /// How it starts and flies. It has no roots.
    pub flight: ProjectileConfig,
    /// The damage of a hit.
    pub damage: f32,
    /// The seconds that it flies at most. At 0 it has no limit of its own.
    pub time_to_live: f32,
    /// The seconds that it stays after a hit.
    pub dead_time: f32,
    /// The seconds that it stays after a miss.
    pub dead_time_miss: f32,
    /// What happens when it goes.
    pub explosion: Option<Arc<Explosion>>,
    /// The sound of a hit.
    pub hit_sound: Option<String>,
    /// The sound of a miss.
    pub miss_sound: Option<String>,
}
named!(LegacyProjectile);

impl ProjectileConfig {
    pub(crate) fn packet(&self, model: Option<&ModelAsset>) -> p::ProjectileConfig {
        p::ProjectileConfig {
            physics_config: Some(self.physics),
            model: model.map(|model| model.record(1.0, &[])),
            launch_force: self.launch_force,
            spawn_offset: Some(self.spawn_offset.as_vec3().into()),
            rotation_offset: Some(self.rotation_offset),
            rotate_spawn_offset_by_pitch: self.offset_follows_pitch,
            rotate_spawn_offset_by_yaw: self.offset_follows_yaw,
            interactions: Some(self.interactions.by_type.clone()),
            min_scale: 1.0,
            max_scale: 1.0,
            ..Default::default()
        }
    }
}

pub(super) fn load_configs(loader: &mut Loader<'_>, linker: &mut Linker<'_>) -> Registry<ProjectileConfig> {
    let kind =
        AssetType::new("projectile config", "ProjectileConfigs").merging(&["Interactions"]).checked_without_parent();
    let mut configs = Vec::new();
    for (id, json) in loader.all_json(&kind) {
        configs.push(with_keys(&json, &mut loader.diagnostics, |keys| {
            let turn = &mut Keys::open(keys.at("SpawnRotationOffset"));
            let [yaw, pitch, roll] = ["Yaw", "Pitch", "Roll"].map(|key| turn.float(key, 0.0).to_radians());
            ProjectileConfig {
                name: id.clone(),
                model: keys.text("Model").unwrap_or_default(),
                launch_force: keys.number("LaunchForce", 1.0).clamp(-MAX_SPEED, MAX_SPEED),
                spawn_offset: keys.vector("SpawnOffset").unwrap_or_default().clamp_length_max(MAX_OFFSET),
                offset_follows_pitch: keys.flag("RotateSpawnOffsetByPitch", true),
                offset_follows_yaw: keys.flag("RotateSpawnOffsetByYaw", true),
                rotation_offset: Direction { yaw, pitch, roll },
                physics: physics(&mut Keys::open(keys.at("Physics"))),
                interactions: roots_by_type(linker, Owner { id: &id, json: &json }, keys, "Interactions"),
                launch_sound: keys.text("LaunchWorldSoundEventId"),
            }
        }));
    }
    Registry::new([], configs)
}

pub(super) fn load_legacy(loader: &mut Loader<'_>) -> Registry<LegacyProjectile> {
    let kind = AssetType::new("projectile", "Projectiles").checked_without_parent();
    Registry::new([], loader.all(&kind, |id, keys| Some(keys.forgiving(|keys| legacy(id, keys)))))
}

fn legacy(id: &str, keys: &mut Keys<'_>) -> LegacyProjectile {
    let [right, down, forward] =
        ["HorizontalCenterShot", "VerticalCenterShot", "DepthShot"].map(|key| keys.number(key, 0.0));
    let terminal_velocity = keys.number("TerminalVelocity", 50.0);
    let flight = ProjectileConfig {
        name: id.to_owned(),
        model: keys.text("Appearance").unwrap_or_default(),
        launch_force: keys.number("MuzzleVelocity", 0.0).clamp(-MAX_SPEED, MAX_SPEED),
        spawn_offset: DVec3::new(right, -down, -forward).clamp_length_max(MAX_OFFSET),
        offset_follows_pitch: keys.flag("PitchAdjustShot", false),
        offset_follows_yaw: true,
        physics: PhysicsConfig {
            terminal_velocity_air: terminal_velocity,
            terminal_velocity_water: terminal_velocity,
            ..physics(keys)
        },
        ..ProjectileConfig::default()
    };
    LegacyProjectile {
        name: id.to_owned(),
        flight,
        damage: keys.float("Damage", 0.0).max(0.0),
        time_to_live: keys.seconds("TimeToLive"),
        dead_time: keys.seconds("DeadTime"),
        dead_time_miss: keys.float("DeadTimeMiss", 10.0).max(0.0),
        explosion: keys.object("ExplosionConfig").map(|mut keys| Arc::new(damage::explosion(&mut keys))),
        hit_sound: keys.text("HitSoundEventId"),
        miss_sound: keys.text("MissSoundEventId"),
    }
}

fn physics(keys: &mut Keys<'_>) -> PhysicsConfig {
    PhysicsConfig {
        density: keys.number("Density", 700.0).max(1.0),
        gravity: keys.number("Gravity", 0.0),
        bounciness: keys.number("Bounciness", 0.0).clamp(0.0, 1.0),
        bounce_count: keys.whole("BounceCount", -1),
        bounce_limit: keys.number("BounceLimit", 0.4),
        sticks_vertically: keys.flag("SticksVertically", false),
        compute_yaw: keys.flag("ComputeYaw", true),
        compute_pitch: keys.flag("ComputePitch", true),
        rotation_mode: keys.member("RotationMode").unwrap_or(p::RotationMode::VelocityDamped),
        terminal_velocity_air: keys.number("TerminalVelocityAir", 1.0),
        density_air: 1.2,
        terminal_velocity_water: keys.number("TerminalVelocityWater", 1.0),
        density_water: 998.0,
        hit_water_impulse_loss: keys.number("HitWaterImpulseLoss", 0.2).clamp(0.0, 1.0),
        allow_rolling: keys.flag("AllowRolling", false),
        rolling_friction_factor: keys.number("RollingFrictionFactor", 0.99).clamp(0.0, 1.0),
        ..Default::default()
    }
}
