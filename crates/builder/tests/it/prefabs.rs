//! Prefab files, and placing them.

use std::fs;
use std::sync::Arc;

use hylith_builder::{BuilderPlugin, load_prefab, place};
use hylith_storage::{InternedNames, Prefab, PrefabDir, PrefabError};
use hylith_voxel::{BlockPos, Orientation};
use hylith_world::Chunks;
use hylith_worldgen::{Placement, WithPrefabs};
use serde_json::{Value, json};

use crate::{CHEST, DOOR, STONE, Site, flat};

fn rewritten(text: &str) -> Result<Value, PrefabError> {
    let names = InternedNames::new();
    Ok(serde_json::from_str(&Prefab::from_json(text.as_bytes(), &names)?.to_json(&names)?).unwrap())
}

/// A site with the prefab `huts/Small`, which has a door, a chest, water and an NPC.
fn with_hut() -> Site {
    let mut site = Site::new();
    site.stock([4, 1, 3], 7);
    site.run(&format!("pause; setblock 2 1 3 {DOOR}; setblock 3 2 3 Water_Source; npc spawn Woolback 3.5 1 3.5"));
    assert_eq!(
        site.run("pos1 2 1 3; pos2 4 2 3; prefab save huts/Small"),
        "Saved huts/Small: 6 blocks and 1 entities."
    );
    site.run("cut");
    site
}

#[track_caller]
fn assert_hut(site: &mut Site, [x, y, z]: [i32; 3]) {
    let chunks = site.world().resource::<Chunks>();
    let name = |x, y| chunks.content().block(chunks.block(BlockPos::new(x, y, z)).unwrap().id).name.clone();
    assert_eq!([name(x - 1, y + 1), name(x + 1, y)], [DOOR, CHEST]);
    let (column, pos) = site.column([x, y + 1, z]);
    assert!(!column.fluid(pos).is_empty());
    assert_eq!(site.chests()[&[x + 1, y, z]], 7);
    assert!(site.npcs().values().any(|(at, _)| *at == [f64::from(x) + 0.5, y.into(), f64::from(z) + 0.5]));
}

#[test]
fn a_saved_prefab_is_listed_loaded_and_pasted_after_a_restart() {
    let mut site = Site::on(with_hut().server.stop().1);
    assert_eq!(site.run("prefab list hut"), "huts/Small");
    assert_eq!(site.run("prefab load huts/smal"), "There is no prefab \"huts/smal\". Did you mean huts/Small?");
    site.run("prefab load huts/Small; paste 10 4 10");
    assert_hut(&mut site, [10, 4, 10]);
    let path = site.dir().join("universe/prefabs/huts/Small.prefab.json");
    let first = fs::read(&path).unwrap();
    site.run("pos1 0 0 0; prefab save huts/Small");
    assert_eq!(fs::read(path.with_added_extension("bak")).unwrap(), first);
}

#[test]
fn plugins_and_generators_place_prefabs() {
    let mut site = with_hut();
    let (hut, content) =
        (Arc::new(load_prefab(site.server(), "huts/Small").unwrap().unwrap()), site.server().content());
    let at = |x, y, z| Placement::new(hut.clone(), BlockPos::new(x, y, z), Orientation::NONE, &content);
    let done = place(site.world(), at(-9, 1, -9));
    assert_eq!(site.wait(done), Some(Ok(4)));
    assert_hut(&mut site, [-9, 1, -9]);

    let (far, mut chunks) = (at(991, 1, 0), site.world().resource_mut::<Chunks>());
    let columns = Vec::from_iter(far.region().columns());
    let generator = WithPrefabs::new(chunks.generator().unwrap(), content.clone(), move |_| vec![far.clone()]);
    chunks.set_generator(Some(Arc::new(generator)));
    for pos in columns {
        chunks.activate(pos);
    }
    site.tick(3);
    assert_hut(&mut site, [991, 1, 0]);
    assert_eq!(site.npcs().len(), 2);
}

#[test]
fn a_packs_prefab_keeps_unknown_names_and_keys() {
    let file = json!({"version": 8, "blockIdVersion": 11, "anchorX": 1, "anchorY": 0, "anchorZ": 0, "author": {"a": 1},
        "blocks": [{"x": 1, "y": 0, "z": 0, "name": "Gone_Lamp", "support": 15, "rotation": 8, "glow": true},
                   {"x": 3, "y": 0, "z": 0, "name": STONE, "components": {"Components": {"Odd": {"A": 1}}}}],
        "fluids": [{"x": 1, "y": 0, "z": 0, "name": "Gone_Honey", "level": 3, "taste": "sweet"}],
        "entities": [{"Components": {"Transform": {"Position": {"X": 1.5, "Y": 0.0, "Z": 0.5}}, "Strange": {}}}]});
    let builder = flat(BuilderPlugin::default()).file("mods/a/manifest.json", json!({"Group": "A", "Name": "A"}));
    let mut site = Site::on(builder.file("mods/a/Server/Prefabs/Lamp.prefab.json", format!("\u{feff}{file:#}")));
    site.run("prefab load Lamp; paste 5 0 5; prefab save Again clipboard");
    assert_eq!([5, 6, 7].map(|x| site.block([x, 0, 5])), ["Gone_Lamp", "Soil_Grass", STONE]);
    let saved = fs::read(site.dir().join("universe/prefabs/Again.prefab.json")).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&saved).unwrap(), file);
}

#[test]
fn old_versions_have_suffixes() {
    let blocks = json!([{"x": 0, "y": 0, "z": 0, "name": "Bed|Yaw=Ninety|Pitch=180|Filler=0,1,0|Support=15"},
        {"x": 0, "y": 1.0, "z": 0, "name": "Editor_Anchor"}]);
    let file = rewritten(&json!({"version": 5, "blocks": blocks}).to_string()).unwrap();
    assert_eq!(
        file["blocks"][0],
        json!({"x": 0, "y": 0, "z": 0, "name": "Bed", "support": 15, "filler": 1024, "rotation": 9})
    );
    assert_eq!(
        json!([file["version"], file["blockIdVersion"], file["anchorY"], file["blocks"][1]["name"]]),
        json!([8, 8, 1, "Empty"])
    );
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let block = |x: i32, more: &str| format!(r#"{{"x": {x}, "y": {x}, "z": 0, "name": "A"{more}}}"#);
    for (text, cause) in [
        ("{\n\"blocks\": [{}]}".into(), "missing field `x` at line 2"),
        (r#"{"version": 9, "blocks": []}"#.into(), "the newest that is known is 8"),
        (r#"{"Blocks": []}"#.into(), "write `blocks`"),
        (r#"{"anchorX": 0.5}"#.into(), "0.5 is not a whole number"),
        (
            r#"{"blocks": [], "entities": [{"Components": {"Transform": {"Position": {"X": null}}}}]}"#.into(),
            "`entities[0]`",
        ),
        (format!(r#"{{"blocks": [{}]}}"#, block(0, r#", "rotation": 64"#)), "`blocks[0]`: `rotation` is from 0 to 63"),
        (format!(r#"{{"blocks": [{}, {}]}}"#, block(0, ""), block(9999, "")), "spans 100000000 cells"),
        (format!(r#"{{"blocks": [{}]}}"#, block(i32::MIN, "")), "at most 30000000 from 0"),
        (format!(r#"{{"deep": {}"#, "[".repeat(9999)), "recursion limit"),
    ] {
        let error = rewritten(&text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_name_cannot_leave_its_folder() {
    for name in
        ["", "../a", "a/../b", "/a", "a//b", "a\\b", "C:a", ".hidden", "a/", "nul", "COM1.x", "a\0", &"a".repeat(201)]
    {
        assert_eq!(PrefabDir::file_name(name), Err(PrefabError::Name), "{name}");
    }
    assert_eq!(PrefabDir::file_name("Häuser/Inn_2.prefab.json").unwrap(), "Häuser/Inn_2.prefab.json");
}

#[test]
#[ignore = "needs the sample prefabs in ../shared"]
fn the_games_own_files_are_written_as_they_were_read() {
    let dir = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/prefabs");
    let names = PrefabDir::new(&dir).list();
    assert_eq!(names.len(), 3);
    for name in names {
        let text = fs::read_to_string(dir.join(PrefabDir::file_name(&name).unwrap())).unwrap();
        let mut original: Value = serde_json::from_str(&text).unwrap();
        original.as_object_mut().unwrap().entry("entities").or_insert(json!([]));
        assert_eq!(rewritten(&text).unwrap(), original, "{name}");
    }
}
