//! Runs an example's plugin in a server of its own.

use std::error::Error;
use std::io::IsTerminal;
use std::net::{Ipv4Addr, SocketAddr};
use std::{env, fs, io, thread};

use hylith::prelude::*;

/// Serves a flat world from a scratch folder, on this machine only, until `stop` is typed or Ctrl-C is pressed. Anyone
/// may join and use every command. The program's one argument is the port.
#[tokio::main]
pub(crate) async fn serve(plugin: impl Plugin) -> Result<(), Box<dyn Error>> {
    tracing_subscriber::fmt().with_target(false).with_ansi(io::stdout().is_terminal()).init();
    let port = env::args().nth(1).map_or(Ok(5520), |port| port.parse()).map_err(|_| "the argument must be a port")?;
    let dir = tempfile::tempdir()?;
    let world = dir.path().join("universe/worlds/default");
    fs::create_dir_all(&world)?;
    fs::write(world.join("config.json"), r#"{"Version": 4, "WorldGen": {"Type": "Flat"}}"#)?;
    fs::write(dir.path().join("permissions.json"), r#"{"groups": {"Default": ["*"]}}"#)?;

    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    let running = hylith::server(dir.path()).auth_mode(AuthMode::Insecure).plugin(plugin).boot()?.listen(&[address])?;
    running.addresses().iter().for_each(|address| tracing::info!("Listening on {address}. Type help or stop."));
    let server = running.server().clone();
    thread::spawn(move || {
        let replies = io::stdin().lines().map_while(Result::ok).flat_map(|line| server.execute(&line));
        replies.for_each(|reply| tracing::info!("{}", reply.text));
    });
    tokio::select! {
        () = running.server().stopping() => {}
        signal = tokio::signal::ctrl_c() => signal?,
    }
    running.shut_down().await.failures.pop().map_or(Ok(()), |failure| Err(failure.into()))
}
