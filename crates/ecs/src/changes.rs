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
struct OldValue<C: Component>(Option<C>);

type Values<'w, 's, C> = Query<'w, 's, &'static C, With<InStore>>;

/// Starts to raise [`ComponentChanged`] for `C`, unless that is done already.
pub(crate) fn watch<C: Component + Clone>(world: &mut World) {
    if world.contains_resource::<OldValue<C>>() {
        return;
    }
    world.insert_resource(OldValue::<C>(None));
    world.add_observer(|event: On<Discard<C>>, values: Values<C>, mut old_value: ResMut<OldValue<C>>| {
        old_value.0 = values.get(event.entity).ok().cloned();
    });
    world.add_observer(
        |event: On<Insert<C>>, values: Values<C>, old_value: ResMut<OldValue<C>>, commands: Commands| {
            raise_change(event.entity, values.get(event.entity).ok().cloned(), old_value, commands);
        },
    );
    world.add_observer(|event: On<Remove<C>>, old_value: ResMut<OldValue<C>>, commands: Commands| {
        raise_change(event.entity, None, old_value, commands)
    });
}

/// Queues the event. If the whole entity is being removed, it is gone when the command runs, and no handler is called.
fn raise_change<C: Component>(
    entity: Entity,
    new: Option<C>,
    mut old_value: ResMut<OldValue<C>>,
    mut commands: Commands,
) {
    let old = old_value.0.take();
    if old.is_some() || new.is_some() {
        commands.queue(move |world: &mut World| _ = world.raise(ComponentChanged { entity, old, new }));
    }
}
