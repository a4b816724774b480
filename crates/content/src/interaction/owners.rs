//! Links the items, blocks, fluids, stats and projectiles to their roots, and so finds every inline asset.

use hylith_packs::form::Keys;
use hylith_packs::{AssetType, Diagnostics, Field, Value};
use hylith_protocol::packets::{BenchType, InteractionType};
use rustc_hash::FxHashMap;

use super::linker::{Linker, Owner, Referred};
use super::{Interactions, NO_INDEX, Roots, compile, npc_roots, projectile};
use crate::loader::Loader;
use crate::plain_keys::{PlainKeys, WireEnum};
use crate::registry::Registry;
use crate::setup::{CommonFiles, TagNumbers};
use crate::{BlockType, EffectType, FluidType, ItemType, StatType};

/// The registries whose entries have roots, or that interactions refer to.
type Tables<'a> = (
    &'a mut Registry<ItemType>,
    &'a mut Registry<BlockType>,
    &'a mut Registry<FluidType>,
    &'a mut Registry<StatType>,
    &'a mut Registry<(EffectType, hylith_protocol::packets::EntityEffect)>,
);

/// Loads all interactions, and fills in the roots of their owners. With `earlier`, each id keeps its index.
pub(crate) fn load(
    loader: &mut Loader<'_>,
    (items, blocks, fluids, stats, effects): Tables<'_>,
    (tags, files): (&mut TagNumbers, &CommonFiles),
    earlier: Option<&Interactions>,
) -> Interactions {
    let mut linker = Linker::new(loader, Referred { blocks, stats, effects, tags, files }, earlier);
    let sets = unarmed_sets(loader, &mut linker);
    let mut unarmed = sets.get("empty").cloned().unwrap_or_default();
    unarmed.fill_from(&Roots::from_iter([(InteractionType::SwapFrom, linker.built_in_root("*Default_Swap"))]));
    let projectile_configs = projectile::load_configs(loader, &mut linker);

    let diagnostics = &mut loader.diagnostics;
    let inline_roots = npc_roots::link(loader.packs, &mut linker, diagnostics);
    for item in items.entries_mut() {
        link_item(item, &sets, &mut linker, diagnostics);
        item.interactions.fill_from(&unarmed);
    }
    for fluid in fluids.entries_mut() {
        fluid.interactions = link(&fluid.name, &fluid.interactions, &mut linker, diagnostics);
    }
    // The linker reads these two registries, so they are written only when it has finished.
    let of_blocks: Vec<_> = blocks.entries().iter().map(|block| link_block(block, &mut linker, diagnostics)).collect();
    let of_stats: Vec<_> = stats.entries().iter().map(|stat| link_stat(stat, &mut linker, diagnostics)).collect();
    let (interactions, mut roots) = linker.finish(diagnostics);
    for (block, roots) in blocks.entries_mut().iter_mut().zip(of_blocks) {
        block.interactions = roots;
    }
    for (stat, [at_min, at_max]) in stats.entries_mut().iter_mut().zip(of_stats) {
        (stat.at_min.interactions, stat.at_max.interactions) = (at_min, at_max);
    }

    compile::compile_all(&interactions, &mut roots, diagnostics);
    let root_indexes = (0..).zip(&roots).map(|(index, root)| (root.id.to_lowercase(), index)).collect();
    let legacy_projectiles = projectile::load_legacy(loader);
    Interactions { interactions, roots, root_indexes, inline_roots, unarmed, projectile_configs, legacy_projectiles }
}

/// The roots in an object that has one for each type of chain.
pub(super) fn roots_by_type(
    linker: &mut Linker<'_>,
    owner: Owner<'_>,
    keys: &mut Keys<'_>,
    key: &'static str,
) -> Roots {
    let mut roots = Vec::new();
    for (name, link) in keys.members(key) {
        if let Some(kind) = InteractionType::of_key(link) {
            roots.push((kind, linker.root(owner, &format!("{key}_{name}"), link)));
        }
    }
    roots.into_iter().collect()
}

/// Runs `read` on an owner's JSON. A mistake costs only the value that it is in.
pub(super) fn with_keys<T: Default>(
    json: &Value,
    diagnostics: &mut Diagnostics,
    read: impl FnOnce(&mut Keys<'_>) -> T,
) -> T {
    json.read(diagnostics, |field: Field<'_>| Some(read(&mut Keys::open(field.forgiving())))).unwrap_or_default()
}

/// The sets of roots that items get by their `PlayerAnimationsId`, by id in lower case.
fn unarmed_sets(loader: &mut Loader<'_>, linker: &mut Linker<'_>) -> FxHashMap<String, Roots> {
    let mut sets = FxHashMap::default();
    for (id, json) in loader.all_json(&AssetType::new("unarmed interactions", "Item/Unarmed/Interactions")) {
        sets.insert(id.to_lowercase(), link(&id, &Roots::unlinked(Some(&json)), linker, &mut loader.diagnostics));
    }
    sets
}

fn link(id: &str, unlinked: &Roots, linker: &mut Linker<'_>, diagnostics: &mut Diagnostics) -> Roots {
    let Some(json) = &unlinked.source else { return Roots::default() };
    with_keys(json, diagnostics, |keys| roots_by_type(linker, Owner { id, json }, keys, "Interactions"))
}

fn link_item(item: &mut ItemType, sets: &FxHashMap<String, Roots>, linker: &mut Linker<'_>, found: &mut Diagnostics) {
    let Some(json) = item.interactions.source.take() else { return };
    let owner = Owner { id: &item.name, json: &json };
    (item.interactions, item.interaction_vars) = with_keys(&json, found, |keys| {
        let mut vars = Vec::new();
        for (name, link) in keys.members("InteractionVars") {
            vars.push((name.to_owned(), linker.root(owner, &format!("InteractionVars_{name}"), link)));
        }
        vars.retain(|&(_, root)| root != NO_INDEX);
        (roots_by_type(linker, owner, keys, "Interactions"), vars)
    });
    // Animations that are written inline have an id of their own, which names no set.
    let set = match json.get("PlayerAnimationsId") {
        Some(animations) => animations.as_str(),
        None if item.block.is_some() => Some("Block"),
        None => None,
    };
    if let Some(set) = set.and_then(|id| sets.get(&id.to_lowercase())) {
        item.interactions.fill_from(set);
    }
}

fn link_block(block: &BlockType, linker: &mut Linker<'_>, diagnostics: &mut Diagnostics) -> Roots {
    let mut roots = link(&block.name, &block.interactions, linker, diagnostics);
    let default_use = match block.rules.bench.as_ref().map(|bench| bench.kind) {
        Some(BenchType::Crafting | BenchType::Processing) => "*Simple_Crafting_Default",
        Some(BenchType::DiagramCrafting) => "*Diagram_Crafting_Default",
        Some(BenchType::StructuralCrafting) => "*Structural_Crafting_Default",
        None => return roots,
    };
    roots.fill_from(&Roots::from_iter([(InteractionType::Use, linker.built_in_root(default_use))]));
    roots
}

/// The roots for a stat's minimum and maximum.
fn link_stat(stat: &StatType, linker: &mut Linker<'_>, diagnostics: &mut Diagnostics) -> [Roots; 2] {
    let Some(json) = &stat.at_min.interactions.source else { return Default::default() };
    with_keys(json, diagnostics, |keys| {
        ["MinValueEffects", "MaxValueEffects"].map(|key| {
            let link = keys.object(key).and_then(|mut effects| effects.given("Interactions"));
            let owner = Owner { id: &stat.name, json };
            let root = link.map(|link| linker.root(owner, &format!("{key}_Interactions"), link));
            root.map(|root| (InteractionType::EntityStatEffect, root)).into_iter().collect()
        })
    })
}
