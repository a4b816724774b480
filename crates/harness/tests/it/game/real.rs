//! Saves that the game's own server wrote.

use std::path::Path;

use hylith_ecs::Store;
use hylith_items::Chest;
use hylith_world::Chunks;

use super::*;

#[test]
#[ignore = "needs ../shared"]
fn stored_chests_are_read_and_stored_props_outlast_any_lifetime() {
    let (mut chests, mut items) = (0, 0);
    for name in ["adventure-2026-01", "adventure-2026-05", "creative-2026-06"] {
        let (builder, from) = (
            world_with(json!({})),
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/worlds").join(name),
        );
        let to = builder.dir().join("universe/worlds/default");
        std::fs::create_dir_all(to.join("chunks")).unwrap();
        for file in std::fs::read_dir(from.join("chunks")).unwrap().map(Result::unwrap) {
            std::fs::write(to.join("chunks").join(file.file_name()), std::fs::read(file.path()).unwrap()).unwrap();
        }
        let positions = hylith_storage::WorldDir::open(&to).unwrap().chunks().positions().unwrap();
        let mut game = Game::on(builder);
        for &pos in positions.iter() {
            game.world().resource_mut::<Chunks>().hold(pos);
        }
        game.tick(2);
        for &pos in positions.iter() {
            game.world().resource_mut::<Chunks>().activate(pos);
        }
        game.tick(2);

        let (lying, world) = (game.lying(), game.world());
        for (entity, stored) in world.query::<(Entity, &hylith_ecs::Stored)>().iter(world) {
            let has_container = ["container", "ItemContainerBlock"].iter().any(|id| stored.component(id).is_some());
            assert_eq!(world.get::<Chest>(entity).is_some(), has_container, "{stored:?}");
        }
        for chest in world.query_filtered::<Entity, With<Chest>>().iter(world).collect::<Vec<_>>() {
            assert!(!world.refresh_saved(chest), "reading a chest changes nothing");
            chests += 1;
        }
        game.tick_for(Duration::from_secs(3600));
        game.tick(2);
        items += lying.len();
        assert_eq!(game.lying(), lying);
    }
    assert!(chests > 0 && items > 0, "{chests} chests, {items} items");
}
