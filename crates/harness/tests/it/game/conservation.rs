//! Whatever players do at benches, and whenever the server stops, no item is made or lost outside a recipe.

use hylith_crafting::BenchBlock;
use hylith_items::{Container, Stack};
use hylith_protocol::packets::*;

use super::crafting::workshop;
use super::*;

const BENCHES: [(&str, BlockPos); 5] = [
    ("Table", NEAR),
    ("Kiln", BlockPos::new(-2, 1, 0)),
    ("Saw", BlockPos::new(0, 1, 2)),
    ("Easel", BlockPos::new(0, 1, -2)),
    ("Furniture_Village_Chest_Small", BlockPos::new(2, 1, 2)),
];

/// How much stick and how much ore is in an item, in quarters. Every recipe of the workshop keeps both sums.
fn worth(stack: &Stack) -> [i32; 2] {
    let each = match &*stack.id {
        "Stick" | "Peg" | "Beam" | "Post" | "Pie" => [4, 0],
        "Torch" => [1, 0],
        "Ore" | "Bar" => [0, 4],
        "Bow" => [4, 4],
        _ => [0, 0],
    };
    each.map(|part| part * stack.quantity)
}

/// The sums over the pockets, the ground, and all blocks. No window may be open.
fn total(game: &mut Game) -> [i32; 2] {
    let world = game.world();
    let mut stacks: Vec<Stack> = world.query::<&Item>().iter(world).map(|item| item.0.clone()).collect();
    stacks.extend(world.query::<&Container>().iter(world).flat_map(Container::iter).map(|(_, stack)| stack.clone()));
    stacks.extend(world.query::<&BenchBlock>().iter(world).flat_map(|bench| bench.upgrade_items.clone()));
    for container in game.inventory().containers_mut() {
        stacks.extend(container.iter().map(|(_, stack)| stack.clone()));
    }
    stacks.iter().map(worth).fold([0, 0], |sum, own| [sum[0] + own[0], sum[1] + own[1]])
}

fn do_anything(game: &mut Game, rng: &mut fastrand::Rng) {
    let id = game.ada().window().map_or(0, |(id, _)| id);
    let (bench, pos) = BENCHES[rng.usize(..BENCHES.len())];
    let action: WindowAction = match rng.u8(..40) {
        0..6 => {
            game.act(|ada| ada.use_block(pos));
            let id = game.ada().window().map_or(0, |(id, _)| id);
            for (item, slot) in [("Stick", 0), ("Log", 0), ("Ore", 1)] {
                let from = game.ada().slot_of(item).unwrap_or((HOTBAR, 0));
                game.act(|ada| ada.move_stack(from, (id, slot)));
            }
            return;
        }
        6 => return game.act(|ada| ada.send(ClientOpenWindow { r#type: WindowType::PocketCrafting })),
        7..20 => {
            let item = ["Stick", "Ore", "Log", "Bar"][rng.usize(..4)];
            let (own, there) = (game.ada().slot_of(item).unwrap_or((HOTBAR, 0)), (id, rng.i32(0..2)));
            let (from, to) =
                if rng.u8(..4) > 0 { (own, there) } else { ((id, rng.i32(0..4)), (STORAGE, rng.i32(0..36))) };
            let (from_section_id, from_slot_id, to_section_id, to_slot_id) = (from.0, from.1, to.0, to.1);
            let quantity = rng.i32(1..8);
            return game.act(|ada| {
                ada.send(MoveItemStack { from_section_id, from_slot_id, quantity, to_section_id, to_slot_id })
            });
        }
        20..23 => return game.wait(rng.f64() * 6.0),
        23 => {
            game.run("kill Ada");
            return game.wait(6.0);
        }
        24 => {
            return game.run_all(
                &["Empty", bench]
                    .map(|block| format!("setblock {} {} {} {block}", pos.x, pos.y, pos.z))
                    .each_ref()
                    .map(|line| &**line),
            );
        }
        25..33 => {
            let recipe_id = Some(format!("{}_Recipe_Generated_0", ["Torch", "Peg"][rng.usize(..2)]));
            CraftRecipeAction { recipe_id, quantity: rng.i32(-1..4) }.into()
        }
        33 => TierUpgradeAction {}.into(),
        34 => SelectSlotAction { slot: rng.i32(-1..3) }.into(),
        35 => CancelCraftingAction {}.into(),
        36..38 => CraftItemAction {}.into(),
        _ => SetActiveAction { state: true }.into(),
    };
    game.act(|ada| ada.send(SendWindowAction { id, action }));
}

#[test]
fn no_sequence_of_crafting_deaths_disconnects_and_crashes_makes_or_loses_an_item() {
    let mut made = std::collections::BTreeSet::new();
    for seed in 0..3 {
        let (mut game, mut rng) = (Game::on(workshop()), fastrand::Rng::with_seed(seed));
        for (bench, pos) in BENCHES {
            game.run(&format!("setblock {} {} {} {bench}", pos.x, pos.y, pos.z));
        }
        game.run_all(&["give Ada Stick 200", "give Ada Ore 100", "give Ada Log 100", "give Ada Bar 4"]);
        let expected = total(&mut game);
        game.run("save");
        for round in 0..8 {
            for step in 0..40 {
                do_anything(&mut game, &mut rng);
                made.extend(
                    game.ada()
                        .items()
                        .iter()
                        .filter(|((section, _), _)| *section < 0)
                        .map(|(_, item)| item.item_id.clone()),
                );
                if step == 25 {
                    game.run("save");
                }
            }
            match round % 3 {
                0 => game = Game::on(game.server.crash()),
                1 => game = game.restart(),
                _ => {
                    game.ada().send(ClientDisconnect::default());
                    game.tick(3);
                    game.ada = game.join("Ada");
                }
            }
            game.tick(5);
            assert_eq!(total(&mut game), expected, "seed {seed}, round {round}");
        }
    }
    assert!(
        ["Torch", "Peg", "Beam", "Bow"].iter().all(|item| made.contains(*item)),
        "too little was crafted: {made:?}"
    );
}
