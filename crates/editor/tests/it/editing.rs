//! Edits to a file's contents.

use JsonUpdateType::*;

use super::*;

#[tokio::test]
async fn commands_keep_the_layout_reach_other_editors_and_are_undone_exactly() {
    let studio = Studio::new();
    let (mut ada, mut bob, mut cy) =
        (studio.editor("Ada").await, studio.editor("Bob").await, studio.editor("Cy").await);
    bob.select(at(LAMP)).await;
    let commands = vec![
        command(SetProperty, &["MaxStack"], json!(9)),
        command(InsertProperty, &["Categories", "1"], json!("C")),
        command(RemoveProperty, &["Parent"], Value::Null),
        command(SetProperty, &["Tags", "Type"], json!(["Rock"])),
    ];
    assert_eq!(ada.edit(at(LAMP), commands.clone()).await, "ok");
    let edited = studio.text(LAMP);
    assert!(edited.starts_with("{\r\n\t\"MaxStack\":  9,\r\n\t\"Categories\": [\"A\", \"C\","), "{edited:?}");
    assert!(edited.ends_with("\"B\"],\r\n\t\"Tags\": {\r\n\t\t\"Type\": [\"Rock\"]\r\n\t}\r\n}\r\n"), "{edited:?}");
    assert_eq!(bob.get::<AssetEditorJsonAssetUpdated>().await.commands.unwrap(), commands);

    let (undo, redo) = (
        |token| AssetEditorUndoChanges { token, path: at(LAMP) },
        |token| AssetEditorRedoChanges { token, path: at(LAMP) },
    );
    assert_eq!(ada.outcome(redo).await, "redo.empty");
    for (r#type, path) in [
        (RemoveProperty, "Tags"),
        (InsertProperty, "Parent"),
        (RemoveProperty, "Categories.1"),
        (SetProperty, "MaxStack"),
    ] {
        let inverse = ada.ask(undo).await.get::<AssetEditorUndoRedoReply>().unwrap().command.clone().unwrap();
        assert_eq!((inverse.r#type, &*inverse.path.as_ref().unwrap().join(".")), (r#type, path));
        assert_eq!(bob.get::<AssetEditorJsonAssetUpdated>().await.commands.unwrap(), [inverse]);
    }
    assert_eq!((&*ada.outcome(undo).await, &*studio.text(LAMP)), ("undo.empty", LAMP_TEXT));
    for command in &commands {
        assert_eq!(bob.ask(redo).await.get::<AssetEditorUndoRedoReply>().unwrap().command.as_ref(), Some(command));
    }
    assert_eq!(studio.text(LAMP), edited);

    let half_good =
        vec![command(SetProperty, &["MaxStack"], json!(1)), command(SetProperty, &["Categories", "9"], json!(1))];
    assert_eq!(
        (&*ada.edit(at(LAMP), half_good).await, studio.text(LAMP)),
        ("The file has nothing at Categories.9.", edited)
    );
    assert_eq!(ada.edit(at(BRICK), commands.clone()).await, "update.doesntExist");
    assert_eq!(ada.edit(within("Test:Zip", BRICK), commands).await, "assetsReadOnly");
    cy.settle().await;
    assert!(!cy.has::<AssetEditorJsonAssetUpdated>() && !bob.has::<AssetEditorAssetUpdated>());

    // An edit in another program reaches whoever has the file open, and no undo overwrites it.
    write(studio.place(LAMP), "{}");
    studio.running.server().reload();
    assert_eq!(bob.get::<AssetEditorAssetUpdated>().await.data.unwrap(), "{}");
    assert_eq!((&*ada.outcome(undo).await, &*studio.text(LAMP)), ("undo.empty", "{}"));
    studio.stop([ada, bob, cy]).await;
}

#[tokio::test]
async fn an_invalid_edit_is_saved_and_shown_and_the_last_good_version_runs() {
    let studio = Studio::new();
    let (mut ada, mut bob) = (studio.editor("Ada").await, studio.editor("Bob").await);
    let data = Some("{\n\"MaxStack\" 7}".into());
    assert_eq!(
        ada.outcome(|token| AssetEditorUpdateAsset { token, path: at(LAMP), data: data.clone(), ..Default::default() })
            .await,
        "ok"
    );
    assert_eq!(bob.get::<AssetEditorAssetUpdated>().await.data, data);
    let popup = ada.popup().await;
    assert!(popup.contains("Lamp.json:2:") && popup.contains("last good version"), "{popup}");
    assert_eq!(
        (&*studio.text(LAMP), studio.running.server().content().item("Lamp").unwrap().max_stack),
        ("{\n\"MaxStack\" 7}", 5)
    );
    ada.select(at(LAMP)).await;
    assert_eq!(ada.popup().await, popup);
    assert!(ada.edit(at(LAMP), vec![command(SetProperty, &["A"], json!(1))]).await.contains("not JSON"));
    ada.bot.send(AssetEditorDiscardChanges::default());
    assert!(ada.popup().await.contains("cannot be discarded"));
    studio.stop([ada, bob]).await;
}
