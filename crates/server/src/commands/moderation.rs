//! The commands `kick` and `whitelist`, and how the commands that edit an operator's file answer.

use bevy_ecs::prelude::*;
use uuid::Uuid;

use super::{Call, Command, CommandError, Sender};
use crate::access::edits::{self, Change};
use crate::access::{Edit, JOIN_PERMISSION};
use crate::operator_file::EditError;
use crate::{NameMatch, Server, ServerScope};

/// How many players a list names.
pub(super) const MAX_LISTED: usize = 200;
/// What is said of a change that could not be written.
pub(super) const NOT_SAVED: &str = "That is in effect but not saved yet, and each save tries again";

pub(super) fn add(server: &mut ServerScope<'_>) {
    server.add_command(Command::new("kick PLAYER [REASON]", "Disconnects a player.", kick));
    let usage = "whitelist enable|disable|status|list|clear | add|remove PLAYER";
    server.add_command(Command::new(usage, "Decides who may join.", whitelist));
}

/// Finds a player who may be offline, on a worker, and gives `then` their UUID and what to call them.
pub(super) fn with_identity(
    server: &Server,
    call: &Call,
    name: &str,
    then: impl FnOnce(&Server, Call, Uuid, String) + Send + 'static,
) {
    let (handle, call, name) = (server.clone(), call.clone(), name.to_owned());
    server.workers().compute(move || match handle.identify(&name) {
        Ok(uuid) => then(&handle, call, uuid, handle.describe(uuid)),
        Err(message) => call.fail(message),
    });
}

/// Answers once an edit is on disk.
pub(super) fn report(edit: Edit, call: Call, changed: String, unchanged: String) {
    edit.then(move |outcome| answer(&call, outcome, changed, unchanged));
}

/// Tells the sender how an edit has ended.
pub(super) fn answer(call: &Call, outcome: Option<Result<bool, EditError>>, changed: String, unchanged: String) {
    match outcome {
        Some(Ok(true)) => announce(call, changed),
        Some(Ok(false)) => call.reply(unchanged),
        Some(Err(EditError::Unwritten(cause))) => fail(call, &format!("{changed} {NOT_SAVED}"), Some(cause)),
        Some(Err(EditError::Refused(cause))) => fail(call, "Nothing has changed", Some(cause)),
        None => fail(call, "Nothing has changed", None),
    }
}

/// Replies, and logs what a player has done. The console's replies are in the log anyway.
pub(super) fn announce(call: &Call, text: String) {
    if let Sender::Player { name, .. } = call.sender() {
        tracing::info!("{name}: {text}");
    }
    call.reply(text);
}

/// Reports a failure. Its cause may hold paths, so a player is only referred to the log.
pub(super) fn fail(call: &Call, what: &str, cause: Option<String>) {
    let cause = cause.unwrap_or_else(|| "the work was cut short".into());
    if *call.sender() == Sender::Console {
        return call.fail(format!("{what}: {cause}"));
    }
    tracing::error!("{what}: {cause}");
    call.fail(format!("{what}. The server's log has the cause."));
}

fn kick(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (server, (name, reason)) = (world.resource::<Server>(), call.word_and_rest()?);
    let uuid = name.parse().ok().or_else(|| Some(server.find_player(name, NameMatch::AnyCase)?.uuid));
    let text = reason.map_or_else(|| "You were kicked.".into(), |reason| format!("You were kicked: {reason}"));
    if let Some(uuid) = uuid {
        server.check_may_kick_or_ban(call.sender(), uuid).map_err(CommandError::Failed)?;
    }
    if !uuid.is_some_and(|uuid| server.kick(uuid, &text)) {
        return Err(CommandError::Failed(format!("Not exactly one player is called {name:?}. A UUID also works.")));
    }
    announce(call, format!("Kicked {name}."));
    Ok(())
}

fn whitelist(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (server, words) = (world.resource::<Server>(), call.words());
    let (action, rest) = words.split_first().ok_or(CommandError::Usage)?;
    let state = |is_on| if is_on { "The whitelist is on." } else { "The whitelist is off." };
    match (action.to_lowercase().as_str(), rest) {
        ("status", []) => call.reply(state(server.has_whitelist())),
        (action @ ("enable" | "disable" | "on" | "off"), []) => {
            let is_on = matches!(action, "enable" | "on");
            report(server.set_whitelist(is_on), call.clone(), state(is_on).into(), state(is_on).into());
        }
        ("list", []) => {
            let players = server.0.access.permissions.read().users_with(JOIN_PERMISSION);
            list(server, call, "on the whitelist", players);
        }
        ("clear", []) => {
            let edit = server.edit_permissions(|root| edits::remove_from_users(root, JOIN_PERMISSION));
            report(edit, call.clone(), "Cleared the whitelist.".into(), "Nobody is on the whitelist.".into());
        }
        ("add", [name]) => with_identity(server, call, name, |server, call, uuid, who| {
            let edit = server.edit_permissions(move |root| edits::user_node(root, uuid, Change::Add, JOIN_PERMISSION));
            report(edit, call, format!("Put {who} on the whitelist."), format!("{who} is on the whitelist already."));
        }),
        ("remove", [name]) => with_identity(server, call, name, |server, call, uuid, who| {
            let edit =
                server.edit_permissions(move |root| edits::user_node(root, uuid, Change::Remove, JOIN_PERMISSION));
            report(edit, call, format!("Took {who} off the whitelist."), format!("{who} is not on the whitelist."));
        }),
        _ => return Err(CommandError::Usage),
    }
    Ok(())
}

pub(super) fn list(server: &Server, call: &Call, what: &'static str, players: Vec<Uuid>) {
    let (handle, call) = (server.clone(), call.clone());
    server.workers().compute(move || {
        call.reply(match players.len() {
            0 => format!("Nobody is {what}."),
            count @ ..=MAX_LISTED => format!("{count} {what}:"),
            count => format!("{count} {what}. The first {MAX_LISTED}:"),
        });
        players.iter().take(MAX_LISTED).for_each(|&player| call.reply(handle.describe(player)));
    });
}
