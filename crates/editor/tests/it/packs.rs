//! Whole packs.

use super::*;

fn named(name: &str) -> AssetPackManifest {
    AssetPackManifest {
        group: Some("Test".into()),
        name: Some(name.into()),
        version: Some("1.0.0".into()),
        ..Default::default()
    }
}

fn create(manifest: AssetPackManifest) -> impl FnOnce(i32) -> AssetEditorCreateAssetPack {
    |token| AssetEditorCreateAssetPack { token, manifest: Some(manifest), target_directory_index: 0 }
}

#[tokio::test]
async fn packs_are_made_described_and_deleted() {
    let studio = Studio::new();
    let (mut ada, mut cy) = (studio.editor("Ada").await, studio.editor("Cy").await);
    assert_eq!(cy.outcome(create(named("New"))).await, "usageDenied");
    for manifest in
        [named("mod"), named("../Up"), named(""), AssetPackManifest { version: Some("one".into()), ..named("New") }]
    {
        assert_ne!(ada.outcome(create(manifest)).await, "ok");
    }
    assert_eq!(ada.outcome(create(named("New"))).await, "ok");
    assert_eq!(cy.get::<AssetEditorAssetPackUpdated>().await.id, "Test:New");
    assert_eq!(cy.create(within("Test:New", "Server/Item/Items/Rod.json"), "{}").await, "ok");

    let update = AssetEditorUpdateAssetPackManifest { id: "Test:Mod".into(), manifest: named("Mod") };
    cy.bot.send(update.clone());
    assert!(cy.popup().await.ends_with("usageDenied"));
    ada.bot.send(update);
    ada.settle().await;
    assert_eq!(cy.get::<AssetEditorAssetPackUpdated>().await.pack.manifest.version.unwrap(), "1.0.0");
    let manifest: Value = studio.text("manifest.json").parse().unwrap();
    assert!(manifest.as_object().unwrap().keys().eq(["Name", "Group", "Mine", "Dependencies", "Version"]));

    for (id, why) in [("Test:Zip", "assetsReadOnly"), ("Hylith:Starter", "assetsReadOnly"), ("..", "unknownAssetPack")]
    {
        ada.bot.send(AssetEditorDeleteAssetPack { id: Some(id.into()) });
        assert!(ada.popup().await.ends_with(why));
    }
    ada.bot.send(AssetEditorDeleteAssetPack { id: Some("Test:New".into()) });
    assert_eq!(ada.get::<AssetEditorDeleteAssetPack>().await.id.unwrap(), "Test:New");
    assert!(studio.running.server().content().item("Rod").is_none());
    let kept = fs::read_dir(studio.dir.path().join("mods")).unwrap().map(|child| child.unwrap().path());
    let kept: Vec<_> = kept.filter(|path| path.join("Server/Item/Items/Rod.json").exists()).collect();
    assert!(kept[0].file_name().unwrap().to_string_lossy().starts_with(".deleted-"));
    studio.stop([ada, cy]).await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_pack_that_is_linked_wrapped_or_needed_is_not_deleted() {
    let studio = Studio::new();
    let file = |path, manifest: Value| write(studio.dir.path().join(path), manifest.to_string());
    file("elsewhere/manifest.json", json!({"Group": "Test", "Name": "Linked"}));
    file(
        "mods/Tree/src/main/resources/manifest.json",
        json!({"Group": "Test", "Name": "Tree", "Dependencies": {"Test:Mod": "*"}}),
    );
    std::os::unix::fs::symlink(studio.dir.path().join("elsewhere"), studio.dir.path().join("mods/Linked")).unwrap();
    studio.running.server().reload();
    let mut ada = studio.editor("Ada").await;
    for (id, why) in [("Test:Linked", "plain folder"), ("Test:Tree", "plain folder"), ("Test:Mod", "Test:Tree depends")]
    {
        ada.bot.send(AssetEditorDeleteAssetPack { id: Some(id.into()) });
        assert!(ada.popup().await.contains(why));
    }
    assert_eq!(studio.running.server().reload().changes.len(), 0);
    studio.stop([ada]).await;
}
