//! A server from the end of its boot to the end of its last save.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hylith_net::{Close, Listener};
use hylith_world::{SaveReport, Simulation};
use tokio::task::JoinSet;

use crate::plugin::Task;
use crate::reload::Watch;
use crate::{BootError, Server};

/// How long a stopping server waits for its worlds to end.
const STOP_TIMEOUT: Duration = Duration::from_secs(30);

/// A server whose worlds are open but have no threads. It holds the universe's lock.
pub struct Booted {
    pub(crate) worlds: Vec<Simulation>,
    pub(crate) tasks: Vec<Task>,
    pub(crate) watches_files: bool,
    pub(crate) guard: ShutdownGuard,
}

/// A server that is listening.
#[must_use = "dropping it stops the server without waiting for its last save"]
pub struct Running {
    listener: Listener,
    tasks: JoinSet<()>,
    _watch: Option<Watch>,
    guard: ShutdownGuard,
}

/// Stops the server when it is dropped. Worlds hold handles to the server, so it would otherwise never be freed.
pub(crate) struct ShutdownGuard(pub(crate) Server);

impl Booted {
    /// The server's handle.
    pub fn server(&self) -> &Server {
        &self.guard.0
    }

    /// Ticks every world once on the caller's thread, instead of listening.
    pub fn tick(&mut self, elapsed: Duration) {
        self.guard.0.tick_unthreaded(&mut self.worlds, elapsed);
    }

    /// An open world, by its name in any letter case.
    pub fn world_mut(&mut self, name: &str) -> Option<&mut Simulation> {
        self.worlds.extend(self.guard.0.0.worlds.take_unthreaded());
        self.worlds.iter_mut().find(|world| world.handle().name().to_lowercase() == name.to_lowercase())
    }

    /// Ends a server that never listened, with a last save.
    pub fn finish(mut self) -> SaveReport {
        self.server().stop();
        let ended = self.server().stop_worlds();
        self.tick(Duration::ZERO);
        ended.wait();
        self.server().save_for_the_last_time()
    }

    /// Starts the worlds and the plugins' tasks, and accepts clients. This needs a tokio runtime.
    pub fn listen(self, addresses: &[SocketAddr]) -> Result<Running, BootError> {
        let Self { worlds, tasks, watches_files, guard } = self;
        let server = &guard.0;
        let listener = Listener::bind(addresses, server.config().network.clone(), Arc::new(server.clone()))?;
        _ = server.0.addresses.set(listener.addresses());
        if let Some(account) = &server.config().network.account {
            account.start().map_err(BootError::Threads)?;
        }
        server.start_threads(worlds)?;
        let tasks = tasks.into_iter().map(|task| task(server.clone())).collect();
        let _watch = if watches_files { Watch::start(server) } else { None };
        Ok(Running { listener, tasks, _watch, guard })
    }
}

impl Running {
    /// The server's handle.
    pub fn server(&self) -> &Server {
        &self.guard.0
    }

    /// The addresses that it listens on.
    pub fn addresses(&self) -> Vec<SocketAddr> {
        self.listener.addresses()
    }

    /// Tells the clients why they must go, saves everything, and gives up the universe's lock. If a backup is running,
    /// this saves at once and then waits for it, unless it is [cancelled](Server::cancel_backup).
    pub async fn shut_down(mut self) -> SaveReport {
        let (server, shutdown_reason) = (self.guard.0.clone(), Close::built_in("serverShuttingDown"));
        server.stop();
        for player in server.players() {
            player.link.close(server.overflow_redirect(player.uuid).await.unwrap_or_else(|| shutdown_reason.clone()));
        }
        // The save does not wait for slow clients, since a service manager may not wait either.
        let ended = server.stop_worlds();
        self.listener.stop(shutdown_reason).await;
        self.tasks.shutdown().await;
        if let Some(account) = server.config().network.account.clone() {
            _ = tokio::task::spawn_blocking(move || account.stop()).await;
        }
        if let Some(trace) = server.config().network.trace.clone() {
            _ = tokio::task::spawn_blocking(move || trace.flush()).await;
        }
        if tokio::time::timeout(STOP_TIMEOUT, ended).await.is_err() {
            // A world that hangs must not keep the others from being saved. The report names it.
            server.0.saver.stop_waiting_for_worlds();
        }
        let finish = move || {
            let mut report = server.save_for_the_last_time();
            report.failures.extend(server.0.registrations.stop_hooks.iter().flat_map(|hook| hook(&server)));
            server.wait_for_backup_cleanup();
            report
        };
        tokio::task::spawn_blocking(finish).await.unwrap_or_else(|error| SaveReport::failure(error.to_string()))
    }
}

impl Drop for ShutdownGuard {
    fn drop(&mut self) {
        self.0.stop();
        let server = self.0.clone();
        // Worlds on threads keep the lock until they have saved.
        if server.0.worlds.is_threaded() && !server.0.worlds.has_made_last_save() {
            self.0.stop_worlds().then(move |_| {
                server.workers().clone().background(move || {
                    server.save_for_the_last_time();
                    server.close_universe();
                });
            });
        } else {
            server.close_universe();
        }
    }
}
