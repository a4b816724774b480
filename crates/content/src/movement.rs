//! The physics that clients move by.

use hylith_packs::AssetType;
use hylith_packs::form::{Keys, boolean, float};
use hylith_protocol::packets::{FlyMode, MovementSettings};

use crate::loader::Loader;

/// The movement config `Default`, with built-in values for the keys that it lacks.
pub(crate) fn load(loader: &mut Loader<'_>) -> MovementSettings {
    let kind = AssetType::new("movement config", "Entity/MovementConfig");
    let configs = loader.packs.load(&kind, &mut loader.diagnostics, |_, file| Some(settings(Some(Keys::open(file)))));
    configs.get("Default").copied().unwrap_or_else(|| settings(None))
}

/// Reads a movement config. Without one, every key has its default.
fn settings(mut keys: Option<Keys<'_>>) -> MovementSettings {
    let auto_jump_disable_jumping = keys.as_mut().and_then(|keys| {
        keys.optional("AutoJumpDisableJumping", boolean(), "whether an automatic jump blocks a manual one")
    });
    let mut number = |key, default| match &mut keys {
        Some(keys) => keys.or(key, float(), default, "a constant of the client's physics"),
        None => default,
    };
    MovementSettings {
        mass: 68.0,
        drag_coefficient: 0.5,
        inverted_gravity: false,
        fly: FlyMode::Disabled,
        auto_jump_disable_jumping: auto_jump_disable_jumping.unwrap_or(true),
        velocity_resistance: number("VelocityResistance", 0.242),
        jump_force: number("JumpForce", 11.8),
        swim_jump_force: number("SwimJumpForce", 10.0),
        jump_buffer_duration: number("JumpBufferDuration", 0.3),
        jump_buffer_max_y_velocity: number("JumpBufferMaxYVelocity", 3.0),
        acceleration: number("Acceleration", 0.1),
        air_drag_min: number("AirDragMin", 0.96),
        air_drag_max: number("AirDragMax", 0.995),
        air_drag_min_speed: number("AirDragMinSpeed", 6.0),
        air_drag_max_speed: number("AirDragMaxSpeed", 10.0),
        air_friction_min: number("AirFrictionMin", 0.02),
        air_friction_max: number("AirFrictionMax", 0.045),
        air_friction_min_speed: number("AirFrictionMinSpeed", 6.0),
        air_friction_max_speed: number("AirFrictionMaxSpeed", 10.0),
        air_speed_multiplier: number("AirSpeedMultiplier", 1.0),
        air_control_min_speed: number("AirControlMinSpeed", 0.0),
        air_control_max_speed: number("AirControlMaxSpeed", 3.0),
        air_control_min_multiplier: number("AirControlMinMultiplier", 0.0),
        air_control_max_multiplier: number("AirControlMaxMultiplier", 3.13),
        combo_air_speed_multiplier: number("ComboAirSpeedMultiplier", 1.05),
        base_speed: number("BaseSpeed", 5.5),
        climb_speed: number("ClimbSpeed", 0.035),
        climb_speed_lateral: number("ClimbSpeedLateral", 0.035),
        climb_up_sprint_speed: number("ClimbUpSprintSpeed", 0.5),
        climb_down_sprint_speed: number("ClimbDownSprintSpeed", 0.6),
        horizontal_fly_speed: number("HorizontalFlySpeed", 10.32),
        vertical_fly_speed: number("VerticalFlySpeed", 10.32),
        max_speed_multiplier: number("MaxSpeedMultiplier", 1000.0),
        min_speed_multiplier: number("MinSpeedMultiplier", 0.01),
        wish_direction_gravity_x: number("WishDirectionGravityX", 0.5),
        wish_direction_gravity_y: number("WishDirectionGravityY", 0.5),
        wish_direction_weight_x: number("WishDirectionWeightX", 0.5),
        wish_direction_weight_y: number("WishDirectionWeightY", 0.5),
        collision_expulsion_force: number("CollisionExpulsionForce", 0.04),
        forward_walk_speed_multiplier: number("ForwardWalkSpeedMultiplier", 0.3),
        backward_walk_speed_multiplier: number("BackwardWalkSpeedMultiplier", 0.3),
        strafe_walk_speed_multiplier: number("StrafeWalkSpeedMultiplier", 0.3),
        forward_run_speed_multiplier: number("ForwardRunSpeedMultiplier", 1.0),
        backward_run_speed_multiplier: number("BackwardRunSpeedMultiplier", 0.65),
        strafe_run_speed_multiplier: number("StrafeRunSpeedMultiplier", 0.8),
        forward_crouch_speed_multiplier: number("ForwardCrouchSpeedMultiplier", 0.55),
        backward_crouch_speed_multiplier: number("BackwardCrouchSpeedMultiplier", 0.4),
        strafe_crouch_speed_multiplier: number("StrafeCrouchSpeedMultiplier", 0.45),
        forward_sprint_speed_multiplier: number("ForwardSprintSpeedMultiplier", 1.65),
        variable_jump_fall_force: number("VariableJumpFallForce", 35.0),
        fall_effect_duration: number("FallEffectDuration", 0.6),
        fall_jump_force: number("FallJumpForce", 7.0),
        fall_momentum_loss: number("FallMomentumLoss", 0.1),
        auto_jump_obstacle_speed_loss: number("AutoJumpObstacleSpeedLoss", 0.95),
        auto_jump_obstacle_sprint_speed_loss: number("AutoJumpObstacleSprintSpeedLoss", 0.75),
        auto_jump_obstacle_effect_duration: number("AutoJumpObstacleEffectDuration", 0.2),
        auto_jump_obstacle_sprint_effect_duration: number("AutoJumpObstacleSprintEffectDuration", 0.1),
        auto_jump_obstacle_max_angle: number("AutoJumpObstacleMaxAngle", 45.0),
        min_slide_entry_speed: number("MinSlideEntrySpeed", 8.5),
        slide_exit_speed: number("SlideExitSpeed", 2.5),
        min_fall_speed_to_engage_roll: number("MinFallSpeedToEngageRoll", 21.0),
        max_fall_speed_to_engage_roll: number("MaxFallSpeedToEngageRoll", 31.0),
        roll_start_speed_modifier: number("RollStartSpeedModifier", 2.5),
        roll_exit_speed_modifier: number("RollExitSpeedModifier", 1.5),
        roll_time_to_complete: number("RollTimeToComplete", 0.9),
        // These two are Hylith's own choice; the base game's asset overrides them.
        max_slope_angle_degrees: number("MaxSlopeAngleDegrees", 45.0),
        max_wall_angle_degrees: number("MaxWallAngleDegrees", 80.0),
    }
}
