//! The setup, and the requests that change nothing.

use super::*;

#[tokio::test]
async fn an_editor_is_sent_its_setup_and_pings_and_a_stranger_is_refused() {
    let studio = Studio::new();
    let mut cy = studio.editor("Cy").await;
    assert!(cy.has::<UpdateTranslations>() && !cy.has::<WorldSettings>());
    let may = cy.get::<AssetEditorCapabilities>().await;
    assert!(may.can_edit_assets && !may.can_create_asset_packs && !may.can_discard_assets);
    let schemas = cy.get::<AssetEditorSetupSchemas>().await.schemas.unwrap();
    let schemas: Vec<Value> = schemas.into_iter().map(|file| file.content.unwrap().parse().unwrap()).collect();
    let spawn = schemas.iter().find(|schema| schema["$id"] == "WorldNPCSpawn.json").unwrap();
    assert!(spawn["properties"]["NPCs"].is_object());
    let types = cy.get::<AssetEditorSetupAssetTypes>().await.asset_types.unwrap();
    assert!(
        hylith_check::Schema::of_npcs()
            .iter()
            .all(|own| types.iter().any(|kind| kind.path.as_ref() == Some(&own.folder)))
    );
    let packs = cy.get::<AssetEditorAssetPackSetup>().await.packs;
    let packs: Vec<_> = packs.iter().map(|(id, pack)| (&**id, pack.is_read_only, pack.can_be_deleted)).collect();
    assert_eq!(packs, [("Hylith:Starter", true, false), ("Test:Zip", true, false), ("Test:Mod", false, true)]);
    for index in 0..6 {
        let list = cy.get::<AssetEditorAssetListSetup>().await;
        let paths: Vec<_> =
            list.paths.unwrap().into_iter().map(|entry| (entry.path.unwrap(), entry.is_directory)).collect();
        if let 2 | 4 = index {
            let file = if index == 2 { BRICK } else { LAMP };
            assert_eq!(paths, [("Server/Item".into(), true), ("Server/Item/Items".into(), true), (file.into(), false)]);
        }
    }
    assert!(cy.get::<AssetEditorUpdateSecondsPerGameDay>().await.daytime_duration_seconds > 0);
    cy.get::<Ping>().await;
    assert!(studio.running.server().players().is_empty());
    let refusal = studio.open("Eve", ClientType::Editor).await.bot.until_closed().await;
    assert!(refusal.to_string().ends_with("usageDenied"), "{refusal}");
    studio.stop([cy]).await;
}

#[tokio::test]
async fn assets_are_fetched_with_their_parents_and_children() {
    let studio = Studio::new();
    let mut ada = studio.editor("Ada").await;
    let fetch = |path| |token| AssetEditorFetchAsset { token, path, is_from_opened_tab: false };
    let AnyPacket::AssetEditorFetchAssetReply(reply) = ada.ask(fetch(at(LAMP))).await else { panic!() };
    assert_eq!((&reply.contents.unwrap()[..], reply.is_read_only), (LAMP_TEXT.as_bytes(), false));
    assert_eq!(ada.outcome(fetch(at(BRICK))).await, "fetchAsset.doesntExist");
    assert_eq!(ada.outcome(fetch(within("No:Pack", LAMP))).await, "unknownAssetPack");
    assert_eq!(ada.outcome(fetch(None)).await, "unknownAssetPack");

    assert_eq!(ada.create(at(BRICK), "\u{feff}{\"Parent\": \"super\"}").await, "ok");
    let reply =
        ada.ask(|token| AssetEditorFetchJsonAssetWithParents { token, path: at(LAMP), is_from_opened_tab: true }).await;
    let (paths, texts): (Vec<_>, Vec<_>) =
        reply.get::<AssetEditorFetchJsonAssetWithParentsReply>().unwrap().assets.clone().unwrap().into_iter().unzip();
    assert_eq!(paths, [at(LAMP), at(BRICK), within("Test:Zip", BRICK)].map(Option::unwrap));
    assert_eq!(texts[1].parse::<Value>().unwrap(), json!({"Parent": "super"}));
    let reply = ada.ask(|token| AssetEditorRequestAssetInheritance { token, asset_path: at(BRICK) }).await;
    let node = reply.get::<AssetEditorRequestAssetInheritanceReply>().unwrap().asset.clone().unwrap();
    let parent = &node.ancestors.unwrap()[0];
    assert_eq!((node.reference, &parent.reference, parent.is_read_only), (at(BRICK), &within("Test:Zip", BRICK), true));
    ada.bot.send(AssetEditorRequestChildrenList { path: within("Test:Zip", BRICK) });
    assert_eq!(ada.get::<AssetEditorRequestChildrenListReply>().await.children_ids.unwrap(), ["Lamp"]);

    // A circle ends.
    assert_eq!(ada.edit(at(BRICK), vec![command(JsonUpdateType::SetProperty, &["Parent"], json!("Lamp"))]).await, "ok");
    let reply =
        ada.ask(|token| AssetEditorFetchJsonAssetWithParents { token, path: at(LAMP), is_from_opened_tab: true }).await;
    assert_eq!(reply.get::<AssetEditorFetchJsonAssetWithParentsReply>().unwrap().assets.as_ref().unwrap().len(), 2);
    studio.stop([ada]).await;
}

#[tokio::test]
async fn data_sets_and_previews_come_from_the_running_content() {
    let studio = Studio::new();
    let mut ada = studio.editor("Ada").await;
    for (dataset, query, first) in [
        ("BlockGroups", "maso", Some("Masonry")),
        ("LocalizationKeys", "itemcategory", Some("server.hylith.itemCategory.blocks")),
        ("Other", "", None),
    ] {
        let reply = ada
            .ask(|token| AssetEditorFetchAutoCompleteData {
                token,
                dataset: Some(dataset.into()),
                query: Some(query.into()),
            })
            .await;
        assert_eq!(
            reply
                .get::<AssetEditorFetchAutoCompleteDataReply>()
                .unwrap()
                .results
                .as_ref()
                .unwrap()
                .first()
                .map(|first| &**first),
            first
        );
    }
    ada.bot.send(AssetEditorRequestDataset { name: Some("ItemCategories".into()) });
    assert_eq!(ada.get::<AssetEditorRequestDatasetReply>().await.ids.unwrap(), ["Blocks", "Blocks.All"]);
    ada.select(at(LAMP)).await;
    assert_eq!(ada.get::<AssetEditorUpdateModelPreview>().await.block.unwrap().name.unwrap(), "Lamp");
    ada.select(within("Hylith:Starter", "Server/Models/Human/Player.json")).await;
    assert_eq!(ada.get::<AssetEditorUpdateModelPreview>().await.model.unwrap().asset_id.unwrap(), "Player");
    studio.stop([ada]).await;
}

#[tokio::test]
async fn changes_are_counted_listed_and_exported() {
    let studio = Studio::new();
    let mut ada = studio.editor("Ada").await;
    ada.bot.send(AssetEditorSubscribeModifiedAssetsChanges { subscribe: true });
    let mut rng = fastrand::Rng::with_seed(1);
    let large: Vec<u8> = (0..4_096_000).map(|_| rng.u8(..)).collect();
    assert_eq!(ada.create(at("Common/Large.png"), large.clone()).await, "ok");
    assert_eq!(ada.outcome(|token| AssetEditorDeleteAsset { token, path: at(LAMP) }).await, "ok");
    for count in 0..3 {
        assert_eq!(ada.get::<AssetEditorModifiedAssetsCount>().await.count, count);
    }
    ada.bot.send(AssetEditorFetchLastModifiedAssets {});
    let listed = ada.get::<AssetEditorLastModifiedAssets>().await.assets.unwrap();
    let lamp = listed.iter().find(|info| info.path == at(LAMP)).unwrap();
    assert_eq!((listed.len(), lamp.is_deleted, lamp.last_modification_username.as_deref()), (2, true, Some("Ada")));

    // Together they are more than a connection may have waiting.
    let paths = ["Common/Large.png", "Common/Large.png", "Common/Large.png", LAMP, "../../permissions.json"];
    ada.bot.send(AssetEditorExportAssets { paths: Some(paths.map(|path| at(path).unwrap()).into()) });
    for _ in 0..3 {
        assert_eq!(ada.get::<AssetEditorExportAssetInitialize>().await.size, 4_096_000);
        let parts = [ada.get::<AssetEditorExportAssetPart>().await, ada.get().await].map(|part| part.part.unwrap());
        assert!(parts[0].len() == 2_621_440 && parts.concat() == large);
        ada.get::<AssetEditorExportAssetFinalize>().await;
    }
    assert!(ada.get::<AssetEditorExportAssetInitialize>().await.failed);
    assert_eq!(ada.get::<AssetEditorExportDeleteAssets>().await.asset.unwrap()[0].path, at(LAMP));
    assert_eq!(ada.get::<AssetEditorExportComplete>().await.assets.unwrap().len(), 4);
    studio.stop([ada]).await;
}
