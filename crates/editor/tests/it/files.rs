//! Files, folders and their paths.

use super::*;

async fn changes(editor: &mut Client) -> [Vec<String>; 2] {
    let update = editor.get::<AssetEditorAssetListUpdate>().await;
    [update.additions, update.deletions]
        .map(|list| list.unwrap().into_iter().map(|entry| entry.path.unwrap()).collect())
}

#[tokio::test]
async fn files_and_folders_are_made_moved_and_removed_and_others_see_it() {
    let studio = Studio::new();
    let (mut ada, mut bob) = (studio.editor("Ada").await, studio.editor("Bob").await);
    let (folder, first, second) =
        ("Server/Item/Items/New", "Server/Item/Items/New/Rod.json", "Server/Item/Items/Wand.json");
    assert_eq!(ada.outcome(|token| AssetEditorCreateDirectory { token, path: at(folder) }).await, "ok");
    assert_eq!(changes(&mut bob).await, [vec![folder], vec![]]);
    assert_eq!(
        ada.outcome(|token| AssetEditorCreateDirectory { token, path: at("Server/Mine") }).await,
        "directoryOutsideAssetTypeRoot"
    );
    assert_eq!(ada.create(at(first), "{}").await, "ok");
    assert_eq!(changes(&mut bob).await, [vec![first], vec![]]);
    assert_eq!(ada.create(at("Server/Item/Items/ROD.json"), "{}").await, "createAsset.idAlreadyExists");
    let remove_folder = |token| AssetEditorDeleteDirectory { token, path: at(folder) };
    assert_eq!(ada.outcome(remove_folder).await, "deleteDirectory.notEmpty");
    let shift = |from, to| move |token| AssetEditorRenameDirectory { token, path: at(from), new_path: at(to) };
    for wrong in ["Server/Models/New", "Server/Item/Items/New/In", "Server/Item/Items/../../../../Out", LAMP] {
        assert_ne!(ada.outcome(shift(folder, wrong)).await, "ok", "{wrong}");
    }
    let (other, moved) = ("Server/Item/Items/Old", "Server/Item/Items/Old/Rod.json");
    assert_eq!(ada.outcome(shift(folder, other)).await, "ok");
    assert_eq!(changes(&mut bob).await, [vec![other, moved], vec![folder, first]]);
    assert_eq!(ada.outcome(shift(other, folder)).await, "ok");
    assert_eq!(changes(&mut bob).await, [vec![folder, first], vec![other, moved]]);

    let rename = |to| move |token| AssetEditorRenameAsset { token, path: at(first), new_path: at(to) };
    assert_eq!(ada.outcome(rename(LAMP)).await, "renameAsset.alreadyExists");
    assert_eq!(ada.outcome(rename("Server/Models/Rod.json")).await, "directoryOutsideAssetTypeRoot");
    assert_eq!(ada.outcome(rename(second)).await, "ok");
    assert_eq!(
        (changes(&mut bob).await, &*studio.text(second)),
        ([vec![second.to_owned()], vec![first.to_owned()]], "{}")
    );
    assert_eq!(ada.outcome(remove_folder).await, "ok");
    assert_eq!(changes(&mut bob).await, [vec![], vec![folder]]);
    let delete = |token| AssetEditorDeleteAsset { token, path: at(second) };
    assert_eq!([ada.outcome(delete).await, ada.outcome(delete).await], ["ok", "deleteAsset.alreadyDeleted"]);
    assert_eq!(changes(&mut bob).await, [vec![], vec![second]]);
    assert!(!ada.has::<AssetEditorAssetListUpdate>());
    assert_eq!(fs::read_dir(studio.place("Server/Item/Items")).unwrap().count(), 1);

    write(studio.place(second), "{}");
    studio.running.server().reload();
    assert_eq!(changes(&mut ada).await, [vec![second], vec![]]);
    studio.stop([ada, bob]).await;
}

#[tokio::test]
async fn no_path_leads_out_of_the_pack() {
    let studio = Studio::new();
    let outside = studio.dir.path().join("outside");
    write(outside.join("Secret.png"), "secret");
    fs::create_dir_all(outside.join("Empty")).unwrap();
    write(studio.place("Common/Own.png"), "own");
    let absolute = outside.join("Secret.png").display().to_string();
    let long = format!("Common/{}.png", "a/".repeat(300));
    let mut paths = vec![
        "",
        &absolute,
        &long,
        "manifest.json",
        "../../outside/Secret.png",
        "Common/../../../outside/Secret.png",
        "Common//A.png",
        "Common/..\\..\\..\\outside\\Secret.png",
        "Common/./Own.png",
        "Common/C:A.png",
        "Common/nul.png",
        "Common/Com1 .png",
        "Common/A./B.png",
        "Common/.Hidden.png",
        "Common/A\0.png",
        "Common/A\n.png",
        "Common/A?.png",
        "common/A.png",
        "Server/Item/Items/A.png/..",
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, studio.place("Common/Link")).unwrap();
        std::os::unix::fs::symlink(outside.join("Secret.png"), studio.place("Common/Link.png")).unwrap();
        std::os::unix::fs::symlink(outside.join("New.png"), studio.place("Common/Loose.png")).unwrap();
        paths.extend([
            "Common/Link/Secret.png",
            "Common/Link/New.png",
            "Common/Link/Empty",
            "Common/Link.png",
            "Common/Loose.png",
        ]);
    }
    let tree = || {
        let all = ["outside", "mods"].map(|top| walkdir::WalkDir::new(studio.dir.path().join(top)).sort_by_file_name());
        all.into_iter()
            .flatten()
            .map(|found| found.unwrap().into_path())
            .map(|path| (fs::read(&path).ok(), path))
            .collect::<Vec<_>>()
    };
    let (before, mut ada, own) = (tree(), studio.editor("Ada").await, at("Common/Own.png"));
    for path in paths.into_iter().map(at) {
        let path = || path.clone();
        let outcomes = [
            ada.create(path(), "new").await,
            ada.outcome(|token| AssetEditorFetchAsset { token, path: path(), is_from_opened_tab: false }).await,
            ada.outcome(|token| AssetEditorUpdateAsset {
                token,
                path: path(),
                data: Some("new".into()),
                ..Default::default()
            })
            .await,
            ada.outcome(|token| AssetEditorRenameAsset { token, path: own.clone(), new_path: path() }).await,
            ada.outcome(|token| AssetEditorRenameAsset { token, path: path(), new_path: at("Common/Got.png") }).await,
            ada.outcome(|token| AssetEditorDeleteAsset { token, path: path() }).await,
            ada.outcome(|token| AssetEditorCreateDirectory { token, path: path() }).await,
            ada.outcome(|token| AssetEditorDeleteDirectory { token, path: path() }).await,
        ];
        assert!(!outcomes.contains(&"ok".into()), "{:?}: {outcomes:?}", path());
    }
    assert_eq!(ada.create(at("Common/Run.sh"), "").await, "directoryOutsideAssetTypeRoot");
    for pack in ["Test:Zip", "Hylith:Starter"] {
        assert_eq!(ada.create(within(pack, "Common/A.png"), "").await, "assetsReadOnly");
    }
    assert!(tree() == before);
    studio.stop([ada]).await;
}
