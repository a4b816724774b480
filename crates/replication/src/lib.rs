#![doc = include_str!("../README.md")]

mod appearance;
mod components;
mod difference;
mod fair_share;
mod registry;
mod replica;
mod rings;
mod snapshot;
mod viewer;

pub use appearance::own_introduction;
pub use components::{Avatar, Caption, Drawable, DynamicLight, Equipment, Motion, StatusAnimation};
pub use fair_share::FairShare;
use hylith_ecs::{Phase, SystemSpec};
use hylith_server::{Plugin, WorldScope};
pub use registry::{SyncContext, sync_component, unsync_component};
pub use replica::{model_transform, play_animation, tell_nearby_viewers, tell_viewers};
pub use viewer::{Viewer, show_to};

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// Send: picks up the entities that clients can draw.
    pub const DISCOVER: &str = "play::discover";
    /// Send: encodes each entity that has changed.
    pub const REPLICATE: &str = "play::replicate";
    /// Send: the entities in each viewer's range.
    pub const ENTITIES: &str = "play::entities";
    /// A handler of `ContentReloaded`: has every entity encoded anew.
    pub const RELOAD: &str = "replication::reload";
}

/// Keeps each client's picture of the entities round it up to date.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ReplicationPlugin {}

impl Plugin for ReplicationPlugin {
    fn build_world(&self, scope: &mut WorldScope<'_>) {
        use systems::*;

        components::register(scope.world_mut());
        let settle = hylith_world::systems::SETTLE;
        scope.add_system(SystemSpec::new(DISCOVER, Phase::Send, replica::add_missing).after(settle));
        scope.add_system(SystemSpec::new(REPLICATE, Phase::Send, replica::update).after(DISCOVER));
        scope.add_system(SystemSpec::new(ENTITIES, Phase::Send, viewer::send).after(REPLICATE));
        scope.add_system(SystemSpec::on(RELOAD, replica::on_reload));
    }
}
