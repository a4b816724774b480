//! The commands `give` and `inventory`.

use bevy_ecs::prelude::*;
use hylith_play::{GiveArguments, actor, with_player};
use hylith_server::{Call, Command, CommandError, Server, ServerScope};

use crate::{Inventory, Stack, carried_by};

/// The most items that one command gives.
const MAX_COUNT: i32 = 100_000;

pub(crate) fn add(server: &mut ServerScope<'_>) {
    let command = Command::new("give [PLAYER] ITEM [COUNT]", "Gives you or a player items.", give);
    server.add_command(command.acting_on_players());
    server.add_command(Command::new(
        "inventory PLAYER",
        "Lists what a player carries, also while they are offline.",
        list,
    ));
    server.add_argument("ITEM", |server| server.content().item_names().map(Into::into).collect());
}

fn give(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (words, content) = (call.words(), world.resource::<Server>().content());
    let arguments = GiveArguments::parse(&words)?;
    let item = content.item(arguments.name).ok_or_else(|| arguments.unknown("item", content.item_names()))?;
    let count = match arguments.number.unwrap_or("1").parse() {
        Ok(count @ 1..=MAX_COUNT) => count,
        _ => return Err(CommandError::Failed(format!("COUNT is a whole number from 1 to {MAX_COUNT}."))),
    };
    let (stack, name) = (Stack::new(item, count), item.name.clone());
    with_player(world, call, arguments.player, move |world, call, player| {
        let (content, to) = (world.resource::<Server>().content(), actor::name(world, player));
        let Some(mut inventory) = world.get_mut::<Inventory>(player) else { return };
        match inventory.add(&content, stack).map(|left| left.quantity) {
            None => call.reply(format!("Gave {to} {count} × {name}.")),
            Some(left) => {
                call.fail(format!("Gave {to} {} × {name}. There is no room for the other {left}.", count - left));
            }
        }
    })
}

fn list(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let [name] = call.args()?;
    let (server, call, name) = (world.resource::<Server>().clone(), call.clone(), name.to_owned());
    world.resource::<Server>().workers().compute(move || {
        let player = match server.identify(&name) {
            Ok(player) => player,
            Err(message) => return call.fail(message),
        };
        let who = server.describe(player);
        carried_by(&server, player).then(move |carried| match carried.flatten() {
            None => call.fail(format!("Nothing can be read of what {who} carries.")),
            Some(carried) if carried.is_empty() => call.reply(format!("{who} carries nothing.")),
            Some(carried) => {
                call.reply(format!("{who} carries:"));
                for section in carried.chunk_by(|a, b| a.section == b.section) {
                    let stacks = section.iter().map(|one| format!("{} × {}", one.stack.quantity, one.stack.id));
                    call.reply(format!("{:?}: {}", section[0].section, stacks.collect::<Vec<_>>().join(", ")));
                }
            }
        });
    });
    Ok(())
}
