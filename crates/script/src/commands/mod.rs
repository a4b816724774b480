//! Commands that scripts add.
//!
//! The server has one list of commands, but each world has its own VM of a pack. So the server's command only looks up
//! the VM in the sender's world, and stays in the list for as long as any world's VM has it.

mod arguments;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use arguments::Argument;
use bevy_ecs::prelude::*;
use hylith_play::{actor, feedback};
use hylith_protocol::packets::FormattedMessage;
use hylith_server::{Call, Command, CommandError, Sender, Server};
use hylith_world::WorldHandle;
use mlua::{Lua, Value};
use parking_lot::Mutex;

use crate::api::{Answer, Binding, Fault, Request, Section, SharedHandle, boolean, field, optional, text};
use crate::host::Scripts;
use crate::tasks;
use crate::value::Data;
use crate::vm::{self, Cause};

/// The most characters in the name of a command or of an argument.
const MAX_NAME: usize = 32;

pub(crate) const API: Section = Section::functions(
    "commands",
    "A player needs the permission `hytale.command.NAME`, unless the command is for `everyone` and they are not denied \
     that. A handler runs as a task in the sender's world.",
    &[
        Binding::new(
            "add",
            "(spec: CommandSpec, handler: (call: Call) -> ()) -> ()",
            "Adds a command for players and the console.",
            |request| add(request, true),
        ),
        Binding::new(
            "addForPlayers",
            "(spec: CommandSpec, handler: (call: PlayerCall) -> ()) -> ()",
            "Adds a command that the console cannot run.",
            |request| add(request, false),
        ),
    ],
);

#[derive(PartialEq)]
pub(crate) struct CommandSpec {
    name: String,
    about: String,
    arguments: Vec<Argument>,
    is_for_everyone: bool,
    is_for_console: bool,
}

/// The scripts' commands that the server has, by name.
#[derive(Default)]
pub(crate) struct Owners(Mutex<BTreeMap<String, Owner>>);

struct Owner {
    pack: String,
    spec: Arc<CommandSpec>,
    /// The worlds in which the pack has added it.
    worlds: BTreeSet<String>,
}

/// Where a command's replies go.
///
/// The sender's next line waits for as long as the server's [`Call`] is held. So that is let go of as soon as the
/// handler ends or waits, and later replies go straight to the player, or for the console to the log.
struct Replies {
    call: Mutex<Option<Call>>,
    player: Option<Entity>,
}

fn add(request: &mut Request<'_>, is_for_console: bool) -> Answer {
    let table = request.get(0);
    let spec = CommandSpec {
        name: field(table, "name", name)?.to_lowercase(),
        about: optional(table, "about", text)?.unwrap_or_default(),
        arguments: optional(table, "args", arguments::read_list)?.unwrap_or_default(),
        is_for_everyone: optional(table, "everyone", boolean)?.unwrap_or_default(),
        is_for_console,
    };
    let is_taken = match request.shared().commands.0.lock().get(&spec.name) {
        Some(owner) => owner.pack != request.vm.pack(),
        None => request.server().commands(&Sender::Console).any(|command| command.name() == spec.name),
    };
    if is_taken {
        return Err(format!("the server or another pack has the command /{} already", spec.name).into());
    }
    request.vm.keep_function(key(&spec.name), request.function(1)?)?;
    request.vm.state.lock().commands.push(spec.into());
    Ok(Data::Nil)
}

fn name(value: &Value) -> Result<String, Fault> {
    let name = text(value)?;
    let is_allowed = |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '-');
    if name.len() <= MAX_NAME
        && name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(is_allowed)
    {
        return Ok(name);
    }
    Err(format!("{name:?} is no name of up to {MAX_NAME} letters, digits, `_` and `-` that starts with a letter")
        .into())
}

fn key(name: &str) -> String {
    format!("command {name}")
}

/// Makes `specs` the commands that a pack has in this world.
pub(crate) fn publish(world: &World, pack: &str, specs: &[Arc<CommandSpec>]) {
    let (server, here) = (world.resource::<Server>(), world.resource::<WorldHandle>().name());
    let mut owners = world.resource::<SharedHandle>().0.commands.0.lock();
    owners.retain(|name, owner| {
        if owner.pack == pack && specs.iter().all(|spec| spec.name != *name) {
            owner.worlds.remove(here);
        }
        if owner.worlds.is_empty() {
            server.remove_command(name);
        }
        !owner.worlds.is_empty()
    });
    for spec in specs {
        let new = || Owner { pack: pack.to_owned(), spec: spec.clone(), worlds: BTreeSet::new() };
        let owner = owners.entry(spec.name.clone()).or_insert_with(new);
        if owner.pack == pack {
            if owner.worlds.is_empty() || owner.spec != *spec {
                owner.spec = spec.clone();
                server.add_command(command(pack.to_owned(), spec));
            }
            owner.worlds.insert(here.to_owned());
        }
    }
}

fn command(pack: String, spec: &CommandSpec) -> Command {
    let usage = spec.name.clone() + &arguments::usage(&spec.arguments);
    let command = Command::new(&usage, &spec.about, move |world, call| run(world, &pack, call));
    if spec.is_for_everyone { command.open_to_everyone() } else { command }
}

fn run(world: &mut World, pack: &str, call: &Call) -> Result<(), CommandError> {
    let refuse = |why: &str| CommandError::Failed(format!("/{} {why}.", call.name()));
    let not_here = || refuse("cannot be used in this world");
    let vm = Scripts::of_pack(world, pack).ok_or_else(not_here)?;
    if vm.stopped().is_some() {
        return Err(refuse(&format!("does not work, since the scripts of {pack} are stopped")));
    }
    let spec = vm.state.lock().commands.iter().find(|spec| spec.name == call.name()).cloned().ok_or_else(not_here)?;
    let handler = vm.function(&key(call.name())).ok_or_else(not_here)?;
    let player = match call.sender() {
        Sender::Player { entity, .. } => Some(*entity),
        _ if spec.is_for_console => None,
        _ => return Err(refuse("is only for players")),
    };
    let args = arguments::parse(world, &spec.arguments, call.text())?;
    let replies = Arc::new(Replies { call: Mutex::new(Some(call.clone())), player });
    let mut fields = vec![("player", player.into()), ("args", args)];
    let has_run = vm.call(world, Cause::Command, &mut |lua| {
        fields.extend([("reply", replier(lua, &replies, false)?), ("fail", replier(lua, &replies, true)?)]);
        Ok(())
    }) && tasks::spawn(world, &vm, Cause::Command, &handler, Data::Record(fields));
    replies.call.lock().take();
    if has_run { Ok(()) } else { Err(refuse("failed. The server's log has the cause")) }
}

/// The method `reply` or `fail` of a call.
fn replier(lua: &Lua, replies: &Arc<Replies>, is_error: bool) -> mlua::Result<Data> {
    let replies = replies.clone();
    let function = lua.create_function(move |_, (_, line): (Value, Value)| {
        let problem = |Fault(problem)| mlua::Error::runtime(format!("call:reply(text) or call:fail(text): {problem}"));
        replies.send(text(&line).map_err(problem)?, is_error);
        Ok(())
    })?;
    Ok(Data::Lua(Value::Function(function)))
}

impl Replies {
    fn send(&self, line: String, is_error: bool) {
        let may_log = || vm::running().is_some_and(|vm| vm.state.lock().may_log());
        match (&*self.call.lock(), self.player) {
            (_, None) if !may_log() => {}
            (Some(call), _) if is_error => call.fail(line),
            (Some(call), _) => call.reply(line),
            (None, Some(player)) if is_error => _ = vm::with_world(|world| actor::tell_error(world, player, &line)),
            (None, Some(player)) => {
                _ = vm::with_world(|world| feedback::tell(world, player, FormattedMessage::text(line)));
            }
            (None, None) => tracing::info!("{}", vm::one_line(&line, line.len())),
        }
    }
}
