//! Block types.

use std::sync::Arc;

use hylith_packs::{AssetType, Diagnostic, Field};
use hylith_protocol::packets;
use hylith_voxel::{BlockId, Opacity};

use crate::loading::{Loading, choice, reference, text};
use crate::registry::{Registry, named};
use crate::setup::CommonFiles;
use crate::{Aabb, BlockRules, Color, Hitbox, HitboxId, Light, Procedure, Support, block_look, procedure};

/// The most blocks that packs may define, states and overridden ones included.
const MOST_BLOCKS: usize = 200_000;
/// The most states of one block.
const MOST_STATES: usize = 256;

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
    /// The turns with which it can be placed.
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
    pub states: Vec<(String, BlockId)>,
    /// What it does when its cell is flagged.
    pub tick_procedure: Option<Procedure>,
    /// What it does when a random tick hits it.
    pub random_tick_procedure: Option<Procedure>,
    /// What holds it in place.
    pub support: Support,
    /// The holder `{"Components": {...}}` with which its block entity starts, if it has one.
    pub block_entity: Option<serde_json::Value>,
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

/// The turns with which a block can be placed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VariantRotation {
    /// Only unturned.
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
            states: Vec::new(),
            tick_procedure: None,
            random_tick_procedure: None,
            support: Support::default(),
            block_entity: None,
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

pub(crate) fn load(loading: &mut Loading<'_>, hitboxes: &Registry<Hitbox>, files: &CommonFiles) -> Registry<Entry> {
    let kind = AssetType::new("item or block", "Item/Items")
        .with_inline("BlockType", "Item/Block/Blocks")
        .merging(&["BlockType.Light"]);
    let (mut count, files) = (0, loading.wants_looks.then_some(files));
    let families = loading.all(&kind, |id, item| {
        let block = item.get("BlockType");
        let Some(json) = block.value() else { return Some(Vec::new()) };
        let definitions = block.get("State").get("Definitions").entries();
        if definitions.len() > MOST_STATES || count + 1 + definitions.len() > MOST_BLOCKS {
            let message = format!("there may be at most {MOST_BLOCKS} blocks, and {MOST_STATES} states of one");
            block.report(Diagnostic::error("limit", message));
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
        family[0].0.states = states;
        Some(family)
    });

    let fixed = [
        BlockType::air("Empty"),
        BlockType::cube("Unknown"),
        BlockType::cube("Debug_Cube"),
        BlockType { draw_type: DrawType::Model, opacity: Opacity::Transparent, ..BlockType::cube("Debug_Model") },
    ];
    let names = fixed.iter().chain(families.iter().flatten().map(|(block, _)| block));
    let indexes = Registry::new([], names.map(|block| Name { name: block.name.clone() }));
    let linked = families.into_iter().flat_map(|mut family| {
        let names = family.first_mut().map(|(block, _)| std::mem::take(&mut block.states)).unwrap_or_default();
        let ids = family.iter().skip(1).map(|(state, _)| indexes.index(&state.name).map_or(BlockId::UNKNOWN, BlockId));
        let states: Vec<_> = names.into_iter().map(|(name, _)| name).zip(ids).collect();
        family.into_iter().map(move |(block, look)| (BlockType { states: states.clone(), ..block }, look))
    });
    Registry::new(fixed.map(|block| (block, files.map(|_| block_look::plain().into()))), linked)
}

/// A block's place in the order, known before the blocks that refer to it are finished.
struct Name {
    name: String,
}
named!(Name);

fn decode(
    name: String,
    id: &str,
    item: Field<'_>,
    block: Field<'_>,
    hitboxes: &Registry<Hitbox>,
    files: Option<&CommonFiles>,
) -> Entry {
    let hitbox = reference(block.get("HitboxType"), "hitbox", hitboxes).unwrap_or(0);
    let mut tags = [item.get("Tags").tags(), block.get("Tags").tags()].concat();
    tags.sort_unstable();
    tags.dedup();
    let look = files.map(|files| Box::new(block_look::decode(block.forgiving(), hitbox, hitboxes, files)));
    let rotations = [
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
        material: choice!(block.get("Material"), Material: Empty Solid).unwrap_or_default(),
        opacity: opacity(block),
        draw_type: choice!(block.get("DrawType"), DrawType: Empty GizmoCube Cube Model CubeWithModel)
            .unwrap_or_default(),
        light: Light::decode(block.get("Light")),
        hitbox: HitboxId(hitbox),
        bounds: hitboxes.get(hitbox).map_or(Aabb::UNIT, |hitbox| hitbox.bounds),
        group: text(block.get("Group")),
        damage: block.get("DamageToEntities").int(i32::MIN..=i32::MAX).unwrap_or(0),
        variant_rotation: block.get("VariantRotation").forgiving().choice(&rotations).unwrap_or_default(),
        color: Color::decode(block.get("ParticleColor").forgiving()),
        is_tinted: look.as_ref().and_then(|look| look.biome_tint.as_ref()).is_some_and(|tint| tint.top > 0),
        tags,
        categories: item.get("Categories").forgiving().strings().map(str::to_owned).collect(),
        states: Vec::new(),
        tick_procedure: Procedure::decode(block.get("TickProcedure").forgiving()),
        random_tick_procedure: Procedure::decode(block.get("RandomTickProcedure").forgiving()),
        support: Support::NONE,
        block_entity: procedure::object(block.get("BlockEntity").forgiving()),
        rules: Arc::new(BlockRules::decode(Some(id), block.forgiving())),
        is_placeholder: false,
    };
    (BlockType { support: Support::decode(block.forgiving(), &decoded), ..decoded }, look)
}

pub(crate) fn opacity(asset: Field<'_>) -> Opacity {
    choice!(asset.get("Opacity"), Opacity: Solid Semitransparent Cutout Transparent).unwrap_or_default()
}
