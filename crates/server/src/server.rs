//! The handle to a running server.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_ecs::Label;
use hylith_net::Traffic;
use hylith_packs::{Assets, Diagnostic};
use hylith_protocol::packets::ClientType;
use hylith_protocol::{Frames, Packet};
use hylith_storage::PlayerStore;
use hylith_world::{SaveStage, Saver, Workers};
use parking_lot::{Mutex, RwLock};
use tokio::sync::watch;
use uuid::Uuid;

use crate::access::Access;
use crate::commands::Registry;
use crate::plugin::{
    AdmissionCheck, ArgumentValues, ConnectionHandler, GuardMaker, OverflowRedirect, PendingWriter, ReloadListener,
    SaveHook, StorageHook,
};
use crate::reload::{ContentSnapshot, Deriver, ReloadState};
use crate::sessions::SessionTable;
use crate::worlds::Worlds;
use crate::{Config, NameMatch, Online, Plugin};

/// The server, for use from any thread. Clones are cheap, and each world has one as a resource.
///
/// A world's resource gives the same content throughout a tick. Any clone gives the latest.
#[derive(Resource)]
pub struct Server(
    pub(crate) Arc<Shared>,
    /// In a world's resource, the snapshot that the world is at.
    pub(crate) Option<Arc<ContentSnapshot>>,
);

impl Clone for Server {
    fn clone(&self) -> Self {
        Self(self.0.clone(), None)
    }
}

pub(crate) struct Shared {
    pub(crate) config: Config,
    pub(crate) snapshot: RwLock<Arc<ContentSnapshot>>,
    pub(crate) reload_state: Mutex<ReloadState>,
    /// The server's own mods folder, which need not exist. There is none if the content was given.
    pub(crate) own_mods: Option<PathBuf>,
    pub(crate) access: Access,
    pub(crate) addresses: OnceLock<Vec<SocketAddr>>,
    pub(crate) registrations: Registrations,
    pub(crate) sessions: SessionTable,
    pub(crate) player_store: Arc<dyn PlayerStore>,
    pub(crate) plugins: Vec<Arc<dyn Plugin>>,
    pub(crate) worlds: Worlds,
    pub(crate) workers: Workers,
    pub(crate) saver: Saver,
    pub(crate) is_backing_up: AtomicBool,
    /// Locked while a backup has an unfinished zip on the disk.
    pub(crate) zipping: Mutex<()>,
    pub(crate) wants_restart: AtomicBool,
    pub(crate) stopping: watch::Sender<bool>,
}

/// What plugins have added to the server.
#[derive(Default)]
pub(crate) struct Registrations {
    pub(crate) generators: hylith_worldgen::Generators,
    pub(crate) commands: Registry,
    pub(crate) arguments: BTreeMap<Label, ArgumentValues>,
    pub(crate) assets: HashMap<TypeId, Box<dyn Any + Send + Sync>>,
    pub(crate) derivers: Vec<Deriver>,
    pub(crate) listeners: Vec<ReloadListener>,
    /// What plugins have reported at the boot.
    pub(crate) findings: Vec<Diagnostic>,
    pub(crate) storage: Vec<StorageHook>,
    pub(crate) checks: Vec<AdmissionCheck>,
    pub(crate) guards: Vec<GuardMaker>,
    pub(crate) overflow_redirect: Option<OverflowRedirect>,
    pub(crate) stop_hooks: Vec<SaveHook>,
    pub(crate) pending_writers: Vec<PendingWriter>,
    pub(crate) save_hooks: Vec<(SaveStage, SaveHook)>,
    pub(crate) handlers: HashMap<ClientType, ConnectionHandler>,
}

impl Server {
    /// The settings in `config.json`.
    pub fn config(&self) -> &Config {
        &self.0.config
    }

    /// The registries and the packs.
    pub fn content(&self) -> Arc<Content> {
        self.with_snapshot(|snapshot| snapshot.content.clone())
    }

    pub(crate) fn snapshot(&self) -> Arc<ContentSnapshot> {
        self.with_snapshot(Arc::clone)
    }

    fn with_snapshot<T>(&self, read: impl FnOnce(&Arc<ContentSnapshot>) -> T) -> T {
        match &self.1 {
            Some(snapshot) => read(snapshot),
            None => read(&self.0.snapshot.read()),
        }
    }

    /// What the content and the plugins have found in the packs as they are now.
    pub fn findings(&self) -> Arc<[Diagnostic]> {
        self.snapshot().findings.clone()
    }

    /// How many times the content has been reloaded.
    pub fn reloads(&self) -> u64 {
        self.snapshot().number
    }

    /// The assets of a type that a plugin has added.
    pub fn assets<T: Send + Sync + 'static>(&self) -> Option<Arc<Assets<T>>> {
        self.shared().or_else(|| self.0.registrations.assets.get(&TypeId::of::<T>())?.downcast_ref().cloned())
    }

    /// The value of this type that a plugin has [shared](crate::ServerScope::share) or
    /// [derived](crate::ServerScope::derive).
    pub fn shared<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        let shared = self.0.registrations.assets.get(&TypeId::of::<Arc<T>>());
        shared
            .and_then(|shared| shared.downcast_ref().cloned())
            .or_else(|| self.with_snapshot(|snapshot| snapshot.derived()))
    }

    /// How many packets and bytes of each type have passed, and how many nothing acted on.
    pub fn traffic(&self) -> &Traffic {
        &self.config().network.traffic
    }

    /// The addresses that it listens on, once it does.
    pub fn addresses(&self) -> &[SocketAddr] {
        self.0.addresses.get().map_or(&[], Vec::as_slice)
    }

    /// The universe's folder, until the server has stopped and given up its lock.
    pub fn universe_dir(&self) -> Option<PathBuf> {
        self.0.worlds.universe().map(|universe| universe.path().into())
    }

    /// The threads for work that a tick must not wait for.
    pub fn workers(&self) -> &Workers {
        &self.0.workers
    }

    /// Where players are saved. Its calls block, so make them on a worker.
    pub fn player_store(&self) -> &dyn PlayerStore {
        &*self.0.player_store
    }

    /// Whether a player has a permission, such as `hytale.command.tp`.
    pub fn allows(&self, player: Uuid, permission: &str) -> bool {
        self.0.access.permissions.read().allows(player, permission)
    }

    /// Whether a permission is expressly withheld from a player, as by `-hylith.build`. This suits what everyone may do.
    pub fn denies(&self, player: Uuid, permission: &str) -> bool {
        self.0.access.permissions.read().decide(player, permission) == Some(false)
    }

    /// Whether `permissions.json` puts a player into a group. The parents of their groups do not count.
    pub fn is_in_group(&self, player: Uuid, group: &str) -> bool {
        self.0.access.permissions.read().is_in(player, group)
    }

    /// The groups that `permissions.json` lists for a player, or else the default one.
    pub fn groups_of(&self, player: Uuid) -> Vec<String> {
        self.0.access.permissions.read().groups_of(player)
    }

    /// Whether players have to prove who they are.
    pub fn is_authenticated(&self) -> bool {
        self.0.config.network.auth_mode == hylith_net::AuthMode::Authenticated
    }

    /// The players in all worlds, by name.
    pub fn players(&self) -> Vec<Online> {
        let mut players = Vec::new();
        self.0.sessions.for_each_player(|player| players.push(player.clone()));
        players.sort_by_cached_key(|player| (player.name.to_lowercase(), player.uuid));
        players
    }

    /// The player with this UUID, if they are online.
    pub fn player(&self, uuid: Uuid) -> Option<Online> {
        self.players().into_iter().find(|player| player.uuid == uuid)
    }

    /// The player whose name matches, if there is exactly one.
    pub fn find_player(&self, name: &str, how: NameMatch) -> Option<Online> {
        let matches = |player: &Online| match how {
            NameMatch::Exact => player.name == name,
            NameMatch::AnyCase => player.name.eq_ignore_ascii_case(name),
            NameMatch::Prefix => player.name.to_ascii_lowercase().starts_with(&name.to_ascii_lowercase()),
        };
        let mut found: Vec<_> = self.players().into_iter().filter(matches).collect();
        if found.len() == 1 {
            found.pop()
        } else if how == NameMatch::Prefix {
            self.find_player(name, NameMatch::AnyCase)
        } else {
            None
        }
    }

    /// Sends a packet to every player, encoding it once.
    pub fn broadcast<P: Packet>(&self, packet: &P) {
        match Frames::of(packet) {
            Ok(frames) => self.0.sessions.for_each_player(|player| player.link.send_frames(&frames)),
            Err(error) => tracing::error!("A broadcast cannot be encoded: {error}"),
        }
    }

    /// Asks the server to save and stop.
    pub fn stop(&self) {
        self.0.stopping.send_replace(true);
    }

    /// Asks the server to save and stop, and whatever has started it to start it again.
    pub fn restart(&self) {
        self.0.wants_restart.store(true, Ordering::Relaxed);
        self.stop();
    }

    /// Whether [`Server::restart`] has been called.
    pub fn wants_restart(&self) -> bool {
        self.0.wants_restart.load(Ordering::Relaxed)
    }

    /// Whether [`Server::stop`] has been called.
    pub fn is_stopping(&self) -> bool {
        *self.0.stopping.borrow()
    }

    /// Completes when [`Server::stop`] has been called.
    pub async fn stopping(&self) {
        _ = self.0.stopping.subscribe().wait_for(|&stopping| stopping).await;
    }
}
