//! The markers in saves that the game wrote.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use bevy_ecs::prelude::*;
use hylith_combat::Health;
use hylith_npc::{Kept, Npc};
use hylith_spawning::SpawnMarker;
use hylith_storage::WorldDir;
use hylith_voxel::ChunkPos;
use hylith_world::Transform;
use serde_json::json;

use crate::scene::{Scene, pack, plugins, role, square};
use crate::survival::documents;

pub(crate) fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::write(to.join(entry.file_name()), fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

/// Each marker's id, place and NPC count, and whether it is stowed.
fn markers(scene: &mut Scene) -> Vec<(String, glam::DVec3, usize, bool)> {
    let world = scene.world();
    let describe = |(marker, place): (&SpawnMarker, &Transform)| {
        (marker.id().to_owned(), place.position, marker.npc_count(), marker.is_stowed())
    };
    world.query::<(&SpawnMarker, &Transform)>().iter(world).map(describe).collect()
}

#[test]
#[ignore = "needs the sample worlds in ../shared"]
fn stored_markers_are_untouched_without_a_pack_and_come_alive_with_one() {
    for (name, count, stowed) in [("adventure-2026-01", 168, 8), ("adventure-2026-05", 76, 0)] {
        let (builder, source) =
            (plugins(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/worlds").join(name));
        copy(&source, &builder.dir().join("universe/worlds/default"));
        let area = WorldDir::open(&source).unwrap().chunks().positions().unwrap();
        // Players ask for the columns beyond the edge too.
        let around = |pos: ChunkPos| square(-1, 1).into_iter().map(move |by| ChunkPos::new(pos.x + by.x, pos.z + by.z));
        let mut scene =
            Scene::start(builder, BTreeSet::from_iter(area.into_iter().flat_map(around)).into_iter().collect());
        let (stored, before) = (markers(&mut scene), documents(&mut scene));
        assert_eq!((stored.len(), stored.iter().filter(|marker| marker.3).count()), (count, stowed));
        let visit =
            |scene: &mut Scene| stored.iter().for_each(|(_, at, ..)| _ = scene.visitor(at.x, at.y + 12.0, at.z));
        visit(&mut scene);
        scene.seconds(60);
        let after = documents(&mut scene);
        assert!(before.iter().all(|document| after.contains(document)), "{name}");

        let paths: Vec<_> =
            stored.iter().map(|(id, ..)| (format!("NPC/Roles/{id}"), format!("NPC/Spawn/Markers/{id}"), id)).collect();
        let files = paths.iter().flat_map(|(role_path, marker_path, id)| {
            let marker =
                json!({"MaxDropHeight": 4, "NPCs": [{"Name": id, "Weight": 1, "SpawnAfterGameTime": "PT24H"}]});
            [
                (role_path.as_str(), role(json!({"Appearance": "Player", "MaxHealth": 200}))),
                (marker_path.as_str(), marker),
            ]
        });
        let mut scene = scene.restart(|builder| pack(builder, "Mod", &files.collect::<Vec<_>>()));
        // The second world was saved with spawning off.
        scene.run("spawning enable");
        scene.run("spawning markers enable");
        visit(&mut scene);
        scene.seconds(40);
        let alive = markers(&mut scene);
        let manned = alive.iter().filter(|marker| marker.2 > 0).count();
        // The roles are made up, so a few do not fit where the real ones do.
        assert!(alive.iter().all(|marker| !marker.3) && manned > count * 3 / 4, "{name}: {manned} of {}", alive.len());
        let world = scene.world();
        let npcs: Vec<_> =
            world.query::<(&Npc, &Health, Has<Kept>)>().iter(world).filter(|(npc, ..)| npc.rule.is_none()).collect();
        assert_eq!((npcs.len(), npcs.iter().filter(|(.., is_kept)| *is_kept).count()), (manned, 0));
        assert!(
            stowed == 0
                || npcs.iter().any(|(npc, health, _)| npc.role == "Skeleton_Knight_Patrol" && health.value == 74.0)
        );
    }
}
