//! What a plugin can do with nothing but the `hylith` crate.

use hylith::map::{MapMarkers, Marker};
use hylith::prelude::*;
use hylith::world::{ChunkFlag, FlagError};
use hylith_harness::{Harness, MockPlayer, Profile};

fn entity_of(server: &mut Harness, name: &str) -> Entity {
    server.world().resource::<Entities>().by_uuid(Profile::named(name).uuid).unwrap()
}

#[test]
fn the_prelude_reaches_health_stats_inventories_and_damage() {
    let mut server = Harness::builder().flat().start();
    let ada = server.join("Ada");
    server.tick(600);
    let (player, world) = (entity_of(&mut server, "Ada"), server.world());
    let halve = SystemSpec::on("test::halve", |_, damage: &mut Raised<Damage>| damage.amount /= 2.0);
    world.add_systems([halve]).unwrap();
    assert_eq!(hurt(world, player, &Attack::new("Physical", 20.0), None), 10.0);
    assert_eq!(world.get::<Health>(player).map(|health| health.max - health.value), Some(10.0));
    assert!(world.get::<Stats>(player).is_some());

    let content = world.resource::<Server>().content();
    assert!(world.get_mut::<Inventory>(player).unwrap().add(&content, Stack::named("Rock_Stone", 3)).is_none());
    server.tick(2);
    assert_eq!(server[ada].count("Rock_Stone"), 3);
}

#[test]
fn a_chunks_flags_are_set_where_that_is_safe() {
    const FAR: ChunkPos = ChunkPos::new(100, 100);
    let mut server = Harness::builder().flat().start();
    let set = |server: &mut Harness, flag, value| Chunks::set_flag(server.world(), FAR, flag, value);
    let flags = |server: &mut Harness| server.world().resource::<Chunks>().flags(FAR);
    assert_eq!(set(&mut server, ChunkFlag::NeedsSaving, true), Err(FlagError::NotLoaded));
    set(&mut server, ChunkFlag::KeepLoaded, true).unwrap();
    set(&mut server, ChunkFlag::Ticking, true).unwrap();
    server.tick(3);
    assert!(flags(&mut server).ticking && flags(&mut server).keep_loaded);
    set(&mut server, ChunkFlag::Ticking, false).unwrap();
    assert!(flags(&mut server).init && !flags(&mut server).ticking);

    server.console("save");
    server.tick_until(|server| !flags(server).needs_saving);
    set(&mut server, ChunkFlag::NeedsSaving, true).unwrap();
    assert_eq!(set(&mut server, ChunkFlag::NeedsSaving, false), Err(FlagError::Unsaved));
    server.world().resource_mut::<Chunks>().hold(FAR);
    assert_eq!(set(&mut server, ChunkFlag::Ticking, false), Err(FlagError::InUse));
}

/// What a client has been told of plugins' markers since the last call: `+id` for each added, `-id` for each removed.
fn marker_changes(player: &mut MockPlayer) -> String {
    let mut changes = Vec::new();
    for update in player.received::<packets::UpdateWorldMap>() {
        changes.extend(update.added_markers.iter().flatten().map(|marker| format!("+{}", marker.id)));
        changes.extend(update.removed_markers.iter().flatten().map(|id| format!("-{id}")));
    }
    player.forget();
    changes.retain(|change| change.contains("Plugin-"));
    changes.join(" ")
}

#[test]
fn a_plugin_adds_moves_and_removes_markers_on_the_map() {
    let mut server = Harness::builder().flat().start();
    let players = [server.join("Ada"), server.join("Bo")];
    let mut after = |change: &dyn Fn(&mut MapMarkers)| {
        change(&mut server.world().resource_mut::<MapMarkers>());
        server.tick(61);
        players.map(|player| marker_changes(&mut server[player]))
    };
    let shop = |x| Marker::new("Shop", "Spawn.png", DVec3::new(x, 1.0, 0.0));
    assert_eq!(after(&|markers| markers.set("shop", shop(5000.0))), ["+Plugin-shop"; 2]);
    assert_eq!(after(&|markers| markers.set("nowhere", shop(f64::NAN))), [""; 2]);
    let mut private = shop(9.0);
    private.visible_to = Some(vec![Profile::named("Ada").uuid]);
    assert_eq!(after(&|markers| markers.set("shop", private.clone())), ["+Plugin-shop", "-Plugin-shop"]);
    assert_eq!(after(&|markers| _ = markers.remove("shop")), ["-Plugin-shop", ""]);
}
