//! The bot of the scenario `survive`, on Hylith's own terrain.

use hylith_bot::Survivor;
use hylith_interactions::ChainCounts;

use super::*;

#[test]
fn a_bot_gathers_crafts_farms_smelts_hunts_and_eats_with_the_starter_pack_alone() {
    let (mut game, mut survivor) = (Game::on(Harness::builder()), Survivor::default());
    for _ in 0..30 * 1800 {
        survivor.step(game.ada());
        game.ada().forget();
        game.tick(1);
        if survivor.done().len() == 8 {
            break;
        }
    }
    let items: Vec<_> = game.ada().items().values().map(|item| (item.item_id.clone(), item.quantity)).collect();
    assert_eq!(survivor.done().len(), 8, "{:?} with {items:?}", survivor.done());
    assert_eq!(game.world().resource::<ChainCounts>().desyncs, 0);
}
