//! The command `auth`.

use bevy_ecs::prelude::*;

use super::{Call, CommandError, Sender, Words};
use crate::Server;

/// The usage of `auth`.
pub(super) const USAGE: &str = "auth status | login device | cancel | select PROFILE | logout";

/// Only the console may change the account, since the code and the profiles appear in the log.
pub(super) fn run(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let account = world.resource::<Server>().config().network.account.as_ref();
    let account =
        account.ok_or_else(|| CommandError::Failed("This server does not run in the authenticated mode.".into()))?;
    let text = call.text().to_lowercase();
    match Words::new(&text).collect::<Vec<_>>()[..] {
        [] | ["status"] => call.reply(account.status()),
        _ if *call.sender() != Sender::Console => {
            return Err(CommandError::Failed("Only the console can do that.".into()));
        }
        ["login"] | ["login", "device"] => account.sign_in(),
        ["cancel"] => account.cancel_sign_in(),
        // Panels send this after a sign-in, since the game's own server keeps none by default.
        ["persistence"] | ["persistence", "encrypted"] => {
            call.reply("The sign-in is always kept, in credentials.json. Only its owner can read that file.");
        }
        ["select", profile] => account.select(profile),
        ["logout"] => account.sign_out(),
        _ => return Err(CommandError::Usage),
    }
    Ok(())
}
