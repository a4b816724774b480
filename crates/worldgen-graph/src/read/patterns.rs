//! Reading patterns, scanners and directionalities.

use std::sync::Arc;

use glam::IVec3;
use hylith_voxel::Region;

use super::object::choice;
use super::{Family, Object, Reader};
use crate::limits;
use crate::materials::KindSet;
use crate::props::{Directionality, Extent, Heights, Pattern, Scan, Scanner, Search, Test, cells_of};
use crate::seed::Seed;

/// The names of the sides, with the step towards the wall or the surface that each stands for. Walls have the first
/// four.
const SIDES: ([&str; 6], [IVec3; 6]) =
    (["N", "S", "E", "W", "U", "D"], [IVec3::NEG_Z, IVec3::Z, IVec3::X, IVec3::NEG_X, IVec3::NEG_Y, IVec3::Y]);

impl Family for Pattern {
    const NAME: &'static str = "pattern";
    const TYPES: &'static str =
        "Imported Constant BlockSet BlockType Not And Or Offset Floor Ceiling Wall Surface Cuboid FieldFunction";

    fn nothing() -> Self {
        Self::new(Test::Constant(false))
    }

    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>> {
        Some(pattern(match type_name {
            "Constant" => Test::Constant(node.flag("Value", false)),
            "BlockSet" => Test::Kind(reader.kind_set(&node.object("BlockSet"))),
            "BlockType" => Test::Kind(KindSet {
                kinds: vec![reader.material(&node.object("Material")).kind()],
                is_inclusive: true,
            }),
            "Not" => Test::Not(reader.child(node, "Pattern")),
            "And" | "Or" => {
                let mut patterns = Vec::new();
                for json in node.get("Patterns").items() {
                    let pattern = reader.node(json);
                    if json.get("Skip").bool() != Some(true) {
                        patterns.push(pattern);
                    }
                }
                if type_name == "And" { Test::All(patterns) } else { Test::Any(patterns) }
            }
            "Offset" => Test::At(vec![node.cell("Offset")], reader.child(node, "Pattern")),
            "Floor" => Test::All(vec![reader.child(node, "Origin"), at(IVec3::NEG_Y, reader.child(node, "Floor"))]),
            "Ceiling" => Test::All(vec![reader.child(node, "Origin"), at(IVec3::Y, reader.child(node, "Ceiling"))]),
            "Wall" => return Some(reader.wall(node)),
            "Surface" => reader.surface(node),
            "Cuboid" => {
                let (cells, inner) = (
                    reader.cells_up_to(node, node.cell("Min"), node.cell("Max") + 1),
                    reader.child(node, "SubPattern"),
                );
                cells.map_or(Test::Constant(true), |cells| Test::Throughout(cells, inner))
            }
            "FieldFunction" => Test::Field(reader.child(node, "FieldFunction"), node.ranges("Delimiters")),
            _ => return None,
        }))
    }
}

impl Family for Scanner {
    const NAME: &'static str = "scanner";
    const TYPES: &'static str = "Imported Origin ColumnLinear ColumnRandom Area Linear Radial Random Queue";

    fn nothing() -> Self {
        Self::new(Scan::Nothing)
    }

    fn absent() -> Self {
        Self::new(Scan::Origin)
    }

    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>> {
        let cap = || node.integer_in("ResultCap", 1, 0..=i32::MAX) as usize;
        let axis = || [IVec3::Y, IVec3::X, IVec3::Z][node.choice("Axis", &["Y", "X", "Z"])];
        let range = || {
            let range = node.object("Range");
            range.offset("MinInclusive", 0)..range.offset("MaxExclusive", 0)
        };
        Some(Arc::new(Self::new(match type_name {
            "Origin" => Scan::Origin,
            "ColumnLinear" => Scan::ColumnLinear {
                heights: reader.heights(node, true),
                is_downwards: node.flag("TopDownOrder", true),
                cap: cap(),
            },
            "ColumnRandom" => match (node.choice("Strategy", &["DART_THROW", "PICK_VALID"]), reader.seed(node, "A")) {
                (0, seed) => Scan::DartThrow { heights: reader.heights(node, false), seed, cap: cap() },
                (_, seed) => Scan::PickValid { heights: reader.heights(node, true), seed, cap: cap() },
            },
            "Area" => Scan::Area { offsets: reader.area(node), cap: cap(), child: reader.child(node, "ChildScanner") },
            "Linear" => {
                let (axis, range) = (axis(), range());
                let mut steps: Vec<_> = if reader.may_list(node, range.len()) { range.collect() } else { Vec::new() };
                if !node.flag("AscendingOrder", false) {
                    steps.reverse();
                }
                Scan::Offsets {
                    offsets: steps.into_iter().map(|step| axis * step).collect(),
                    child: reader.child(node, "Scanner"),
                }
            }
            "Radial" => {
                let (min, max) = node.cell_bounds("Bounds");
                Scan::Offsets {
                    offsets: nearest_first(reader.listed_cells(node, min, max)),
                    child: reader.child(node, "Scanner"),
                }
            }
            "Random" => Scan::Random {
                axis: axis(),
                range: range(),
                seed: reader.seed(node, ""),
                child: reader.child(node, "Scanner"),
            },
            "Queue" => Scan::Queue(reader.children(node, "Scanners")),
            _ => return None,
        })))
    }
}

impl Family for Directionality {
    const NAME: &'static str = "directionality";
    const TYPES: &'static str = "Imported Static Random Pattern";

    fn nothing() -> Self {
        Self { pattern: Arc::new(Pattern::nothing()), seed: Seed(0), choices: Vec::new() }
    }

    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>> {
        Some(Arc::new(match type_name {
            "Static" => {
                let degrees = node.integer("Rotation", 0);
                if ![0, 90, 180, 270].contains(&degrees) {
                    node.reject("Rotation", &format!("cannot be {degrees}"), "write 0, 90, 180 or 270");
                }
                Self {
                    pattern: reader.child(node, "Pattern"),
                    seed: Seed(0),
                    choices: vec![((degrees / 90) as u8, None)],
                }
            }
            "Random" => {
                let choices = (0..4).map(|yaw| (yaw, None)).collect();
                Self { pattern: reader.child(node, "Pattern"), seed: reader.seed(node, "A"), choices }
            }
            "Pattern" => {
                let patterns =
                    ["NorthPattern", "SouthPattern", "EastPattern", "WestPattern"].map(|key| reader.child(node, key));
                let yaws = [[0, 2, 3, 1], [2, 0, 1, 3], [3, 1, 2, 0], [1, 3, 0, 2]]
                    [node.choice("InitialDirection", &SIDES.0[..4])];
                let choices = yaws.into_iter().zip(patterns.clone().map(Some)).collect();
                Self { pattern: pattern(Test::Any(patterns.into())), seed: reader.seed(node, "A"), choices }
            }
            _ => return None,
        }))
    }
}

impl Reader<'_> {
    /// A node's `Scanner` and `Pattern`.
    pub(super) fn search(&mut self, node: &Object<'_>) -> Search {
        Search { scanner: self.child(node, "Scanner"), pattern: self.child(node, "Pattern") }
    }

    /// The cells from `min` up to, but not including, `max`, unless there are none or too many.
    pub(super) fn cells_up_to(&mut self, node: &Object<'_>, min: IVec3, max: IVec3) -> Option<Region> {
        let cells = Extent::up_to(min, max).0?;
        if cells.volume() > limits::BOX_CELLS {
            let problem =
                format!("this node's box has {} cells, and the limit is {}", cells.volume(), limits::BOX_CELLS);
            self.refuse(node.json, &problem, "make it smaller");
            return None;
        }
        Some(cells)
    }

    /// Whether to make a list of cells, each of which counts as a node. Exports do not depend on such lists.
    fn may_list(&mut self, node: &Object<'_>, count: usize) -> bool {
        !self.is_listing_exports() && self.charge(node.json, count, 0)
    }

    fn listed_cells(&mut self, node: &Object<'_>, min: IVec3, max: IVec3) -> Vec<IVec3> {
        match self.cells_up_to(node, min, max) {
            Some(cells) if self.may_list(node, cells.volume() as usize) => cells_of(cells).collect(),
            _ => Vec::new(),
        }
    }

    fn area(&mut self, node: &Object<'_>) -> Vec<IVec3> {
        let range = node.integer_in("ScanRange", 0, 0..=limits::REACH);
        let mut offsets = self.listed_cells(node, IVec3::new(-range, 0, -range), IVec3::new(range, 0, range) + 1);
        if node.choice("ScanShape", &["CIRCLE", "SQUARE"]) == 0 {
            offsets.retain(|offset| offset.length_squared() <= range * range);
        }
        nearest_first(offsets)
    }

    fn heights(&mut self, node: &Object<'_>, uses_base_height: bool) -> Heights {
        let (is_relative, base) = (node.flag("RelativeToPosition", false), self.base_height(node, "BaseHeightName"));
        let base = if uses_base_height && !is_relative { base.unwrap_or(0.0) as i32 } else { 0 };
        Heights {
            range: node.integer("MinY", 0).saturating_add(base)..node.integer("MaxY", 1).saturating_add(base),
            is_relative,
        }
    }

    #[inline(never)]
    fn wall(&mut self, node: &Object<'_>) -> Arc<Pattern> {
        let (origin, wall) = (self.child::<Pattern>(node, "Origin"), self.child::<Pattern>(node, "Wall"));
        let mut steps = sides(node, "Directions", 4);
        // This is what the game does, whatever the key's name says.
        if node.flag("RequireAllDirections", false) {
            steps.truncate(1);
        }
        // The game leaves the step to the neighbour out of the declared extent.
        let extent = origin.extent.union(wall.extent);
        let walls = steps.into_iter().map(|step| at(step, Arc::clone(&wall))).collect();
        let mut wall = Pattern::new(Test::All(vec![origin, pattern(Test::Any(walls))]));
        wall.extent = extent;
        Arc::new(wall)
    }

    #[inline(never)]
    fn surface(&mut self, node: &Object<'_>) -> Test {
        let (surface, medium) = (self.child::<Pattern>(node, "Surface"), self.child::<Pattern>(node, "Medium"));
        let (surface_radius, medium_radius) = (node.number("SurfaceRadius", 0.0), node.number("MediumRadius", 0.0));
        let (surface_gap, medium_gap) = (node.offset("SurfaceGap", 0), node.offset("MediumGap", 0));
        let mut facings = Vec::new();
        for step in sides(node, "Facings", 6) {
            let mut disc = |radius: f64, distance: i32, inner: &Arc<Pattern>| {
                let across = (IVec3::ONE - step.abs()) * radius.clamp(0.0, 1e5) as i32;
                let mut offsets = self.listed_cells(node, -across, across + 1);
                offsets.retain(|offset| offset.as_dvec3().length() <= radius);
                pattern(Test::At(
                    offsets.into_iter().map(|offset| offset + step * distance).collect(),
                    Arc::clone(inner),
                ))
            };
            let discs =
                vec![disc(medium_radius, -medium_gap, &medium), disc(surface_radius, 1 + surface_gap, &surface)];
            facings.push(pattern(Test::All(discs)));
        }
        if node.flag("RequireAllFacings", false) { Test::All(facings) } else { Test::Any(facings) }
    }
}

fn pattern(test: Test) -> Arc<Pattern> {
    Arc::new(Pattern::new(test))
}

fn at(offset: IVec3, inner: Arc<Pattern>) -> Arc<Pattern> {
    pattern(Test::At(vec![offset], inner))
}

/// The steps for a list of the first `count` sides, each once.
fn sides(node: &Object<'_>, key: &'static str, count: usize) -> Vec<IVec3> {
    let mut steps = Vec::new();
    for side in node.get(key).items().filter_map(|json| choice(json, &SIDES.0[..count])) {
        if !steps.contains(&SIDES.1[side]) {
            steps.push(SIDES.1[side]);
        }
    }
    steps
}

fn nearest_first(mut offsets: Vec<IVec3>) -> Vec<IVec3> {
    offsets.sort_unstable_by_key(|offset| (offset.length_squared(), offset.to_array()));
    offsets
}
