//! How crops grow, and how soil ages. All times are game seconds.

use hylith_packs::form::Keys;
use hylith_packs::{Diagnostic, Field};

use crate::plain_keys::PlainKeys;

/// The most stages in one set.
const MAX_STAGES: usize = 256;

/// A block's `Farming`.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Farming {
    /// The sets of stages, by name.
    pub stage_sets: Vec<(String, Vec<Stage>)>,
    /// The set that a new plant grows through.
    pub starting_set: String,
    /// The set that it grows through after a harvest. Without one, a harvest removes it.
    pub set_after_harvest: Option<String>,
    /// What speeds its growth.
    pub modifiers: Vec<ModifierLink>,
    /// What soil turns into without a crop, and the least and the most time until then.
    pub soil_decay: Option<(String, [f64; 2])>,
}

/// One stage of a plant's growth.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Stage {
    /// What happens when the plant reaches it.
    pub change: StageKind,
    /// The least and the most time that it lasts. The final stage has none.
    pub duration: Option<[f64; 2]>,
    /// The sound that plays when the plant reaches it.
    pub sound: Option<String>,
}

/// The `Type` of a [`Stage`], with its keys.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum StageKind {
    /// The block takes this state.
    State(String),
    /// The block becomes this one.
    Block(String),
    /// A prefab is put round the plant.
    Prefab {
        /// Paths below `Server/Prefabs`, each with its weight.
        prefabs: Vec<(String, f64)>,
        /// The tags of the solid blocks that it may replace.
        replaces_tags: Vec<String>,
    },
    /// The plant seeds the ground near it.
    Spread(Spread),
    /// A type that Hylith does not know, which changes nothing.
    Unknown,
}

/// The keys of a stage that spreads.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Spread {
    /// The least and the most new plants.
    pub count: [f64; 2],
    /// The percentage by which a new plant is less likely to spread than its parent.
    pub decay_percent: f64,
    /// The blocks that it plants, each with its weight.
    pub blocks: Vec<(String, f64)>,
    /// How far sideways they are planted at most.
    pub reach: i32,
}

/// One of a plant's `ActiveGrowthModifiers`.
#[derive(Debug, Clone, PartialEq)]
pub enum ModifierLink {
    /// The id of an asset in `Farming/Modifiers`.
    Named(String),
    /// One that is written in its place.
    Inline(GrowthModifier),
}

/// Something that speeds growth while it holds.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct GrowthModifier {
    /// The factor on the speed.
    pub factor: f64,
    /// When it applies.
    pub condition: GrowthCondition,
}

/// The `Type` of a [`GrowthModifier`], with its keys.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum GrowthCondition {
    /// The soil is fertilised.
    Fertilizer,
    /// The soil is watered, lies beside one of the fluids, or is open to one of the weathers.
    Water {
        /// The fluids' ids.
        fluids: Vec<String>,
        /// The weathers' ids.
        weathers: Vec<String>,
    },
    /// The light is right.
    Light {
        /// The ranges for red, green and blue light.
        artificial: Option<[[f64; 2]; 3]>,
        /// The range for sky light times the sun's strength.
        sunlight: Option<[f64; 2]>,
        /// Whether both must hold, instead of either.
        needs_both: bool,
    },
    /// A type that Hylith does not know, which never holds.
    Unknown,
}

impl Farming {
    /// The stages of the set with a name.
    pub fn stages(&self, set: &str) -> Option<&[Stage]> {
        self.stage_sets.iter().find(|(name, _)| name == set).map(|(_, stages)| &stages[..])
    }

    pub(super) fn decode(keys: &mut Keys<'_>) -> Self {
        let mut stage_sets = Vec::new();
        for (name, list) in keys.members("Stages") {
            let stages = list.items().take(MAX_STAGES).map(|stage| Stage::decode(&mut Keys::open(stage)));
            stage_sets.push((name.to_owned(), stages.collect()));
        }
        let mut modifiers = Vec::new();
        for field in keys.items("ActiveGrowthModifiers") {
            field.links_to("growth modifier");
            modifiers.push(match field.value().and_then(|value| value.as_str()) {
                Some(id) => ModifierLink::Named(id.to_owned()),
                None => ModifierLink::Inline(GrowthModifier::decode(&mut Keys::open(field))),
            });
        }
        let soil = keys.object("SoilConfig");
        for key in ["StartingStageSet", "StageSetAfterHarvest"] {
            check_set_name(keys.at(key), &stage_sets);
        }
        Self {
            stage_sets,
            starting_set: keys.text("StartingStageSet").unwrap_or_else(|| "Default".to_owned()),
            set_after_harvest: keys.text("StageSetAfterHarvest"),
            modifiers,
            soil_decay: soil.and_then(|mut soil| soil.text("TargetBlock").zip(soil.range("Lifetime"))),
        }
    }
}

impl Stage {
    fn decode(keys: &mut Keys<'_>) -> Self {
        let change = match known_type(keys, &["BlockState", "BlockType", "Prefab", "Spread"]) {
            Some("BlockState") => StageKind::State(keys.text("State").unwrap_or_default()),
            Some("BlockType") => StageKind::Block(keys.text("Block").unwrap_or_default()),
            Some("Prefab") => StageKind::Prefab {
                prefabs: weighted(keys, "Prefabs", "Path"),
                replaces_tags: keys.texts("ReplaceMaskTags"),
            },
            Some("Spread") => {
                let behaviour = keys.objects("GrowthBehaviours").into_iter().next();
                let behaviour = &mut behaviour.unwrap_or_else(|| Keys::open(keys.at("GrowthBehaviour")));
                StageKind::Spread(Spread {
                    count: keys.range("Executions").unwrap_or([1.0; 2]).map(|count| count.clamp(0.0, 16.0)),
                    decay_percent: keys.range("SpreadDecayPercent").map_or(100.0, |[least, _]| least),
                    blocks: weighted(behaviour, "GrowthBlockTypes", "BlockType"),
                    reach: behaviour.range("Horizontal").map_or(1, |[_, most]| most.clamp(1.0, 16.0) as i32),
                })
            }
            _ => StageKind::Unknown,
        };
        let duration = keys.range("Duration").map(|ends| ends.map(|seconds| seconds.max(0.0)));
        Self { change, duration, sound: keys.text("SoundEventId") }
    }
}

impl GrowthModifier {
    pub(super) fn decode(keys: &mut Keys<'_>) -> Self {
        let condition = match known_type(keys, &["Fertilizer", "Water", "LightLevel"]) {
            Some("Fertilizer") => GrowthCondition::Fertilizer,
            Some("Water") => GrowthCondition::Water { fluids: keys.texts("Fluids"), weathers: keys.texts("Weathers") },
            Some("LightLevel") => GrowthCondition::Light {
                artificial: keys
                    .object("ArtificialLight")
                    .map(|mut light| ["Red", "Green", "Blue"].map(|color| light.range(color).unwrap_or([0.0, 127.0]))),
                sunlight: keys.range("Sunlight"),
                needs_both: keys.flag("RequireBoth", false),
            },
            _ => GrowthCondition::Unknown,
        };
        Self { factor: keys.number("Modifier", 1.0).max(0.0), condition }
    }
}

/// A list of objects that each have a name under `name_key`, and a `Weight`.
pub(crate) fn weighted(keys: &mut Keys<'_>, key: &'static str, name_key: &'static str) -> Vec<(String, f64)> {
    let entry = |keys: &mut Keys<'_>| {
        let weight = keys.number("Weight", 1.0).max(0.0);
        Some((keys.text(name_key)?, weight))
    };
    keys.objects(key).iter_mut().filter_map(entry).collect()
}

/// An object's `Type`, if it is one of `known`. Any other does nothing in Hylith, and only a checker reports it.
fn known_type(keys: &mut Keys<'_>, known: &[&'static str]) -> Option<&'static str> {
    let field = keys.at("Type");
    if field.is_checked() {
        let options: Vec<_> = known.iter().map(|&name| (name, ())).collect();
        field.forgiving().required().type_choice(&options);
    }
    let found = field.str().and_then(|written| known.iter().copied().find(|name| *name == written));
    if found.is_none() {
        keys.field().has_other_keys();
    }
    found
}

/// Tells a checker of a name that is none of the plant's sets of stages.
fn check_set_name(field: Field<'_>, sets: &[(String, Vec<Stage>)]) {
    let names = || sets.iter().map(|(name, _)| name.as_str());
    if let Some(name) = field.value().and_then(|value| value.as_str())
        && field.is_checked()
        && !sets.is_empty()
        && !names().any(|known| known == name)
    {
        let finding = Diagnostic::warning("unknown-value", format!("`Stages` has no set `{name}`"));
        field.report(finding.with_help("name one of the keys of `Stages`").with_suggestion(name, names()));
    }
}
