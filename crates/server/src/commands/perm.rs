//! The commands `op` and `perm`.

use bevy_ecs::prelude::*;
use uuid::Uuid;

use super::moderation::{answer, report, with_identity};
use super::{Call, Command, CommandError, Sender, Words};
use crate::access::edits::{self, Change};
use crate::operator_file::EditError;
use crate::permissions::ADMIN_GROUP;
use crate::{Server, ServerScope};

/// The usage of `perm`.
const USAGE: &str = "perm user list PLAYER | user add|remove PLAYER NODE | user group add|remove PLAYER GROUP \
                     | group list | group add|remove GROUP NODE | group parent GROUP GROUP | test PLAYER NODE | reload";

pub(super) fn add(server: &mut ServerScope<'_>) {
    server.add_command(Command::new("op add|remove PLAYER | self", "Gives or takes every permission.", op));
    server.add_command(Command::new(USAGE, "Shows and changes permissions.", perm));
}

fn change(word: &str) -> Result<Change, CommandError> {
    match word.to_lowercase().as_str() {
        "add" => Ok(Change::Add),
        "remove" => Ok(Change::Remove),
        _ => Err(CommandError::Usage),
    }
}

fn op(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let server = world.resource::<Server>();
    let is_self = call.text().eq_ignore_ascii_case("self");
    let (change, name) = match (call.sender(), &call.words()[..]) {
        (Sender::Player { uuid, name, .. }, _) if is_self => {
            let is_op = server.0.access.permissions.read().is_in(*uuid, ADMIN_GROUP);
            set_op(server, call.clone(), *uuid, name, if is_op { Change::Remove } else { Change::Add });
            return Ok(());
        }
        (Sender::Console, _) if is_self => return Err(CommandError::Failed("The console must name a player.".into())),
        // `--allow-op` opens the command to everyone, but only for themselves.
        (Sender::Player { uuid, .. }, _) if !server.allows(*uuid, "hytale.command.op") => {
            return Err(CommandError::Failed("You may only use /op self.".into()));
        }
        (_, [name]) if change(name).is_err() => (Change::Add, *name),
        (_, [action, name]) => (change(action)?, *name),
        _ => return Err(CommandError::Usage),
    };
    with_identity(server, call, name, move |server, call, uuid, who| set_op(server, call, uuid, &who, change));
    Ok(())
}

fn set_op(server: &Server, call: Call, uuid: Uuid, who: &str, change: Change) {
    let edit = server.edit_permissions(move |root| edits::user_group(root, uuid, change, ADMIN_GROUP));
    let [changed, unchanged] = if change == Change::Add { ["now", "already"] } else { ["no longer", "not"] };
    let (server, who) = (server.clone(), who.to_owned());
    edit.then(move |outcome| {
        let [changed, unchanged] = [changed, unchanged].map(|state| format!("{who} is {state} an operator."));
        let has_effect = matches!(outcome, Some(Ok(_) | Err(EditError::Unwritten(_))));
        answer(&call, outcome, changed, unchanged);
        if change == Change::Remove && has_effect {
            tell_what_remains(&server, &call, uuid);
        }
    });
}

/// Says what a former operator still has, such as `/give` from the `Creative` group that older servers put them in.
fn tell_what_remains(server: &Server, call: &Call, player: Uuid) {
    let permissions = server.0.access.permissions.read();
    if !permissions.has_own_grants(player) {
        return;
    }
    let description = permissions.describe_user(player);
    drop(permissions);
    call.reply(format!("They are still {description}. /perm user group remove and /perm user remove change that."));
    // No player has the nil UUID, so it stands for one whom the file does not list.
    let of_everyone = server.command_names_of(Uuid::nil());
    let further = server.command_names_of(player).into_iter().filter(|name| !of_everyone.contains(name));
    let further: Vec<_> = further.map(|name| format!("/{name}")).collect();
    if !further.is_empty() {
        call.reply(format!("So they can still use {}.", further.join(", ")));
    }
}

fn perm(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let (server, words, lower) = (world.resource::<Server>(), call.words(), call.text().to_lowercase());
    let permissions = &server.0.access.permissions;
    let last = words.last().copied().unwrap_or_default().to_owned();
    match Words::new(&lower).collect::<Vec<_>>()[..] {
        ["reload"] => {
            let done = "Read the permissions, the bans and the whitelist again.";
            report(server.reload_access(), call.clone(), done.into(), done.into());
        }
        ["test", _, _] => with_identity(server, call, words[1], move |server, call, uuid, who| {
            call.reply(format!("{who} {} {last}.", if server.allows(uuid, &last) { "has" } else { "lacks" }));
        }),
        ["group", "list"] => permissions.read().describe_groups().into_iter().for_each(|line| call.reply(line)),
        ["group", "parent", _, _] => set_parent(server, call, words[2].to_owned(), last)?,
        ["group", action, _, _] => {
            let (change, group) = (change(action)?, words[2].to_owned());
            let (changed, unchanged) = answers(change, &last, &format!("the group {group}"));
            let edit = server.edit_permissions(move |root| edits::group_node(root, &group, change, &last));
            report(edit, call.clone(), changed, unchanged);
        }
        ["user", "list", _] => with_identity(server, call, &last, |server, call, uuid, who| {
            let line = server.0.access.permissions.read().describe_user(uuid);
            call.reply(format!("{who}: {line}"));
        }),
        ["user", "group", action, _, _] => {
            let change = change(action)?;
            if change == Change::Add && !permissions.read().has_group(&last) {
                return Err(CommandError::Failed(format!("There is no group {last:?}. /perm group list shows them.")));
            }
            with_identity(server, call, words[3], move |server, call, uuid, who| {
                let (changed, unchanged) = answers(change, &who, &format!("the group {last}"));
                let edit = server.edit_permissions(move |root| edits::user_group(root, uuid, change, &last));
                report(edit, call, changed, unchanged);
            });
        }
        ["user", action, _, _] => {
            let change = change(action)?;
            with_identity(server, call, words[2], move |server, call, uuid, who| {
                let (changed, unchanged) = answers(change, &last, &format!("the permissions of {who}"));
                let edit = server.edit_permissions(move |root| edits::user_node(root, uuid, change, &last));
                report(edit, call, changed, unchanged);
            });
        }
        _ => return Err(CommandError::Usage),
    }
    Ok(())
}

fn set_parent(server: &Server, call: &Call, group: String, parent: String) -> Result<(), CommandError> {
    let permissions = server.0.access.permissions.read();
    if !permissions.has_group(&parent) {
        return Err(CommandError::Failed(format!("There is no group {parent:?}. /perm group list shows them.")));
    }
    if permissions.builds_on(&parent, &group) {
        return Err(CommandError::Failed(format!("{parent} builds on {group}, so it cannot be its parent.")));
    }
    drop(permissions);
    let [changed, unchanged] = ["now", "already"].map(|when| format!("The parent of {group} is {when} {parent}."));
    let edit = server.edit_permissions(move |root| edits::group_parent(root, &group, &parent));
    report(edit, call.clone(), changed, unchanged);
    Ok(())
}

/// The replies for an edit that has changed something, and for one that has not.
fn answers(change: Change, item: &str, list: &str) -> (String, String) {
    match change {
        Change::Add => (format!("Added {item} to {list}."), format!("{item} is in {list} already.")),
        Change::Remove => (format!("Removed {item} from {list}."), format!("{item} is not in {list}.")),
    }
}
