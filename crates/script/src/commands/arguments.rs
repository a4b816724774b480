//! The typed arguments of a script's command: how they are declared, shown and parsed.

use bevy_ecs::prelude::*;
use hylith_server::{CommandError, NameMatch, Server, Words};
use mlua::Value;

use crate::api::{Fault, boolean, describe_player, field, optional, text, unknown};
use crate::value::Data;

/// The most arguments of a command, and the most choices of an argument.
const MAX_ITEMS: usize = 64;

const TYPES: [(&str, Type); 8] = [
    ("word", Type::Word),
    ("text", Type::Text),
    ("integer", Type::Integer),
    ("number", Type::Number),
    ("player", Type::Player),
    ("world", Type::World),
    ("block", Type::Block),
    ("item", Type::Item),
];

#[derive(PartialEq)]
pub(super) struct Argument {
    name: String,
    kind: Type,
    /// If there are any, the argument must be one of these words.
    choices: Vec<String>,
    is_optional: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Word,
    /// The rest of the line.
    Text,
    Integer,
    Number,
    Player,
    World,
    Block,
    Item,
}

/// Reads the `args` of a `CommandSpec`.
pub(super) fn read_list(list: &Value) -> Result<Vec<Argument>, Fault> {
    let arguments: Vec<_> = items(list)?.iter().map(read).collect::<Result<_, _>>()?;
    for pair in arguments.windows(2) {
        if pair[0].kind == Type::Text {
            return Err("an argument of the type \"text\" must be the last".into());
        }
        if pair[0].is_optional && !pair[1].is_optional {
            return Err("optional arguments must come last".into());
        }
    }
    Ok(arguments)
}

fn items(list: &Value) -> Result<Vec<Value>, Fault> {
    match list.as_table() {
        Some(list) if list.raw_len() <= MAX_ITEMS => Ok(list.sequence_values().collect::<mlua::Result<_>>()?),
        _ => Err(format!("expected a list of up to {MAX_ITEMS} items").into()),
    }
}

fn read(table: &Value) -> Result<Argument, Fault> {
    let written = optional(table, "type", text)?.unwrap_or_else(|| "word".into());
    let kind = TYPES.iter().find(|(name, _)| *name == written);
    Ok(Argument {
        name: field(table, "name", super::name)?,
        kind: kind.ok_or_else(|| unknown("type", &written, TYPES.iter().map(|(name, _)| *name)))?.1,
        choices: optional(table, "choices", |list| items(list)?.iter().map(super::name).collect())?.unwrap_or_default(),
        is_optional: optional(table, "optional", boolean)?.unwrap_or_default(),
    })
}

/// The arguments in the form from which the server completes them, with a space before each.
pub(super) fn usage(arguments: &[Argument]) -> String {
    let mut usage = String::new();
    for argument in arguments {
        usage += if argument.is_optional { " [" } else { " " };
        usage += &match argument.kind {
            _ if !argument.choices.is_empty() => argument.choices.join("|").to_lowercase(),
            Type::Player => "PLAYER".into(),
            Type::World => "WORLD".into(),
            Type::Block => "BLOCK".into(),
            Type::Item => "ITEM".into(),
            Type::Text => argument.name.to_uppercase() + "...",
            Type::Word | Type::Integer | Type::Number => argument.name.to_uppercase(),
        };
    }
    usage + &"]".repeat(arguments.iter().filter(|argument| argument.is_optional).count())
}

/// The `args` of a call whose name is followed by `line`.
pub(super) fn parse(world: &World, arguments: &[Argument], line: &str) -> Result<Data, CommandError> {
    let (mut values, mut words) = (Vec::new(), Words::new(line));
    for argument in arguments {
        let word = if argument.kind == Type::Text { words.rest() } else { words.next() };
        if let Some(word) = word {
            values.push((argument.name.clone(), argument.parse(world, word).map_err(CommandError::Failed)?));
        } else if !argument.is_optional {
            return Err(CommandError::Usage);
        }
    }
    if words.next().is_none() { Ok(Data::Map(values)) } else { Err(CommandError::Usage) }
}

impl Argument {
    fn parse(&self, world: &World, word: &str) -> Result<Data, String> {
        let server = world.resource::<Server>();
        let content = server.content();
        let (value, problem) = match self.kind {
            _ if !self.choices.is_empty() => {
                let choice = self.choices.iter().find(|choice| choice.eq_ignore_ascii_case(word));
                let problem = || format!("{word:?} is none of {}.", self.choices.join(", "));
                return choice.map(|choice| choice.as_str().into()).ok_or_else(problem);
            }
            Type::Word | Type::Text => return Ok(word.into()),
            Type::Integer => (word.parse::<i32>().ok().map(Data::from), "is no whole number"),
            Type::Number => {
                (word.parse::<f64>().ok().filter(|number| number.is_finite()).map(Data::from), "is no number")
            }
            Type::Player => {
                let player = server.find_player(word, NameMatch::AnyCase);
                (player.map(|player| describe_player(world, &player)), "is not online")
            }
            Type::World => (server.world(word).map(|world| world.name().into()), "is no open world"),
            Type::Block => (content.block_id(word).map(|id| content.block(id).name.to_string().into()), "is no block"),
            Type::Item => (content.item_name(word).map(Data::from), "is no item"),
        };
        value.ok_or_else(|| format!("{word:?} {problem}."))
    }
}
