//! Tells each player the weather of the environment that they stand in, and has the command `weather`.

use std::hash::BuildHasher;

use bevy_ecs::prelude::*;
use hylith_content::{Content, Environment, WeatherId};
use hylith_protocol::packets::UpdateWeather;
use hylith_server::{Call, Command, CommandError, Sender, Server, ServerScope, Session};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, GameClock, Tick, Transform, WorldSettings, update_config};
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

pub(crate) fn add_command(server: &mut ServerScope<'_>) {
    let about = "Shows the weather, sets it for the whole world, or leaves it to the forecasts again.";
    server.add_command(Command::new("weather [WEATHER|auto]", about, run_command));
    server.add_argument("WEATHER", |server| server.content().weather_names().map(Into::into).collect());
}

fn run_command(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let content = world.resource::<Server>().content();
    match call.words()[..] {
        [] => {}
        [word] if word.eq_ignore_ascii_case("auto") => update_config(world, |config| config.set_forced_weather(None)),
        [name] => {
            let Some(id) = content.weather_id(name) else {
                let near = hylith_packs::nearest(name, content.weather_names());
                let hint = near.map(|near| format!(" Did you mean {near}?")).unwrap_or_default();
                return Err(CommandError::Failed(format!("There is no weather {name:?}.{hint}")));
            };
            let name = content.weather(id).name.clone();
            update_config(world, move |config| config.set_forced_weather(Some(&name)));
        }
        _ => return Err(CommandError::Usage),
    }
    let place = if let &Sender::Player { entity, .. } = call.sender() { world.get::<Transform>(entity) } else { None };
    let here = place.and_then(|place| weather_at(world, BlockPos::containing(place.position)));
    call.reply(match (&world.resource::<WorldSettings>().forced_weather, here) {
        (Some(forced), _) => format!("The weather is {forced} everywhere, until /weather auto."),
        (None, Some(here)) => format!("The weather follows the forecasts. Here it is {}.", content.weather(here).name),
        (None, None) => "The weather follows the forecasts.".into(),
    });
    Ok(())
}
