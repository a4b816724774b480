//! The command `playerstate`, with which an operator decides what the servers cannot.

use std::fs;

use hylith_server::{Call, CommandError, Server};
use hylith_storage::PlayerDocument;
use uuid::Uuid;

use crate::commands::{announce, identify, refuse};
use crate::node::Node;
use crate::{NetworkError, Outcome, document, unused_states};

/// The command's usage.
pub(crate) const USAGE: &str = "playerstate PLAYER | PLAYER use NUMBER | PLAYER release";

pub(crate) fn run(node: &Node, server: &Server, call: &Call) -> Outcome<()> {
    let words = call.words();
    let Some((name, rest)) = words.split_first() else { return refuse(format!("Usage: {USAGE}")) };
    let player = identify(node, server, name)?;
    if let Err(CommandError::Failed(refusal)) = server.require_to_act_on(call, player) {
        return refuse(refusal);
    }
    match rest {
        [] => list(node, server, call, player),
        [word, number] if word.eq_ignore_ascii_case("use") => choose(node, server, call, player, number),
        [word] if word.eq_ignore_ascii_case("release") => {
            node.store.run(|store| node.lease_client(player, name).release(store))?;
            announce(
                call,
                format!("{name} no longer waits for a server that is down, and has what the store last got."),
            )
        }
        _ => refuse(format!("Usage: {USAGE}")),
    }
}

fn list(node: &Node, server: &Server, call: &Call, player: Uuid) -> Outcome<()> {
    let in_use = group_state(node, player)?.map_or("none".into(), |(_, state)| describe(&state));
    call.reply(format!("In use in the group {}: {in_use}.", node.options.group));
    let files = unused_states::list(server, player).map_err(NetworkError::Refused)?;
    for (number, path) in (1..).zip(&files) {
        let description = unused_states::read(path).map_or_else(|error| error, |state| describe(&state));
        call.reply(format!("{number}: {description}, in {}", path.file_name().unwrap_or_default().display()));
    }
    if files.is_empty() {
        call.reply("This server keeps no other state of them.");
    }
    Ok(())
}

/// Swaps the group's state for a kept one. Each step leaves both states somewhere, should the server die after it.
fn choose(node: &Node, server: &Server, call: &Call, player: Uuid, number: &str) -> Outcome<()> {
    let files = unused_states::list(server, player).map_err(NetworkError::Refused)?;
    let Some(path) = number.parse::<usize>().ok().and_then(|number| files.get(number.checked_sub(1)?)) else {
        return refuse(format!("This server keeps {} other states of them, numbered from 1.", files.len()));
    };
    let chosen = document::carried(&unused_states::read(path).map_err(NetworkError::Refused)?);
    let (lease_client, is_playing) =
        (node.lease_client(player, ""), || refuse("They must first log out of every server."));
    if node.store.run(|store| lease_client.read(store))?.holder.is_some() {
        return is_playing();
    }
    let before = group_state(node, player)?;
    if before.as_ref().is_some_and(|(carried, _)| *carried == chosen) {
        return refuse("That state is the one in use.");
    }
    if let Some((_, state)) = &before {
        unused_states::keep(server, &node.options.group, player, state, "An operator replaces the group's state")
            .map_err(NetworkError::Refused)?;
    }
    let expected = before.as_ref().map(|(carried, _)| carried.as_str());
    if !node.store.run(|store| lease_client.swap(store, expected, &chosen))? {
        return is_playing();
    }
    if let Err(error) = fs::remove_file(path) {
        tracing::warn!("{} is in use now, and cannot be deleted: {error}", path.display());
    }
    announce(call, format!("{player} now has that state. The one before is kept in its place."))
}

fn group_state(node: &Node, player: Uuid) -> Outcome<Option<(String, PlayerDocument)>> {
    let Some(carried) = node.store.run(|store| node.lease_client(player, "").read_carried(store))? else {
        return Ok(None);
    };
    let state = document::arriving(&carried, None).map_err(NetworkError::Refused)?;
    Ok(Some((carried, state)))
}

fn describe(state: &PlayerDocument) -> String {
    format!("{} items", document::item_count(state))
}
