//! The packs that `hylith new` writes.

use include_dir::{Dir, include_dir};
use serde_json::json;

static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// The name of each template, and what it is.
const ALL: [(&str, &str); 3] = [
    ("script", "The smallest pack with a script and a test"),
    ("essentials", "Homes, teleports, kits, announcements, restarts and land claims"),
    ("minigame", "A game with a world for each match"),
];

/// The files of a new pack with the id `group:name`, by path, unless there is no such template.
pub fn files(template: &str, group: &str, name: &str) -> Option<Vec<(String, String)>> {
    let (_, about) = ALL.iter().find(|(known, _)| *known == template)?;
    let manifest =
        json!({"Group": group, "Name": name, "Version": "1.0.0", "Description": about, "ServerVersion": "*"});
    let mut files = vec![("manifest.json".to_owned(), format!("{manifest:#}\n"))];
    let mut folders = vec![TEMPLATES.get_dir(template)?];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            let path = file.path().strip_prefix(template).ok()?.to_str()?.replace('\\', "/");
            files.push((path, file.contents_utf8()?.to_owned()));
        }
    }
    files.push((".luaurc".into(), luau_config()));
    files.extend(type_files());
    Some(files)
}

/// The type definitions of the modules `@hylith` and `@test`, by their path in a pack.
pub fn type_files() -> [(String, String); 2] {
    [
        (".hylith/hylith.luau".into(), crate::reference::definitions()),
        (".hylith/test.luau".into(), crate::testing::MODULE.into()),
    ]
}

/// The `.luaurc` through which Luau's tools find the [`type_files`].
pub fn luau_config() -> String {
    let config = json!({"languageMode": "strict", "aliases": {"hylith": "./.hylith/hylith", "test": "./.hylith/test"}});
    format!("{config:#}\n")
}
