//! Reads one prefab into the form in which it is pasted.

use std::ops::Range;
use std::sync::Arc;

use bson::Document;
use glam::{IVec2, IVec3, Vec3Swizzles};
use hylith_content::Content;
use hylith_storage::{InternedNames, Names, Prefab, bson_to_json};
use hylith_voxel::{Block, BlockPos, Cell, Fluid, Orientation, Region, Volume};
use hylith_worldgen::{Holder, Placement};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::Turns;
use super::column_order::ColumnTable;
use crate::limits;
use crate::math::floor2;

/// The `blockIdVersion` of a file that states none.
const DEFAULT_BLOCK_IDS: f64 = 8.0;

/// What is needed of a prefab to place it and its children. All positions count from its anchor.
#[derive(Debug, Default)]
pub(super) struct Outline {
    /// The corners of the box that holds its cells and the columns of its entities, if it has any.
    pub(super) bounds: Option<(IVec3, IVec3)>,
    /// In the order of pasting.
    pub(super) children: Vec<Child>,
}

/// A block at which another prefab is pasted.
#[derive(Debug)]
pub(super) struct Child {
    pub(super) offset: IVec3,
    pub(super) turns: Turns,
    pub(super) name: String,
    pub(super) follows_ground: bool,
    /// Whether its entities get an id of their own. The game calls this `InheritSeed`.
    pub(super) has_own_id: bool,
    pub(super) tests_height: bool,
    /// The weights of some of its files, by their dotted paths below the folder, in lower case.
    pub(super) weights: FxHashMap<String, f64>,
    pub(super) default_weight: f64,
}

/// What is needed of a prefab to paste it.
#[derive(Debug, Default)]
pub(super) struct Body {
    /// In the order of pasting.
    pub(super) columns: Vec<BodyColumn>,
    /// Each cell's height and its index in `kinds`, column by column from the bottom up.
    pub(super) cells: Vec<(i16, u16)>,
    pub(super) kinds: Vec<Kind>,
    pub(super) block_entities: FxHashMap<IVec3, Holder>,
    /// A prefab of nothing but the entities, if there are any.
    pub(super) entities: Option<Arc<Prefab>>,
}

#[derive(Debug)]
pub(super) struct BodyColumn {
    pub(super) offset: IVec2,
    pub(super) cells: Range<usize>,
    /// Indexes into the prefab's entities.
    pub(super) entities: Vec<usize>,
}

#[derive(Debug)]
pub(super) struct Kind {
    pub(super) block: Block,
    pub(super) support: u8,
    pub(super) fluid: Fluid,
    /// The chance that the cell is written.
    pub(super) chance: f32,
}

/// What [`Prefab`] does not keep: the order in which the file lists its cells.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    block_id_version: Option<f64>,
    blocks: Vec<Position>,
    fluids: Option<Vec<Position>>,
}

#[derive(Deserialize)]
struct Position {
    x: f64,
    y: f64,
    z: f64,
}

/// Reads a `.prefab.json`. The error says what is wrong with it.
pub(super) fn read(bytes: &[u8], content: &Content) -> Result<(Outline, Body), String> {
    // Names are looked up afterwards, since one may start with a chance.
    let names = InternedNames::new();
    let mut prefab = Prefab::from_json(bytes, &names).map_err(|error| error.to_string())?;
    let text = hylith_text::decode(bytes).map_err(|error| error.to_string())?;
    let listing: Listing = serde_json::from_str(&text).map_err(|error| error.to_string())?;
    let migrations = listing.block_id_version.unwrap_or(DEFAULT_BLOCK_IDS) as u32;
    let (mut outline, mut body) = (Outline::default(), Body::default());

    let (mut mentioned, mut heights) = (Vec::new(), FxHashMap::<IVec2, Vec<i32>>::default());
    for Position { x, y, z } in listing.blocks.into_iter().chain(listing.fluids.into_iter().flatten()) {
        let at = IVec3::new(x as i32, y as i32, z as i32) - prefab.anchor;
        outline.include(at)?;
        mentioned.push(at.xz());
        heights.entry(at.xz()).or_default().push(at.y);
    }
    for heights in heights.values_mut() {
        heights.sort_unstable();
        heights.dedup();
    }
    let with_cells: Vec<IVec2> = ColumnTable::of(mentioned.into_iter()).columns().collect();
    for &column in &with_cells {
        heights.entry(column).or_default().retain(|&y| {
            let offset = IVec3::new(column.x, y, column.y);
            let child = Child::at(&prefab, offset);
            let is_block = child.is_none();
            outline.children.extend(child);
            is_block
        });
    }
    if outline.children.len() > limits::PREFAB_CHILDREN {
        return Err(format!("it has more than {} children", limits::PREFAB_CHILDREN));
    }

    let (entity_columns, mut entities) = body.take_entities(&mut prefab, content)?;
    for column in &entity_columns {
        let y = outline.bounds.map_or(0, |(low, _)| low.y);
        outline.include(IVec3::new(column.x, y, column.y))?;
    }
    let mut kinds = FxHashMap::default();
    for offset in ColumnTable::of(with_cells.into_iter().chain(entity_columns)).columns() {
        let first = body.cells.len();
        for &y in heights.get(&offset).into_iter().flatten() {
            let cell = prefab.cells.get(IVec3::new(offset.x, y, offset.y) + prefab.anchor);
            let next = u16::try_from(kinds.len()).map_err(|_| "it has too many kinds of cell")?;
            let kind = *kinds.entry(cell).or_insert(next);
            if kind == next {
                body.kinds.push(Kind::new(cell, &names, migrations, content)?);
            }
            body.cells.push((y as i16, kind));
        }
        let entities = entities.remove(&offset).unwrap_or_default();
        body.columns.push(BodyColumn { offset, cells: first..body.cells.len(), entities });
    }
    body.cells.shrink_to_fit();
    let anchor = prefab.anchor;
    body.block_entities =
        prefab.block_entities.into_iter().map(|(at, holder)| (IVec3::from(at) - anchor, holder)).collect();
    Ok((outline, body))
}

impl Outline {
    fn include(&mut self, at: IVec3) -> Result<(), String> {
        if at.cmplt(IVec3::splat(-limits::REACH)).any() || at.cmpgt(IVec3::splat(limits::REACH)).any() {
            return Err(format!("a cell or an entity lies more than {} blocks from the anchor", limits::REACH));
        }
        self.bounds = Some(self.bounds.map_or((at, at), |(low, high)| (low.min(at), high.max(at))));
        Ok(())
    }
}

impl Child {
    /// The child that a cell stands for, if its block has a `PrefabSpawner`.
    fn at(prefab: &Prefab, offset: IVec3) -> Option<Self> {
        let holder = prefab.block_entities.get(&BlockPos::from(offset + prefab.anchor))?;
        let spawner = bson_to_json(holder.get_document("Components").ok()?.get("PrefabSpawner")?);
        let flag = |key: &str, default| spawner[key].as_bool().unwrap_or(default);
        let weights = spawner["PrefabWeights"]["Weights"].as_object().into_iter().flatten();
        Some(Self {
            offset,
            turns: Turns(prefab.cells.get(offset + prefab.anchor).block?.rotation.yaw()),
            name: spawner["PrefabPath"].as_str()?.to_owned(),
            follows_ground: flag("FitHeightmap", false),
            has_own_id: flag("InheritSeed", true),
            tests_height: flag("InheritHeightCondition", true),
            weights: weights.filter_map(|(path, weight)| Some((path.to_lowercase(), weight.as_f64()?))).collect(),
            default_weight: spawner["PrefabWeights"]["Default"].as_f64().unwrap_or(1.0),
        })
    }
}

/// The columns that have entities, in the file's order, and the entities of each.
type EntityColumns = (Vec<IVec2>, FxHashMap<IVec2, Vec<usize>>);

impl Body {
    fn take_entities(&mut self, prefab: &mut Prefab, content: &Content) -> Result<EntityColumns, String> {
        let (mut columns, mut entities) = EntityColumns::default();
        if prefab.entities.is_empty() {
            return Ok((columns, entities));
        }
        let cells = Volume::new(Region::new(prefab.anchor, prefab.anchor)).map_err(|error| error.to_string())?;
        let mut bare = Prefab::new(cells);
        (bare.anchor, bare.entities) = (prefab.anchor, std::mem::take(&mut prefab.entities));
        let bare = self.entities.insert(Arc::new(bare));
        let at_origin = Placement::new(bare.clone(), BlockPos::new(0, 0, 0), Orientation::NONE, content);
        for index in 0..at_origin.entity_count() {
            if let Some((position, _)) = at_origin.entity(index, None) {
                columns.push(floor2(position.xz()));
                entities.entry(floor2(position.xz())).or_default().push(index);
            }
        }
        Ok((columns, entities))
    }

    /// About how many bytes it takes.
    pub(super) fn heap_size(&self) -> usize {
        /// A typical entity, with its components.
        const HOLDER_BYTES: usize = 32 * size_of::<Document>();
        let holders = self.block_entities.len() + self.entities.as_ref().map_or(0, |prefab| prefab.entities.len());
        size_of_val(&*self.columns) + size_of_val(&*self.cells) + size_of_val(&*self.kinds) + holders * HOLDER_BYTES
    }
}

impl Kind {
    fn new(cell: Cell, names: &InternedNames, migrations: u32, content: &Content) -> Result<Self, String> {
        let (block, fluid) = (cell.block.unwrap_or_default(), cell.fluid.unwrap_or_default());
        let name = names.block_name(block.id).unwrap_or_default();
        let (chance, name) = match name.split_once('%') {
            Some((percent, rest)) => {
                let percent: f32 = percent.parse().map_err(|_| format!("`{name}` does not start with a percentage"))?;
                (percent / 100.0, rest)
            }
            None => (1.0, &*name),
        };
        let id = content.intern_block(&content.migrate_block(name, migrations)).map_err(|error| error.to_string())?;
        let fluid_name = names.fluid_name(fluid.id).unwrap_or_default();
        let fluid_id = content.intern_fluid(&fluid_name).map_err(|error| error.to_string())?;
        Ok(Self {
            block: Block { id, ..block },
            support: cell.support,
            fluid: Fluid::new(fluid_id, fluid.level),
            chance,
        })
    }
}
