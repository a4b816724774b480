//! Commands, which the console and chat share.

mod auth;
mod bans;
mod call;
mod completion;
mod moderation;
mod nodes;
mod perm;
mod registry;
mod saving;
mod standard;
mod tree;
mod usage;
mod words;
mod worlds;

use std::sync::Arc;

pub use bans::{Term, ban_line};
use bevy_ecs::prelude::*;
pub use call::{Call, Reply, Sender, Unfinished};
pub(crate) use registry::Registry;
pub use standard::ServerCommands;
use uuid::Uuid;
pub use words::Words;

use crate::Server;

type Handler = Box<dyn Fn(&mut World, &Call) -> Result<(), CommandError> + Send + Sync>;

/// A command. A player needs the permission `hytale.command.<name>` for it, or the finer one for a
/// [part](Command::with_parts) of it. The console may run any.
pub struct Command {
    name: String,
    usage: String,
    forms: Vec<usage::Form>,
    about: String,
    nodes: nodes::Nodes,
    handler: Handler,
}

/// Why a command did nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CommandError {
    /// The arguments do not fit. The sender is shown the usage.
    Usage,
    /// The sender is shown this sentence.
    Failed(String),
}

impl Command {
    /// A command whose name is the first word of `usage`, such as `setblock X Y Z BLOCK`.
    ///
    /// Completion follows `usage`: ` | ` separates whole forms, `a|b` is a choice for one word, `[...]` may be left out,
    /// and a word in capitals is a placeholder, with [values](crate::ServerScope::add_argument) if a plugin gives any.
    ///
    /// `handler` runs in the sender's world, which for the console is the default one. It may keep a clone of the
    /// [`Call`] to answer later, and the sender's next command waits until it has dropped that.
    pub fn new(
        usage: &str,
        about: &str,
        handler: impl Fn(&mut World, &Call) -> Result<(), CommandError> + Send + Sync + 'static,
    ) -> Self {
        let name = usage.split_whitespace().next().unwrap_or_default().to_lowercase();
        let nodes = nodes::Nodes::new(&name);
        Self {
            name,
            nodes,
            usage: usage.into(),
            forms: usage::forms(usage),
            about: about.into(),
            handler: Box::new(handler),
        }
    }

    /// The word that calls it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its name and arguments.
    pub fn usage(&self) -> &str {
        &self.usage
    }

    /// What it does, in one sentence.
    pub fn about(&self) -> &str {
        &self.about
    }

    fn is_allowed_for(&self, server: &Server, sender: &Sender) -> bool {
        match sender {
            Sender::Console => true,
            Sender::Player { uuid, .. } => self.is_allowed_for_player(server, *uuid),
        }
    }

    fn is_allowed_for_player(&self, server: &Server, player: Uuid) -> bool {
        (self.name == "op" && server.0.access.allow_op)
            || self.nodes.allow_any_use(&server.0.access.permissions.read(), player)
    }
}

impl Server {
    /// The commands that `sender` may run, by name.
    pub fn commands<'a>(&'a self, sender: &'a Sender) -> impl Iterator<Item = Arc<Command>> {
        self.0.registrations.commands.all().into_iter().filter(|command| command.is_allowed_for(self, sender))
    }

    fn commands_of(&self, player: Uuid) -> impl Iterator<Item = Arc<Command>> {
        self.0
            .registrations
            .commands
            .all()
            .into_iter()
            .filter(move |command| command.is_allowed_for_player(self, player))
    }

    fn command_names_of(&self, player: Uuid) -> Vec<String> {
        self.commands_of(player).map(|command| command.name.clone()).collect()
    }

    /// Runs a line as the console, in the default world's next tick. The iterator blocks until each reply is there,
    /// and ends when the command has finished.
    pub fn execute(&self, line: &str) -> impl Iterator<Item = Reply> + use<> {
        let (replies, received) = crossbeam_channel::unbounded();
        let (server, line) = (self.clone(), line.to_owned());
        match self.default_world() {
            Some(world) => world.run(move |world| {
                _ = server.dispatch(world, Sender::Console, &line, move |reply| _ = replies.send(reply))
            }),
            None => _ = replies.send(Reply { text: "The default world is not running.".into(), is_error: true }),
        }
        received.into_iter()
    }

    /// Runs a line, with or without its leading `/`, in `world`, and gives each reply to `output`.
    pub fn dispatch(
        &self,
        world: &mut World,
        sender: Sender,
        line: &str,
        output: impl Fn(Reply) + Send + Sync + 'static,
    ) -> Unfinished {
        let line = line.trim();
        let line = line.strip_prefix('/').unwrap_or(line);
        let (name, text) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let call = Call::new(sender, &name.to_lowercase(), text.trim(), output);
        let outcome = self.run(world, &call);
        let unfinished = call.unfinished(outcome.is_err());
        if let Err(message) = outcome {
            call.fail(message);
        }
        unfinished
    }

    fn run(&self, world: &mut World, call: &Call) -> Result<(), String> {
        let name = call.name();
        let command =
            self.0.registrations.commands.get(name).ok_or_else(|| self.no_such_command(name, call.sender()))?;
        if !command.is_allowed_for(self, call.sender()) {
            return Err(format!("You may not use /{name}: it needs the permission hytale.command.{name}."));
        }
        match hylith_ecs::contain(|| (command.handler)(world, call)) {
            Ok(Ok(())) => Ok(()),
            Ok(Err(CommandError::Usage)) => Err(format!("Usage: /{}", command.usage)),
            Ok(Err(CommandError::Failed(message))) => Err(message),
            Err(panic) => {
                tracing::error!("The command {name} failed: {panic}");
                Err(format!("/{name} failed. The server's log has the cause."))
            }
        }
    }

    fn no_such_command(&self, name: &str, sender: &Sender) -> String {
        let commands: Vec<_> = self.commands(sender).collect();
        match hylith_packs::nearest(name, commands.iter().map(|command| command.name())) {
            Some(near) => format!("There is no command {name:?}. Did you mean /{near}?"),
            None => format!("There is no command {name:?}. /help lists them."),
        }
    }
}
