//! A server from the end of its boot to the end of its last save.

use std::net::SocketAddr;
use std::sync::Arc;

use hylith_net::{Close, Listener};
use hylith_storage::UniverseDir;
use hylith_world::{SaveReport, Simulation, WorldThread};
use tokio::task::JoinSet;

use crate::plugin::Task;
use crate::{BootError, Server};

/// A server whose worlds are open but not yet ticking. It holds the universe's lock.
pub struct Booted {
    pub(crate) server: Server,
    pub(crate) world: Simulation,
    pub(crate) tasks: Vec<Task>,
    pub(crate) universe: UniverseDir,
}

/// A server that is listening.
#[must_use = "dropping it stops the server without waiting for its last save"]
pub struct Running {
    server: Server,
    listener: Listener,
    world: WorldThread,
    tasks: JoinSet<()>,
    universe: UniverseDir,
}

impl Booted {
    /// The server's handle.
    pub fn server(&self) -> &Server {
        &self.server
    }

    /// The default world, for ticking it by hand instead of listening.
    pub fn default_world_mut(&mut self) -> &mut Simulation {
        &mut self.world
    }

    /// Ends a server that never listened, with a last save.
    pub fn finish(self) -> SaveReport {
        self.server.stop();
        self.world.finish()
    }

    /// Starts the worlds and the plugins' tasks, and accepts clients. This needs a tokio runtime.
    pub fn listen(self, addresses: &[SocketAddr]) -> Result<Running, BootError> {
        let Self { server, world, tasks, universe } = self;
        let listener = Listener::bind(addresses, server.config().network.clone(), Arc::new(server.clone()))?;
        let world = world.spawn().map_err(BootError::Threads)?;
        let tasks = tasks.into_iter().map(|task| task(server.clone())).collect();
        Ok(Running { server, listener, world, tasks, universe })
    }
}

impl Running {
    /// The server's handle.
    pub fn server(&self) -> &Server {
        &self.server
    }

    /// The addresses that it listens on.
    pub fn addresses(&self) -> Vec<SocketAddr> {
        self.listener.addresses()
    }

    /// Tells the clients why they must go, saves everything, and gives up the universe's lock.
    pub async fn shut_down(self) -> SaveReport {
        let Self { server, listener, world, mut tasks, universe } = self;
        server.stop();
        let farewell = Close::built_in("serverShuttingDown");
        server.players().iter().for_each(|player| player.link.close(farewell.clone()));
        // The save does not wait for slow clients, since a service manager may not wait either.
        let saved = tokio::task::spawn_blocking(move || world.stop());
        listener.stop(farewell).await;
        tasks.shutdown().await;
        let report = saved.await.unwrap_or_else(|error| SaveReport::failure(error.to_string()));
        drop(universe);
        report
    }
}
