//! How features are added.

use std::any::{Any, TypeId};
use std::pin::Pin;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_ecs::{Codec, Label, Store, SystemSpec};
use hylith_net::{Client, Close, Link};
use hylith_packs::{AssetType, Diagnostic, Diagnostics, Field};
use hylith_protocol::Packet;
use hylith_protocol::packets::ClientType;
use hylith_storage::PlayerStore;
use hylith_world::{SaveJob, SaveStage, WorldBuilder, WorldStorage};
use serde::Serialize;
use serde::de::DeserializeOwned;
use uuid::Uuid;

use crate::reload::Deriver;
use crate::server::Registrations;
use crate::{Command, Config, PacketHandlers, PluginList, Reload, Server, Session};

type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send>>;
pub(crate) type Task = Box<dyn FnOnce(Server) -> BoxFuture<()> + Send>;
pub(crate) type AdmissionCheck = Box<dyn Fn(Server, Client) -> BoxFuture<Result<(), Close>> + Send + Sync>;
pub(crate) type Guard = Box<dyn Any + Send + Sync>;
pub(crate) type GuardMaker = Box<dyn Fn(Server, Client, Link) -> BoxFuture<Result<Guard, Close>> + Send + Sync>;
pub(crate) type OverflowRedirect = Box<dyn Fn(&Server, Uuid) -> Option<Close> + Send + Sync>;
pub(crate) type SaveHook = Box<dyn Fn(&Server) -> Vec<String> + Send + Sync>;
pub(crate) type PendingWriter = Box<dyn Fn(&Server) -> Vec<String> + Send + Sync>;
pub(crate) type ConnectionHandler = Box<dyn Fn(&Server, Session) + Send + Sync>;
pub(crate) type ArgumentValues = Box<dyn Fn(&Server) -> Vec<String> + Send + Sync>;
pub(crate) type ReloadListener = Box<dyn Fn(&Server, &Reload) + Send + Sync>;
pub(crate) type StorageHook = Box<dyn Fn(&str, &mut WorldStorage) + Send + Sync>;

/// A feature of the server. Hylith's own features are plugins too, and have no other way in.
pub trait Plugin: Send + Sync + 'static {
    /// Names the plugins that this one needs, with [`PluginList::require`]. They are built before it.
    fn dependencies(&self, _plugins: &mut PluginList) {}

    /// Adds what the whole server shares. It is called once, before any world is opened.
    fn build_server(&self, _server: &mut ServerScope<'_>) {}

    /// Adds to one world. It is called for each world, before its first tick.
    fn build_world(&self, _world: &mut WorldScope<'_>) {}
}

/// What a plugin can add to the server. Of two plugins that set the same thing, the later one wins.
pub struct ServerScope<'a> {
    pub(crate) config: &'a Config,
    pub(crate) content: &'a Content,
    pub(crate) registrations: Registrations,
    pub(crate) findings: Diagnostics,
    pub(crate) tasks: Vec<Task>,
    pub(crate) player_store: Arc<dyn PlayerStore>,
}

/// What a plugin can add to a world.
pub struct WorldScope<'a> {
    pub(crate) builder: &'a mut WorldBuilder,
}

impl ServerScope<'_> {
    /// The settings in `config.json`.
    pub fn config(&self) -> &Config {
        self.config
    }

    /// The registries and the packs.
    pub fn content(&self) -> &Content {
        self.content
    }

    /// Reads a further type of asset from the packs, for [`Server::assets`]. Mistakes in its files are logged.
    /// They are read once; to have each reload read them again, [derive](Self::derive) the `Assets<T>` instead.
    pub fn add_asset_type<T: Send + Sync + 'static>(
        &mut self,
        asset_type: &AssetType,
        decode: impl FnMut(&str, Field<'_>) -> Option<T>,
    ) {
        let assets = self.content.packs().load(asset_type, &mut self.findings, decode);
        self.registrations.assets.insert(TypeId::of::<T>(), Box::new(Arc::new(assets)));
    }

    /// Keeps one value of its type for all worlds and plugins to read, through [`Server::shared`].
    pub fn share<T: Send + Sync + 'static>(&mut self, value: T) {
        self.registrations.assets.insert(TypeId::of::<Arc<T>>(), Box::new(Arc::new(value)));
    }

    /// Makes a value of the content now and again at each reload, off the worlds' threads, for [`Server::shared`]. An
    /// error that `derive` reports in a changed file makes the reload keep that file's last good version.
    pub fn derive<T: Send + Sync + 'static>(
        &mut self,
        derive: impl Fn(&Content, &mut Diagnostics) -> T + Send + Sync + 'static,
    ) {
        self.add_deriver(true, derive);
    }

    /// As [`derive`](Self::derive), for a value that depends only on the registries and the setup. It is kept while
    /// those are, as after an edit to a spawn rule.
    pub fn derive_from_registries<T: Send + Sync + 'static>(
        &mut self,
        derive: impl Fn(&Content) -> T + Send + Sync + 'static,
    ) {
        self.add_deriver(false, move |content, _| derive(content));
    }

    fn add_deriver<T: Send + Sync + 'static>(
        &mut self,
        reads_packs: bool,
        derive: impl Fn(&Content, &mut Diagnostics) -> T + Send + Sync + 'static,
    ) {
        let makes = TypeId::of::<T>();
        self.registrations.assets.remove(&TypeId::of::<Arc<T>>());
        self.registrations.derivers.push(Deriver {
            makes,
            reads_packs,
            derive: Box::new(move |content, findings| Arc::new(derive(content, findings))),
        });
    }

    /// Calls `listener` after each reload, on the thread that made it, which it must not block or reload on. Worlds
    /// have the event [`ContentReloaded`](crate::ContentReloaded) instead.
    pub fn on_reload(&mut self, listener: impl Fn(&Server, &Reload) + Send + Sync + 'static) {
        self.registrations.listeners.push(Box::new(listener));
    }

    /// Has a finding about the packs logged with the others.
    pub fn report(&mut self, finding: Diagnostic) {
        self.findings.push(finding);
    }

    /// Adds a command for the console and for chat.
    pub fn add_command(&mut self, command: Command) {
        self.registrations.commands.add(command);
    }

    /// Removes a command that an earlier plugin has added, and tells whether there was one. On a running server, use
    /// [`Server::remove_command`].
    pub fn remove_command(&mut self, name: &str) -> bool {
        self.registrations.commands.remove(name)
    }

    /// Gives the values that complete a placeholder, such as `ITEM`, in the usage of any command. `values` is called
    /// on a worker or on the console's thread, for each completion.
    pub fn add_argument(
        &mut self,
        word: impl Into<Label>,
        values: impl Fn(&Server) -> Vec<String> + Send + Sync + 'static,
    ) {
        self.registrations.arguments.insert(word.into(), Box::new(values));
    }

    /// Runs a task on the network's runtime while the server listens.
    pub fn add_task<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        task: impl FnOnce(Server) -> F + Send + 'static,
    ) {
        self.tasks.push(Box::new(|server| Box::pin(task(server))));
    }

    /// Adds a check that every client must pass after its login. Checks run in the order in which they were added.
    pub fn add_admission_check<F: Future<Output = Result<(), Close>> + Send + 'static>(
        &mut self,
        check: impl Fn(Server, Client) -> F + Send + Sync + 'static,
    ) {
        self.registrations.checks.push(Box::new(move |server, client| Box::pin(check(server, client))));
    }

    /// Adds a check that runs once a client has its place, after any earlier session of theirs here has ended. What it
    /// returns is dropped with their [`Session`].
    pub fn add_session_guard<T: Send + Sync + 'static, F: Future<Output = Result<T, Close>> + Send + 'static>(
        &mut self,
        make: impl Fn(Server, Client, Link) -> F + Send + Sync + 'static,
    ) {
        self.registrations.guards.push(Box::new(move |server, client, link| {
            let made = make(server, client, link);
            Box::pin(async { made.await.map(|guard| Box::new(guard) as Guard) })
        }));
    }

    /// Has a function decide how to end the connection of a player whom this server has no room for, because it is full
    /// or stopping. It may block. If it returns `None`, they are told why, as usual.
    pub fn set_overflow_redirect(
        &mut self,
        overflow_redirect: impl Fn(&Server, Uuid) -> Option<Close> + Send + Sync + 'static,
    ) {
        self.registrations.overflow_redirect = Some(Box::new(overflow_redirect));
    }

    /// Calls `write` with every save, the last one too, so that a plugin can try again to write a file of its own that
    /// met a full disk. It may block, and gives a line for each file that it still cannot write, which fails the save.
    pub fn add_pending_writer(&mut self, write: impl Fn(&Server) -> Vec<String> + Send + Sync + 'static) {
        self.registrations.pending_writers.push(Box::new(write));
    }

    /// Calls `hook` after the last save of a server that has listened. It may block, and gives a line for each thing
    /// that it could not save.
    pub fn on_stopped(&mut self, hook: impl Fn(&Server) -> Vec<String> + Send + Sync + 'static) {
        self.registrations.stop_hooks.push(Box::new(hook));
    }

    /// Calls `hook` on the disk's thread at one stage of each save. It gives a line for each thing that it could not
    /// save. To take a snapshot of a world, use [`WorldScope::on_save`].
    pub fn on_save(&mut self, stage: SaveStage, hook: impl Fn(&Server) -> Vec<String> + Send + Sync + 'static) {
        self.registrations.save_hooks.push((stage, Box::new(hook)));
    }

    /// Takes over each client of one kind when it is ready. `handler` must not block. A kind without one is refused.
    pub fn set_connection_handler(
        &mut self,
        kind: ClientType,
        handler: impl Fn(&Server, Session) + Send + Sync + 'static,
    ) {
        self.registrations.handlers.insert(kind, Box::new(handler));
    }

    /// Saves players in `store` instead of the universe's folder.
    pub fn set_player_store(&mut self, store: Arc<dyn PlayerStore>) {
        self.player_store = store;
    }

    /// Where players would be saved as things stand, for a store that builds on it.
    pub fn player_store(&self) -> Arc<dyn PlayerStore> {
        self.player_store.clone()
    }

    /// Calls `replace` with each world's name and stores before it is opened, to put others in their place.
    pub fn replace_storage(&mut self, replace: impl Fn(&str, &mut WorldStorage) + Send + Sync + 'static) {
        self.registrations.storage.push(Box::new(replace));
    }
}

impl WorldScope<'_> {
    /// The world's entities and resources, [`Server`] among them.
    pub fn world_mut(&mut self) -> &mut World {
        self.builder.world_mut()
    }

    /// Saves each `C` with its entity, chunk, block or player, under `id`. [`Codec::of`] says in which form.
    pub fn save_component<C: Component + Serialize + DeserializeOwned>(&mut self, id: impl Into<Label>) {
        self.world_mut().register_saved(Codec::of::<C>(id));
    }

    /// Loads an `R` from `resources/<id>.json`, or starts from its default, and saves it with the world.
    pub fn save_resource<R: Resource + Default + Serialize + DeserializeOwned>(&mut self, id: &'static str) {
        hylith_world::register_saved_resource::<R>(self.world_mut(), id);
    }

    /// Adds a ticking system, an event handler or a group.
    pub fn add_system(&mut self, system: SystemSpec) {
        self.builder.add_system(system);
    }

    /// Calls `handler` with each `P` that a client in this world sends, and the entity that holds its [`Session`].
    /// [`PacketHandlers`] adds and removes handlers by name, at any time.
    pub fn on_packet<P: Packet>(&mut self, handler: impl Fn(&mut World, Entity, &P) + Send + Sync + 'static) {
        self.world_mut().get_resource_or_init::<PacketHandlers>().push(None, handler);
    }

    /// Takes part in each save: `prepare` runs in the tick and takes a snapshot, and its job runs on the disk's thread.
    pub fn on_save(&mut self, prepare: impl Fn(&mut World) -> SaveJob + Send + Sync + 'static) {
        self.builder.on_save(prepare);
    }
}
