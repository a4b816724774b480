//! One use of a command.

use std::sync::{Arc, Weak};

use bevy_ecs::entity::Entity;
use uuid::Uuid;

use super::{CommandError, Words};

/// Who runs a command.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sender {
    /// The operator.
    Console,
    /// A player, through chat.
    Player {
        /// Their entity in the world where the command runs.
        entity: Entity,
        /// Who they are.
        uuid: Uuid,
        /// Their name.
        name: String,
    },
}

/// One line of a command's answer. It is plain text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply {
    /// The line.
    pub text: String,
    /// Whether it reports a failure.
    pub is_error: bool,
}

/// One use of a command: its sender, its arguments and the way to answer. It has finished when all clones are dropped.
#[derive(Clone)]
pub struct Call(Arc<Inner>);

/// Tells whether a [`Call`] has finished. The default value counts as finished.
#[derive(Clone, Default)]
pub struct Unfinished {
    call: Weak<Inner>,
    was_refused: bool,
}

struct Inner {
    sender: Sender,
    name: String,
    text: String,
    output: Box<dyn Fn(Reply) + Send + Sync>,
}

impl Call {
    pub(super) fn new(sender: Sender, name: &str, text: &str, output: impl Fn(Reply) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Inner { sender, name: name.into(), text: text.into(), output: Box::new(output) }))
    }

    pub(super) fn unfinished(&self, was_refused: bool) -> Unfinished {
        Unfinished { call: Arc::downgrade(&self.0), was_refused }
    }

    /// The command's name, in lower case.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Who runs the command.
    pub fn sender(&self) -> &Sender {
        &self.0.sender
    }

    /// All that follows the command's name.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The words that follow the command's name. What is in quotes is one word.
    pub fn words(&self) -> Vec<&str> {
        Words::new(self.text()).collect()
    }

    /// The first of those words, and the rest of the line if there is any, as for `kick PLAYER [REASON]`.
    pub fn word_and_rest(&self) -> Result<(&str, Option<&str>), CommandError> {
        let mut words = Words::new(self.text());
        Ok((words.next().ok_or(CommandError::Usage)?, words.rest()))
    }

    /// The sender's UUID. The console's is the nil one.
    pub fn sender_uuid(&self) -> Uuid {
        if let Sender::Player { uuid, .. } = self.0.sender { uuid } else { Uuid::nil() }
    }

    /// The words that follow the command's name, which must be exactly `N`.
    pub fn args<const N: usize>(&self) -> Result<[&str; N], CommandError> {
        self.words().try_into().map_err(|_| CommandError::Usage)
    }

    /// Shows the sender a line.
    pub fn reply(&self, text: impl Into<String>) {
        (self.0.output)(Reply { text: text.into(), is_error: false });
    }

    /// Shows the sender a line that reports a failure.
    pub fn fail(&self, text: impl Into<String>) {
        (self.0.output)(Reply { text: text.into(), is_error: true });
    }
}

impl Unfinished {
    /// Whether the command has done all that it will do.
    pub fn is_finished(&self) -> bool {
        self.call.strong_count() == 0
    }

    /// Whether the command was unknown or not allowed, or its handler gave an error at once.
    pub fn was_refused(&self) -> bool {
        self.was_refused
    }
}
