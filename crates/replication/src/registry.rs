//! The components that clients are sent, to which any plugin can add.

use std::any::TypeId;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_protocol::packets::ComponentUpdate;

use crate::replica::Replica;

/// What an update is made for.
#[non_exhaustive]
pub struct SyncContext<'a> {
    /// The entity. A change to another of its components has the update made anew only if that one is synced too.
    pub entity: EntityRef<'a>,
    /// The registries that clients have.
    pub content: &'a Content,
    /// The update is for a player's own client, which may be told more than others.
    pub is_own: bool,
}

/// In the order of registration.
#[derive(Resource, Clone, Default)]
pub(crate) struct SyncedComponents(pub(crate) Vec<Arc<SyncedComponent>>);

type Encoder = Box<dyn Fn(&SyncContext<'_>) -> Option<ComponentUpdate> + Send + Sync>;

pub(crate) struct SyncedComponent {
    component: TypeId,
    pub(crate) encode: Encoder,
    /// It is one of this crate's, whose update depends on nothing but the component and the content. Those come first.
    pub(crate) is_built_in: bool,
    /// Marks the replica of each entity whose component has changed since the last call.
    pub(crate) mark_changed: fn(&mut World),
}

/// Has clients sent what `encode` makes of each `C`, and again whenever that changes. It replaces an earlier call for
/// `C`. Where two components give an update of the same kind, the one that was registered later wins.
pub fn sync_component<C: Component>(
    world: &mut World,
    encode: impl Fn(&C, &SyncContext<'_>) -> Option<ComponentUpdate> + Send + Sync + 'static,
) {
    add::<C, false>(world, encode);
}

/// As [`sync_component`], for a [built-in](SyncedComponent::is_built_in) one.
pub(crate) fn sync_built_in<C: Component>(
    world: &mut World,
    encode: impl Fn(&C, &SyncContext<'_>) -> Option<ComponentUpdate> + Send + Sync + 'static,
) {
    add::<C, true>(world, encode);
}

fn add<C: Component, const IS_BUILT_IN: bool>(
    world: &mut World,
    encode: impl Fn(&C, &SyncContext<'_>) -> Option<ComponentUpdate> + Send + Sync + 'static,
) {
    fn mark_changed<C: Component, const IS_BUILT_IN: bool>(mut changed: Query<&mut Replica, Changed<C>>) {
        for mut replica in &mut changed {
            if IS_BUILT_IN {
                replica.is_stale = true;
            } else {
                replica.has_plugin_changes = true;
            }
        }
    }

    unsync_component::<C>(world);
    world.resource_mut::<SyncedComponents>().0.push(Arc::new(SyncedComponent {
        component: TypeId::of::<C>(),
        encode: Box::new(move |context| encode(context.entity.get::<C>()?, context)),
        is_built_in: IS_BUILT_IN,
        mark_changed: |world| _ = world.run_system_cached(mark_changed::<C, IS_BUILT_IN>),
    }));
}

/// Undoes [`sync_component`]. Clients are told to remove what they were sent of `C`.
pub fn unsync_component<C: Component>(world: &mut World) {
    world.get_resource_or_init::<SyncedComponents>().0.retain(|synced| synced.component != TypeId::of::<C>());
    for mut replica in world.query_filtered::<&mut Replica, With<C>>().iter_mut(world) {
        replica.is_stale = true;
    }
}
