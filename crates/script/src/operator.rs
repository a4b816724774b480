//! The command `scripts`.

use bevy_ecs::prelude::*;
use hylith_server::{Call, Command, CommandError, ScriptUsages, Server};

use crate::host;

pub(crate) fn command() -> Command {
    let about = "Lists what each pack's scripts cost, or starts a pack's scripts anew.";
    Command::new("scripts [restart PACK]", about, |world, call| {
        let server = world.resource::<Server>().clone();
        match call.word_and_rest() {
            Err(_) => list(&server, call),
            Ok(("restart", Some(pack))) => return restart(&server, call, pack),
            _ => return Err(CommandError::Usage),
        }
        Ok(())
    })
}

fn list(server: &Server, call: &Call) {
    let usages = server.shared::<ScriptUsages>().unwrap_or_default().all();
    if usages.is_empty() {
        call.reply("No pack has a Scripts/main.luau.");
    }
    for usage in usages {
        let place = format!("{} in {}", usage.pack, usage.world);
        if let Some(why) = usage.stopped {
            call.reply(format!("{place}: stopped, since {why}"));
        } else {
            let [mean, longest] = [usage.mean, usage.longest].map(|time| time.as_secs_f64() * 1e3);
            let kib = usage.memory >> 10;
            call.reply(format!("{place}: {mean:.3} ms a tick, at most {longest:.3} ms, {kib} KiB"));
        }
        if let Some(error) = usage.last_error {
            call.reply(format!("  Last error: {error}"));
        }
    }
}

fn restart(server: &Server, call: &Call, typed: &str) -> Result<(), CommandError> {
    let usages = server.shared::<ScriptUsages>().unwrap_or_default().all();
    let Some(usage) = usages.iter().find(|usage| usage.pack.eq_ignore_ascii_case(typed)) else {
        return Err(CommandError::Failed(format!("No pack {typed:?} has scripts. `scripts` lists them.")));
    };
    for world in server.worlds() {
        let pack = usage.pack.clone();
        world.run(move |world: &mut World| host::load(world, Some(&pack)));
    }
    call.reply(format!("The scripts of {} start anew.", usage.pack));
    Ok(())
}
