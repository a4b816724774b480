//! The blocks at which items are made.

use hylith_packs::form::Keys;
use hylith_protocol::packets::BenchType;

use crate::plain_keys::PlainKeys;
use crate::{Ingredient, Product};

/// The most slots of one kind that a bench has.
const MAX_SLOTS: usize = 64;

/// A block's `Bench`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Bench {
    /// Which of the four kinds it is.
    pub kind: BenchType,
    /// The id that recipes name.
    pub id: String,
    /// Its tiers, from tier 1. A bench without any has only the plain tier 1.
    pub tiers: Vec<BenchTier>,
    /// The groups in which its recipes are shown, in order.
    pub categories: Vec<BenchCategory>,
    /// The categories whose options a structural bench lists first.
    pub header_categories: Vec<String>,
    /// Whether a structural bench turns its input into the other blocks of its group.
    pub allows_group_cycling: bool,
    /// Whether a structural bench always marks the usable items in the inventory.
    pub always_shows_hints: bool,
    /// How a processing bench works.
    pub processing: Processing,
    /// What it sounds like.
    pub sounds: BenchSounds,
}

/// One of a bench's `TierLevels`.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct BenchTier {
    /// The share, from 0 to 1, that it takes off a recipe's time.
    pub time_reduction: f32,
    /// How many more input slots it has than the bench itself.
    pub extra_inputs: u16,
    /// The same for output slots.
    pub extra_outputs: u16,
    /// What leaving this tier for the next takes, and how many seconds, if there is a next.
    pub upgrade: Option<(Vec<Ingredient>, f32)>,
}

/// One of a bench's `Categories`, or one of a diagram bench's `ItemCategories`.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct BenchCategory {
    /// The id that recipes name.
    pub id: String,
    /// The translation key of its name.
    pub name: Option<String>,
    /// The path of its icon.
    pub icon: Option<String>,
    /// The path of an item category's picture.
    pub diagram: Option<String>,
    /// The input slots of an item category, beside the main one.
    pub slots: u16,
    /// Whether an item category has one more.
    pub has_special_slot: bool,
    /// The item categories within it.
    pub children: Vec<BenchCategory>,
}

/// The keys of a processing bench.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Processing {
    /// Its input slots.
    pub inputs: Vec<BenchSlot>,
    /// Its fuel slots. Without any, it needs no fuel.
    pub fuel: Vec<BenchSlot>,
    /// How many output slots it has.
    pub output_slots: u16,
    /// Whether it burns on without a recipe.
    pub burns_idle: bool,
    /// What it gives for every `fuel_per_extra` items of fuel.
    pub extra_outputs: Vec<Product>,
    /// See `extra_outputs`. At least 1.
    pub fuel_per_extra: i32,
    /// The fuel items that do not count towards that.
    pub ignored_fuel: Vec<String>,
    /// The most seconds of fuel that it stores, if there is a limit.
    pub max_fuel: Option<f32>,
    /// The item that it drops for each stored second when it is broken.
    pub fuel_drop_item: Option<String>,
}

/// An input or fuel slot of a processing bench.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct BenchSlot {
    /// The path of its icon.
    pub icon: Option<String>,
    /// The resource type that it takes, if it takes only one.
    pub resource: Option<String>,
    /// Whether it takes only what the bench has a recipe for.
    pub takes_only_ingredients: bool,
}

/// The ids of a bench's sound events.
#[derive(Debug, Clone, Default, PartialEq)]
#[allow(missing_docs, reason = "each is named after the moment at which it plays")]
#[non_exhaustive]
pub struct BenchSounds {
    pub open: Option<String>,
    pub close: Option<String>,
    pub completed: Option<String>,
    pub failed: Option<String>,
    pub end: Option<String>,
    pub upgrade: Option<String>,
    pub upgrade_completed: Option<String>,
}

impl Bench {
    /// The tier with a level, which counts from 1.
    pub fn tier(&self, level: i32) -> Option<&BenchTier> {
        self.tiers.get(usize::try_from(level).ok()?.checked_sub(1)?)
    }

    pub(super) fn decode(keys: &mut Keys<'_>) -> Self {
        let tier = |keys: &mut Keys<'_>| BenchTier {
            time_reduction: keys.float("CraftingTimeReductionModifier", 0.0).clamp(0.0, 1.0),
            extra_inputs: slot_count(keys, "ExtraInputSlot", 0),
            extra_outputs: slot_count(keys, "ExtraOutputSlot", 0),
            upgrade: keys.object("UpgradeRequirement").and_then(|mut keys| {
                let seconds = keys.seconds("TimeSeconds");
                Some((Ingredient::list(&mut keys, "Material")?, seconds))
            }),
        };
        let mut categories = Vec::new();
        for field in keys.items("Categories") {
            field.describe(|| serde_json::json!({"type": ["object", "string"]}));
            // A structural bench lists only the ids.
            categories.push(match field.value().and_then(|value| value.as_str()) {
                Some(id) => BenchCategory { id: id.to_owned(), ..BenchCategory::default() },
                None => {
                    let keys = &mut Keys::open(field);
                    let children = keys.objects("ItemCategories").iter_mut().map(BenchCategory::decode).collect();
                    BenchCategory { children, ..BenchCategory::decode(keys) }
                }
            });
        }
        Self {
            kind: keys.member("Type").unwrap_or_default(),
            id: keys.text("Id").unwrap_or_default(),
            tiers: keys.objects("TierLevels").iter_mut().map(tier).collect(),
            categories,
            header_categories: keys.texts("HeaderCategories"),
            allows_group_cycling: keys.flag("AllowBlockGroupCycling", false),
            always_shows_hints: keys.flag("AlwaysShowInventoryHints", false),
            processing: Processing::decode(keys),
            sounds: BenchSounds {
                open: keys.text("LocalOpenSoundEventId"),
                close: keys.text("LocalCloseSoundEventId"),
                completed: keys.text("CompletedSoundEventId"),
                failed: keys.text("FailedSoundEventId"),
                end: keys.text("EndSoundEventId"),
                upgrade: keys.text("BenchUpgradeSoundEventId"),
                upgrade_completed: keys.text("BenchUpgradeCompletedSoundEventId"),
            },
        }
    }
}

impl BenchCategory {
    fn decode(keys: &mut Keys<'_>) -> Self {
        Self {
            id: keys.text("Id").unwrap_or_default(),
            name: keys.text("Name"),
            icon: keys.text("Icon"),
            diagram: keys.text("Diagram"),
            slots: slot_count(keys, "Slots", 0),
            has_special_slot: keys.flag("SpecialSlot", false),
            children: Vec::new(),
        }
    }
}

impl Processing {
    fn decode(keys: &mut Keys<'_>) -> Self {
        let slot = |keys: &mut Keys<'_>| BenchSlot {
            icon: keys.text("Icon"),
            resource: keys.text("ResourceTypeId"),
            takes_only_ingredients: keys.flag("FilterValidIngredients", false),
        };
        let extra = &mut Keys::open(keys.at("ExtraOutput"));
        Self {
            inputs: keys.objects("Input").iter_mut().take(MAX_SLOTS).map(slot).collect(),
            fuel: keys.objects("Fuel").iter_mut().take(MAX_SLOTS).map(slot).collect(),
            output_slots: slot_count(keys, "OutputSlotsCount", 1),
            burns_idle: keys.flag("AllowNoInputProcessing", false),
            extra_outputs: Product::list(extra, "Outputs"),
            fuel_per_extra: extra.whole("PerFuelItemsConsumed", 1).max(1),
            ignored_fuel: extra
                .objects("IgnoredFuelSources")
                .iter_mut()
                .filter_map(|fuel| fuel.text("ItemId"))
                .collect(),
            max_fuel: keys.optional_number("MaxFuel").filter(|&seconds| seconds > 0.0).map(|seconds| seconds as f32),
            fuel_drop_item: keys.text("FuelDropItemId"),
        }
    }
}

fn slot_count(keys: &mut Keys<'_>, key: &'static str, default: i32) -> u16 {
    keys.count(key, default, 0, MAX_SLOTS as i32) as u16
}
