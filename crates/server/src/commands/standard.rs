//! The commands that every server has.

use bevy_ecs::prelude::*;
use hylith_protocol::packets::{FormattedMessage, ServerMessage};

use super::saving::{backup, save};
use super::{Call, Command, CommandError, Sender, bans, completion, moderation, perm, worlds};
use crate::{Plugin, Server, ServerScope, WorldScope};

/// The plugin with the commands for running a server and moderating it, and with the completion of all commands.
#[derive(Clone, Copy, Debug, Default)]
pub struct ServerCommands;

impl Plugin for ServerCommands {
    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.add_command(Command::new("help [COMMAND]", "Lists the commands that you may use.", help));
        server.add_command(Command::new("who", "Lists the players who are online.", who));
        server.add_command(Command::new("say TEXT", "Shows a message to every player.", say));
        server.add_command(Command::new("save", "Saves all worlds and players, and says when that is on disk.", save));
        server.add_command(Command::new("backup", "Saves, and zips the universe into the backup folder.", backup));
        server.add_command(Command::new(
            "reload",
            "Reads the mods again, and puts what has changed into effect.",
            reload,
        ));
        let usage = "time [HH:MM|dawn|noon|dusk|midnight|pause|resume]";
        server.add_command(Command::new(
            usage,
            "Shows the time of day, moves it on, or stops the clock.",
            worlds::time,
        ));
        server.add_command(Command::new("tps", "Shows how fast each world ticks.", worlds::tps));
        server.add_command(Command::new("pause", "Pauses or resumes the world.", worlds::pause));
        server.add_command(Command::new(
            super::auth::USAGE,
            "Signs the server in with a Hytale account.",
            super::auth::run,
        ));
        server.add_command(Command::new("stop", "Saves everything and stops the server.", stop));
        moderation::add(server);
        bans::add(server);
        perm::add(server);
        completion::add_to_server(server);
    }

    fn build_world(&self, world: &mut WorldScope<'_>) {
        completion::add_to_world(world);
    }
}

fn reload(world: &mut World, call: &Call) -> Result<(), CommandError> {
    /// How many findings a player is shown. The console has them in its log.
    const SHOWN: usize = 10;
    let [] = call.args()?;
    let (server, call) = (world.resource::<Server>().clone(), call.clone());
    world.resource::<Server>().workers().compute(move || {
        let asker = match call.sender() {
            Sender::Player { uuid, .. } => Some(*uuid),
            Sender::Console => None,
        };
        let report = server.reload_for(asker);
        let shown = if *call.sender() == Sender::Console { 0 } else { SHOWN };
        report.findings.iter().take(shown).for_each(|finding| call.fail(finding.to_string()));
        if report.has_failed { call.fail(report.summary()) } else { call.reply(report.summary()) }
    });
    Ok(())
}

fn help(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let server = world.resource::<Server>();
    let wanted = call.text().trim_start_matches('/').to_lowercase();
    let mut listed =
        server.commands(call.sender()).filter(|command| wanted.is_empty() || command.name() == wanted).peekable();
    if listed.peek().is_none() {
        return Err(CommandError::Failed(server.no_such_command(&wanted, call.sender())));
    }
    listed.for_each(|command| call.reply(format!("/{}: {}", command.usage(), command.about())));
    Ok(())
}

fn who(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let [] = call.args()?;
    let names: Vec<_> = world.resource::<Server>().players().into_iter().map(|player| player.name).collect();
    call.reply(match names.len() {
        0 => "Nobody is online.".into(),
        count => format!("{count} online: {}", names.join(", ")),
    });
    Ok(())
}

fn say(world: &mut World, call: &Call) -> Result<(), CommandError> {
    if call.text().is_empty() {
        return Err(CommandError::Usage);
    }
    let speaker = if let Sender::Player { name, .. } = call.sender() { name } else { "Server" };
    let line = format!("[{speaker}] {}", call.text());
    tracing::info!("{line}");
    let message = Some(FormattedMessage::text(line).with_color("#ffcc55"));
    world.resource::<Server>().broadcast(&ServerMessage { message, ..ServerMessage::default() });
    Ok(())
}

fn stop(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let [] = call.args()?;
    call.reply("Stopping the server.");
    world.resource::<Server>().stop();
    Ok(())
}
