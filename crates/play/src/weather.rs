//! Tells each player the weather of the environment that they stand in.

use std::hash::BuildHasher;

use bevy_ecs::prelude::*;
use hylith_content::{Content, Environment, WeatherId};
use hylith_protocol::packets::UpdateWeather;
use hylith_server::{Server, Session};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, GameClock, Tick, Transform, WorldSettings};
use rustc_hash::FxBuildHasher;

/// The seconds over which the sky changes when a player joins.
const FIRST_TRANSITION: f32 = 0.5;
/// The same for each later change.
const LATER_TRANSITION: f32 = 10.0;

/// The weather that a player's client was last told.
#[derive(Component, Default)]
pub(crate) struct SentWeather(Option<WeatherId>);

pub(crate) fn send(
    mut players: Query<(&Session, &Transform, &mut SentWeather)>,
    (server, chunks, settings): (Res<Server>, Res<Chunks>, Res<WorldSettings>),
    (clock, tick): (Res<GameClock>, Res<Tick>),
) {
    let content = server.content();
    for (session, transform, mut sky) in players.iter_mut().filter(|(.., sky)| sky.0.is_none() || tick.is_every(1)) {
        let place = BlockPos::containing(transform.position);
        let Some(column) = chunks.column(place.chunk()) else { continue };
        let now = weather(&content, &settings, &clock, content.environment(column.environment(place)));
        if sky.0 != Some(now) {
            let transition_seconds = if sky.0.is_none() { FIRST_TRANSITION } else { LATER_TRANSITION };
            sky.0 = Some(now);
            session.link().send(&UpdateWeather { weather_index: now.0 as i32, transition_seconds });
        }
    }
}

/// The weather at a place, if its column is in memory.
pub fn weather_at(world: &World, place: BlockPos) -> Option<WeatherId> {
    let chunks = world.resource::<Chunks>();
    let (content, environment) = (chunks.content(), chunks.column(place.chunk())?.environment(place));
    Some(weather(&content, world.resource(), world.resource(), content.environment(environment)))
}

/// The world's forced weather, or else one of this hour's forecast. The draw follows from the seed, the environment
/// and the hour, so all players agree, and a restart changes nothing.
fn weather(content: &Content, settings: &WorldSettings, clock: &GameClock, place: &Environment) -> WeatherId {
    let drawn = || {
        let forecast = place.forecast((clock.second_of_day() / 3600.0) as u8);
        let seed = FxBuildHasher.hash_one((settings.seed, &place.name, clock.now.as_second().div_euclid(3600)));
        let drawn = hylith_content::pick_weighted(forecast, |one| one.weight, fastrand::Rng::with_seed(seed).f64());
        drawn.map(|one| one.weather)
    };
    let forced = settings.forced_weather.as_deref().and_then(|name| content.weather_id(name));
    forced.or_else(drawn).unwrap_or(WeatherId::UNKNOWN)
}
