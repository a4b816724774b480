//! The commands `give`, `gamemode`, `effect` and `kill`.

use bevy_ecs::prelude::*;
use hylith_play::{set_game_mode, with_player};
use hylith_protocol::packets::GameMode;
use hylith_server::{Call, Command, CommandError, Server, ServerScope, Session};
use hylith_world::Effects;

use crate::combat::death;
use crate::{Inventory, Stack, apply_effect};

/// The most items that one command gives, and the longest effect.
const MOST_ITEMS: i32 = 100_000;
const MOST_SECONDS: f32 = 1e6;

pub(crate) fn add(server: &mut ServerScope<'_>) {
    server.add_command(
        Command::new("give [PLAYER] ITEM [COUNT]", "Gives you or a player items.", give).acting_on_players(),
    );
    server.add_command(
        Command::new("gamemode adventure|creative [PLAYER]", "Sets the game mode.", gamemode).acting_on_players(),
    );
    let usage = "effect give [PLAYER] EFFECT [SECONDS] | clear [PLAYER] | list [PLAYER]";
    server.add_command(Command::new(usage, "Starts, ends and lists effects.", effect).acting_on_players());
    server.add_command(Command::new("kill [PLAYER]", "Kills you or a player.", kill).acting_on_players());
    server.add_argument("ITEM", |server| server.content().item_names().map(Into::into).collect());
    server.add_argument("EFFECT", |server| server.content().effect_names().map(Into::into).collect());
}

fn give(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (words, content) = (call.words(), world.resource::<Server>().content());
    let (who, name, count) = subject(&words)?;
    let item = content.item(name).ok_or_else(|| unknown("item", name, content.item_names()))?;
    let count = count.map_or(Some(1), |count| count.parse().ok().filter(|count| (1..=MOST_ITEMS).contains(count)));
    let count =
        count.ok_or_else(|| CommandError::Failed(format!("COUNT is a whole number from 1 to {MOST_ITEMS}.")))?;
    let (stack, name) = (Stack::new(item, count), item.name.clone());
    with_player(world, call, who, move |world, call, player| {
        let content = world.resource::<Server>().content();
        let Some(mut inventory) = world.get_mut::<Inventory>(player) else { return };
        let (left, to) = (inventory.add(&content, stack).map_or(0, |left| left.quantity), name_of(world, player));
        match left {
            0 => call.reply(format!("Gave {to} {count} × {name}.")),
            _ => call.fail(format!("Gave {to} {} × {name}. There is no room for the other {left}.", count - left)),
        }
    })
}

fn gamemode(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let words = call.words();
    let (mode, who) = words.split_first().ok_or(CommandError::Usage)?;
    let (mode, word) = match mode.to_lowercase().as_str() {
        "adventure" | "a" => (GameMode::Adventure, "adventure"),
        "creative" | "c" => (GameMode::Creative, "creative"),
        _ => return Err(CommandError::Usage),
    };
    with_player(world, call, who, move |world, call, player| {
        set_game_mode(world, player, mode);
        crate::items::inventory::hand_out_tools(world, player);
        call.reply(format!("{} is in {word} mode.", name_of(world, player)));
    })
}

fn effect(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let words = call.words();
    let (action, rest) = words.split_first().ok_or(CommandError::Usage)?;
    match action.to_lowercase().as_str() {
        "give" => give_effect(world, call, rest),
        "clear" => with_player(world, call, rest, |world, call, player| {
            let count = world.get_mut::<Effects>(player).map_or(0, |mut effects| effects.active.drain(..).count());
            call.reply(format!("Ended {count} effects on {}.", name_of(world, player)));
        }),
        "list" => with_player(world, call, rest, |world, call, player| {
            let active = world.get::<Effects>(player).map_or(&[][..], |effects| &effects.active);
            call.reply(format!("{} is under {} effects.", name_of(world, player), active.len()));
            active.iter().for_each(|effect| match effect.infinite {
                true => call.reply(format!("{}: without end", effect.id)),
                false => call.reply(format!("{}: {:.0} s", effect.id, effect.remaining_duration.ceil())),
            });
        }),
        _ => Err(CommandError::Usage),
    }
}

fn give_effect(world: &mut World, call: &Call, words: &[&str]) -> Result<(), CommandError> {
    let ((who, name, seconds), content) = (subject(words)?, world.resource::<Server>().content());
    let name = content.effect(name).ok_or_else(|| unknown("effect", name, content.effect_names()))?.1.name.clone();
    let wrong = || CommandError::Failed(format!("SECONDS is a number above 0, up to {MOST_SECONDS}."));
    let parse =
        |text: &str| text.parse().ok().filter(|&time: &f32| time > 0.0 && time <= MOST_SECONDS).ok_or_else(wrong);
    let seconds = seconds.map(parse).transpose()?;
    with_player(world, call, who, move |world, call, player| {
        apply_effect(world, player, &name, seconds);
        call.reply(format!("{} is under {name}.", name_of(world, player)));
    })
}

fn kill(world: &mut World, call: &Call) -> Result<(), CommandError> {
    with_player(world, call, &call.words(), |world, call, player| {
        death::kill(world, player, "Command", None);
        call.reply(format!("Killed {}.", name_of(world, player)));
    })
}

/// Splits `[PLAYER] THING [NUMBER]`.
fn subject<'a>(words: &'a [&'a str]) -> Result<(&'a [&'a str], &'a str, Option<&'a str>), CommandError> {
    match *words {
        [thing] => Ok((&[], thing, None)),
        [thing, number] if number.parse::<f64>().is_ok() => Ok((&[], thing, Some(number))),
        [_, thing] => Ok((&words[..1], thing, None)),
        [_, thing, number] => Ok((&words[..1], thing, Some(number))),
        _ => Err(CommandError::Usage),
    }
}

fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> CommandError {
    let hint = hylith_packs::did_you_mean(name, known).map(|hint| format!("; {hint}"));
    CommandError::Failed(format!("There is no {kind} {name:?}{}", hint.as_deref().unwrap_or(".")))
}

fn name_of(world: &World, player: Entity) -> String {
    world.get::<Session>(player).map(|session| session.client().name.clone()).unwrap_or_default()
}
