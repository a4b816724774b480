//! The features that packs have assets for, and that Hylith does not run.

use hylith_packs::{Diagnostic, Pack, Packs};

/// How many packs a finding names.
const MAX_NAMED: usize = 5;

struct Feature {
    code: &'static str,
    effect: &'static str,
    /// Any file in these folders belongs to it.
    folders: &'static [&'static str],
    /// An item whose file has this key, given with its quotes, belongs to it too.
    item_key: Option<&'static str>,
}

const FEATURES: [Feature; 7] = [
    Feature {
        code: "inert-crafting",
        effect: "crafting does nothing here",
        folders: &["Server/Item/Recipes"],
        item_key: Some("\"Recipe\""),
    },
    Feature {
        code: "inert-crops",
        effect: "crops do not grow here",
        folders: &["Server/Farming"],
        item_key: Some("\"Farming\""),
    },
    Feature {
        code: "inert-npc-instructions",
        effect: "NPC instruction trees are not run here, so NPCs have only Hylith's own behaviour",
        folders: &["Server/NPC/Roles"],
        item_key: None,
    },
    Feature {
        code: "inert-projectiles",
        effect: "projectiles do not fly here",
        folders: &["Server/Projectiles", "Server/ProjectileConfigs"],
        item_key: None,
    },
    Feature { code: "inert-shops", effect: "shops do not open here", folders: &["Server/BarterShops"], item_key: None },
    Feature {
        code: "inert-objectives",
        effect: "objectives are not run here",
        folders: &["Server/Objective"],
        item_key: None,
    },
    Feature {
        code: "inert-instances",
        effect: "portals to instances do not open here",
        folders: &["Server/Instances"],
        item_key: None,
    },
];

/// A finding for each such feature that the base game or a mod has files for.
pub(crate) fn features(packs: &Packs) -> Vec<Diagnostic> {
    // The base game has the folders anyway, and reading its thousands of items again would slow the boot.
    let base = packs.base_game().map(|pack| (pack, Vec::new()));
    let packs: Vec<_> = base.into_iter().chain(packs.mods().iter().map(|pack| (pack, item_keys(pack)))).collect();
    let finding = |feature: &Feature| {
        let uses = |(pack, keys): &&(&Pack, Vec<&str>)| {
            feature.folders.iter().any(|folder| pack.files_in(folder).len() > 0)
                || feature.item_key.is_some_and(|key| keys.contains(&key))
        };
        let ids: Vec<_> = packs.iter().filter(uses).map(|(pack, _)| pack.id()).collect();
        if ids.is_empty() {
            return None;
        }
        let mut named = ids[..ids.len().min(MAX_NAMED)].join(", ");
        if ids.len() > MAX_NAMED {
            named += &format!(" and {} more", ids.len() - MAX_NAMED);
        }
        Some(Diagnostic::warning(feature.code, format!("{} (in {named})", feature.effect)))
    };
    FEATURES.iter().filter_map(finding).collect()
}

/// Those of the features' keys that occur in a pack's items.
fn item_keys(pack: &Pack) -> Vec<&'static str> {
    let (mut found, mut wanted) =
        (Vec::new(), FEATURES.iter().filter_map(|feature| feature.item_key).collect::<Vec<_>>());
    for file in pack.files_in("Server/Item/Items") {
        if let Some(source) = file.read_text(&mut Default::default()) {
            found.extend(wanted.extract_if(.., |key| source.text().contains(*key)));
        }
        if wanted.is_empty() {
            break;
        }
    }
    found
}
