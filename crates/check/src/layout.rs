//! Finds files that a server silently ignores because of their folder or their name.

use hylith_packs::{Diagnostic, PackFile};
use rustc_hash::FxHashMap;

use crate::catalog::{Catalog, is_json};
use hylith_content::reading::AssetKind;

/// The folder below `Server` whose subfolders hold the spawn rules.
const SPAWN_FOLDER: &str = "NPC/Spawn/";

pub(crate) fn examine(catalog: &Catalog, findings: &mut Vec<Diagnostic>) {
    for pack in catalog.reported() {
        let manifest = pack.manifest();
        if ["Server", "Common", "Scripts"].iter().all(|folder| pack.files_in(folder).len() == 0)
            && manifest.main.is_none()
            && !manifest.is_stand_in
        {
            let finding = Diagnostic::warning("empty-pack", "the pack has no assets").in_file(pack.location());
            findings.push(finding.with_help("put them in the folders `Server` and `Common`, beside manifest.json"));
        }
        let mut by_folder: FxHashMap<String, Option<Diagnostic>> = FxHashMap::default();
        for file in pack.files_in("Server") {
            let finding = match AssetKind::of_path(file.path()) {
                Some(AssetKind::PREFAB) => None,
                Some(kind) if kind.folder.starts_with("HytaleGenerator/") && is_json(&file) => None,
                Some(_) if is_json(&file) => id_format(&file),
                Some(_) => extension(&file),
                None if is_json(&file) => {
                    let path = file.path().rsplit_once('/').map_or("", |(path, _)| path);
                    by_folder.entry(path.to_owned()).or_insert_with(|| folder(&file)).clone()
                }
                None => None,
            };
            findings.extend(finding.map(|finding| finding.in_file(file.location())));
        }
    }
}

/// Notes an id with a part that starts in lower case.
fn id_format(file: &PackFile) -> Option<Diagnostic> {
    let parts = || file.stem().split('_');
    // The game's own ids have this word.
    parts().any(|part| part.starts_with(char::is_lowercase) && part != "of").then(|| {
        let capitalised = |part: &str| {
            let mut chars = part.chars();
            chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect::<String>()
        };
        Diagnostic::note(
            "id-format",
            format!("vanilla warns that a part of the id `{}` starts in lower case", file.stem()),
        )
        .with_help(format!("rename the file to `{}.json`", parts().map(capitalised).collect::<Vec<_>>().join("_")))
    })
}

/// Warns of a file in an asset folder whose extension looks like a failed `.json`.
fn extension(file: &PackFile) -> Option<Diagnostic> {
    let name = file.path().rsplit('/').next()?;
    let (id, ending) = name.split_once('.').unwrap_or((name, ""));
    (ending.is_empty() || ending.to_ascii_lowercase().starts_with("js")).then(|| {
        Diagnostic::warning("stray-file", "the file is ignored, because its name does not end in `.json`")
            .with_help(format!("rename it to `{id}.json`, or move it out of the pack"))
    })
}

/// Warns of a JSON file in a folder that looks like a misspelt asset folder.
fn folder(file: &PackFile) -> Option<Diagnostic> {
    let (folder, _) = file.path().get("Server/".len()..)?.rsplit_once('/')?;
    let singular = |path: &str| {
        path.split('/').map(|part| part.to_ascii_lowercase().trim_end_matches('s').to_owned() + "/").collect::<String>()
    };
    let own = singular(folder);
    let is_meant = |kind: &&AssetKind| {
        let known = singular(kind.folder);
        own.starts_with(&known) || (known.starts_with("npc/spawn/") && format!("npc/{own}").starts_with(&known))
    };
    let help = match AssetKind::WITH_FILES.iter().find(is_meant) {
        Some(kind) => format!("did you mean `Server/{}`?", kind.folder),
        None if own.starts_with(&singular(SPAWN_FOLDER.trim_end_matches('/'))) => {
            let known: Vec<&str> =
                AssetKind::WITH_FILES.iter().filter_map(|kind| kind.folder.strip_prefix(SPAWN_FOLDER)).collect();
            format!("move it to one of these folders of `Server/NPC/Spawn`: {}", known.join(", "))
        }
        None => return None,
    };
    let message = format!("the file is ignored, because no server reads `Server/{folder}`");
    Some(Diagnostic::warning("stray-file", message).with_help(help))
}
