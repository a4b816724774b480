use bson::doc;
use hylith_ecs::*;

use crate::{Armor, Flying, Health, health, world};

#[test]
fn only_registered_components_and_lasting_fields_are_saved() {
    let world = &mut world([]);
    world.register_saved(Codec::of::<Health>("Health"));
    world.register_saved(Codec::of::<Flying>("Flying"));
    let original = Health { current: 5.0, regenerating: true };
    let entity = world.add_entity((original.clone(), Flying, Armor), AddReason::Spawn).unwrap();
    let holder = world.save_entity(entity).unwrap();
    assert_eq!(holder, doc! {"Components": {"Health": {"Current": 5.0}, "Flying": {}}});

    let (loaded, clone) =
        (world.load_entity(holder, (), AddReason::Load).unwrap(), world.clone_entity(entity).unwrap());
    assert_eq!(
        (world.get(loaded), world.get(loaded), world.get(clone)),
        (Some(&health(5.0)), Some(&Flying), Some(&original))
    );
    assert!(!world.refresh_saved(loaded));
    world.get_mut::<Health>(clone).unwrap().current = 1.0;
    world.entity_mut(entity).remove::<Flying>();
    assert_eq!([clone, clone].map(|clone| world.refresh_saved(clone)), [true, false]);
    assert_eq!(
        world.remove_entity(entity, RemoveReason::Unload).unwrap(),
        doc! {"Components": {"Health": {"Current": 5.0}}}
    );
}

#[test]
fn what_no_codec_understands_survives_and_is_decoded_once_one_does() {
    let holder = |current| doc! {"Components": {"Pet": {"Owner": 7i64}, "Health": {"Current": current, "Shield": [1]}, "Unknown": {"Components": {"Flying": {}}}}, "Odd": 1};
    let world = &mut world([]);
    let entity = world.load_entity(holder(0.1), (), AddReason::Load).unwrap();
    assert_eq!((world.get::<Health>(entity).cloned(), world.save_entity(entity)), (None, Some(holder(0.1))));

    world.register_saved(Codec::of::<Health>("Health"));
    world.register_saved(Codec::of::<Flying>("Flying"));
    assert_eq!((world.get(entity), world.get(entity)), (Some(&health(0.1)), Some(&Flying)));
    assert_eq!(world.save_entity(entity), Some(holder(0.1)), "an unchanged value keeps all its digits");
    world.get_mut::<Health>(entity).unwrap().current = 2.0;
    let clone = world.clone_entity(entity).unwrap();
    assert_eq!([entity, clone].map(|entity| world.save_entity(entity).unwrap()), [holder(2.0), holder(2.0)]);
}

#[test]
fn a_component_that_does_not_decode_is_kept() {
    let world = &mut world([]);
    world.register_saved(Codec::of::<Health>("Health"));
    let holder = doc! {"Components": {"Health": {"Current": "full"}}};
    let entity = world.load_entity(holder.clone(), (), AddReason::Load).unwrap();
    assert_eq!((world.get::<Health>(entity).cloned(), world.save_entity(entity)), (None, Some(holder)));
}

#[test]
fn a_codec_can_be_taken_out_and_put_back_without_losing_a_value() {
    let world = &mut world([]);
    world.register_saved(Codec::of::<Health>(String::from("Health")));
    let entity = world.add_entity(health(7.0), AddReason::Spawn).unwrap();
    assert_eq!([world.unregister_saved("Health"), world.unregister_saved("Health")], [true, false]);
    world.entity_mut(entity).remove::<Health>();
    assert_eq!(world.save_entity(entity).unwrap(), doc! {"Components": {"Health": {"Current": 7.0}}});
    world.register_saved(Codec::of::<Health>("Health"));
    assert_eq!(world.get::<Health>(entity), Some(&health(7.0)));
}

#[test]
fn a_component_that_could_not_be_read_is_not_overwritten() {
    let world = &mut world([]);
    world.register_saved(Codec::of::<Health>("Health"));
    let holder = doc! {"Components": {"Health": {"Current": "plenty"}}};
    let entity = world.load_entity(holder.clone(), (), AddReason::Load).unwrap();
    world.entity_mut(entity).insert(health(5.0));
    assert!(Stored::is_unread(world, entity, "Health"));
    assert_eq!(world.save_entity(entity), Some(holder));
}

#[test]
fn the_stale_entities_are_those_whose_documents_may_change() {
    let world = &mut world([]);
    world.register_saved(Codec::of::<Health>("Health"));
    world.register_saved(Codec::of::<Flying>("Flying"));
    let [untouched, hurt, landed, copied, disabled] =
        [(); 5].map(|()| world.add_entity((health(5.0), Flying), AddReason::Spawn).unwrap());
    world.entity_mut(disabled).insert(bevy_ecs::entity_disabling::Disabled);
    let all = world.stale_entities();
    assert_eq!(all.len(), 5);
    for entity in all {
        assert!(world.refresh_saved(entity));
    }
    assert_eq!(world.stale_entities(), []);

    for entity in [hurt, copied, disabled] {
        world.get_mut::<Health>(entity).unwrap().current = 1.0;
    }
    world.entity_mut(landed).remove::<Flying>();
    // This brings its document up to date, but whoever stores it does not know yet.
    let holder = world.save_entity(copied).unwrap();
    let loaded = world.load_entity(holder, (), AddReason::Load).unwrap();
    world.add_entity(Armor, AddReason::Spawn).unwrap();
    let mut expected = [hurt, landed, copied, disabled, loaded];
    expected.sort_unstable();
    assert_eq!(world.stale_entities(), expected);
    assert!(!world.refresh_saved(untouched));
}
