//! The names that exist without a file, or without the base game being loaded.

use hylith_content::reading::AssetKind;

/// By kind, the assets that the game has without a file.
const BUILT_IN: [(&str, &str); 11] = [
    ("bench category", "Tools"),
    ("bench", "Fieldcraft"),
    ("block", "Empty Unknown Debug_Cube Debug_Model Editor_Empty Editor_Anchor"),
    ("item", "Empty Unknown"),
    ("hitbox", "Full"),
    ("fluid", "Empty Unknown"),
    ("environment", "Unknown"),
    ("weather", "Unknown"),
    ("stat", "Unknown"),
    ("sound event", "EMPTY"),
    ("item quality", "Default"),
];

/// By kind, basic assets that both the base game and Hylith's starter pack have.
const BASIC: [(&str, &str); 11] = [
    ("block", "Rock_Stone Rock_Stone_Cobble Rock_Bedrock Soil_Dirt Soil_Grass Soil_Gravel Soil_Sand Wood_Oak_Trunk"),
    ("item", "Ingredient_Bar_Iron Ingredient_Hide_Light Ingredient_Stick"),
    ("block set", "Grass Rock Sand Soil"),
    ("fluid", "Lava Lava_Source Water Water_Source"),
    ("environment", "Env_Zone1_Forests Env_Zone1_Plains"),
    ("stat", "Health Mana Oxygen Stamina"),
    ("damage cause", "Physical Projectile"),
    ("drop list", "Empty"),
    ("gather type", "Rocks Soils Woods"),
    ("bench", "Workbench"),
    ("response curve", "Linear"),
];

/// Whether the game has an asset without a file. A name that starts with `*` is one that it makes up, for an inline
/// asset or a built-in one.
pub(crate) fn is_built_in(kind: AssetKind, name: &str) -> bool {
    (name.starts_with('*') && !name.contains("_State_")) || is_listed(&BUILT_IN, kind.name, name)
}

/// Whether every base game has an asset, so that a mod may name it although none is loaded.
pub(crate) fn is_basic(kind: AssetKind, name: &str) -> bool {
    // Each of these blocks has an item of its name.
    is_listed(&BASIC, kind.name, name) || (kind == AssetKind::ITEM && is_listed(&BASIC, AssetKind::BLOCK.name, name))
}

fn is_listed(list: &[(&str, &str)], kind: &str, name: &str) -> bool {
    list.iter().any(|&(own, names)| own == kind && names.split(' ').any(|known| known.eq_ignore_ascii_case(name)))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::Options;
    use crate::catalog::Catalog;

    fn assert_has_the_basic_assets(pack: &str) {
        let packs = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join(pack)];
        let catalog = Catalog::open(&Options { packs, ..Options::default() }).unwrap();
        for (kind, names) in BASIC {
            for name in names.split(' ') {
                assert_eq!(catalog.definitions(AssetKind::named(kind), name).len(), 1, "{kind} {name}");
            }
        }
    }

    #[test]
    fn the_starter_pack_has_the_basic_assets() {
        assert_has_the_basic_assets("../content/starter");
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn the_base_game_has_the_basic_assets() {
        assert_has_the_basic_assets("../../../shared/data/base-game");
    }
}
