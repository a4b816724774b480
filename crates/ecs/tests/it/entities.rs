use bevy_ecs::prelude::*;
use hylith_ecs::*;

use crate::{Armor, Flying, Health, health, note, noted, tick, world};

#[test]
fn a_handle_knows_its_world_and_why_it_is_invalid() {
    let cull = |all: Query<Entity, With<Armor>>, mut commands: Commands| {
        all.iter().for_each(|entity| commands.remove_entity(entity, RemoveReason::Unload))
    };
    let [mut here, mut there] = [(); 2].map(|()| world([SystemSpec::new("cull", Phase::Simulate, cull)]));
    let [entity, twin] = [&mut here, &mut there].map(|world| world.add_entity(health(1.0), AddReason::Spawn).unwrap());
    let handle = here.handle(entity);
    assert_eq!((entity, handle.world(), handle.resolve(&here)), (twin, here.id(), Ok(entity)));
    assert_eq!((handle.get::<Health>(&there), handle.resolve(&there)), (None, Err(InvalidHandle::OtherWorld)));
    assert_eq!(handle.insert(&mut there, Armor), Err(InvalidHandle::OtherWorld));

    handle.insert(&mut here, Armor).unwrap();
    tick(&mut here, 1);
    here.spawn(health(2.0));
    assert!(!handle.is_valid(&here) && handle.get_mut::<Health>(&mut here).is_none());
    assert_eq!(handle.resolve(&here).unwrap_err().to_string(), "the entity was taken out (Unload) by cull");
}

#[test]
fn components_are_got_ensured_added_and_removed() {
    let world = &mut world([]);
    let handle = world.add_entity((), AddReason::Spawn).map(|entity| world.handle(entity)).unwrap();
    assert_eq!(handle.get::<Health>(world), None);
    (0..2).for_each(|_| handle.ensure::<Health>(world).unwrap().current += 2.0);
    handle.get_mut::<Health>(world).unwrap().current += 1.0;
    assert_eq!((handle.remove(world), handle.remove::<Health>(world)), (Ok(Some(health(5.0))), Ok(None)));
}

#[test]
fn filters_are_combined_at_run_time() {
    let world = &mut world([]);
    let all = [
        world.add_entity(health(1.0), AddReason::Spawn),
        world.add_entity((health(1.0), Armor), AddReason::Spawn),
        world.add_entity(Flying, AddReason::Spawn),
    ];
    let (healthy, armored) = (Filter::has::<Health>, Filter::has::<Armor>);
    for (filter, expected) in [
        (Filter::any(), &[0, 1, 2][..]),
        (healthy().and(armored()), &[1]),
        (healthy().and(!armored()), &[0]),
        (armored().or(!healthy()), &[1, 2]),
    ] {
        assert_eq!(
            filter.entities(world).map(Some).collect::<Vec<_>>(),
            expected.iter().map(|&at| all[at]).collect::<Vec<_>>()
        );
        assert_eq!(filter.matches(world, all[0].unwrap()), expected.contains(&0));
    }
}

#[test]
fn add_and_remove_hooks_get_the_reason_and_may_edit_or_veto() {
    let equip =
        SystemSpec::on("equip", |world, added: &mut Raised<EntityAdded>| match world.get::<Health>(added.entity) {
            Some(Health { current: 0.0, .. }) => _ = world.remove_entity(added.entity, RemoveReason::Remove),
            _ => _ = world.entity_mut(added.entity).insert(Armor),
        });
    let added =
        SystemSpec::on("added", |world, added: &mut Raised<EntityAdded>| note(world, format!("{:?}", added.reason)));
    let removing = SystemSpec::on("removing", |world, removing: &mut Raised<EntityRemoving>| {
        assert_eq!(world.remove_entity(removing.entity, RemoveReason::Remove), None);
        note(world, format!("{:?} {}", removing.reason, world.get::<Health>(removing.entity).unwrap().current));
    });
    let world =
        &mut world([equip.only(Filter::has::<Health>()), added.after("equip").only(Filter::has::<Armor>()), removing]);
    let loaded = world.add_entity(health(1.0), AddReason::Load).unwrap();
    assert_eq!(
        (
            world.add_entity(Flying, AddReason::Spawn).is_some(),
            world.add_entity((health(0.0), Armor), AddReason::Spawn)
        ),
        (true, None)
    );
    world.remove_entity(loaded, RemoveReason::Unload).unwrap();
    let plain = world.spawn(health(3.0)).id();
    (0..2).for_each(|_| adopt(world, plain));
    assert_eq!(noted(world), "Load, Remove 0, Unload 1, Spawn");
}

#[test]
fn change_hooks_see_adding_replacing_and_removing_only() {
    let watch = SystemSpec::on_change("watch", |world, change: &ComponentChanged<Health>| {
        note(
            world,
            format!("{:?}", [&change.old, &change.new].map(|value| value.as_ref().map(|health| health.current))),
        );
    });
    let world = &mut world([watch.only(Filter::has::<Health>().and(!Filter::has::<Armor>()))]);
    let [entity, armored] =
        [world.add_entity(health(1.0), AddReason::Spawn), world.add_entity(Armor, AddReason::Spawn)]
            .map(Option::unwrap);
    world.get_mut::<Health>(entity).unwrap().current = 2.0;
    world.entity_mut(armored).insert(health(9.0));
    world.entity_mut(entity).insert(health(3.0)).remove::<Health>().insert(health(4.0));
    world.remove_entity(entity, RemoveReason::Remove);
    assert_eq!(noted(world), "[Some(2.0), Some(3.0)], [Some(3.0), None], [None, Some(4.0)]");
}
