//! Grows a cave from its entry. One random stream serves the whole tree, so the order of draws is part of the result.

use glam::{DVec3, IVec2, IVec3, Vec3, Vec3Swizzles};
use hylith_worldgen::JavaRandom;

use super::{
    Branch, Cave, CaveType, Decoration, Hollow, Node, NodeType, PlacedDecoration, Placement, Shape, ShapeType, Steering,
};
use crate::Checked;
use crate::grid::Rect;
use crate::land::Land;
use crate::limits::{self, Budget};
use crate::math::{floor, floor2, hash_unit, hash32, shuffle, sin_cos};
use crate::noise::Probe;
use crate::prefabs::{Spot, Turns};

/// The work of one attempt at a child or a decoration, without its noises.
const ATTEMPT_WORK: u64 = 20;

/// A node that may get children.
struct Parent {
    kind: usize,
    shape: Shape,
    depth: i32,
    yaw: f32,
    pitch: f32,
}

struct Grower<'a> {
    land: &'a Land,
    cave: &'a CaveType,
    random: JavaRandom,
    budget: Budget,
    nodes: Vec<Node>,
    decorations: Vec<PlacedDecoration>,
}

impl Cave {
    /// Grows the cave of an entry in the type's zone, unless the entry fails the type's tests.
    pub(crate) fn grow(land: &Land, cave: &CaveType, entry: IVec2) -> Checked<Option<Self>> {
        let rules = &land.rules;
        if !rules.probe(entry).passes(&cave.mask) {
            return Ok(None);
        }
        let height = land.relief(entry).height();
        if !rules.passes_by_hash(cave.heights.as_deref(), rules.seed.wrapping_sub(173_220_171), entry, height) {
            return Ok(None);
        }
        let seed = hash32([rules.seed, entry.x, height, entry.y]);
        let mut probe = Probe::single(&rules.noises, rules.seed.wrapping_add(seed), entry);
        let start = IVec3::new(entry.x, cave.start_height.map_or(height, |start| probe.integer(&start)), entry.y);

        let mut random = JavaRandom::new(seed.into());
        let depth = floor(cave.depth.draw(&mut random).into());
        let (yaw, pitch) = (cave.yaw.draw(&mut random), cave.pitch.draw(&mut random));
        let salt = rules.seed.wrapping_add(random.int());
        let budget = Budget::new(limits::CAVE_WORK);
        let mut grower = Grower { land, cave, random, budget, nodes: Vec::new(), decorations: Vec::new() };
        let shape = grower.shape(&cave.nodes[0], None, start.as_dvec3(), yaw, pitch);
        grower.keep(&Parent { kind: 0, shape, depth, yaw, pitch }, salt)?;
        grower.finish().map(Some)
    }

    /// The bytes that it takes in the cache.
    pub(crate) fn heap_size(&self) -> usize {
        size_of_val(&*self.nodes) + size_of_val(&*self.footprints) + size_of_val(&*self.decorations)
    }
}

impl Grower<'_> {
    /// Adds a node to the cave, and then its children.
    fn keep(&mut self, node: &Parent, salt: i32) -> Checked<()> {
        if !matches!(node.shape, Shape::Line { .. }) {
            self.nodes.push(Node { kind: node.kind, salt, shape: node.shape.clone() });
        }
        let kind = &self.cave.nodes[node.kind];
        if node.depth <= 0 {
            return Ok(());
        }
        let Some(max_children) = kind.max_children else {
            return self.add_children(node, &mut kind.children.iter(), i32::MAX);
        };
        let mut branches: Vec<&Branch> = kind.children.iter().collect();
        shuffle(&mut branches, &mut self.random);
        let room = floor(max_children.draw(&mut self.random));
        self.add_children(node, &mut branches.into_iter(), room)
    }

    fn add_children(
        &mut self,
        parent: &Parent,
        branches: &mut dyn Iterator<Item = &Branch>,
        mut room: i32,
    ) -> Checked<()> {
        for branch in branches {
            let attempts = floor(branch.repeat.draw(&mut self.random));
            self.budget.spend(1 + ATTEMPT_WORK * attempts.max(0) as u64, "cave", &self.cave.name)?;
            for _ in 0..attempts {
                if self.random.unit() >= branch.chance {
                    continue;
                }
                if room <= 0 {
                    return Ok(());
                }
                if let Some((child, salt)) = self.try_child(parent, branch)? {
                    room -= 1;
                    self.decorate(&child, salt, &parent.shape)?;
                    self.keep(&child, salt)?;
                }
            }
        }
        Ok(())
    }

    fn try_child(&mut self, parent: &Parent, branch: &Branch) -> Checked<Option<(Parent, i32)>> {
        let (rules, index) = (&self.land.rules, *branch.nodes.draw(&mut self.random));
        let kind = &self.cave.nodes[index];
        if let Some(heights) = &kind.heights {
            self.budget.spend(2 * heights.cost, "cave", &self.cave.name)?;
        }
        let may_end_at =
            |at: DVec3| rules.passes_by_hash(kind.heights.as_deref(), rules.seed, floor2(at.xz()), floor(at.y));
        let start = parent.shape.end();
        if !may_end_at(start) {
            return Ok(None);
        }
        let yaw = branch.yaw.apply(parent.yaw, &mut self.random);
        let pitch = branch.pitch.apply(parent.pitch, &mut self.random);
        let salt = self.random.int();
        let shape = self.shape(kind, Some((&parent.shape, branch)), start, yaw, pitch);
        if !may_end_at(shape.end()) {
            return Ok(None);
        }
        let max_depth = branch.max_depth.map_or(i32::MAX, |limit| floor(limit.draw(&mut self.random)));
        Ok(Some((Parent { kind: index, shape, depth: max_depth.min(parent.depth - 1), yaw, pitch }, salt)))
    }

    /// Draws the shape of a node. `from` is its parent's shape and the branch that leads to it.
    fn shape(&mut self, kind: &NodeType, from: Option<(&Shape, &Branch)>, start: DVec3, yaw: f32, pitch: f32) -> Shape {
        let random = &mut self.random;
        let parent_turns = if let Some((&Shape::Prefab { turns, .. }, _)) = from { turns } else { Turns::NONE };
        let origin = start + from.map_or(DVec3::ZERO, |(_, branch)| parent_turns.point(branch.offset));
        let direction = || {
            let ((sin_yaw, cos_yaw), (sin_pitch, cos_pitch)) = (sin_cos(yaw), sin_cos(pitch));
            Vec3::new(sin_pitch * cos_yaw, cos_pitch, sin_pitch * sin_yaw).as_dvec3()
        };
        match &kind.shape {
            ShapeType::Pipe { length, radius, middle_radius, inherits_radius, has_flat_ends } => {
                let along = direction() * length.at(random.unit());
                let first = match from {
                    _ if !inherits_radius => radius.at(random.unit()),
                    Some((Shape::Hollow(Hollow::Pipe { radii, .. }), _)) => radii[2],
                    _ => radius.draw(random),
                };
                let last = radius.at(random.unit());
                let middle = middle_radius.map_or((last - first) * 0.5 + first, |middle| middle.at(random.unit()));
                let (radii, has_flat_ends) = ([first, middle, last], *has_flat_ends);
                Shape::Hollow(Hollow::Pipe { start: origin, along, radii, has_flat_ends })
            }
            ShapeType::Line { length } => {
                Shape::Line { from: start, to: start + direction() * length.at(random.unit()) }
            }
            ShapeType::Ellipsoid { radii } => Shape::Hollow(Hollow::Ellipsoid {
                center: origin,
                radii: radii.map(|radius| radius.draw(random)).into(),
            }),
            ShapeType::Prefab { files, .. } => {
                let file = files[random.below(files.len() as i32) as usize];
                let turns = match from.map(|(_, branch)| &branch.turns[..]) {
                    None => Turns::draw(&Turns::ALL, random),
                    Some(&[only]) => only,
                    Some(several) => Turns::draw(several, random),
                };
                Shape::Prefab { file, origin, turns: turns.then(parent_turns) }
            }
        }
    }

    /// Chooses the prefabs that are scattered in a node. They have a stream of their own.
    fn decorate(&mut self, node: &Parent, salt: i32, parent: &Shape) -> Checked<()> {
        let (land, decorations) = (self.land, &self.cave.nodes[node.kind].decorations);
        if decorations.iter().all(|decoration| land.prefabs.are_all_missing(&decoration.files)) {
            return Ok(());
        }
        let (rules, seed) = (&land.rules, land.rules.seed.wrapping_add(salt));
        let mut random = JavaRandom::new(seed.into());
        let cell_work = 1 + self.cave.radius_factor.as_ref().map_or(0, |factor| factor.cost);
        let (mut low, mut high) = self.bounds(&node.shape)?;
        for (number, decoration) in decorations.iter().enumerate() {
            for _ in 0..floor(decoration.attempts.at(random.unit())) {
                let search = u64::from(high.y.abs_diff(low.y)) * cell_work;
                self.budget.spend(
                    ATTEMPT_WORK + decoration.mask.cost(&rules.noises) + search,
                    "cave",
                    &self.cave.name,
                )?;
                let column = IVec2::new(low.x + random.below(high.x - low.x), low.z + random.below(high.z - low.z));
                let probe = &mut rules.probe(column);
                let is_in_biome = decoration.biomes.0.is_none() || decoration.biomes.contains(land.biome(column));
                if !is_in_biome || !probe.passes(&decoration.mask) {
                    continue;
                }
                let Some(y) = self.height_in(&node.shape, decoration, column, (low.y + high.y) / 2)? else { continue };
                let displacement = decoration.displacement.at(hash_unit([rules.seed, column.x, column.y, seed]));
                let y = (f64::from(y) + displacement) as i32;
                if !probe.passes_by_draw(decoration.heights.as_deref(), y, &mut random)
                    || self.is_inside(parent, column, y)
                {
                    continue;
                }
                let file = *decoration.files.pick(random.unit());
                let turns = Turns::draw(&decoration.turns, &mut random);
                let spot = Spot { file, origin: IVec3::new(column.x, y, column.y), turns };
                if let Some((own_low, own_high)) = land.prefabs.bounds(spot)? {
                    (low, high) = (low.min(own_low), high.max(own_high));
                }
                self.decorations.push(PlacedDecoration { entry: (node.kind, number), spot });
            }
        }
        Ok(())
    }

    /// The height at which a decoration stands in one column of a node, if the column has one.
    fn height_in(&self, shape: &Shape, decoration: &Decoration, column: IVec2, middle: i32) -> Checked<Option<i32>> {
        let is_floor = match decoration.placement {
            Placement::Middle => return Ok(Some(middle)),
            placement => placement == Placement::Floor,
        };
        let hollow = match shape {
            Shape::Hollow(hollow) => hollow,
            Shape::Line { .. } => return Ok(None),
            &Shape::Prefab { file, origin, turns } => {
                // The game does not add the prefab's own height here.
                let own = turns.inverse().column(column - floor2(origin.xz()));
                return Ok(self.land.prefabs.heights(file, own)?.map(|(low, high)| if is_floor { low } else { high }));
            }
        };
        let (low, high) = hollow.bounds();
        let center = if let Hollow::Ellipsoid { center, .. } = hollow { Some(center.y) } else { None };
        let is_inside = |&y: &i32| self.is_inside(shape, column, y);
        Ok(if is_floor {
            let mut heights = (low.y..high.y).take_while(|&y| center.is_none_or(|center| f64::from(y) < center));
            heights.find(is_inside).map(|y| y - 1)
        } else {
            let heights = (low.y + 1..=high.y).rev();
            heights.take_while(|&y| center.is_none_or(|center| f64::from(y) > center)).find(is_inside).map(|y| y + 1)
        })
    }

    fn is_inside(&self, shape: &Shape, column: IVec2, y: i32) -> bool {
        let Shape::Hollow(hollow) = shape else { return false };
        hollow.contains(column, y, self.cave.radius_factor.as_deref(), &mut self.land.rules.probe(column))
    }

    fn bounds(&self, shape: &Shape) -> Checked<(IVec3, IVec3)> {
        Ok(match *shape {
            Shape::Hollow(ref hollow) => hollow.bounds(),
            Shape::Line { from, to } => (from.min(to).floor().as_ivec3(), from.max(to).ceil().as_ivec3()),
            Shape::Prefab { file, origin, turns } => {
                let origin = origin.floor().as_ivec3();
                self.land.prefabs.bounds(Spot { file, origin, turns })?.unwrap_or((origin, origin))
            }
        })
    }

    fn finish(mut self) -> Checked<Cave> {
        let kinds = &self.cave.nodes;
        if self.nodes.iter().any(|node| kinds[node.kind].order != kinds[self.nodes[0].kind].order) {
            self.nodes.sort_by_key(|node| kinds[node.kind].order);
        }
        self.decorations.sort_by_key(|decoration| kinds[decoration.entry.0].order);
        self.nodes.shrink_to_fit();
        let footprint = |node: &Node| match node.shape {
            Shape::Prefab { file, origin, turns } => {
                self.land.prefabs.footprint(Spot { file, origin: origin.floor().as_ivec3(), turns })
            }
            ref shape => self.bounds(shape).map(|(low, high)| Rect { min: low.xz(), max: high.xz() }),
        };
        let footprints = self.nodes.iter().map(footprint).collect::<Checked<_>>()?;
        Ok(Cave { nodes: self.nodes, footprints, decorations: self.decorations, work: self.budget.spent() })
    }
}

impl Shape {
    /// Where the node's children start.
    pub(crate) fn end(&self) -> DVec3 {
        match self {
            Self::Hollow(hollow) => hollow.end(),
            Self::Line { to, .. } => *to,
            Self::Prefab { origin, .. } => *origin,
        }
    }
}

impl Steering {
    fn apply(&self, angle: f32, random: &mut JavaRandom) -> f32 {
        match self {
            Self::Keep => angle,
            Self::Add(range) => angle + range.draw(random),
            Self::Set(range) => range.draw(random),
        }
    }
}
