use hylith_harness::{Harness, PlayerId};
use hylith_protocol::packets::*;
use hylith_voxel::{BlockPos, ChunkPos, Fluid, Rotation};
use hylith_world::{Chunks, EditError};
use serde_json::json;

use crate::{console, flat, say};

const DOOR: &str = "Furniture_Ancient_Door";

fn set(server: &mut Harness, pos: BlockPos, name: &str) {
    let id = server.server().content().block_id(name).unwrap();
    server.world().resource_mut::<Chunks>().set_block(pos, id, Rotation::NONE).unwrap();
}

fn assert_mirrored(server: &mut Harness, player: PlayerId, pos: ChunkPos) {
    let (seen, column) =
        (server[player].column(pos).unwrap().clone(), server.world().resource::<Chunks>().column(pos).unwrap());
    let mut cells = (0..96 * 1024).map(|at| pos.block(at & 31, at >> 10, at >> 5 & 31));
    let differs = cells.find(|&cell| (seen.block(cell), seen.fluid(cell)) != (column.block(cell), column.fluid(cell)));
    assert_eq!(differs, None, "the client's blocks or fluids differ");
    assert!(
        (0..1024).all(|at| seen.height(at & 31, at >> 5) == column.height(at & 31, at >> 5)),
        "the client's heights differ"
    );
}

#[test]
fn changes_are_batched_by_section_and_tick() {
    let mut server = flat();
    let ada = server.join("Ada");
    server[ada].forget();
    for line in ["1 1 1 Soil_Dirt", "1 1 1 Rock_Stone", "2 1 1 Rock_Stone", "1 40 1 rock_stone"] {
        server[ada].say(&format!("/setblock {line}"));
    }
    server.tick(1);
    assert_eq!(server[ada].received::<ServerSetBlocks>()[0].cmds.len(), 2);
    assert_eq!(server[ada].received::<ServerSetBlock>()[0].y, 40);
    assert_eq!(server[ada].received::<ServerSetHeights>()[0].heights.len(), 2);
    assert_eq!(server[ada].block(BlockPos::new(1, 1, 1)), Some("Rock_Stone"));

    server[ada].forget();
    for at in 0..1024 {
        set(&mut server, BlockPos::new(at & 31, 70, at >> 5), "Rock_Stone");
    }
    server.tick(2);
    assert_eq!((server[ada].received::<SetChunk>().len(), server[ada].received::<ServerSetBlocks>().len()), (1, 0));
    assert_mirrored(&mut server, ada, ChunkPos::new(0, 0));
}

#[test]
fn old_and_new_viewers_agree_with_the_server_through_any_mix_of_edits() {
    let mut server = flat();
    let mut rng = fastrand::Rng::with_seed(3);
    let mut viewers = vec![server.join("Ada")];
    let water = Fluid::new(server.server().content().fluid_id("Water_Source").unwrap(), 1);
    for tick in 0..120 {
        let (y, edits) = (rng.i32(0..3) * 32, [0, 1, 1, 5, 40, 1500][rng.usize(..6)]);
        for _ in 0..edits {
            let mut cell = || BlockPos::new(rng.i32(0..32), y + rng.i32(0..32), rng.i32(0..32));
            let (block, wet) = (cell(), cell());
            set(&mut server, block, ["Empty", "Rock_Stone", "Plant_Grass_Lush", DOOR][rng.usize(..4)]);
            server
                .world()
                .resource_mut::<Chunks>()
                .set_fluid(wet, if rng.u8(..4) > 0 { water } else { Fluid::EMPTY })
                .unwrap();
        }
        if tick % 20 == 0 {
            let profile = hylith_harness::Profile::named(&format!("Viewer{tick}"));
            viewers.push(server.connect(profile, std::net::Ipv4Addr::LOCALHOST.into()).unwrap());
        }
        server.tick(1);
    }
    server.tick(3);
    viewers.push(server.join("Last"));
    for viewer in viewers {
        assert_mirrored(&mut server, viewer, ChunkPos::new(0, 0));
    }
}

#[test]
fn a_two_cell_block_is_placed_and_removed_whole() {
    let mut server = flat();
    let ada = server.join("Ada");
    let cells = [31, 32].map(|y| BlockPos::new(3, y, 3));
    say(&mut server, ada, &format!("/setblock 3 31 3 {DOOR}"));
    assert_eq!(cells.map(|cell| server[ada].block(cell)), [Some(DOOR); 2]);
    assert_eq!(cells.map(|cell| server[ada].column(cell.chunk()).unwrap().block(cell).filler.bits()), [0, 1024]);
    say(&mut server, ada, "/setblock 3 32 3 Rock_Stone");
    assert_eq!(cells.map(|cell| server[ada].block(cell)), [Some("Empty"), Some("Rock_Stone")]);
    assert!(say(&mut server, ada, &format!("/setblock 3 319 3 {DOOR}")).contains("y 320 is outside the world"));
    assert_eq!(server[ada].block(BlockPos::new(3, 319, 3)), Some("Empty"));
}

#[test]
fn a_wide_block_loads_the_column_that_it_reaches_into() {
    let hitbox = json!({"Boxes": [{"Min": {"X": 0, "Y": 0, "Z": 0}, "Max": {"X": 2, "Y": 1, "Z": 1}}]});
    let builder = Harness::minimal().flat().file("mods/m/manifest.json", json!({"Group": "Test", "Name": "Wide"}));
    let builder = builder.file("mods/m/Server/Item/Block/Hitboxes/Wide.json", hitbox);
    let mut server =
        builder.file("mods/m/Server/Item/Items/Bench.json", json!({"BlockType": {"HitboxType": "Wide"}})).start();
    let bench = server.server().content().block_id("Bench").unwrap();
    let cells = [31, 32].map(|x| BlockPos::new(x, 1, 9));
    let refused = server.world().resource_mut::<Chunks>().set_block(cells[0], bench, Rotation::NONE);
    assert_eq!(refused, Err(EditError::NotLoaded(ChunkPos::new(0, 0))));
    let holds_bench =
        |server: &mut Harness| cells.map(|cell| server.world().resource::<Chunks>().block(cell).unwrap().id == bench);
    assert_eq!(console(&mut server, "setblock 31 1 9 Bench"), "Set 31 1 9 to Bench.");
    assert_eq!(holds_bench(&mut server), [true; 2]);
    let mut server = server.restart();
    console(&mut server, "setblock 31 1 9 Empty");
    assert_eq!(holds_bench(&mut server), [false; 2]);
}

#[test]
fn setblock_explains_bad_arguments() {
    let mut server = flat();
    for (line, reply) in [
        ("setblock 1 2", "Usage: /setblock X Y Z BLOCK"),
        ("setblock 1 2 3 Rock_Ston", "There is no block \"Rock_Ston\". Did you mean Rock_Stone?"),
        ("setblock 1 NaN 3 Empty", "\"NaN\" is not a number."),
        ("setblock 1e9 2 3 Empty", "A coordinate may be at most 30000000 from 0."),
        ("setblock 1 -1 3 Empty", "Not set: y -1 is outside the world, which reaches from 0 to 319."),
        ("setblock ~ 2 3 Empty", "The console is nowhere, so it cannot use ~."),
        ("setblock -30000000 2 30000000 Empty", "Set -30000000 2 30000000 to Empty."),
    ] {
        assert_eq!(console(&mut server, line), reply);
    }
}
