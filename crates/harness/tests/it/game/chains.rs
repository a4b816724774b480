//! How chains are answered.

use hylith_protocol::packets::*;

use super::*;

fn answers(game: &mut Game) -> Vec<SyncInteractionChain> {
    game.ada().received::<SyncInteractionChains>().into_iter().flat_map(|packet| packet.updates.clone()).collect()
}

#[test]
fn a_placing_chain_is_acknowledged_and_acts_once() {
    let mut game = Game::new();
    game.run("give Ada Wood_Oak_Trunk 5");
    game.ada().forget();
    let turned = BlockRotation { rotation_pitch: Rotation::Ninety, ..Default::default() };
    game.act(|ada| ada.place_block(NEAR, turned));

    let answers = answers(&mut game);
    let shape: Vec<_> = answers.iter().map(|one| (one.forked_id.is_some(), one.initial, one.state)).collect();
    let (running, done) = (InteractionState::NotFinished, InteractionState::Finished);
    assert_eq!(shape, [(false, true, running), (false, false, done)]);
    let root = game.server().content().interactions().unarmed().get(InteractionType::Secondary).unwrap();
    assert_eq!((answers[0].override_root_interaction, answers[1].override_root_interaction), (root, i32::MIN));
    assert!(answers.iter().all(|one| one.chain_id == 1 && one.item_in_hand_id.is_none()));
    let echo = answers[1].interaction_data.as_ref().unwrap()[0].as_ref().unwrap();
    let trunk = game.server().content().block_id("Wood_Oak_Trunk").unwrap();
    assert_eq!((echo.state, echo.placed_block_id, echo.block_rotation), (done, trunk.0 as i32, Some(turned)));
    assert_eq!((game.block(NEAR), game.ada().count("Wood_Oak_Trunk")), ("Wood_Oak_Trunk".into(), 4));
    assert_eq!(game.ada().column(NEAR.chunk()).unwrap().block(NEAR).rotation.index(), 4);
}

#[test]
fn a_block_behind_a_wall_is_not_hit_whatever_the_client_says() {
    let (mut game, plant) = (Game::new(), BlockPos::new(4, 1, 0));
    game.run("setblock 4 1 0 Plant_Grass_Lush");
    for (wall, left) in [(STONE, "Plant_Grass_Lush"), ("Empty", "Empty")] {
        for y in 1..4 {
            game.run(&format!("setblock 2 {y} 0 {wall}"));
        }
        game.claim_swings(1, Some(plant), None);
        game.tick(10);
        assert_eq!(game.block(plant), left);
    }
}

#[test]
fn no_update_of_any_chain_goes_unanswered() {
    let (mut game, mut rng) = (Game::new(), fastrand::Rng::with_seed(5));
    game.run("give Ada Rock_Stone 50");
    for round in 0..300 {
        if round == 250 {
            game.run("kill Ada");
        }
        let mut number = || *rng.choice(&[i32::MIN, -1, 0, 0, 1, 2, 3, 400, i32::MAX]).unwrap();
        let (x, y, z, placed_block_id) = (number(), number(), number(), number());
        let step = InteractionSyncData {
            block_position: Some(BlockPosition { x, y, z }),
            block_rotation: (number() > 0).then(BlockRotation::default),
            hit_entities: (number() > 1)
                .then(|| vec![SelectedHitEntity { network_id: number(), ..Default::default() }]),
            placed_block_id,
            operation_counter: number(),
            ..Default::default()
        };
        let kind = [InteractionType::ALL[round % 28], InteractionType::Primary, InteractionType::Secondary][round % 3];
        let mut update = game.ada().new_chain(kind, Some(BlockPos::new(x, y, z)));
        (update.initial, update.operation_base_index) = (number() != 1, number());
        update.interaction_data = Some(vec![Some(step), None]);
        update.forked_id = (number() > 3).then(ForkedChainId::default);
        // No record ends the chain, so the server must cancel it, even if it has run to its own end.
        update.chain_id = if number() > 3 { number() } else { update.chain_id };
        game.ada().forget();
        game.act(|ada| ada.send(SyncInteractionChains { updates: vec![update.clone()] }));
        // A chain that waits for the client is cancelled after three seconds.
        for _ in 0..4 {
            game.tick_for(Duration::from_secs(1));
        }

        let own = (update.chain_id, &update.forked_id);
        let is_cancelled =
            game.ada().received::<CancelInteractionChain>().iter().any(|one| (one.chain_id, &one.forked_id) == own);
        assert!(is_cancelled, "{update:?}");
        assert_eq!(game.ada().closed(), None);
    }
}

#[test]
fn a_chain_from_the_wrong_slot_is_cancelled_and_the_slot_corrected() {
    let mut game = Game::new();
    game.run("give Ada Rock_Stone");
    game.ada().forget();
    let chain =
        SyncInteractionChain { active_hotbar_slot: 4, ..game.ada().new_chain(InteractionType::Secondary, None) };
    game.act(|ada| ada.send(SyncInteractionChains { updates: vec![chain] }));
    assert_eq!(game.ada().received::<CancelInteractionChain>().len(), 1);
    assert_eq!(
        game.ada().received::<SetActiveSlot>(),
        [&SetActiveSlot { inventory_section_id: HOTBAR, active_slot: 0 }]
    );
}

#[test]
fn a_swap_changes_what_others_see_in_the_hand() {
    let mut game = Game::new();
    let bo = game.join("Bo");
    game.run_all(&["give Ada Rock_Stone", "give Ada Weapon_Sword_Iron"]);
    game[bo].forget();
    game.act(|ada| ada.select_slot(1));
    let parts = game[bo].received::<EntityUpdates>().into_iter().flat_map(|all| all.updates.iter().flatten());
    let hands: Vec<_> = parts
        .flat_map(|update| update.updates.iter().flatten())
        .filter_map(|part| {
            if let ComponentUpdate::EquipmentUpdate(held) = part { held.right_hand_item_id.as_deref() } else { None }
        })
        .collect();
    assert_eq!(hands, [SWORD]);
    game.act(|ada| ada.select_slot(9));
    assert_eq!(game.inventory().held().unwrap().id, SWORD);
}
