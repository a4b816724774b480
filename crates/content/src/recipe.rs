//! Recipes.

use hylith_packs::form::{Keys, raw_object};
use hylith_packs::{AssetType, Diagnostic, form::Form};
use hylith_protocol::packets::{self as p, BenchRequirement, UpdateType};
use hylith_protocol::{EncodeError, Frames};

use crate::ItemType;
use crate::interaction::NO_INDEX;
use crate::loader::Loader;
use crate::plain_keys::PlainKeys;
use crate::registry::{Registry, named};

/// The most inputs of one recipe, and the most outputs.
const MAX_MATERIALS: usize = 64;
/// The most items that one material counts.
const MAX_QUANTITY: i32 = 10_000;

/// A way to make items of others.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Recipe {
    /// The asset's id. An item's own recipe has `<item>_Recipe_Generated_0`.
    pub name: String,
    /// What one unit takes.
    pub inputs: Vec<Ingredient>,
    /// What one unit gives.
    pub outputs: Vec<Product>,
    /// The output that it is shown as, and known by.
    pub primary_output: Product,
    /// The benches at which it can be made. One must match.
    pub benches: Vec<BenchRequirement>,
    /// The seconds that one unit takes.
    pub seconds: f32,
    /// Whether a player must have learnt it.
    pub needs_knowledge: bool,
    /// The level that the world's memories must have reached.
    pub memories_level: i32,
}
named!(Recipe);

/// One of the things that a recipe or an upgrade takes.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Ingredient {
    /// Which items count.
    pub kind: IngredientKind,
    /// How much is needed, at least 1.
    pub quantity: i32,
}

/// Which items count as an [`Ingredient`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum IngredientKind {
    /// The item with this id.
    Item(String),
    /// Any item that has this entry in its `ResourceTypes`.
    Resource(String),
    /// Any item with this tag.
    Tag(String),
}

/// One of the things that a recipe gives.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Product {
    /// The item's id.
    pub item: String,
    /// How many, at least 1.
    pub quantity: i32,
    /// What is noted on the stack.
    pub metadata: Option<serde_json::Value>,
}

impl Ingredient {
    /// How many of `item` make up the whole quantity, or `None` if that item does not count.
    pub fn items_needed(&self, item: &ItemType) -> Option<i32> {
        let worth = self.kind.worth(item)?;
        Some((self.quantity + worth - 1) / worth)
    }

    pub(crate) fn list(keys: &mut Keys<'_>, key: &'static str) -> Option<Vec<Self>> {
        let mut entries = keys.objects(key);
        if entries.len() > MAX_MATERIALS {
            keys.at(key).report(Diagnostic::error("limit", format!("`{key}` has more than {MAX_MATERIALS} entries")));
            return None;
        }
        // All are read before any is missed, so that each mistake is reported.
        let ingredients: Vec<_> = entries.iter_mut().map(Self::decode).collect();
        ingredients.into_iter().collect()
    }

    fn decode(keys: &mut Keys<'_>) -> Option<Self> {
        let [item, resource, tag] = ["ItemId", "ResourceTypeId", "ItemTag"].map(|key| keys.text(key));
        let quantity = quantity(keys, "Quantity");
        let kind = if let Some(item) = item {
            IngredientKind::Item(item)
        } else if let Some(resource) = resource {
            IngredientKind::Resource(resource)
        } else if let Some(tag) = tag {
            IngredientKind::Tag(tag)
        } else {
            if ["ItemId", "ResourceTypeId", "ItemTag"].iter().all(|key| !keys.at(key).is_present()) {
                let finding =
                    Diagnostic::warning("missing-key", "this names no material, so the recipe cannot be made");
                keys.at("ItemId").report(finding.with_help("add `ItemId`, `ResourceTypeId` or `ItemTag`"));
            }
            return None;
        };
        Some(Self { kind, quantity })
    }

    fn packet(&self) -> p::MaterialQuantity {
        let mut material = p::MaterialQuantity { item_tag: NO_INDEX, quantity: self.quantity, ..Default::default() };
        match &self.kind {
            IngredientKind::Item(item) => material.item_id = Some(item.clone()),
            IngredientKind::Resource(resource) => material.resource_type_id = Some(resource.clone()),
            IngredientKind::Tag(_) => {}
        }
        material
    }
}

impl IngredientKind {
    /// How much of the quantity one `item` counts for, if it counts at all.
    pub fn worth(&self, item: &ItemType) -> Option<i32> {
        match self {
            Self::Item(id) => item.name.eq_ignore_ascii_case(id).then_some(1),
            Self::Resource(id) => item.resources.iter().find(|(own, _)| own == id).map(|&(_, worth)| worth),
            Self::Tag(tag) => item.tags.contains(tag).then_some(1),
        }
    }
}

impl Product {
    pub(crate) fn list(keys: &mut Keys<'_>, key: &'static str) -> Vec<Self> {
        keys.objects(key).iter_mut().take(MAX_MATERIALS).filter_map(Self::decode).collect()
    }

    fn decode(keys: &mut Keys<'_>) -> Option<Self> {
        let metadata = keys.given("Metadata").and_then(|metadata| raw_object().read(metadata));
        let quantity = quantity(keys, "Quantity");
        Some(Self { item: keys.text("ItemId")?, quantity, metadata })
    }

    fn packet(&self) -> p::MaterialQuantity {
        Ingredient { kind: IngredientKind::Item(self.item.clone()), quantity: self.quantity }.packet()
    }
}

impl Recipe {
    /// Reads an item's `Recipe`.
    pub(crate) fn of_item(item: &str, keys: &mut Keys<'_>) -> Option<Self> {
        let keys = &mut keys.object("Recipe")?;
        let primary = Product { item: item.to_owned(), quantity: quantity(keys, "OutputQuantity"), metadata: None };
        Self::decode(format!("{item}_Recipe_Generated_0"), keys, Some(primary))
    }

    /// A recipe without inputs is refused, since it would make items of nothing.
    fn decode(name: String, keys: &mut Keys<'_>, primary: Option<Product>) -> Option<Self> {
        keys.field().is_a("recipe");
        let (inputs, mut outputs) = (Ingredient::list(keys, "Input"), Product::list(keys, "Output"));
        let written_primary = keys.object("PrimaryOutput").and_then(|mut keys| Product::decode(&mut keys));
        let requirement = |keys: &mut Keys<'_>| BenchRequirement {
            r#type: keys.member("Type").unwrap_or_default(),
            id: keys.text("Id").unwrap_or_default(),
            categories: Some(keys.texts("Categories")),
            required_tier_level: keys.whole("RequiredTierLevel", 0),
            required_augment_tags: Some(keys.texts("RequiredAugmentTags")),
        };
        let benches = keys.objects("BenchRequirement").iter_mut().map(requirement).collect();
        let (seconds, needs_knowledge) = (keys.seconds("TimeSeconds"), keys.flag("KnowledgeRequired", false));
        let memories_level = keys.whole("RequiredMemoriesLevel", 1);

        let inputs = inputs?;
        if inputs.is_empty() {
            // The game's own items have an empty list where they cannot be made, and mods ship `{}` as a draft.
            if keys.field().value().and_then(|recipe| recipe.as_object()).is_some_and(<[_]>::is_empty) {
                let finding = Diagnostic::warning("missing-key", "the recipe is empty, so nothing can be made by it");
                keys.field().report(finding.with_help("add `Input` and `Output`, or remove it"));
            } else if !keys.at("Input").is_present() {
                keys.report_missing("Input", "list what the recipe takes");
            }
            return None;
        }
        let Some(primary_output) = primary.or(written_primary).or_else(|| outputs.first().cloned()) else {
            keys.report_missing("Output", "list what the recipe gives");
            return None;
        };
        if outputs.is_empty() {
            outputs.push(primary_output.clone());
        }
        Some(Self { name, inputs, outputs, primary_output, benches, seconds, needs_knowledge, memories_level })
    }

    /// Its form for clients.
    pub fn packet(&self) -> p::CraftingRecipe {
        p::CraftingRecipe {
            id: Some(self.name.clone()),
            inputs: Some(self.inputs.iter().map(Ingredient::packet).collect()),
            outputs: Some(self.outputs.iter().map(Product::packet).collect()),
            primary_output: Some(self.primary_output.packet()),
            bench_requirement: Some(self.benches.clone()),
            knowledge_required: self.needs_knowledge,
            time_seconds: self.seconds,
            required_memories_level: self.memories_level,
        }
    }

    /// Whether every item that it names exists. Any other recipe cannot be made, and clients are not told of it.
    pub(crate) fn is_complete(&self, items: &Registry<ItemType>) -> bool {
        let inputs = self.inputs.iter().filter_map(|input| match &input.kind {
            IngredientKind::Item(item) => Some(item),
            _ => None,
        });
        let outputs = self.outputs.iter().chain([&self.primary_output]).map(|output| &output.item);
        inputs.chain(outputs).all(|item| items.index(item).is_some())
    }
}

/// The recipes in files of their own, and then those of the items, as far as they are complete.
pub(crate) fn load(loader: &mut Loader<'_>, of_items: Vec<Recipe>, items: &Registry<ItemType>) -> Registry<Recipe> {
    let kind = AssetType::new("recipe", "Item/Recipes").checked_without_parent();
    let own = loader.all(&kind, |id, keys| Some(keys.forgiving(|keys| Recipe::decode(id.to_owned(), keys, None))));
    Registry::new([], own.into_iter().flatten().chain(of_items).filter(|recipe| recipe.is_complete(items)))
}

/// The registries of the recipes, and of the resource types that items and recipes name.
pub(crate) fn encode(recipes: &Registry<Recipe>, items: &Registry<ItemType>) -> Result<Frames, EncodeError> {
    let mut resources: Vec<&String> =
        items.entries().iter().flat_map(|item| &item.resources).map(|(id, _)| id).collect();
    for input in recipes.entries().iter().flat_map(|recipe| &recipe.inputs) {
        if let IngredientKind::Resource(id) = &input.kind {
            resources.push(id);
        }
    }
    resources.sort_unstable();
    resources.dedup();
    let resource = |id: &String| (id.clone(), p::ResourceType { id: Some(id.clone()), icon: None });
    let (r#type, resource_types) = (UpdateType::Init, Some(resources.into_iter().map(resource).collect()));
    let recipes = Some(recipes.entries().iter().map(|recipe| (recipe.name.clone(), recipe.packet())).collect());
    Ok(Frames::concat([
        Frames::of(&p::UpdateResourceTypes { r#type, resource_types })?,
        Frames::of(&p::UpdateRecipes { r#type, recipes, removed_recipes: None })?,
    ]))
}

fn quantity(keys: &mut Keys<'_>, key: &'static str) -> i32 {
    keys.count(key, 1, 1, MAX_QUANTITY)
}
