//! The commands `effect`, `heal` and `kill`.

use bevy_ecs::prelude::*;
use hylith_play::{GiveArguments, actor, with_player};
use hylith_server::{Call, Command, CommandError, Server, ServerScope};

use crate::{Effects, Health, apply_effect};

/// The longest effect that a command gives.
const MAX_SECONDS: f32 = 1e6;

pub(crate) fn add(server: &mut ServerScope<'_>) {
    let usage = "effect give [PLAYER] EFFECT [SECONDS] | clear [PLAYER] | list [PLAYER]";
    server.add_command(Command::new(usage, "Starts, ends and lists effects.", effect).acting_on_players());
    server.add_command(Command::new("kill [PLAYER]", "Kills you or a player.", kill).acting_on_players());
    server.add_command(Command::new("heal [PLAYER]", "Gives you or a player full health.", heal).acting_on_players());
    server.add_argument("EFFECT", |server| server.content().effect_names().map(Into::into).collect());
}

fn effect(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let words = call.words();
    let (action, rest) = words.split_first().ok_or(CommandError::Usage)?;
    match action.to_lowercase().as_str() {
        "give" => give_effect(world, call, rest),
        "clear" => with_player(world, call, rest, |world, call, player| {
            let count = world.get_mut::<Effects>(player).map_or(0, |mut effects| effects.active.drain(..).count());
            call.reply(format!("Ended {count} effects on {}.", actor::name(world, player)));
        }),
        "list" => with_player(world, call, rest, |world, call, player| {
            let active = world.get::<Effects>(player).map_or(&[][..], |effects| &effects.active);
            call.reply(format!("{} is under {} effects.", actor::name(world, player), active.len()));
            for effect in active {
                if effect.infinite {
                    call.reply(format!("{}: without end", effect.id));
                } else {
                    call.reply(format!("{}: {:.0} s", effect.id, effect.remaining_duration.ceil()));
                }
            }
        }),
        _ => Err(CommandError::Usage),
    }
}

fn give_effect(world: &mut World, call: &Call, words: &[&str]) -> Result<(), CommandError> {
    let (arguments, content) = (GiveArguments::parse(words)?, world.resource::<Server>().content());
    let (_, effect) =
        content.effect(arguments.name).ok_or_else(|| arguments.unknown("effect", content.effect_names()))?;
    let seconds = match arguments.number.map(str::parse::<f32>) {
        None => None,
        Some(Ok(seconds)) if seconds > 0.0 && seconds <= MAX_SECONDS => Some(seconds),
        Some(_) => return Err(CommandError::Failed(format!("SECONDS is a number above 0, up to {MAX_SECONDS}."))),
    };
    let name = effect.name.clone();
    with_player(world, call, arguments.player, move |world, call, player| {
        apply_effect(world, player, &name, seconds);
        call.reply(format!("{} is under {name}.", actor::name(world, player)));
    })
}

fn kill(world: &mut World, call: &Call) -> Result<(), CommandError> {
    with_player(world, call, &call.words(), |world, call, player| {
        crate::kill(world, player, "Command", None);
        call.reply(format!("Killed {}.", actor::name(world, player)));
    })
}

fn heal(world: &mut World, call: &Call) -> Result<(), CommandError> {
    with_player(world, call, &call.words(), |world, call, player| {
        let name = actor::name(world, player);
        match world.get_mut::<Health>(player) {
            Some(mut health) if health.value > 0.0 => {
                health.value = health.max;
                call.reply(format!("Healed {name}."));
            }
            _ => call.fail(format!("{name} is dead, and has to respawn.")),
        }
    })
}
