//! TestWorld that nobody edits stays as it is.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hylith_blocks::BlocksPlugin;
use hylith_content::Content;
use hylith_harness::Harness;
use hylith_storage::WorldDir;
use hylith_voxel::{CellIndex, ChunkPos, Column};

use serde_json::json;

use crate::TestWorld;

/// The folders of the sample worlds.
pub(crate) fn worlds() -> Vec<PathBuf> {
    let all = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/worlds")).unwrap();
    let mut worlds: Vec<_> = all.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    worlds.sort();
    assert!(!worlds.is_empty());
    worlds
}

/// Describes each cell that differs in more than grass, or that lost a ticking bit which is not ours to clear.
fn changes(content: &Content, pos: ChunkPos, old: &Column, new: &Column) -> Vec<String> {
    let mut found = Vec::new();
    for (y, (old, new)) in (0..).zip(old.sections().iter().zip(new.sections())) {
        for cell in CellIndex::all().take_while(|_| !Arc::ptr_eq(old, new)) {
            let [was, is] = [old, new].map(|section| content.block(section.block_id(cell)));
            let is_grass = [was, is].iter().any(|block| block.random_tick_procedure.is_some())
                && [was, is].iter().all(|block| block.name.starts_with("Soil_"));
            let is_unknown = was.is_placeholder || content.fluid(old.fluid(cell).id).is_placeholder;
            if old.block(cell) != new.block(cell) && !is_grass
                || old.fluid(cell) != new.fluid(cell)
                || old.support(cell) != new.support(cell)
                || is_unknown && old.is_ticking(cell) && !new.is_ticking(cell)
            {
                let (pos, fluids) = (pos.section(y).block(cell), [old.fluid(cell), new.fluid(cell)]);
                found.push(format!("{pos}: {} became {}, {fluids:?}", was.name, is.name));
            }
        }
    }
    found
}

fn assert_unchanged(land: &mut TestWorld, before: &[(ChunkPos, Column)]) {
    let content = land.0.server().content();
    let chunks = land.chunks();
    let found = before.iter().flat_map(|(pos, old)| changes(&content, *pos, old, chunks.column(*pos).unwrap()));
    let found: Vec<_> = found.collect();
    assert!(found.is_empty(), "{} changes, such as {:#?}", found.len(), &found[..found.len().min(8)]);
}

#[test]
fn generated_terrain_is_at_rest_even_when_woken() {
    let builder = Harness::minimal().file("config.json", json!({"MaxViewRadius": 2}));
    let mut land = TestWorld::start(builder.plugin(BlocksPlugin::default()));
    let content = land.0.server().content();
    let chunks = land.chunks();
    let before: Vec<_> = chunks.ticking_columns().map(|pos| (pos, chunks.column(pos).unwrap().clone())).collect();
    let mut woken = 0;
    for (pos, column) in &before {
        for (y, section) in (0..).zip(column.sections()).filter(|(_, section)| section.has_fluid() || !section.is_air())
        {
            let needs = |cell| !content.block(section.block_id(cell)).support.rules.is_empty();
            for cell in CellIndex::all().filter(|&cell| needs(cell) || !section.fluid(cell).is_empty()) {
                chunks.set_ticking(pos.section(y).block(cell), true);
                woken += 1;
            }
        }
    }
    assert!(woken > 500, "{woken}");
    land.0.tick(130);
    assert_unchanged(&mut land, &before);
}

#[test]
#[ignore = "needs ../shared"]
fn real_worlds_do_not_change_by_being_ticked() {
    for path in worlds() {
        let builder = Harness::minimal().plugin(BlocksPlugin::default());
        let builder = builder.world_config(&json!({"Version": 4, "Seed": 1, "WorldGen": {"Type": "Hytale"}}));
        let copy = builder.dir().join("universe/worlds/default/chunks");
        fs::create_dir_all(&copy).unwrap();
        for region in fs::read_dir(path.join("chunks")).unwrap().map(Result::unwrap) {
            fs::write(copy.join(region.file_name()), fs::read(region.path()).unwrap()).unwrap();
        }
        let positions = WorldDir::open(copy.parent().unwrap()).unwrap().chunks().positions().unwrap();
        let mut land = TestWorld(builder.start());
        let near = |pos: ChunkPos| (0..9).map(move |n| ChunkPos::new(pos.x + n % 3 - 1, pos.z + n / 3 - 1));
        positions.iter().flat_map(|&pos| near(pos)).for_each(|pos| land.chunks().hold(pos));
        land.0.tick(2);
        let chunks = land.chunks();
        let before: Vec<_> = positions.iter().map(|&pos| (pos, chunks.column(pos).unwrap().clone())).collect();
        let sections = before.iter().flat_map(|(_, column)| column.sections());
        let flagged: usize = sections.map(|section| section.ticking_cells().count()).sum();
        println!("{}: {} columns, {flagged} flagged cells", path.display(), before.len());
        for _ in 0..3 {
            for &pos in positions.iter() {
                land.chunks().activate(pos);
            }
            land.0.tick(100);
        }
        assert!(positions.iter().all(|&pos| land.chunks().is_ticking(pos)));
        assert_unchanged(&mut land, &before);
    }
}
