//! What holds for any edits. The seeds are fixed.

use fastrand::Rng;
use hylith_voxel::{Block, BlockId, Filler, Orientation, Region, Rotation};
use hylith_world::Chunks;

use crate::{CHEST, DOOR, Site};

const MATERIALS: [&str; 7] = [
    "Empty",
    "Rock_Stone",
    "Water_Source",
    "Wood_Oak_Trunk,Rock_Stone_Brick_Half",
    "9%Empty,1%Rock_Marble",
    DOOR,
    CHEST,
];

/// All that edits can change. The columns are those of the server, and have been compared with Ada's.
fn state(site: &mut Site) -> impl PartialEq + use<> {
    let chunks = site.server.world().resource::<Chunks>();
    let land = Region::new([-32, 0, -32], [31, 0, 31]);
    let columns: Vec<_> = land.columns().map(|pos| chunks.column(pos).unwrap().clone()).collect();
    let content = chunks.content();
    let cells = |column: &hylith_voxel::Column| {
        let runs = column.sections().iter().map(|section| Vec::from_iter(section.to_patch().runs()));
        (Vec::from_iter(runs), Vec::from_iter((0..1024).map(|stack| column.height(stack & 31, stack >> 5))))
    };
    for (pos, column) in land.columns().zip(&columns) {
        let mut recomputed = column.clone();
        recomputed.recompute_heights(|id| content.block(id).opacity);
        assert!(cells(&recomputed).1 == cells(column).1, "the heights of {pos} are wrong");
        assert!(cells(site.server[site.ada].column(pos).unwrap()) == cells(column), "Ada's {pos} differs");
    }
    (Vec::from_iter(columns.iter().map(cells)), site.chests(), site.npcs())
}

/// A place near the corner at which eight sections meet.
fn place(rng: &mut Rng) -> String {
    format!("{} {} {}", rng.i32(-7..7), rng.i32(26..38), rng.i32(-7..7))
}

fn edit(rng: &mut Rng) -> String {
    let (material, way) = (rng.choice(MATERIALS).unwrap(), rng.choice(["north", "east", "up", "down"]).unwrap());
    let (axis, select) = (rng.choice(["x", "y", "z"]).unwrap(), format!("pos1 {}; pos2 {}", place(rng), place(rng)));
    match rng.u8(..9) {
        0 | 1 => format!("{select}; set {material}"),
        2 => format!("{select}; replace !Empty {material}"),
        3 => format!("{select}; walls {material}"),
        4 => format!("{select}; move {} {way}", rng.i32(1..6)),
        5 => format!("{select}; stack 1 {way}"),
        6 => format!("{select}; cut"),
        7 => format!("{select}; copy; rotate 90 {axis}; paste {}", place(rng)),
        _ => format!("{select}; copy; flip {axis}; paste {} noair", place(rng)),
    }
}

fn furnished() -> Site {
    let mut site = Site::new();
    site.stock([1, 31, 1], 5);
    site.run("npc spawn Woolback -1.5 32 -1.5; pause");
    site
}

#[test]
fn any_sequence_of_edits_and_undos_restores_the_world() {
    for seed in 0..6 {
        let (mut site, mut rng) = (furnished(), Rng::with_seed(seed));
        let start = state(&mut site);
        for _ in 0..20 {
            match rng.u8(..6) {
                0 => site.run("undo"),
                1 => site.run("redo"),
                _ => site.run(&edit(&mut rng)),
            };
        }
        site.run("redo 50");
        let end = state(&mut site);
        assert!(end != start, "seed {seed}");
        site.run("undo 50");
        assert!(state(&mut site) == start, "seed {seed}");
        site.run("redo 50");
        assert!(state(&mut site) == end, "seed {seed}");
    }
}

#[test]
fn four_quarter_turns_change_nothing() {
    for (seed, axis) in (0..).zip(["x", "y", "z"]) {
        let (mut site, mut rng) = (Site::new(), Rng::with_seed(seed));
        site.run("pause; pos1 -3 29 -3; pos2 3 35 3");
        let furniture = format!("300%Empty,Wood_Oak_Trunk,Rock_Stone_Brick_Half,Water,20%{CHEST}");
        site.run(&format!("set {furniture}; pos1 0 {} 0; pos2 0 33 0; set {DOOR}", rng.i32(29..33)));
        site.run("pos1 -5 27 -5; pos2 5 37 5; copy");
        let start = state(&mut site);
        assert_eq!(site.run(&format!("{}paste 0 27 0", format!("rotate 90 {axis}; ").repeat(4))), "Pasted 0 blocks.");
        // The same, through the world each time. The anchor is the middle of the floor, which each turn moves.
        let anchor =
            [("x", "0 32 -5"), ("y", "0 27 0"), ("z", "5 32 0")].into_iter().find(|(name, _)| *name == axis).unwrap().1;
        for turn in 1..=4 {
            site.run(&format!("cut; rotate 90 {axis}; paste {anchor}"));
            assert_eq!(state(&mut site) == start, turn == 4, "{turn} turns about {axis}");
        }
    }
}

#[test]
fn every_rotation_and_filler_comes_back_after_four_turns_or_two_flips() {
    let turns = [Rotation::new(1, 0, 0), Rotation::new(0, 1, 0), Rotation::new(0, 0, 1)].map(|turn| (turn.into(), 4));
    let flips = [0, 1, 2].map(|axis| (Orientation::mirror([0, 1, 2].map(|other| other == axis)), 2));
    for ((by, times), index) in turns.into_iter().chain(flips).flat_map(|step| (0..64).map(move |index| (step, index)))
    {
        let (filler, rotation) =
            (Filler::from_offset([1, 2, -3].into()).unwrap(), Rotation::from_index(index).unwrap());
        let back =
            (0..times).fold(Block { id: BlockId(2), filler, rotation }, |block, _| Orientation::turn_block(by, block));
        assert_eq!((back.filler, Orientation::from(back.rotation)), (filler, rotation.into()));
    }
}
