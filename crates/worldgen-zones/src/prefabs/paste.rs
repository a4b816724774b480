//! Writes the part of a prefab, and of its children, that lies in one chunk.

use bson::doc;
use glam::{IVec2, IVec3, Vec3Swizzles};
use hylith_voxel::{BlockPos, HEIGHT};
use hylith_worldgen::{JavaRandom, Placement};

use super::file::{Body, BodyColumn, Child};
use super::store::MAX_DEPTH;
use super::{PrefabId, Spot};
use crate::Checked;
use crate::canvas::priority;
use crate::grid::Rect;
use crate::land::Job;
use crate::materials::{BlockMask, Environment, Material};
use crate::math::{hash, mix};
use crate::profile::Profile;

/// The work of one child, which may need the height of a column.
const CHILD_WORK: u64 = 2000;
/// The work of one entity, which is mostly its memory.
const ENTITY_WORK: u64 = 10_000;

#[derive(Default)]
pub(crate) struct PasteStyle<'a> {
    pub(crate) priority: u8,
    /// Without one, anything may be replaced.
    pub(crate) mask: Option<&'a BlockMask>,
    pub(crate) environment: Option<Environment>,
    /// Whether water fills it later.
    pub(crate) is_submerged: bool,
    /// Whether each of its columns is moved to the ground there.
    pub(crate) follows_ground: bool,
    /// The chance of a child, by its height.
    pub(crate) heights: Option<&'a Profile>,
}

pub(crate) fn paste(job: &mut Job<'_>, spot: Spot, seed: i64, style: &PasteStyle<'_>) -> Checked<()> {
    if job.land.prefabs.footprint(spot)?.intersection(job.chunk).is_none() {
        return Ok(());
    }
    let (chances, children) = (JavaRandom::new(seed), JavaRandom::new(seed));
    Paster { job, style, chances, children }.paste(spot, style.follows_ground, seed as i32, 0)
}

struct Paster<'a, 'b> {
    job: &'a mut Job<'b>,
    style: &'a PasteStyle<'a>,
    /// The stream for cells that have a chance. Only the chunk's own cells draw from it.
    chances: JavaRandom,
    /// The stream that chooses children. All of them draw from it in every chunk, so that the chunks agree.
    children: JavaRandom,
}

impl Paster<'_, '_> {
    /// `id` is what the prefab's entities get as their `WorldGenId`.
    fn paste(&mut self, spot: Spot, follows_ground: bool, id: i32, depth: usize) -> Checked<()> {
        let (land, chunk) = (self.job.land, self.job.chunk);
        let name = land.prefabs.name(spot.file);
        let base = |column: IVec2| if follows_ground { land.relief(column).height() } else { spot.origin.y };
        let bounds = land.prefabs.bounds(spot)?;
        if bounds.is_some_and(|(low, high)| chunk.intersection(Rect { min: low.xz(), max: high.xz() }).is_some()) {
            let body = land.prefabs.body(spot.file)?;
            self.job.budget.spend((body.columns.len() + body.kinds.len()) as u64, "prefab", name)?;
            let mut materials = vec![None; body.kinds.len()];
            for column in &body.columns {
                let at = spot.origin.xz() + spot.turns.column(column.offset);
                if chunk.contains(at) {
                    let work = column.cells.len() as u64 + ENTITY_WORK * column.entities.len() as u64;
                    self.job.budget.spend(work, "prefab", name)?;
                    let spot = Spot { origin: spot.origin.with_y(base(at)), ..spot };
                    self.add_cells(spot, &body, column, &mut materials)?;
                    self.add_entities(spot, &body, column, id);
                }
            }
        }
        if depth == MAX_DEPTH {
            return Ok(());
        }
        for child in &land.prefabs.outline(spot.file)?.children {
            self.job.budget.spend(CHILD_WORK, "prefab", name)?;
            let offset = spot.turns.cell(child.offset);
            let column = spot.origin.xz() + offset.xz();
            let origin = IVec3::new(column.x, base(column) + offset.y, column.y);
            if chunk.contains(column) {
                self.write(origin, Material::default(), None);
            }
            let probe = &mut land.rules.probe(column);
            if child.tests_height && !probe.passes_by_draw(self.style.heights, origin.y, &mut self.children) {
                continue;
            }
            let spot = Spot { file: self.choose(child)?, origin, turns: spot.turns.then(child.turns) };
            let id = if child.has_own_id { child_id(id, offset) } else { id };
            self.paste(spot, child.follows_ground, id, depth + 1)?;
        }
        Ok(())
    }

    /// `materials` remembers what each of the body's kinds comes to in this paste.
    fn add_cells(
        &mut self,
        spot: Spot,
        body: &Body,
        column: &BodyColumn,
        materials: &mut [Option<Material>],
    ) -> Checked<()> {
        for &(y, index) in &body.cells[column.cells.clone()] {
            let kind = &body.kinds[usize::from(index)];
            if kind.chance < 1.0 && kind.chance < self.chances.unit32() {
                continue;
            }
            let offset = IVec3::new(column.offset.x, y.into(), column.offset.y);
            let at = spot.origin + spot.turns.cell(offset);
            if !(0..HEIGHT).contains(&at.y) {
                continue;
            }
            let material = match &mut materials[usize::from(index)] {
                Some(material) => *material,
                unknown => {
                    let (palette, block) = (&mut self.job.canvas.palette, spot.turns.block(kind.block));
                    *unknown.insert(palette.material(block, kind.support, kind.fluid, &self.job.land.content)?)
                }
            };
            let (stack, palette) = self.job.canvas.stack(at.xz());
            if self
                .style
                .mask
                .is_some_and(|mask| !mask.allows(palette.pair(stack.material(at.y)), palette.pair(material)))
            {
                continue;
            }
            if let Some(environment) = self.style.environment {
                stack.fill_environment(at.y..at.y + 1, environment);
            }
            self.write(at, material, body.block_entities.get(&offset));
        }
        Ok(())
    }

    fn write(&mut self, at: IVec3, material: Material, block_entity: Option<&bson::Document>) {
        let (stack, _) = self.job.canvas.stack(at.xz());
        let flag = if self.style.is_submerged { priority::SUBMERGED } else { 0 };
        if stack.priority(at.y) > self.style.priority || !stack.set(at.y, self.style.priority | flag, material, None) {
            return;
        }
        match block_entity {
            Some(holder) => self.job.canvas.block_entities.insert(at.into(), (material.block, holder.clone())),
            None => self.job.canvas.block_entities.remove(&BlockPos::from(at)),
        };
    }

    fn add_entities(&mut self, spot: Spot, body: &Body, column: &BodyColumn, id: i32) {
        let (Some(entities), [_, ..]) = (&body.entities, &column.entities[..]) else { return };
        let (land, chunk) = (self.job.land, self.job.chunk);
        let placement =
            Placement::new(entities.clone(), spot.origin.into(), spot.turns.rotation().into(), &land.content);
        for &index in &column.entities {
            // The game leaves all copies of an entity with one UUID. Here each has its own, the same at every try.
            let number = self.job.canvas.entities.len() as i64;
            let halves = [0, 1].map(|half| {
                let in_chunk = mix(hash([land.rules.seed.into(), chunk.min.x.into(), chunk.min.y.into(), half]));
                mix(in_chunk.wrapping_add(number)) as u64
            });
            let random = u128::from(halves[0]) << 64 | u128::from(halves[1]);
            let uuid = uuid::Builder::from_random_bytes(random.to_be_bytes()).into_uuid();
            let Some((_, mut holder)) = placement.entity(index, Some(uuid)) else { continue };
            if let Ok(components) = holder.get_document_mut("Components") {
                components.insert("FromWorldGen", doc! {"WorldGenId": id});
            }
            self.job.canvas.entities.push(holder);
        }
    }

    fn choose(&mut self, child: &Child) -> Checked<PrefabId> {
        let store = &self.job.land.prefabs;
        let files = store.find_child(&child.name);
        if let [only] = files[..] {
            return Ok(only);
        }
        if child.weights.is_empty() {
            return Ok(files[self.children.below(files.len() as i32) as usize]);
        }
        self.job.budget.spend(files.len() as u64, "prefab", &child.name)?;
        let folder_length = child.name.to_lowercase().len() - 1;
        let weight = |file: PrefabId| {
            let path = store.name(file).get(folder_length..).unwrap_or_default();
            child.weights.get(path).copied().unwrap_or(child.default_weight)
        };
        let wanted = self.children.unit().min(0.99999) * files.iter().map(|&file| weight(file)).sum::<f64>();
        let mut total = 0.0;
        for &file in &*files {
            total += weight(file);
            if total >= wanted {
                return Ok(file);
            }
        }
        Ok(files[files.len() - 1])
    }
}

fn child_id(parent: i32, offset: IVec3) -> i32 {
    let id = hash([parent, offset.x, offset.y, offset.z].map(i64::from)) as i32;
    if id == parent { id.wrapping_add(1) } else { id }
}
