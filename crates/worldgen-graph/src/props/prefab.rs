//! The `Prefab` prop.

use std::sync::Arc;

use glam::IVec3;
use hylith_storage::Prefab;
use hylith_voxel::Rotation;
use hylith_worldgen::{Holder, JavaRandom, Placement};
use rustc_hash::FxHashMap;

use super::canvas::{Canvas, View};
use super::{Directionality, Extent, Scanner, Search};
use crate::land::TilePos;
use crate::materials::{BlockMask, Material};
use crate::seed::{Prefix, pick};

/// The steps of work for finding out where an entity lands.
const ENTITY_COST: u64 = 500;

/// The steps that keeping an entity counts as. It stands for memory more than for time.
const KEPT_ENTITY_COST: u64 = 50_000;

#[derive(Debug)]
pub(crate) struct PrefabProp {
    pub(crate) prefix: Prefix,
    /// The prefabs below each path, of which there is at least one.
    pub(crate) paths: Vec<(f64, Arc<[Arc<Template>]>)>,
    /// The first of the game's two forms searches for its places. The second puts the bare prefab at its cell.
    pub(crate) search: Option<(Arc<Scanner>, Arc<Directionality>)>,
    pub(crate) mask: Arc<BlockMask>,
    pub(crate) molding: Option<Molding>,
    pub(crate) has_entities: bool,
}

/// Moves each stack of a prefab to the land's own floor or ceiling.
#[derive(Debug)]
pub(crate) struct Molding {
    pub(crate) search: Search,
    /// What is added to the y of the cell that is found.
    pub(crate) offset: i32,
    pub(crate) includes_children: bool,
}

/// A prefab that is ready to be placed. Its positions count from its anchor.
#[derive(Debug, Default)]
pub(crate) struct Template {
    /// Each stack's x and z with its cells, from the bottom up. Fillers are left out.
    pub(crate) stacks: Vec<(IVec3, Vec<TemplateCell>)>,
    pub(crate) has_chances: bool,
    pub(crate) block_entities: FxHashMap<IVec3, Arc<Holder>>,
    /// A prefab with only the anchor and the entities, if there are any.
    pub(crate) entities: Option<Arc<Prefab>>,
    /// The place of each spawner block, with the prefabs that it chooses from.
    pub(crate) children: Vec<(IVec3, Arc<[Arc<Template>]>)>,
    /// How many levels of children it has.
    pub(crate) generations: usize,
    /// Its own box.
    pub(crate) extent: Extent,
    /// Its box with those of all children that it can have.
    pub(crate) full_extent: Extent,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct TemplateCell {
    pub(crate) y: i32,
    pub(crate) material: Material,
    /// 1 for a cell that is always written.
    pub(crate) chance: f32,
}

impl PrefabProp {
    /// What the prop declares to read and to write.
    pub(super) fn extents(&self) -> (Extent, Extent) {
        let templates = self.paths.iter().flat_map(|(_, templates)| templates.iter());
        let Some((scanner, directionality)) = &self.search else {
            return (Extent::EMPTY, templates.fold(Extent::EMPTY, |all, template| all.union(template.extent)));
        };
        let boxes = templates.fold(Extent::EMPTY, |all, template| all.union(template.full_extent));
        let boxes = boxes.in_each(directionality.rotations()).union(Extent::origin());
        (directionality.pattern.extent, boxes.union(boxes.moved(IVec3::ONE)).plus(scanner.extent))
    }
}

/// One prefab at one place.
struct Paste<'p> {
    prop: &'p PrefabProp,
    prefix: Prefix,
    molding: Option<&'p Molding>,
    anchor: IVec3,
    rotation: Rotation,
}

impl Canvas<'_, '_> {
    #[inline(never)]
    pub(super) fn place_prefab(&mut self, prop: &PrefabProp, view: &View<'_>, cell: IVec3) {
        let paste =
            |anchor, rotation| Paste { prop, prefix: prop.prefix, molding: prop.molding.as_ref(), anchor, rotation };
        let Some((scanner, directionality)) = &prop.search else {
            return self.choose_and_paste(&paste(cell, Rotation::NONE), &prop.paths, view);
        };
        if prop.paths.is_empty() {
            return;
        }
        for found in scanner.find(&directionality.pattern, self, view, cell) {
            if let Some(rotation) = directionality.rotation_at(self, view, found) {
                self.choose_and_paste(&paste(found, rotation), &prop.paths, &view.masked(&prop.mask));
            }
        }
    }

    fn choose_and_paste(&mut self, paste: &Paste<'_>, paths: &[(f64, Arc<[Arc<Template>]>)], view: &View<'_>) {
        let mut random = paste.prefix.seed().at_cell(paste.anchor);
        let Some(templates) = pick(paths, &mut random) else { return };
        let template = &templates[random.below(templates.len() as i32) as usize];
        if !self.budget.spend(8 + paths.len() as u64) {
            return;
        }
        self.paste_cells(paste, template, view, &mut random);
        if paste.prop.search.is_none() {
            return;
        }
        if paste.prop.has_entities
            && let Some(entities) = &template.entities
        {
            self.paste_entities(entities, &view.turned(paste.anchor, paste.rotation), paste.anchor);
        }
        for (number, (offset, templates)) in template.children.iter().enumerate() {
            let child = Paste {
                prefix: paste.prefix.append(&number.to_string()),
                molding: paste.molding.filter(|molding| molding.includes_children),
                anchor: paste.anchor + super::orientation(paste.rotation).turn(*offset),
                ..*paste
            };
            self.choose_and_paste(&child, &[(1.0, Arc::clone(templates))], view);
        }
    }

    fn paste_cells(&mut self, paste: &Paste<'_>, template: &Template, view: &View<'_>, random: &mut JavaRandom) {
        let (anchor, turned) = (paste.anchor, view.turned(paste.anchor, paste.rotation));
        let Some(extent) = template.extent.0 else { return };
        let (min, max) = (anchor + extent.min(), anchor + extent.max());
        if !self.touches(&turned, min, max) || !self.budget.spend(template.stacks.len() as u64) {
            return;
        }
        for (offset, cells) in &template.stacks {
            let stack = anchor + offset;
            let is_needed = self.touches(&turned, stack.with_y(min.y), stack.with_y(max.y));
            // The draws for cells outside the tile still count.
            if !is_needed && !template.has_chances || !self.budget.spend(2 * cells.len() as u64) {
                continue;
            }
            let base = if is_needed { self.base_of_stack(paste, view, *offset) } else { None };
            for cell in cells {
                let is_left_out = cell.chance < 1.0 && cell.chance < random.unit32();
                if !is_left_out && let Some(base) = base {
                    let block_entity = template.block_entities.get(&offset.with_y(cell.y));
                    self.write(&turned, stack.with_y(base + cell.y), cell.material, block_entity);
                }
            }
        }
    }

    /// The y that a stack's cells count from, unless molding finds no place for it.
    fn base_of_stack(&mut self, paste: &Paste<'_>, view: &View<'_>, offset: IVec3) -> Option<i32> {
        let Some(molding) = paste.molding else { return Some(paste.anchor.y) };
        let stack = paste.anchor + super::orientation(paste.rotation).turn(offset);
        Some(molding.search.find(self, view, stack).first()?.y + molding.offset)
    }

    fn paste_entities(&mut self, prefab: &Arc<Prefab>, view: &View<'_>, anchor: IVec3) {
        if !self.budget.spend(ENTITY_COST * prefab.entities.len() as u64) {
            return;
        }
        let placement =
            Placement::new(Arc::clone(prefab), view.to_world(anchor).into(), view.orientation(), self.job.content);
        for index in 0..placement.entity_count() {
            // The tile and the entity's number in it make its UUID, so that it is the same each time.
            let words = [self.pos.0.x, self.job.structure.seed.0, self.tile.entities.len() as i32, self.pos.0.y];
            let bits = words.into_iter().fold(0, |bits, word| bits << 32 | u128::from(word as u32));
            let uuid = uuid::Builder::from_custom_bytes(bits.to_be_bytes()).into_uuid();
            if let Some((position, holder)) = placement.entity(index, Some(uuid))
                && TilePos::containing(position.floor().as_ivec3()) == self.pos
                && self.budget.spend(KEPT_ENTITY_COST)
            {
                Arc::make_mut(&mut self.tile).entities.push(Arc::new(holder));
            }
        }
    }
}
