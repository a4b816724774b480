//! The recipes, by the bench at which they are made.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::{Bench, Content, IngredientKind, Recipe};
use hylith_protocol::packets::{BenchRequirement, BenchType};
use hylith_server::Server;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

/// The id of the bench that recipes name for the pocket.
pub(crate) const POCKET: &str = "Fieldcraft";

/// The level of the world's memories, as windows show it.
pub(crate) fn memories_level(content: &Content, world: &World) -> i32 {
    content.gameplay(&world.resource::<hylith_world::WorldSettings>().gameplay).survival.memories_level()
}

/// The ids of some items.
pub(crate) type ItemSet = Arc<FxHashSet<String>>;

#[derive(Default)]
pub(crate) struct RecipeBook {
    /// By the bench's id, in the order of the recipes' ids.
    by_bench: FxHashMap<String, Vec<Arc<Recipe>>>,
    /// The items that count as some list of ingredients. Each is worked out when it is first needed.
    item_sets: Mutex<FxHashMap<Vec<IngredientKind>, ItemSet>>,
}

impl RecipeBook {
    pub(crate) fn of(content: &Content) -> Self {
        let mut recipes: Vec<_> = content.recipes().iter().cloned().map(Arc::new).collect();
        recipes.sort_by(|a, b| a.name.cmp(&b.name));
        let mut book = Self::default();
        for recipe in recipes {
            for bench in &recipe.benches {
                let list = book.by_bench.entry(bench.id.clone()).or_default();
                if list.last().is_none_or(|last| !Arc::ptr_eq(last, &recipe)) {
                    list.push(recipe.clone());
                }
            }
        }
        book
    }

    pub(crate) fn get(world: &World) -> Arc<Self> {
        world.resource::<Server>().shared().unwrap_or_default()
    }

    /// The recipes of a bench up to a tier, each with the requirement that the bench meets.
    pub(crate) fn at<'a>(
        &'a self,
        bench: &'a Bench,
        tier: i32,
    ) -> impl Iterator<Item = (&'a Arc<Recipe>, &'a BenchRequirement)> {
        let recipes = self.by_bench.get(&bench.id).into_iter().flatten();
        recipes.filter_map(move |recipe| Some((recipe, requirement(recipe, bench.kind, &bench.id, tier)?)))
    }

    /// The recipe with an id, if a bench has it at a tier.
    pub(crate) fn find(&self, bench: &Bench, tier: i32, id: &str) -> Option<&Arc<Recipe>> {
        let recipes = self.by_bench.get(&bench.id)?;
        let recipe = &recipes[recipes.binary_search_by(|recipe| recipe.name.as_str().cmp(id)).ok()?];
        requirement(recipe, bench.kind, &bench.id, tier).map(|_| recipe)
    }

    /// The items that some recipe of a bench takes, up to a tier.
    pub(crate) fn ingredients_at(&self, content: &Content, bench: &Bench, tier: i32) -> ItemSet {
        let inputs = self.at(bench, tier).flat_map(|(recipe, _)| &recipe.inputs);
        self.items_of(content, inputs.map(|input| input.kind.clone()).collect())
    }

    /// The items that count as any of some ingredients.
    pub(crate) fn items_of(&self, content: &Content, kinds: Vec<IngredientKind>) -> ItemSet {
        let mut item_sets = self.item_sets.lock();
        let set = item_sets.entry(kinds).or_insert_with_key(|kinds| {
            let kinds: FxHashSet<_> = kinds.iter().collect();
            let items = content.items().iter().filter(|item| kinds.iter().any(|kind| kind.worth(item).is_some()));
            Arc::new(items.map(|item| item.name.clone()).collect())
        });
        set.clone()
    }
}

/// The requirement of a recipe that a bench meets. No bench has the tags of an augment.
pub(crate) fn requirement<'a>(
    recipe: &'a Recipe,
    kind: BenchType,
    id: &str,
    tier: i32,
) -> Option<&'a BenchRequirement> {
    recipe.benches.iter().find(|own| {
        own.r#type == kind
            && own.id == id
            && own.required_tier_level <= tier
            && own.required_augment_tags.as_ref().is_none_or(Vec::is_empty)
    })
}
