//! Writes the parts of caves that lie in one chunk.

use glam::IVec2;
use hylith_voxel::HEIGHT;
use hylith_worldgen::JavaRandom;

use super::{Cave, CaveType, Hollow, NodeType, Shape, ShapeType};
use crate::Checked;
use crate::canvas::{Canvas, Stack, priority};
use crate::grid::Rect;
use crate::land::Job;
use crate::materials::{Environment, Material, Palette};
use crate::math::{hash, hash_unit, mix};
use crate::prefabs::{PasteStyle, Spot, paste};
use crate::rules::{Anchor, Rules};

/// The work of one entry that is tested, in case it is not cached.
const ENTRY_WORK: u64 = 2000;

/// The cells that one round of the vector loop tests.
const SLICE_STEP: usize = 16;
/// How many answers of a block mask are remembered.
const REMEMBERED_ANSWERS: usize = 64;

/// Writes every cave that reaches the chunk, each whole before the next.
pub(crate) fn add_caves(job: &mut Job<'_>) -> Checked<()> {
    let land = job.land;
    let (mut buffers, mut answers, mut last_index) = (Buffers::default(), [None; REMEMBERED_ANSWERS], 0);
    for (index, entry) in land.evaluator.cave_entries(&land.rules, job.chunk) {
        let kind = &land.rules.caves[index];
        if std::mem::replace(&mut last_index, index) != index {
            answers.fill(None);
        }
        job.budget.spend(ENTRY_WORK, "cave", &kind.name)?;
        if let Some(cave) = land.cave((index, entry))? {
            job.budget.spend(cave.work, "cave", &kind.name)?;
            add_nodes(job, kind, &cave, &mut buffers, &mut answers)?;
            add_decorations(job, kind, &cave)?;
        }
    }
    Ok(())
}

fn add_nodes(
    job: &mut Job<'_>,
    kind: &CaveType,
    cave: &Cave,
    buffers: &mut Buffers,
    answers: &mut Answers,
) -> Checked<()> {
    for (node, footprint) in cave.nodes.iter().zip(&cave.footprints) {
        let Some(columns) = footprint.intersection(job.chunk) else { continue };
        let node_type = &kind.nodes[node.kind];
        let environment = node_type.environment.or(kind.environment);
        match (&node.shape, &node_type.shape) {
            (Shape::Hollow(hollow), _) => {
                let (rules, seed) = (&job.land.rules, job.land.rules.seed.wrapping_add(node.salt));
                let random = JavaRandom::new(seed.into());
                let mut carver = Carver { rules, kind, node_type, environment, seed, random, answers };
                carver.carve(job, hollow, columns, buffers)?;
            }
            (&Shape::Prefab { file, origin, turns }, ShapeType::Prefab { mask, .. }) => {
                let seed = hash([origin.x, origin.z].map(|at| at.to_bits() as i64)).wrapping_mul(1_406_794_441);
                let style = PasteStyle {
                    priority: priority::CAVE_PREFAB,
                    mask: mask.as_deref(),
                    environment,
                    is_submerged: kind.is_submerged,
                    ..PasteStyle::default()
                };
                paste(job, Spot { file, origin: origin.floor().as_ivec3(), turns }, seed, &style)?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn add_decorations(job: &mut Job<'_>, kind: &CaveType, cave: &Cave) -> Checked<()> {
    for placed in &cave.decorations {
        let (node_type, number) = placed.entry;
        let seed = mix(hash([placed.spot.origin.x.into(), placed.spot.origin.z.into()])).wrapping_mul(-99_562_191);
        let style = PasteStyle {
            priority: priority::PREFAB_IN_CAVE,
            mask: kind.nodes[node_type].decorations[number].block_mask.as_deref(),
            environment: kind.environment,
            is_submerged: kind.is_submerged,
            ..PasteStyle::default()
        };
        paste(job, placed.spot, seed, &style)?;
    }
    Ok(())
}

/// Recent questions to one cave type's block mask, each a present and an incoming material, with their answers.
type Answers = [Option<([Material; 2], bool)>; REMEMBERED_ANSWERS];

/// Memory that is reused from node to node.
#[derive(Default)]
struct Buffers {
    /// The heights at which a column is inside the node.
    inside: Vec<i32>,
    /// The coordinates of the cells in a slice of the node's box, and whether each is inside.
    ys: Vec<f64>,
    zs: Vec<f64>,
    flags: Vec<u8>,
}

/// Writes one node into one chunk.
struct Carver<'a> {
    rules: &'a Rules,
    kind: &'a CaveType,
    node_type: &'a NodeType,
    environment: Option<Environment>,
    seed: i32,
    /// It starts anew in each chunk.
    random: JavaRandom,
    answers: &'a mut Answers,
}

/// Lists the heights of those of the first `count` flags that are set. It reads eight at a time, so there must be seven more.
#[inline]
fn list_heights(flags: &[u8], lowest: i32, count: usize, heights: &mut Vec<i32>) {
    heights.clear();
    for (start, eight) in (0..count).step_by(8).zip(flags.as_chunks::<8>().0) {
        let mut word = u64::from_le_bytes(*eight) & u64::MAX >> (8 * (start + 8).saturating_sub(count));
        while word != 0 {
            heights.push(lowest + start as i32 + (word.trailing_zeros() / 8) as i32);
            word &= word - 1;
        }
    }
}

impl Carver<'_> {
    fn carve(&mut self, job: &mut Job<'_>, hollow: &Hollow, columns: Rect, buffers: &mut Buffers) -> Checked<()> {
        let (low, high) = hollow.bounds();
        let cell_work = 1 + self.kind.radius_factor.as_ref().map_or(0, |factor| factor.cost);
        let work = (u64::from(high.y.abs_diff(low.y)) + 1) * cell_work + self.node_type.cover_cost;
        job.budget.spend(work * columns.size().element_product() as u64, "cave", &self.kind.name)?;
        let (takes_shortcuts, factor) = (job.land.evaluator.takes_shortcuts(), self.kind.radius_factor.as_deref());
        match hollow.constant_factor(factor) {
            Some(0.0) if takes_shortcuts => {}
            Some(1.0) if takes_shortcuts => self.carve_by_slices(&mut job.canvas, hollow, columns, buffers),
            _ => self.carve_by_cells(&mut job.canvas, hollow, columns, buffers, takes_shortcuts),
        }
        Ok(())
    }

    /// Tests each cell of the node's box by itself.
    fn carve_by_cells(
        &mut self,
        canvas: &mut Canvas<'_>,
        hollow: &Hollow,
        columns: Rect,
        buffers: &mut Buffers,
        takes_shortcuts: bool,
    ) {
        let ((low, high), factor) = (hollow.bounds(), self.kind.radius_factor.as_deref());
        for column in columns.columns() {
            let ((stack, palette), probe) = (canvas.stack(column), &mut self.rules.probe(column));
            let surface = match (self.kind.is_surface_limited, takes_shortcuts) {
                (false, _) => i32::MAX,
                (true, false) => stack.surface_below(HEIGHT - 1, palette),
                (true, true) => stack.surface(palette),
            };
            buffers.inside.clear();
            buffers
                .inside
                .extend((low.y..high.y.min(surface) + 1).filter(|&y| hollow.contains(column, y, factor, probe)));
            self.write_column(stack, palette, column, &buffers.inside, high.y >= surface);
        }
    }

    /// Tests all the cells of the node's box at one x at once. This is for the plain pipes that nearly all nodes are.
    fn carve_by_slices(&mut self, canvas: &mut Canvas<'_>, hollow: &Hollow, columns: Rect, buffers: &mut Buffers) {
        let ((low, high), Buffers { inside, ys, zs, flags }) = (hollow.bounds(), buffers);
        let Ok(height @ 1..) = usize::try_from(high.y - low.y + 1) else { return };
        ys.clear();
        zs.clear();
        for z in columns.min.y..=columns.max.y {
            ys.extend((low.y..high.y + 1).map(f64::from));
            zs.resize(ys.len(), z.into());
        }
        // Testing a whole number of vectors leaves no remainder to be tested singly.
        let padded = ys.len() + SLICE_STEP;
        ys.resize(padded, 0.0);
        zs.resize(padded, 0.0);
        flags.resize(padded, 0);
        for x in columns.min.x..=columns.max.x {
            let (first, last) = hollow.reach_along_z(x);
            let first = first.clamp(columns.min.y, columns.max.y + 1);
            let end = last.saturating_add(1).clamp(first, columns.max.y + 1);
            let (skipped, tested) = ((first - columns.min.y) as usize * height, (end - first) as usize * height);
            for z in first..end {
                canvas.stack(IVec2::new(x, z)).0.prefetch((low.y + high.y) / 2);
            }
            hollow.test_slice(x, &ys[skipped..], &zs[skipped..], &mut flags[..tested.next_multiple_of(SLICE_STEP)]);
            (columns.min.y..first).for_each(|_| self.pass_over_covers());
            for (z, flags) in (first..end).zip((0..).step_by(height).map(|start| &flags[start..])) {
                list_heights(flags, low.y, height, inside);
                if inside.is_empty() {
                    self.pass_over_covers();
                    continue;
                }
                let column = IVec2::new(x, z);
                let (stack, palette) = canvas.stack(column);
                let surface = if self.kind.is_surface_limited { stack.surface(palette) } else { i32::MAX };
                let count = inside.partition_point(|&y| y <= surface);
                self.write_column(stack, palette, column, &inside[..count], high.y >= surface);
            }
            (end..=columns.max.y).for_each(|_| self.pass_over_covers());
        }
    }

    /// `inside` has the heights at which the column is inside the node. If it `is_open_above`, it has no ceiling.
    #[inline]
    fn write_column(
        &mut self,
        stack: &mut Stack,
        palette: &Palette,
        column: IVec2,
        inside: &[i32],
        is_open_above: bool,
    ) {
        let Some((lowest, highest)) = self.fill(stack, palette, inside) else { return self.pass_over_covers() };
        let floor = if inside.first() == Some(&lowest) { Some(lowest) } else { None };
        let ceiling = if inside.last() == Some(&highest) && !is_open_above { Some(highest) } else { None };
        self.add_covers(stack, palette, column, floor, ceiling);
        self.clear_loose(stack, lowest - 1, palette.kind(stack.material(lowest - 1).block).hangs);
        self.clear_loose(stack, highest + 1, palette.kind(stack.material(highest + 1).block).stands);
    }

    /// The game draws each cover's block in every column of a node's box, even where none can appear.
    #[inline]
    fn pass_over_covers(&mut self) {
        for cover in &self.node_type.covers {
            if cover.materials.only().is_none() {
                self.random.unit();
            }
        }
    }

    /// Fills the cells of a column that are inside, and returns the lowest and the highest that were written.
    #[inline]
    fn fill(&mut self, stack: &mut Stack, palette: &Palette, inside: &[i32]) -> Option<(i32, i32)> {
        let mut written = None;
        for &y in inside {
            let present = stack.material(y);
            if self.kind.is_surface_limited && present.block == 0 {
                continue;
            }
            let filling = self.filling(y);
            if !self.may_replace(palette, present, filling) {
                continue;
            }
            let priority = match stack.priority(y) {
                // A cave cuts through its own prefab nodes, and they keep their rank.
                priority::CAVE_PREFAB => priority::CAVE_PREFAB,
                ..=priority::CAVE => priority::CAVE,
                _ => continue,
            };
            if stack.set(y, priority, filling, self.environment) {
                written = Some((written.map_or(y, |(lowest, _)| lowest), y));
            }
        }
        written
    }

    #[inline]
    fn may_replace(&mut self, palette: &Palette, present: Material, incoming: Material) -> bool {
        let remembered = &mut self.answers[usize::from(present.block) % REMEMBERED_ANSWERS];
        match *remembered {
            Some((question, answer)) if question == [present, incoming] => answer,
            _ => {
                let answer = self.kind.block_mask.allows(palette.pair(present), palette.pair(incoming));
                remembered.insert(([present, incoming], answer)).1
            }
        }
    }

    #[inline]
    fn filling(&mut self, y: i32) -> Material {
        match self.kind.fluid_level {
            Some((material, level)) if y <= level => material,
            _ => *self.node_type.filling.draw(&mut self.random),
        }
    }

    /// `floor` and `ceiling` are the lowest and the highest cell of the hollow, where it has a wall beyond them.
    #[inline]
    fn add_covers(
        &mut self,
        stack: &mut Stack,
        palette: &Palette,
        column: IVec2,
        floor: Option<i32>,
        ceiling: Option<i32>,
    ) {
        for cover in &self.node_type.covers {
            let &(material, offset) = cover.materials.draw(&mut self.random);
            let (y, towards_wall) = match (cover.anchor, floor, ceiling) {
                (Anchor::Floor, Some(floor), _) => (floor - 1 + offset, -1),
                (Anchor::Ceiling, _, Some(ceiling)) => (ceiling + 1 - offset, 1),
                _ => continue,
            };
            let probe = &mut self.rules.probe(column);
            if y < 0
                || hash_unit([self.seed, column.x, column.y]) > cover.density
                || !probe.passes_by_draw(cover.heights.as_deref(), y, &mut self.random)
                || !(0..HEIGHT).contains(&(y + towards_wall))
            {
                continue;
            }
            let wall = stack.material(y + towards_wall);
            let is_held = match &cover.parents.0 {
                Some(parents) => parents.contains(&palette.pair(wall)),
                None => wall != Material::default(),
            };
            if is_held && stack.priority(y) <= priority::CAVE && probe.passes(&cover.mask) {
                stack.set(y, priority::CAVE_COVER, material, self.environment);
            }
        }
    }

    /// Replaces a cover that has lost what held it. `needed_the_hollow` says whether its block needs that side.
    #[inline]
    fn clear_loose(&mut self, stack: &mut Stack, y: i32, needed_the_hollow: bool) {
        let priority = stack.priority(y);
        if priority == priority::COVER || (priority == priority::CAVE_COVER && needed_the_hollow) {
            let filling = self.filling(y);
            stack.set(y, priority::CAVE, filling, None);
        }
    }
}
