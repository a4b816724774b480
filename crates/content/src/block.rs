//! Block types.

use std::sync::Arc;

use hylith_packs::form::{Form, Keys, any_list, choice, integer, raw_object, string, tags};
use hylith_packs::{AssetType, Diagnostic, Field, InheritanceBudget, Value};
use hylith_protocol::packets;
use hylith_voxel::{BlockId, Opacity};
use serde_json::json;

use crate::loader::{Loader, reference, variants};
use crate::plain_keys::PlainKeys;
use crate::registry::{Registry, named};
use crate::setup::CommonFiles;
use crate::{Aabb, BlockRules, Color, Hitbox, HitboxId, Light, Procedure, Roots, Support, block_appearance};

/// The most blocks that packs may define, states and overridden ones included.
const MAX_BLOCKS: usize = 200_000;
/// About how much memory an entry in a packet's list of states takes, besides its name.
const STATE_ENTRY_BYTES: u64 = 64;

/// The blocks that have no file, as their children inherit them.
const BUILT_IN: [(&str, &str); 4] = [
    ("Empty", r#"{"Material": "Empty", "Opacity": "Transparent", "DrawType": "Empty"}"#),
    ("Unknown", r#"{"Material": "Solid"}"#),
    ("Debug_Cube", r#"{"Material": "Solid"}"#),
    ("Debug_Model", r#"{"Material": "Solid", "Opacity": "Transparent", "DrawType": "Model"}"#),
];

/// What the server knows about a type of block.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct BlockType {
    /// The name under which it is saved.
    pub name: String,
    /// Whether it can be walked through.
    pub material: Material,
    /// How it lets light through.
    pub opacity: Opacity,
    /// How clients draw it.
    pub draw_type: DrawType,
    /// The light that it gives.
    pub light: Option<Light>,
    /// Its shape.
    pub hitbox: HitboxId,
    /// The box around its shape.
    pub bounds: Aabb,
    /// A free name by which block sets choose it.
    pub group: Option<String>,
    /// The damage that it does to what touches it.
    pub damage: i32,
    /// The rotations with which it can be placed.
    pub variant_rotation: VariantRotation,
    /// Its `ParticleColor`, which stands for it on a map.
    pub color: Option<Color>,
    /// Whether its top takes on the column's tint, as grass and leaves do.
    pub is_tinted: bool,
    /// Its own tags and its item's, sorted.
    pub tags: Vec<String>,
    /// Its item's categories.
    pub categories: Vec<String>,
    /// The blocks of its `State.Definitions`, by state. A block and its states share one list.
    pub states: Arc<[(String, BlockId)]>,
    /// What it does when its cell's ticking bit is set.
    pub tick_procedure: Option<Procedure>,
    /// What it does when a random tick hits it.
    pub random_tick_procedure: Option<Procedure>,
    /// What holds it in place.
    pub support: Support,
    /// The holder `{"Components": {...}}` with which its block entity starts, if it has one.
    pub block_entity: Option<serde_json::Value>,
    /// The root that each type of chain enters or starts at it.
    pub interactions: Roots,
    /// How it is gathered and used.
    pub rules: Arc<BlockRules>,
    /// Whether it stands in for a stored name that no pack defines.
    pub is_placeholder: bool,
}
named!(BlockType);

/// Whether a block is in the way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Material {
    /// It can be walked through.
    #[default]
    Empty,
    /// Its hitbox stops movement.
    Solid,
}

/// How clients draw a block.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DrawType {
    /// Not at all.
    Empty,
    /// As a marker for builders.
    GizmoCube,
    /// As a textured cube.
    #[default]
    Cube,
    /// As a model.
    Model,
    /// As a cube with a model on it.
    CubeWithModel,
}

/// The rotations with which a block can be placed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VariantRotation {
    /// Only without rotation.
    #[default]
    None,
    /// Along either horizontal axis.
    Wall,
    /// Upright or upside down.
    UpDown,
    /// Along any axis.
    Pipe,
    /// Along any axis, in either direction.
    DoublePipe,
    /// Facing any point of the compass.
    Nesw,
    /// Facing any point of the compass, upright or upside down.
    UpDownNesw,
    /// Any way.
    All,
}

impl BlockType {
    /// Whether the block has a tag such as `Soil` or `Type=Soil`.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }

    /// The name of the state that this block is, which is `default` for one that is no state.
    pub fn state_name(&self) -> &str {
        self.name.rsplit_once("_State_Definitions_").map_or("default", |(_, state)| state)
    }

    /// Whether the block stops movement.
    pub fn is_solid(&self) -> bool {
        self.material == Material::Solid
    }

    /// A plain, opaque cube.
    pub(crate) fn cube(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            material: Material::Solid,
            opacity: Opacity::Solid,
            draw_type: DrawType::Cube,
            light: None,
            hitbox: HitboxId::FULL,
            bounds: Aabb::UNIT,
            group: None,
            damage: 0,
            variant_rotation: VariantRotation::None,
            color: None,
            is_tinted: false,
            tags: Vec::new(),
            categories: Vec::new(),
            states: Arc::default(),
            tick_procedure: None,
            random_tick_procedure: None,
            support: Support::default(),
            block_entity: None,
            interactions: Roots::default(),
            rules: Arc::default(),
            is_placeholder: false,
        }
    }

    pub(crate) fn air(name: &str) -> Self {
        Self {
            material: Material::Empty,
            opacity: Opacity::Transparent,
            draw_type: DrawType::Empty,
            support: Support::NONE,
            ..Self::cube(name)
        }
    }
}

/// A block, and the fields of its packet that only clients use, if they are wanted.
type Entry = (BlockType, Option<Box<packets::BlockType>>);

/// Loads all blocks. Each file gives a *family*: a block, followed by one block for each of its states.
pub(crate) fn load(loader: &mut Loader<'_>, hitboxes: &Registry<Hitbox>, files: &CommonFiles) -> Registry<Entry> {
    let mut kind = AssetType::new("item or block", "Item/Items")
        .with_inline("BlockType", "Item/Block/Blocks")
        .merging(&["BlockType.Light"])
        .checked_without_parent();
    for (id, json) in BUILT_IN {
        kind = kind.with_built_in(id, json);
    }
    let budget = InheritanceBudget::default();
    let mut count = 0;
    let files = if loader.wants_appearances { Some(files) } else { None };
    let families = loader.all(&kind, |id, item| {
        let block = item.at("BlockType");
        let Some(json) = block.value() else { return Some(Vec::new()) };
        if json.as_str().is_some() {
            // The item places another item's block, and defines none.
            return Some(Vec::new());
        }
        let definitions = block.get("State").get("Definitions").entries();
        if count + 1 + definitions.len() > MAX_BLOCKS {
            let message = format!("there may be at most {MAX_BLOCKS} blocks, states included");
            block.report(Diagnostic::error("limit", message));
            return None;
        }
        if let Err(finding) = budget.spend(inherited_by_states(item.field(), json), "block states") {
            block.report(*finding);
            return None;
        }
        count += 1 + definitions.len();
        let mut family = vec![decode(id.to_owned(), id, item, block, hitboxes, files)];
        let mut states = Vec::new();
        for (state, definition) in definitions {
            if let Some(own) = definition.value().filter(|own| own.as_object().is_some()) {
                let json = kind.inherit(&["BlockType"], json, own);
                let name = format!("*{id}_State_Definitions_{state}");
                family.push(decode(name, id, item, definition.with_value(&json), hitboxes, files));
                states.push((state.to_owned(), BlockId::UNKNOWN));
            }
        }
        family[0].0.states = states.into();
        Some(family)
    });

    let fixed = [
        BlockType::air("Empty"),
        BlockType::cube("Unknown"),
        BlockType::cube("Debug_Cube"),
        BlockType { draw_type: DrawType::Model, opacity: Opacity::Transparent, ..BlockType::cube("Debug_Model") },
    ];
    let names = fixed.iter().chain(families.iter().flatten().map(|(block, _)| block));
    let indexes = Registry::new([], names.map(|block| BlockName { name: block.name.clone() }));
    let linked = families.into_iter().flat_map(|mut family| {
        let names = family.first_mut().map(|(block, _)| std::mem::take(&mut block.states)).unwrap_or_default();
        let ids = family.iter().skip(1).map(|(state, _)| indexes.index(&state.name).map_or(BlockId::UNKNOWN, BlockId));
        let states: Arc<[_]> = names.iter().map(|(name, _)| name.clone()).zip(ids).collect();
        family.into_iter().map(move |(block, appearance)| (BlockType { states: states.clone(), ..block }, appearance))
    });
    Registry::new(fixed.map(|block| (block, files.map(|_| block_appearance::plain().into()))), linked)
}

/// How many bytes the states of a block inherit from it and from its item, all together.
fn inherited_by_states(item: Field<'_>, block: &Value) -> u64 {
    let definitions = block.get("State").and_then(|state| state.get("Definitions"));
    let Some(states) = definitions.and_then(Value::as_object) else { return 0 };
    let mut each = 0;
    for (key, value) in block.as_object().unwrap_or_default() {
        if key.as_str() != Some("State") {
            each += key.decoded_size() + value.decoded_size();
        }
    }
    for key in ["Tags", "Categories"] {
        each += item.get(key).value().map_or(0, Value::decoded_size);
    }
    if states.len() <= block_appearance::MAX_REPEATED_STATES {
        let entry = |(name, _): &(Value, Value)| STATE_ENTRY_BYTES + name.as_str().map_or(0, str::len) as u64;
        each += states.iter().map(entry).sum::<u64>();
    }
    each * states.len() as u64
}

/// Maps the ids in each block's list of states, and drops the states for which `change` gives none. Consecutive blocks
/// with the same list share the new one, so a block with many states still stores the list only once.
pub(crate) fn remap_states<'a>(
    blocks: impl IntoIterator<Item = &'a mut BlockType>,
    change: impl Fn(BlockId) -> Option<BlockId>,
) {
    let (mut old, mut new): (Arc<[_]>, Arc<[_]>) = Default::default();
    for block in blocks {
        if !Arc::ptr_eq(&block.states, &old) && block.states != old {
            old = block.states.clone();
            new = old.iter().filter_map(|(name, id)| Some((name.clone(), change(*id)?))).collect();
        }
        block.states = new.clone();
    }
}

/// A block's name alone. A registry of these gives every block its index before the lists of states, which hold
/// indexes, are filled in.
struct BlockName {
    name: String,
}
named!(BlockName);

fn decode(
    name: String,
    id: &str,
    item: &mut Keys<'_>,
    block: Field<'_>,
    hitboxes: &Registry<Hitbox>,
    files: Option<&CommonFiles>,
) -> Entry {
    block.is_a("block");
    crate::rules::check_block(block);
    let keys = &mut Keys::open(block);
    let hitbox = keys.or_default("HitboxType", reference("hitbox", hitboxes), "its shape");
    let mut tags =
        [item.or_default("Tags", tags(), "free labels"), keys.or_default("Tags", tags(), "free labels")].concat();
    tags.sort_unstable();
    tags.dedup();
    let appearance =
        files.map(|files| Box::new(keys.forgiving(|keys| block_appearance::decode(keys, hitbox, hitboxes, files))));
    let rotations = &[
        ("None", VariantRotation::None),
        ("Wall", VariantRotation::Wall),
        ("UpDown", VariantRotation::UpDown),
        ("Pipe", VariantRotation::Pipe),
        ("DoublePipe", VariantRotation::DoublePipe),
        ("NESW", VariantRotation::Nesw),
        ("UpDownNESW", VariantRotation::UpDownNesw),
        ("Debug", VariantRotation::All),
        ("All", VariantRotation::All),
    ];
    let decoded = BlockType {
        name,
        material: keys.or_default("Material", variants!(Material: Empty Solid), "whether it stops movement"),
        opacity: opacity(keys),
        draw_type: keys.or_default(
            "DrawType",
            variants!(DrawType: Empty GizmoCube Cube Model CubeWithModel),
            "how clients draw it",
        ),
        light: keys.optional("Light", Light::form(), "the light that it gives"),
        hitbox: HitboxId(hitbox),
        bounds: hitboxes.get(hitbox).map_or(Aabb::UNIT, |hitbox| hitbox.bounds),
        group: keys.optional("Group", string(), "a name by which block sets choose it"),
        damage: keys.or("DamageToEntities", integer(i32::MIN..=i32::MAX), 0, "the damage to what touches it"),
        variant_rotation: keys.or_default("VariantRotation", choice(rotations).forgiving(), "its allowed rotations"),
        color: keys.optional("ParticleColor", Color::form().forgiving(), "its colour on a map"),
        is_tinted: appearance
            .as_ref()
            .and_then(|appearance| appearance.biome_tint.as_ref())
            .is_some_and(|tint| tint.top > 0),
        tags,
        categories: item.or_default("Categories", any_list(string()).forgiving(), "where the creative menu lists it"),
        states: Arc::default(),
        tick_procedure: keys.optional("TickProcedure", Procedure::form().forgiving(), "what it does when it ticks"),
        random_tick_procedure: keys.optional(
            "RandomTickProcedure",
            Procedure::form().forgiving(),
            "what it does on a random tick",
        ),
        support: Support::NONE,
        block_entity: keys.forgiving(block_entity),
        interactions: Roots::unlinked(block.value().filter(|block| block.get("Interactions").is_some())),
        rules: Arc::new(keys.forgiving(|keys| BlockRules::decode(id, keys))),
        is_placeholder: false,
    };
    (BlockType { support: keys.forgiving(|keys| Support::decode(keys, &decoded)), ..decoded }, appearance)
}

/// Packs of early 2026 describe a chest under `State`, where later ones have a component.
fn block_entity(keys: &mut Keys<'_>) -> Option<serde_json::Value> {
    let own = keys.optional("BlockEntity", raw_object(), "the components of its block entity");
    let state = &mut Keys::open(keys.at("State"));
    if state.at("Id").is_present() {
        // Each kind of entity has keys of its own.
        state.field().has_other_keys();
    }
    if own.is_some() || state.text("Id").as_deref() != Some("container") {
        return own;
    }
    let mut chest = json!({"Capacity": state.whole("Capacity", 20)});
    if let Some(list) = state.text("Droplist") {
        chest["Droplist"] = list.into();
    }
    Some(json!({"Components": {"ItemContainerBlock": chest}}))
}

pub(crate) fn opacity(keys: &mut Keys<'_>) -> Opacity {
    keys.or_default(
        "Opacity",
        variants!(Opacity: Solid Semitransparent Cutout Transparent),
        "how it lets light through",
    )
}
