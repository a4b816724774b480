use std::collections::HashSet;

use glam::{DVec3, IVec3};
use hylith_content::Content;
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_worldgen::{Generator, Holder, Terrain};

use crate::terrain::{fingerprint, fnv, of_version};

fn around(middle: ChunkPos, radius: i32) -> impl Iterator<Item = ChunkPos> {
    (-radius..=radius).flat_map(move |x| (-radius..=radius).map(move |z| ChunkPos::new(middle.x + x, middle.z + z)))
}

fn part<'a>(holder: &'a Holder, id: &str) -> Option<&'a Holder> {
    holder.get_document("Components").unwrap().get_document(id).ok()
}

fn position(holder: &Holder) -> DVec3 {
    let position = part(holder, "Transform").unwrap().get_document("Position").unwrap();
    ["X", "Y", "Z"].map(|axis| position.get_f64(axis).unwrap()).into()
}

fn is_guarded(holder: &Holder) -> bool {
    part(holder, "SpawnMarkerComponent").is_some_and(|marker| marker.get_str("SpawnMarker").unwrap() == "Ruin_Guard")
}

#[test]
fn newcomers_have_ruins_near_them_and_camps_are_rarer() {
    let (content, mut camps, mut ruins) = (Content::starter().unwrap(), 0, 0);
    for seed in 0..40 {
        let terrain = Terrain::new(seed, &content).unwrap();
        let spawn = terrain.spawn_point();
        let firsts = around(ChunkPos::containing(spawn), 16).filter_map(|pos| terrain.entities(pos).into_iter().next());
        let near: Vec<_> = firsts.filter(|holder| position(holder).distance(spawn) < 500.0).collect();
        let guarded = near.iter().filter(|holder| is_guarded(holder)).count();
        assert!(guarded >= 2, "{seed}: {guarded}");
        assert!(near.iter().all(|holder| position(holder).distance(spawn) > 16.0), "{seed}");
        (camps, ruins) = (camps + near.len() - guarded, ruins + guarded);
    }
    assert!(camps * 3 < ruins && camps * 8 > ruins, "{camps} {ruins}");
}

#[test]
fn guards_have_room_and_every_entity_has_a_uuid_of_its_own() {
    let content = Content::starter().unwrap();
    let (terrain, mut uuids) = (Terrain::new(4, &content).unwrap(), HashSet::new());
    for pos in around(ChunkPos::new(0, 0), 40) {
        for holder in terrain.entities(pos) {
            assert!(uuids.insert(part(&holder, "UUID").unwrap().to_string()));
            let (feet, column) = (BlockPos::containing(position(&holder)), terrain.generate(pos));
            let is_solid = |up| content.block(column.block_id(feet.offset(IVec3::Y * up))).is_solid();
            assert_eq!((feet.chunk(), [-1, 0, 1, 2].map(is_solid)), (pos, [true, false, false, false]), "{feet}");
            assert!(column.fluid(feet).is_empty(), "{feet}");
        }
    }
    assert!(uuids.len() > 50, "{}", uuids.len());
}

/// If this fails, stored worlds would change: add a terrain version instead of changing the figure.
#[test]
fn version_2_adds_the_same_landmarks_for_ever_and_nothing_else() {
    let content = Content::starter().unwrap();
    let [old, new] = [1, 2].map(|version| of_version(version, 0, &content));
    let print = |generator: &dyn Generator, pos| fingerprint(&generator.generate(pos), &content);
    let landmarks: Vec<_> = around(ChunkPos::new(0, 0), 15).filter(|&pos| !new.entities(pos).is_empty()).collect();
    for pos in landmarks.iter().take(3).flat_map(|&pos| around(pos, 1)) {
        assert_eq!(print(&*old, pos) != print(&*new, pos), landmarks.contains(&pos), "{pos}");
        assert!(old.entities(pos).is_empty());
    }
    assert_eq!(old.spawn_point(), new.spawn_point());
    let bytes = landmarks.iter().flat_map(|&pos| new.entities(pos)).flat_map(|holder| holder.to_vec().unwrap());
    let hash = landmarks.iter().map(|&pos| print(&*new, pos)).chain(bytes.map(u64::from)).fold(1, fnv);
    assert_eq!(hash, 0xce63_b516_9010_8a88);
}
