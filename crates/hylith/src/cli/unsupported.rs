//! The features that packs have assets for, and that Hylith does not run.

use std::collections::BTreeSet;

use hylith_content::Content;
use hylith_packs::{Diagnostic, Pack};

/// How many packs a finding names.
const MAX_NAMED_PACKS: usize = 5;
/// How many types of interaction a finding names.
const MAX_NAMED_TYPES: usize = 20;

struct Feature {
    code: &'static str,
    effect: &'static str,
    /// Any file in this folder belongs to it.
    folder: &'static str,
}

const FEATURES: [Feature; 3] = [
    Feature { code: "inert-shops", effect: "shops do not open here", folder: "Server/BarterShops" },
    Feature { code: "inert-objectives", effect: "objectives are not run here", folder: "Server/Objective" },
    Feature { code: "inert-instances", effect: "portals to instances do not open here", folder: "Server/Instances" },
];

/// A finding for each such feature that the base game or a mod has files for.
pub(crate) fn features(content: &Content) -> Vec<Diagnostic> {
    let packs: Vec<&Pack> = content.packs().base_game().into_iter().chain(content.packs().mods()).collect();
    let finding = |feature: &Feature| {
        let ids: Vec<_> =
            packs.iter().filter(|pack| pack.files_in(feature.folder).len() > 0).map(|pack| pack.id()).collect();
        let message = format!("{} (in {})", feature.effect, some_of(&ids, MAX_NAMED_PACKS));
        (!ids.is_empty()).then(|| Diagnostic::warning(feature.code, message))
    };
    FEATURES.iter().filter_map(finding).chain(unhandled_interactions(content)).collect()
}

/// The types of interaction that are used, and that none of Hylith's plugins runs.
fn unhandled_interactions(content: &Content) -> Option<Diagnostic> {
    let handlers =
        [hylith_interactions::TYPES, hylith_crafting::TYPES, hylith_farming::TYPES, hylith_npc::TYPES].concat();
    let used = content.interactions().roots().iter().flat_map(|root| &root.handled_types).map(String::as_str);
    let unhandled: BTreeSet<_> = used.filter(|name| handlers.iter().all(|(own, _)| own != name)).collect();
    let named = some_of(&Vec::from_iter(unhandled), MAX_NAMED_TYPES);
    let message = format!("interactions of these types fail here, and use up nothing: {named}");
    (!named.is_empty()).then(|| Diagnostic::warning("inert-interactions", message))
}

/// The first of some names, and how many more there are.
fn some_of(names: &[&str], most: usize) -> String {
    match names.split_at_checked(most) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
