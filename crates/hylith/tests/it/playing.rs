//! An evening of play as the game would have it: signed in, on a recording, over QUIC.

use hylith_auth::MockServices;
use hylith_bot::{Bot, Profile, RecordOptions, record};
use hylith_content::{PackOptions, RecordingWriter};
use hylith_protocol::packets::BlockRotation;
use hylith_voxel::BlockPos;

use crate::{accounts, flat_folder, recording};

/// Hits at the game's pace until `is_done`.
async fn keep_at(bot: &mut Bot, hit: impl Fn(&mut Bot), is_done: impl Fn(&Bot) -> bool) {
    for _ in 0..40 {
        hit(bot);
        let mut ticks = 0;
        while ticks < 8 {
            ticks += u32::from(bot.next().await.unwrap().info().name == "NetworkTick");
        }
        if is_done(bot) {
            return;
        }
    }
    panic!("forty hits were not enough");
}

#[tokio::test]
async fn a_signed_in_player_builds_mines_fights_and_keeps_their_items() {
    let (mock, source_dir, dir) = (MockServices::start(), recording::other_packs(), flat_folder());
    let source = recording::listen(&source_dir);
    let mut options = RecordOptions::new(source.addresses()[0]);
    options.loading_time = Default::default();
    let writer = RecordingWriter::new(&dir.path().join("recording"), &PackOptions::default()).unwrap();
    record(&options, writer, |_| {}).await.unwrap();
    source.shut_down().await;
    // The starter pack's creatures step aside under a recording.
    let role = r#"{"Type": "Generic", "Appearance": "Woolback", "MaxHealth": 20, "NameTranslationKey": "dummy",
        "DropList": "Drop_Starter_Grazer", "DropDeathItemsInstantly": true,
        "MotionControllerList": [{"Type": "Walk", "MaxWalkSpeed": 0.01}]}"#;
    crate::write(dir.path(), "mods/Dummy/manifest.json", r#"{"Group": "Test", "Name": "Dummy"}"#);
    crate::write(dir.path(), "mods/Dummy/Server/NPC/Roles/Dummy.json", role);

    let (running, connector) = accounts::listen(&mock, dir.path());
    let mut ada = accounts::join(&mock, &connector, Profile::named("Ada"), connector.fingerprint()).await.unwrap();
    ["A_Brick 3", "Rock_Stone 3", "Tool_Pickaxe_Iron", "Weapon_Sword_Iron"]
        .iter()
        .for_each(|gift| ada.say(&format!("/give {gift}")));
    // A bot does not fall, and drops do.
    let feet = BlockPos::new(0, 1, 0);
    ada.say("/tp 0.5 1 0.5");
    ada.until(|seen| seen.position().map(BlockPos::containing) == Some(feet)).await.unwrap();
    let [brick, stone] = [-2, 2].map(|step| BlockPos { x: feet.x + step, ..feet });
    ada.until(|seen| seen.count("Weapon_Sword_Iron") == 1 && seen.block(brick).and(seen.block(stone)).is_some())
        .await
        .unwrap();
    ada.place_block(brick, BlockRotation::default());
    ada.select_slot(1);
    ada.place_block(stone, BlockRotation::default());
    ada.until(|seen| [seen.block(brick), seen.block(stone)] == [Some("A_Brick"), Some("Rock_Stone")]).await.unwrap();
    ada.select_slot(2);
    keep_at(&mut ada, |ada| ada.hit_block(stone), |ada| ada.block(stone) == Some("Empty")).await;
    ada.move_to(stone.center().with_y(feet.y.into()));
    ada.until(|seen| seen.count("Rock_Stone_Cobble") == 1 && seen.entities().len() == 1).await.unwrap();

    ada.say("/npc spawn Dummy ~ ~ ~1");
    ada.until(|seen| seen.entities().len() == 2).await.unwrap();
    let dummy = *ada.entities().keys().last().unwrap();
    ada.select_slot(3);
    keep_at(&mut ada, |ada| ada.attack(dummy), |ada| ada.entities().len() == 3).await;
    let loot = ada.entities().values().last().unwrap().position.with_y(feet.y.into());
    ada.move_to(loot);
    ada.until(|seen| seen.count("Ingredient_Hide_Light") > 0).await.unwrap();
    let carried = ada.items().clone();
    assert_eq!([ada.count("A_Brick"), ada.count("Rock_Stone")], [2, 2]);
    assert_eq!(running.shut_down().await.failures, [""; 0]);

    let (running, connector) = accounts::listen(&mock, dir.path());
    let mut ada = accounts::join(&mock, &connector, Profile::named("Ada"), connector.fingerprint()).await.unwrap();
    ada.until(|seen| seen.block(brick) == Some("A_Brick")).await.unwrap();
    assert_eq!(*ada.items(), carried);
    running.shut_down().await;
}
