//! The command `server`, and the network's forms of chat, `say`, `who`, `kick` and the bans of players.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_ecs::Raised;
use hylith_play::Chat;
use hylith_server::{Call, Command, CommandError, NameMatch, Sender, Server, ServerScope, Term};
use hylith_world::DisplayName;
use uuid::Uuid;

use crate::bans::Ban;
use crate::channel::{self, Message};
use crate::node::Node;
use crate::{Member, Network, NetworkError, Outcome, player_state};

/// How many players a line or a list names.
const MAX_LISTED: usize = 200;

type Handler = fn(&Node, &Server, &Call) -> Outcome<()>;

pub(crate) fn add(server: &mut ServerScope<'_>, node: &Arc<Node>) {
    let commands: [(_, _, _, Handler); 9] = [
        (
            "server [SERVER] [PLAYER]",
            "Lists the network's servers, or goes to a server or a group.",
            0..=2,
            switch_server,
        ),
        ("who", "Lists the players on every server.", 0..=0, who),
        ("say TEXT", "Shows a message to the players on every server.", 1..=usize::MAX, say),
        ("kick PLAYER [REASON]", "Disconnects a player, on any server.", 1..=usize::MAX, kick),
        ("ban PLAYER [REASON]", "Disconnects a player, and keeps them out of every server.", 1..=usize::MAX, ban),
        ("tempban PLAYER DURATION [REASON]", "Bans a player from every server for a time.", 2..=usize::MAX, ban),
        ("banlist [TEXT]", "Lists the bans and mutes, or those whose line has a text.", 0..=usize::MAX, ban_list),
        ("unban [PLAYER]", "Lifts a ban, or lists who is banned.", 0..=1, unban),
        (
            player_state::USAGE,
            "Lists the states of a player that this server keeps, or chooses one.",
            1..=3,
            player_state::run,
        ),
    ];
    for (usage, about, words, handler) in commands {
        let node = node.clone();
        server.add_command(Command::new(usage, about, move |world, call| {
            if !words.contains(&call.words().len()) {
                return Err(CommandError::Usage);
            }
            let (node, call, server) = (node.clone(), call.clone(), world.resource::<Server>().clone());
            let run = move || handler(&node, &server, &call).unwrap_or_else(|error| call.fail(error.to_string()));
            world.resource::<Server>().workers().compute(run);
            Ok(())
        }));
    }
    let node = node.clone();
    server.add_argument("SERVER", move |_| {
        let mut names: Vec<_> =
            node.members().into_iter().flatten().flat_map(|member| [member.name, member.group]).collect();
        names.sort();
        names.dedup();
        names
    });
}

pub(crate) fn relay_chat(world: &mut World, chat: &mut Raised<Chat>) {
    if let Some(network) = world.resource::<Server>().shared::<Network>()
        && let Some(name) = world.get::<DisplayName>(chat.player)
    {
        let note = Message::Chat { name: chat.prefix.clone() + &name.0, text: chat.message.clone() };
        network.0.run_later(|node, _| _ = node.publish_message(None, note));
    }
}

pub(crate) fn refuse<T>(text: impl Into<String>) -> Outcome<T> {
    Err(NetworkError::Refused(text.into()))
}

fn caller(call: &Call) -> Option<(Uuid, &str)> {
    if let Sender::Player { uuid, name, .. } = call.sender() { Some((*uuid, name)) } else { None }
}

/// Replies, and logs what a player has done. The console's replies are in the log anyway.
pub(crate) fn announce(call: &Call, text: String) -> Outcome<()> {
    if let Some((_, name)) = caller(call) {
        tracing::info!("{name}: {text}");
    }
    call.reply(text);
    Ok(())
}

fn refusal(error: CommandError) -> NetworkError {
    NetworkError::Refused(if let CommandError::Failed(text) = error {
        text
    } else {
        "/help shows how to use that.".into()
    })
}

pub(crate) fn identify(node: &Node, server: &Server, name: &str) -> Outcome<Uuid> {
    node.last_player_named(name).ok().flatten().map_or_else(|| server.identify(name).map_err(NetworkError::Refused), Ok)
}

fn switch_server(node: &Node, server: &Server, call: &Call) -> Outcome<()> {
    let own = caller(call).map(|(uuid, _)| uuid);
    let is_open = |member: &Member| own.is_none_or(|own| member.is_open_to(server, own));
    match (&call.words()[..], own) {
        ([], _) => {
            node.members()?.into_iter().filter(is_open).for_each(|member| call.reply(line(node, &member)));
            Ok(())
        }
        ([to], Some(own)) => node.transfer(server, own, to, is_open).map(drop),
        ([to, name], _) => match server.find_player(name, NameMatch::AnyCase) {
            Some(player) => {
                if let Err(CommandError::Failed(refusal)) = server.require_to_act_on(call, player.uuid) {
                    return refuse(refusal);
                }
                let member = node.transfer(server, player.uuid, to, is_open)?;
                announce(call, format!("Sent {} to {}.", player.name, member.name))
            }
            None => refuse(format!("Not exactly one player on this server is called {name:?}.")),
        },
        _ => refuse("Name the player to send: server SERVER PLAYER"),
    }
}

fn line(node: &Node, Member { name, group, players, max_players, is_stopping, .. }: &Member) -> String {
    let limit = max_players.map(|limit| format!(" of {limit}")).unwrap_or_default();
    let mut notes = String::new();
    if *name == node.options.name {
        notes += ", this one";
    }
    if *is_stopping {
        notes += ", stopping";
    }
    format!("{name} (group {group}): {players}{limit} online{notes}")
}

fn who(node: &Node, server: &Server, call: &Call) -> Outcome<()> {
    let name = |names: Vec<&str>| {
        let more = if names.len() > MAX_LISTED { ", …" } else { "" };
        format!("{}{more}", names[..names.len().min(MAX_LISTED)].join(", "))
    };
    match node.players() {
        Ok(players) if players.is_empty() => call.reply("Nobody is online."),
        Ok(players) => {
            call.reply(format!("{} online in the network.", players.len()));
            for some in players.chunk_by(|a, b| a.server == b.server) {
                call.reply(format!(
                    "{}: {}",
                    some[0].server,
                    name(some.iter().map(|player| player.name.as_str()).collect())
                ));
            }
        }
        Err(_) => {
            let own = server.players();
            let names = name(own.iter().map(|player| player.name.as_str()).collect());
            call.reply(format!("The other servers cannot be reached. {} online here: {names}", own.len()));
        }
    }
    Ok(())
}

fn say(node: &Node, server: &Server, call: &Call) -> Outcome<()> {
    let line = format!("[{}] {}", caller(call).map_or("Server", |(_, name)| name), call.text());
    tracing::info!("{line}");
    channel::say(server, line.clone());
    node.publish_message(None, Message::Say { line })
        .or_else(|_| refuse("The other servers cannot be reached, so only this one has heard that."))
}

fn kick(node: &Node, server: &Server, call: &Call) -> Outcome<()> {
    let (name, reason) = call.word_and_rest().map_err(refusal)?;
    let text = reason.map_or_else(|| "You were kicked.".into(), |reason| format!("You were kicked: {reason}"));
    let own = name.parse().ok().or_else(|| Some(server.find_player(name, NameMatch::AnyCase)?.uuid));
    if let Some(player) = own {
        server.check_may_kick_or_ban(call.sender(), player).map_err(NetworkError::Refused)?;
    }
    if !own.is_some_and(|player| server.kick(player, &text)) {
        let mut players = node.players()?;
        players.retain(|player| player.name.eq_ignore_ascii_case(name) || Some(player.uuid) == own);
        let [player] = &players[..] else {
            return refuse(format!("Not exactly one player is called {name:?}. A UUID also works."));
        };
        server.check_may_kick_or_ban(call.sender(), player.uuid).map_err(NetworkError::Refused)?;
        node.kick(server, player.uuid, &text)?;
    }
    announce(call, format!("Kicked {name}."))
}

fn ban(node: &Node, server: &Server, call: &Call) -> Outcome<()> {
    let ((name, term), by) = (Term::of(call).map_err(refusal)?, call.sender_uuid());
    let player = identify(node, server, name)?;
    server.check_may_kick_or_ban(call.sender(), player).map_err(NetworkError::Refused)?;
    if node.ban(server, player, &Ban::new(name, by, term.until, term.reason.as_deref())).is_ok() {
        return announce(call, format!("Banned {name} ({player}) from the network{}.", term.describe_end()));
    }
    let mut own = hylith_server::Ban::new(player);
    (own.by, own.until, own.reason) = (by, term.until, term.reason);
    server.ban(own);
    refuse(format!(
        "The network's store cannot be reached, so {name} is banned from this server only. Ban them again later."
    ))
}

fn ban_list(node: &Node, server: &Server, call: &Call) -> Outcome<()> {
    let shared = node.bans().inspect_err(|_| call.fail("The network's bans cannot be read now."));
    server.list_bans(call, shared.iter().flatten().map(|(player, ban)| ban.line(server, player)).collect());
    Ok(())
}

fn unban(node: &Node, server: &Server, call: &Call) -> Outcome<()> {
    if call.text().is_empty() {
        let shared = node.bans()?.into_iter().map(|(player, ban)| format!("{} ({player})", ban.name));
        let own = server.bans().into_iter().map(|ban| format!("{}, on this server only", ban.target));
        let all: Vec<_> = shared.chain(own).collect();
        call.reply(if all.is_empty() { "Nobody is banned.".into() } else { format!("{} banned:", all.len()) });
        all.into_iter().take(MAX_LISTED).for_each(|line| call.reply(line));
        return Ok(());
    }
    let name = call.word_and_rest().map_err(refusal)?.0.to_owned();
    let player = identify(node, server, &name)?;
    let (shared, call) = (node.unban(player), call.clone());
    server.unban(player).then(move |own| match (shared, own.and_then(Result::ok)) {
        (Err(error), _) => call.fail(error.to_string()),
        (_, None) => call.fail("This server's own list of bans could not be written."),
        (Ok(false), Some(false)) => call.reply(format!("{name} is not banned.")),
        _ => _ = announce(&call, format!("Unbanned {name}.")),
    });
    Ok(())
}
