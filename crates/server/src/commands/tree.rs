//! The tree of commands from which a client completes.

use std::sync::Arc;

use hylith_protocol::packets::{CommandArgInfo, CommandTreeEntry, CommandTreeSync, CommandVariantEntry};
use uuid::Uuid;

use super::usage::is_placeholder;
use crate::Server;

impl Server {
    pub(crate) fn command_tree(&self, player: Uuid) -> CommandTreeSync {
        let entries = self.commands_of(player).map(|command| {
            let forms: Vec<_> = command.forms.iter().map(Vec::as_slice).collect();
            entry(&format!("/{}", command.name), &command.about, &forms)
        });
        CommandTreeSync { commands: Some(entries.collect()) }
    }

    /// Runs `change`, and sends a new tree to each player whose commands it has changed.
    pub(crate) fn changing_commands<T>(&self, change: impl FnOnce() -> T) -> T {
        let players = self.players();
        let before: Vec<Vec<_>> = players.iter().map(|player| self.commands_of(player.uuid).collect()).collect();
        let outcome = change();
        for (player, before) in players.iter().zip(before) {
            let now = self.commands_of(player.uuid).map(|command| Arc::as_ptr(&command));
            if !now.eq(before.iter().map(Arc::as_ptr)) {
                player.link.send(&self.command_tree(player.uuid));
            }
        }
        outcome
    }
}

/// Builds the tree for one command or subcommand. A fixed word at the start of a form begins a subcommand. Of the other
/// forms, the first is the command's main one and the rest are variants.
fn entry(path: &str, about: &str, forms: &[&[String]]) -> CommandTreeEntry {
    let (mut own, mut subcommands) = (Vec::new(), Vec::<(&str, Vec<&[String]>)>::new());
    for &form in forms {
        let choices = || form.first().into_iter().flat_map(|word| word.split('|'));
        for name in choices().filter(|choice| !is_placeholder(choice)) {
            match subcommands.iter_mut().find(|(known, _)| *known == name) {
                Some((_, tails)) => tails.push(&form[1..]),
                None => subcommands.push((name, vec![&form[1..]])),
            }
        }
        if form.is_empty() || choices().any(is_placeholder) {
            own.push(form);
        }
    }
    let usage = |form: &[String]| Some(format!("{path} {}", pattern(form)).trim_end().to_owned());
    let variant = |form: &&[String]| CommandVariantEntry {
        pattern: Some(pattern(form)),
        required_args: Some(arguments(form)),
        usage_text: usage(form),
        description: Some(about.into()),
        suggestion_overrides: None,
    };
    let hint = |(_, tails): &(&str, Vec<&[String]>)| match tails.iter().find(|tail| !tail.is_empty()) {
        Some(tail) if !is_placeholder(&tail[0]) => " ...".into(),
        tail => tail.map(|tail| pattern(tail)).unwrap_or_default(),
    };
    let first = own.first().copied().unwrap_or_default();
    CommandTreeEntry {
        name: path.rsplit(['/', ' ']).next().map(Into::into),
        aliases: Some(Vec::new()),
        usage_text: usage(first),
        description: Some(about.into()),
        variants: Some(own.iter().skip(1).map(variant).collect()),
        subcommands: Some(
            subcommands.iter().map(|(name, tails)| entry(&format!("{path} {name}"), about, tails)).collect(),
        ),
        subcommand_hints: Some(subcommands.iter().map(hint).collect()),
        required_args: Some(arguments(first)),
        optional_args: Some(Vec::new()),
        suggestion_overrides: None,
    }
}

fn pattern(form: &[String]) -> String {
    form.iter().map(|word| format!("<{}>", word.to_lowercase())).collect::<Vec<_>>().join(" ")
}

/// An argument's type is its word in the usage.
fn arguments(form: &[String]) -> Vec<CommandArgInfo> {
    let argument = |word: &String| CommandArgInfo {
        name: Some(word.to_lowercase()),
        arg_type_id: Some(word.clone()),
        arg_type_name: Some(word.to_lowercase()),
        value_count: 1,
        description: Some(String::new()),
    };
    form.iter().map(argument).collect()
}
