//! What a world's config says that systems need.

use bevy_ecs::prelude::*;
use hylith_protocol::packets::{GameMode, UpdatePostFxSettings, UpdateSunSettings};
use hylith_storage::WorldConfig;

/// A world's settings, as they were when it was opened.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct WorldSettings {
    /// The seed of the land.
    pub seed: i64,
    /// The game mode of players who have none of their own, if the world sets one.
    pub game_mode: Option<GameMode>,
    /// The id of the gameplay config asset.
    pub gameplay: String,
    /// The weather that holds everywhere, if any.
    pub forced_weather: Option<String>,
    /// Whether players' files are written.
    pub saves_players: bool,
    /// How clients draw the sun.
    pub sun: UpdateSunSettings,
    /// How clients draw bloom and sun shafts.
    pub post_effects: UpdatePostFxSettings,
}

impl WorldSettings {
    pub(crate) fn of(config: &WorldConfig) -> Self {
        let effects = config.client_effects();
        let is_creative = config.game_mode().map(|mode| mode == hylith_storage::GameMode::Creative);
        Self {
            seed: config.seed().unwrap_or_default(),
            game_mode: is_creative.map(|creative| if creative { GameMode::Creative } else { GameMode::Adventure }),
            gameplay: config.gameplay_config().into(),
            forced_weather: config.forced_weather().map(Into::into),
            saves_players: config.switches().is_saving_players,
            sun: UpdateSunSettings {
                height_percentage: effects.sun_height_percent,
                angle_radians: effects.sun_angle_degrees.to_radians(),
            },
            post_effects: UpdatePostFxSettings {
                global_intensity: effects.bloom_intensity,
                power: effects.bloom_power,
                sunshaft_scale: effects.sunshaft_scale_factor,
                sun_intensity: effects.sun_intensity,
                sunshaft_intensity: effects.sunshaft_intensity,
            },
        }
    }
}
