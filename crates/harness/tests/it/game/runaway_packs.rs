//! Packs whose interactions would run without end, or stall a tick.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hylith_interactions::{ChainStart, InteractionTypes, running_chains, start_chain};
use hylith_protocol::packets::PlayInteractionFor;

use super::engine::{dummy, primary, root, wand_root, with_primary, with_wand};
use super::*;

#[test]
fn packs_that_loop_or_fork_without_end_are_stopped() {
    let again = json!({"Interactions": [{"Type": "RunRootInteraction", "RootInteraction": "Again"}]});
    let bomb = json!({"Interactions": [{"Type": "Parallel", "Interactions": ["P", "Bomb", "Bomb", "Bomb"]}]});
    let circle = json!({"Type": "Simple", "Next": "Circle"});
    let more = [
        ("Item/RootInteractions/Again", again),
        ("Item/RootInteractions/Bomb", bomb),
        ("Item/Interactions/Circle", circle),
    ];
    let mut game = with_wand(json!({"Interactions": {"Primary": {"Interactions": ["Circle"]}}}), &more);
    let content = game.server().content();
    assert!(
        content.diagnostics().iter().any(|finding| finding.message.contains("Circle")),
        "{:?}",
        content.diagnostics()
    );
    for id in ["Again", "Bomb"] {
        let ((sheep, _), root) = (dummy(&mut game, DVec3::new(3.0, 1.0, 0.0)), root(&game, id));
        start_chain(game.world(), sheep, ChainStart::new(InteractionType::Primary, root));
        game.tick(60);
        game.ada().forget();
        game.tick(2);
        assert!(game.ada().received::<PlayInteractionFor>().is_empty(), "{id} still runs");
    }
}

#[test]
fn a_bot_gives_up_on_a_root_that_forks_without_end() {
    let bomb = json!({"Interactions": [{"Type": "Parallel", "Interactions": ["P", "Bomb", "Bomb"]}]});
    let mut game = with_wand(json!({"Interactions": {"Primary": "Bomb"}}), &[("Item/RootInteractions/Bomb", bomb)]);
    game.ada().click(primary());
    game.ada().advance(0.1);
    for packet in game.ada().take_outgoing() {
        packet.encode().unwrap();
        game.ada().send(packet);
    }
    game.act(|_| {});
    assert_eq!((game.ada().chain_stats().started, game.ada().closed()), (1, None));
}

/// A root that runs itself again for each block nearby, after the step `before`.
fn with_spreading_root(before: &Value) -> Game {
    let shape = json!({"Id": "AOECircle", "Range": 4});
    let select = json!({"Type": "Selector", "Selector": shape, "HitBlock": "Spread"});
    let spread = json!({"Interactions": [before, select]});
    with_wand(json!({"Interactions": {"Primary": "Spread"}}), &[("Item/RootInteractions/Spread", spread)])
}

#[test]
fn a_chain_with_too_many_forks_is_cancelled_whole() {
    let mut game = with_spreading_root(&json!({"Type": "Simple", "RunTime": 0.1}));
    let ((sheep, _), root) = (dummy(&mut game, DVec3::new(3.0, 1.0, 0.0)), wand_root(&game));
    start_chain(game.world(), sheep, ChainStart::new(InteractionType::Primary, root));
    game.tick(6);
    assert_eq!(running_chains(game.world(), sheep).count(), 1);
    game.tick(10);
    assert_eq!(running_chains(game.world(), sheep).count(), 0);
}

#[test]
fn a_players_chain_with_too_many_forks_ends_for_their_client_too() {
    // Each block's fork waits for the client, and then forks for the same blocks again.
    let mut game = with_spreading_root(&json!({"Type": "FirstClick"}));
    game.ada().click(primary());
    game.tick(60);
    assert!(game.ada().chain_stats().cancelled > 0);
    assert!(!game.ada().is_clicking());
    assert_eq!(game.ada().closed(), None);
}

#[test]
fn the_entities_of_a_world_share_a_limit_on_operations() {
    let mut game = with_primary(json!(vec![json!({"Type": "Count"}); 2000]));
    let calls = count_calls(&mut game);
    let root = wand_root(&game);
    let flock: Vec<_> = (0..8).map(|z| dummy(&mut game, DVec3::new(3.0, 1.0, f64::from(z))).0).collect();
    for sheep in flock {
        start_chain(game.world(), sheep, ChainStart::new(InteractionType::Primary, root));
    }
    game.tick(1);
    assert_eq!(calls.load(Ordering::Relaxed), 8 * 64 + 8192);
    game.tick(1);
    assert_eq!(calls.load(Ordering::Relaxed), 8 * 2000);
}

/// Adds the type of interaction `Count`, and gives the number of times that it has run.
fn count_calls(game: &mut Game) -> Arc<AtomicUsize> {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    InteractionTypes::add(game.world(), "Count", move |_, _| {
        counter.fetch_add(1, Ordering::Relaxed);
        true
    });
    calls
}

#[test]
fn huge_selectors_take_turns() {
    let shape = json!({"Id": "Stab", "EndDistance": 1000, "ExtendTop": 99, "ExtendBottom": 99, "ExtendLeft": 99, "ExtendRight": 99});
    let (select, count) = (json!({"Type": "Selector", "Selector": shape}), json!({"Type": "Count"}));
    let mut game = with_primary(json!([select, count, select, count, select, count]));
    let calls = count_calls(&mut game);
    let ((sheep, _), root) = (dummy(&mut game, DVec3::new(3.0, 1.0, 0.0)), wand_root(&game));
    start_chain(game.world(), sheep, ChainStart::new(InteractionType::Primary, root));
    let after_each_tick = [(); 4].map(|()| {
        game.tick(1);
        calls.load(Ordering::Relaxed)
    });
    assert_eq!(after_each_tick, [0, 1, 2, 3]);
}
