//! Turns `bevy_ecs`'s observers of one component into an ordered event that has the old value and the new.

use std::any::TypeId;

use bevy_ecs::prelude::*;

use crate::{GameEvent, InStore, Store};

/// A component was added (`old` is `None`), replaced, or removed (`new` is `None`).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ComponentChanged<C> {
    /// The entity.
    pub entity: Entity,
    /// The value before.
    pub old: Option<C>,
    /// The value now.
    pub new: Option<C>,
}

impl<C: Component> GameEvent for ComponentChanged<C> {
    fn entity(&self) -> Option<Entity> {
        Some(self.entity)
    }

    fn just_removed(&self) -> Option<TypeId> {
        self.new.is_none().then(TypeId::of::<C>)
    }
}

/// The value that is being replaced or removed.
#[derive(Resource)]
struct Outgoing<C: Component>(Option<C>);

type Values<'w, 's, C> = Query<'w, 's, &'static C, With<InStore>>;

pub(crate) fn watch<C: Component + Clone>(world: &mut World) {
    if world.contains_resource::<Outgoing<C>>() {
        return;
    }
    world.insert_resource(Outgoing::<C>(None));
    world.add_observer(|event: On<Discard<C>>, values: Values<C>, mut outgoing: ResMut<Outgoing<C>>| {
        outgoing.0 = values.get(event.entity).ok().cloned();
    });
    world.add_observer(|event: On<Insert<C>>, values: Values<C>, outgoing: ResMut<Outgoing<C>>, commands: Commands| {
        announce(event.entity, values.get(event.entity).ok().cloned(), outgoing, commands);
    });
    world.add_observer(|event: On<Remove<C>>, outgoing: ResMut<Outgoing<C>>, commands: Commands| {
        announce(event.entity, None, outgoing, commands)
    });
}

/// If the whole entity is going, it has gone by the time the command runs, and so no handler is called.
fn announce<C: Component>(entity: Entity, new: Option<C>, mut outgoing: ResMut<Outgoing<C>>, mut commands: Commands) {
    let old = outgoing.0.take();
    if old.is_some() || new.is_some() {
        commands.queue(move |world: &mut World| _ = world.raise(ComponentChanged { entity, old, new }));
    }
}
