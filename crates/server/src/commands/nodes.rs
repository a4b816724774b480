//! The permission nodes of a command and of its parts.
//!
//! A command has the node `hytale.command.<name>`, and each part of it the finer node `hytale.command.<name>.<part>`.
//! The command's node grants its ordinary parts, such as `warp.go`. A restricted part, such as `warp.set` or acting on
//! another player, is granted only by its own node. Denying the command's node denies every part.

use uuid::Uuid;

use super::{Call, Command, CommandError, Sender};
use crate::Server;
use crate::permissions::{Permissions, Request};

/// The part of a command that acts on the sender.
const SELF: &str = "self";
/// The part of a command that acts on another player.
const OTHER: &str = "other";

pub(super) struct Nodes {
    /// The command's node, and those of its other names.
    whole: Vec<String>,
    /// The parts that the command's own node grants.
    ordinary: Vec<String>,
    /// The parts that only their own node grants.
    restricted: Vec<String>,
    /// Whether a player may use the command if the permissions neither grant nor deny it.
    is_open: bool,
}

impl Command {
    /// Gives parts of the command finer permissions, `hytale.command.<name>.<part>`. The command's own permission
    /// includes the `ordinary` parts but not the `restricted` ones.
    ///
    /// The permission for any one part lets a player reach the handler, so each of its branches must call
    /// [`Server::require`] or [`Server::require_to_act_on`].
    #[must_use]
    pub fn with_parts(mut self, ordinary: &[&str], restricted: &[&str]) -> Self {
        self.nodes.ordinary.extend(ordinary.iter().map(|part| part.to_lowercase()));
        self.nodes.restricted.extend(restricted.iter().map(|part| part.to_lowercase()));
        self
    }

    /// Gives the command the parts `self` and `other`, for one whose every branch acts on a player.
    #[must_use]
    pub fn acting_on_players(self) -> Self {
        self.with_parts(&[SELF], &[OTHER])
    }

    /// Lets every player use the command, unless they are denied `hytale.command.<name>`. Its parts are not opened.
    #[must_use]
    pub fn open_to_everyone(mut self) -> Self {
        self.nodes.is_open = true;
        self
    }

    /// Honours the permissions under another name too, as `hytale.command.teleport.self` for `tp`.
    #[must_use]
    pub fn with_permission_alias(mut self, name: &str) -> Self {
        self.nodes.whole.push(command_node(name));
        self
    }
}

impl Server {
    /// Refuses a sender who may not use this [part](Command::with_parts) of the command. A part that the command has
    /// not declared counts as restricted.
    pub fn require(&self, call: &Call, part: &str) -> Result<(), CommandError> {
        let Sender::Player { uuid, .. } = *call.sender() else { return Ok(()) };
        let part = part.to_lowercase();
        let command = self.0.registrations.commands.get(call.name());
        if command.is_some_and(|command| command.nodes.allow(&self.0.access.permissions.read(), uuid, &part)) {
            return Ok(());
        }
        let node = command_node(call.name());
        Err(CommandError::Failed(format!("You may not do that: it needs the permission {node}.{part}.")))
    }

    /// Refuses a sender who may not use the command on `target`. Anyone but themselves needs
    /// `hytale.command.<name>.other`, which the command's own permission does not include.
    pub fn require_to_act_on(&self, call: &Call, target: Uuid) -> Result<(), CommandError> {
        let Sender::Player { uuid, .. } = *call.sender() else { return Ok(()) };
        if uuid != target {
            return self.require(call, OTHER);
        }
        match self.0.registrations.commands.get(call.name()) {
            Some(command) if command.nodes.is_ordinary(SELF) => self.require(call, SELF),
            _ => Ok(()),
        }
    }
}

impl Nodes {
    pub(super) fn new(name: &str) -> Self {
        Self { whole: vec![command_node(name)], ordinary: Vec::new(), restricted: Vec::new(), is_open: false }
    }

    /// Whether a player may use the command or any part of it.
    pub(super) fn allow_any_use(&self, permissions: &Permissions, player: Uuid) -> bool {
        let whole = Request { nodes: self.whole.clone(), also_denied_by: Vec::new() };
        permissions.answer(player, &whole).unwrap_or(self.is_open)
            || self.ordinary.iter().chain(&self.restricted).any(|part| self.allow(permissions, player, part))
    }

    fn allow(&self, permissions: &Permissions, player: Uuid, part: &str) -> bool {
        let nodes = self.whole.iter().map(|node| format!("{node}.{part}")).collect();
        let mut request = Request { nodes, also_denied_by: Vec::new() };
        if self.is_ordinary(part) {
            request.nodes.extend_from_slice(&self.whole);
        } else {
            request.also_denied_by.extend_from_slice(&self.whole);
        }
        permissions.answer(player, &request) == Some(true)
    }

    fn is_ordinary(&self, part: &str) -> bool {
        self.ordinary.iter().any(|own| own == part)
    }
}

fn command_node(name: &str) -> String {
    format!("hytale.command.{}", name.to_lowercase())
}
