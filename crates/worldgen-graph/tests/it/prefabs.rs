//! The `Prefab` prop, with what no land of the game's generator at hand has: entities, chances, children and molding.

use glam::IVec3;
use hylith_content::Content;
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_worldgen::{GeneratedColumn, Generator};
use serde_json::{Value, json};

use crate::support::*;

fn cell([x, y, z]: [i32; 3], name: &str) -> Value {
    json!({"x": x, "y": y, "z": z, "name": name})
}

fn with_components(mut cell: Value, components: Value) -> Value {
    cell["components"] = json!({"Components": components});
    cell
}

/// The prop that puts the prefabs at a path on its own cell, turned.
fn placing(path: &str, degrees: i32) -> Value {
    json!({
        "Type": "Prefab", "WeightedPrefabPaths": [{"Path": path}], "Scanner": {"Type": "Origin"},
        "Directionality": {"Type": "Static", "Rotation": degrees, "Pattern": {"Type": "Constant", "Value": true}},
    })
}

struct Land {
    content: Content,
    columns: [GeneratedColumn; 2],
}

impl Land {
    /// The columns 0, 0 and 1, 0 of flat land with some props and prefabs.
    fn new(props: Value, prefabs: Files) -> Self {
        let content = content(&[world(flat_with(props)), prefabs]);
        let generator = load(&content);
        Self { columns: [0, 1].map(|x| generator.try_generate(ChunkPos::new(x, 0)).unwrap()), content }
    }

    fn name(&self, cell: [i32; 3]) -> &str {
        &self.content.block(self.columns[cell[0] as usize / 32].column.block_id(IVec3::from(cell).into())).name
    }
}

#[test]
fn blocks_block_entities_and_entities_turn_about_the_anchor_and_cross_columns() {
    let blocks = json!([
        cell([5, 1, 5], "Soil_Dirt"),
        cell([5, 0, 5], "Empty"),
        with_components(cell([5, 1, 8], "Soil_Sand"), json!({"Note": {"Text": "kept"}})),
        {"x": 5, "y": 2, "z": 5, "name": "Soil_Dirt", "filler": 1024},
    ]);
    let entity = json!({"Components": {"Transform": {"Position": vector(5.5, 1.0, 7.5)}}});
    let prefab = json!({"anchorX": 5, "anchorY": 1, "anchorZ": 5, "blocks": blocks, "entities": [entity]});
    let files = vec![file("/Prefabs/Huts/Hut.prefab.json", prefab)];
    let land = Land::new(json!([prop_at([30, 64, 9], placing("huts/", 90))]), files.clone());
    let names = [[30, 64, 9], [30, 63, 9], [30, 65, 9], [33, 64, 9]].map(|cell| land.name(cell));
    assert_eq!(names, ["Soil_Dirt", "Empty", "Empty", "Soil_Sand"]);
    assert_eq!(land.columns[1].block_entities.keys().collect::<Vec<_>>(), [&BlockPos::new(33, 64, 9)]);
    assert_eq!(land.columns.each_ref().map(|column| column.entities.len()), [0, 1]);
    let components = land.columns[1].entities[0].get_document("Components").unwrap();
    let position = components.get_document("Transform").unwrap().get_document("Position").unwrap();
    assert_eq!(["X", "Y", "Z"].map(|axis| position.get_f64(axis).unwrap()), [32.5, 64.0, 9.5]);
    assert!(components.contains_key("UUID"));

    // A later write takes the block entity with it, and `LoadEntities` keeps entities out.
    let mut without = placing("Huts/Hut.prefab.json", 90);
    without["LoadEntities"] = false.into();
    let over = json!({"Type": "Manual", "Blocks": [{"Material": {"Solid": "Rock_Stone"}}]});
    let land = Land::new(json!([prop_at([30, 64, 9], without), prop_at([33, 64, 9], over)]), files);
    assert!(land.columns[1].block_entities.is_empty() && land.columns[1].entities.is_empty());
}

#[test]
fn a_block_with_a_chance_is_written_that_often() {
    let blocks: Value = (0..400).map(|index| cell([index % 20, 0, index / 20], "25%Soil_Dirt")).collect();
    let land = Land::new(
        json!([prop_at([20, 64, 0], placing("Patch", 0))]),
        vec![file("/Prefabs/Patch/A.prefab.json", json!({"blocks": blocks}))],
    );
    let count = (0..400).filter(|index| land.name([20 + index % 20, 64, index / 20]) == "Soil_Dirt").count();
    assert!((70..130).contains(&count), "{count}");
    assert_eq!(land.content.block_id("25%Soil_Dirt"), None);
}

#[test]
fn children_turn_with_their_parent() {
    let spawner = |path: &str| {
        with_components(cell([0, 1, 4], "Prefab_Spawner_Block"), json!({"PrefabSpawner": {"PrefabPath": path}}))
    };
    let parent =
        |path| file("/Prefabs/Trunk/A.prefab.json", json!({"blocks": [cell([0; 3], "Soil_Dirt"), spawner(path)]}));
    let child = file("/Prefabs/Tree/Crown/A.prefab.json", json!({"blocks": [cell([0, 0, 20], "Soil_Sand")]}));
    let props = json!([prop_at([9, 64, 9], placing("Trunk", 90))]);
    let land = Land::new(props.clone(), vec![parent("Tree.Crown.*"), child]);
    assert_eq!([[9, 64, 9], [13, 65, 9], [33, 65, 9]].map(|cell| land.name(cell)), ["Soil_Dirt", "Empty", "Soil_Sand"]);
    assert_eq!(error(&[world(flat_with(props)), vec![parent("Trunk")]]).code, "cycle");
}

#[test]
fn molding_moves_each_stack_to_the_ground() {
    let mut prop = placing("Mat", 0);
    prop["MoldingDirection"] = "DOWN".into();
    prop["MoldingScanner"] = json!({"Type": "ColumnLinear", "MinY": -9, "MaxY": 1, "RelativeToPosition": true});
    prop["MoldingPattern"] = json!({"Type": "Floor", "Origin": {"Type": "BlockType"}, "Floor": {"Type": "BlockType",
        "Material": {"Solid": "Rock_Stone"}}});
    let mut entry = prop_at([4, 70, 4], prop);
    entry["Runtime"] = 1.into();
    let bump = prop_at([5, 64, 4], json!({"Type": "Manual", "Blocks": [{"Material": {"Solid": "Rock_Stone"}}]}));
    let prefab = json!({"blocks": [cell([0; 3], "Soil_Dirt"), cell([1, 0, 0], "Soil_Dirt")]});
    let land = Land::new(json!([entry, bump]), vec![file("/Prefabs/Mat/A.prefab.json", prefab)]);
    assert_eq!([[4, 64, 4], [5, 65, 4], [4, 70, 4]].map(|cell| land.name(cell)), ["Soil_Dirt", "Soil_Dirt", "Empty"]);
}

#[test]
fn a_later_pack_hides_a_prefab_of_the_same_path() {
    let prefab = |name| vec![file("/Prefabs/Rock/A.prefab.json", json!({"blocks": [cell([0; 3], name)]}))];
    let props: Value = (0..20).map(|x| prop_at([x, 64, 0], placing("Rock", 0))).collect();
    let content = content(&[world(flat_with(props)), prefab("Soil_Dirt"), prefab("Soil_Sand")]);
    let column = load(&content).generate(ChunkPos::new(0, 0));
    assert!((0..20).all(|x| content.block(column.block_id(BlockPos::new(x, 64, 0))).name == "Soil_Sand"));
}

#[test]
fn a_missing_prefab_is_reported_once_and_a_broken_one_stops_the_structure() {
    let files = world(flat_with(json!([prop_at([0; 3], placing("Rock", 0)), prop_at([1; 3], placing("Rock", 90))])));
    assert_eq!(
        findings(std::slice::from_ref(&files)).iter().map(|finding| finding.code).collect::<Vec<_>>(),
        ["missing-prefab"]
    );
    let error = error(&[files, vec![("/Prefabs/Rock/A.prefab.json", "{\n\"blocks\": [\n{]}".into())]]);
    assert!(error.message.contains("line 3") && error.file.unwrap().ends_with("Rock/A.prefab.json"));
}

#[test]
fn a_section_may_have_more_materials_than_its_quick_palette() {
    let name = |index: i32| format!("Block_{index}");
    let blocks: Value = (0..600).map(|index| cell([index % 30, 0, index / 30], &name(index))).collect();
    let land = Land::new(
        json!([prop_at([0, 64, 0], placing("Many", 0))]),
        vec![file("/Prefabs/Many/A.prefab.json", json!({"blocks": blocks}))],
    );
    assert!((0..600).all(|index| land.name([index % 30, 64, index / 30]) == name(index)));
    assert_eq!(land.name([31, 90, 31]), "Empty");
}

#[test]
fn children_nest_only_so_deep_in_whatever_order_they_are_read() {
    let prefab = |number: usize| {
        let spawner = json!({"PrefabSpawner": {"PrefabPath": (number + 1).to_string()}});
        file(
            format!("/Prefabs/{number}/A.prefab.json").leak(),
            json!({"blocks": [with_components(cell([0; 3], "Spawner"), spawner)]}),
        )
    };
    for order in [Vec::from_iter(0..12), Vec::from_iter((0..12).rev())] {
        let props = order.iter().map(|number| prop_at([0; 3], placing(&number.to_string(), 0))).collect();
        let error = error(&[world(flat_with(props)), (0..12).map(prefab).collect()]);
        assert!(error.message.contains("inside one another"), "{error}");
    }
}
