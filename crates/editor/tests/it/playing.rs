//! What passes between the editor and the game.

use hylith_protocol::Record;

use super::*;

#[tokio::test]
async fn the_game_asks_for_leave_and_edits_a_block_by_its_index() {
    let studio = Studio::new();
    let (mut ada, mut eve) = (studio.player("Ada").await, studio.player("Eve").await);
    let index = studio.running.server().content().block_id("Lamp").unwrap().0 as i32;
    let commands = Some(vec![command(JsonUpdateType::SetProperty, &["BlockType", "Light", "Color"], json!("#a00"))]);
    let update = AssetEditorUpdateJsonAsset {
        token: 4,
        asset_type: Some("BlockType".into()),
        asset_index: index,
        commands,
        path: None,
    };
    for (player, may) in [(&mut eve, false), (&mut ada, true)] {
        player.bot.send(AssetEditorInitialize {});
        player.bot.send(update.clone());
        assert_eq!(player.get::<AssetEditorAuthorization>().await.can_use, may);
    }
    assert_eq!((eve.get::<FailureReply>().await.token, ada.get::<SuccessReply>().await.token), (4, 4));
    let news = eve.get::<UpdateBlockTypes>().await;
    let [(changed, block)] = &news.block_types.unwrap()[..] else { panic!() };
    assert_eq!((news.r#type, *changed, block.light.unwrap().red), (UpdateType::AddOrUpdate, index, 10));
    ada.bot.send(AssetEditorUpdateJsonAsset { token: 5, asset_index: 1 << 20, ..update });
    assert_eq!(ada.get::<FailureReply>().await.token, 5);
    studio.stop([ada, eve]).await;
}

#[tokio::test]
async fn previews_and_buttons_act_on_the_users_own_player() {
    let studio = Studio::new();
    let mut editor = studio.editor("Ada").await;
    let press = |id: &str| AssetEditorActivateButton { button_id: Some(id.into()) };
    editor.bot.send(press("ResetModel"));
    assert!(editor.popup().await.contains("Join this server"));
    let mut ada = studio.player("Ada").await;
    let game_time = InstantData { seconds: 3600, nanos: 0 };
    editor.bot.send(AssetEditorSetGameTime { game_time: Some(game_time), paused: true });
    editor.select(within("Hylith:Starter", "Server/Weathers/Zone1_Sunny.json")).await;
    assert_eq!(ada.get::<UpdateEditorTimeOverride>().await, UpdateEditorTimeOverride { game_time, paused: true });
    assert_eq!(ada.get::<UpdateEditorWeatherOverride>().await.weather_index, 1);
    editor.bot.send(AssetEditorUpdateWeatherPreviewLock { locked: true });

    let (path, data) = (at("Server/Item/Items/Rod.json"), Some("{}".into()));
    let create =
        |token| AssetEditorCreateAsset { token, path, data, button_id: Some("EquipItem".into()), rebuild_caches: None };
    assert_eq!(editor.outcome(create).await, "ok");
    while !ada.get::<UpdatePlayerInventory>().await.to_json().to_string().contains("Rod") {}
    editor.select(within("Hylith:Starter", "Server/Models/Starter/Woolback.json")).await;
    for (button, model) in [("UseModel", "Woolback"), ("ResetModel", "Player")] {
        editor.bot.send(press(button));
        editor.settle().await;
        ada.inbox.retain(|packet| packet.get::<EntityUpdates>().is_none());
        while !ada.get::<EntityUpdates>().await.to_json().to_string().contains(&format!("\"assetId\":\"{model}\"")) {}
    }
    assert!(!ada.has::<UpdateEditorWeatherOverride>());
    editor.bot.leave().await;
    ada.get::<ClearEditorTimeOverride>().await;
    assert_eq!(ada.get::<UpdateEditorWeatherOverride>().await.weather_index, 0);
    studio.stop([ada]).await;
}
