//! The arguments that the commands `give` and `effect give` share.

use hylith_server::CommandError;

/// The words `[PLAYER] NAME [NUMBER]` of a command that gives a player something.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GiveArguments<'a> {
    /// The player's name, or no word for the sender. It is in the form that [`with_player`](crate::with_player) takes.
    pub player: &'a [&'a str],
    /// What is given.
    pub name: &'a str,
    /// How many, or for how long.
    pub number: Option<&'a str>,
}

impl<'a> GiveArguments<'a> {
    /// Of two words, the second is the number if it looks like one, and otherwise the name.
    pub fn parse(words: &'a [&'a str]) -> Result<Self, CommandError> {
        match *words {
            [name] => Ok(Self { player: &[], name, number: None }),
            [name, number] if number.parse::<f64>().is_ok() => Ok(Self { player: &[], name, number: Some(number) }),
            [_, name] => Ok(Self { player: &words[..1], name, number: None }),
            [_, name, number] => Ok(Self { player: &words[..1], name, number: Some(number) }),
            _ => Err(CommandError::Usage),
        }
    }

    /// The error for a name that is not among the `known` ones of a `kind`, such as `item`.
    pub fn unknown<'k>(&self, kind: &str, known: impl Iterator<Item = &'k str>) -> CommandError {
        let name = self.name;
        CommandError::Failed(match hylith_packs::did_you_mean(name, known) {
            Some(hint) => format!("There is no {kind} {name:?}; {hint}"),
            None => format!("There is no {kind} {name:?}."),
        })
    }
}
