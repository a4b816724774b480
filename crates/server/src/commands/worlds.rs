//! The commands for a world's clock, for pausing it, and for how fast it ticks.

use std::time::Duration;

use bevy_ecs::prelude::*;
use hylith_ecs::RunMode;
use hylith_world::{GameClock, update_config};

use super::{Call, CommandError, Words};
use crate::Server;

pub(super) fn time(world: &mut World, call: &Call) -> Result<(), CommandError> {
    match Words::new(&call.text().to_lowercase()).collect::<Vec<_>>()[..] {
        [] => {}
        [word @ ("pause" | "resume")] => {
            let paused = word == "pause";
            update_config(world, move |config| {
                let mut switches = config.switches();
                switches.is_game_time_paused = paused;
                config.set_switches(switches);
            });
        }
        [when] | ["set", when] => {
            world.resource_mut::<GameClock>().skip_to(second_of_day(when).ok_or(CommandError::Usage)?)
        }
        _ => return Err(CommandError::Usage),
    }
    let clock = world.resource::<GameClock>();
    let (minute, part) = (clock.second_of_day() as u32 / 60, if clock.is_day() { "day" } else { "night" });
    let stopped = if clock.paused { " The clock is stopped." } else { "" };
    call.reply(format!(
        "It is {:02}:{:02}, {part}, with the moon in phase {}.{stopped}",
        minute / 60,
        minute % 60,
        clock.moon_phase()
    ));
    Ok(())
}

fn second_of_day(word: &str) -> Option<u32> {
    let time = match word {
        "dawn" => "4:48",
        "day" | "noon" => "12",
        "dusk" => "19:12",
        "night" | "midnight" => "0",
        time => time,
    };
    let (hour, minute) = time.split_once(':').unwrap_or((time, "0"));
    let (hour, minute): (u32, u32) =
        (hour.parse().ok().filter(|&hour| hour < 24)?, minute.parse().ok().filter(|&minute| minute < 60)?);
    Some(hour * 3600 + minute * 60)
}

pub(super) fn pause(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let [] = call.args()?;
    let mut mode = world.resource_mut::<RunMode>();
    let (next, reply) = match *mode {
        RunMode::Running => (RunMode::Paused, "The world is paused. /pause again resumes it."),
        RunMode::Paused => (RunMode::Running, "The world runs again."),
        _ => return Err(CommandError::Failed("This world does not tick: IsTicking is off in its config.".into())),
    };
    *mode = next;
    call.reply(reply);
    Ok(())
}

pub(super) fn tps(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let [] = call.args()?;
    for world in world.resource::<Server>().worlds() {
        let [now, minute] = [5, 60].map(|seconds| world.pace(Duration::from_secs(seconds)));
        let [mean, longest] = [minute.mean_tick, minute.longest_tick].map(|time| time.as_secs_f64() * 1e3);
        call.reply(format!(
            "{}: {:.1} ticks a second, and {:.1} over the last minute. A tick takes {mean:.1} ms, at most {longest:.1}.",
            world.name(),
            now.ticks_per_second,
            minute.ticks_per_second
        ));
    }
    Ok(())
}
