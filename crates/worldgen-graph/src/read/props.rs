//! Reading props, their assignments and their distributions.

use std::sync::Arc;

use glam::IVec3;
use hylith_voxel::Rotation;

use super::densities::height;
use super::{Family, Object, Reader};
use crate::limits;
use crate::materials::BlockMask;
use crate::program::Scope;
use crate::props::{Action, Assignments, DensityShape, Distribution, Prop, Selection};
use crate::seed::Seed;

impl Family for Prop {
    const NAME: &'static str = "prop";
    const TYPES: &'static str = "Imported Manual Column Box Cuboid Density Prefab Cluster Locator Orienter Union Queue \
        Weighted DensitySelector StaticRotator RandomRotator Mask Offset";

    fn nothing() -> Self {
        Self::NOTHING
    }

    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>> {
        let action = reader.wrapping_action(node, type_name).or_else(|| reader.writing_action(node, type_name))?;
        let prop = Self::new(action);
        let reach = prop.reads.reach().max(prop.writes.reach());
        if reach > limits::REACH {
            let problem =
                format!("this prop reaches {reach} blocks from its position, and the limit is {}", limits::REACH);
            reader.refuse(node.json, &problem, "make its ranges, offsets or prefabs smaller");
        }
        Some(Arc::new(prop))
    }
}

impl Family for Assignments {
    const NAME: &'static str = "assignment";
    const TYPES: &'static str = "Imported Constant Weighted FieldFunction Sandwich";

    fn nothing() -> Self {
        Self::Constant(Arc::new(Prop::NOTHING))
    }

    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>> {
        let (density, min, max) = match type_name {
            "Constant" => return Some(Arc::new(Self::Constant(reader.child(node, "Prop")))),
            "Weighted" => {
                let entries = reader.weighted(node, "WeightedAssignments", "Assignments");
                let (seed, skip_chance) = (reader.seed(node, ""), node.number("SkipChance", 0.0));
                return Some(Arc::new(Self::Weighted { seed, skip_chance, entries }));
            }
            "FieldFunction" => (reader.child(node, "FieldFunction"), "Min", "Max"),
            "Sandwich" => (height(), "MinY", "MaxY"),
            _ => return None,
        };
        let mut ranges = Vec::new();
        for delimiter in node.objects("Delimiters") {
            ranges.push((delimiter.between(min, max), reader.child(&delimiter, "Assignments")));
        }
        Some(Arc::new(Self::Delimited { density, ranges }))
    }
}

impl Family for Distribution {
    const NAME: &'static str = "prop distribution";
    const TYPES: &'static str = "Imported Constant Positions Assigned Union";

    fn nothing() -> Self {
        Self::Union(Vec::new())
    }

    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>> {
        Some(Arc::new(match type_name {
            "Constant" => Self::Points(reader.child(node, "Positions"), reader.child(node, "Prop")),
            "Positions" => Self::Points(reader.child(node, "Positions"), Arc::new(Prop::NOTHING)),
            "Assigned" => Self::Assigned {
                child: reader.child(node, "PropDistribution"),
                assignments: reader.child(node, "Assignments"),
                overrides: node.flag("OverrideAllProps", false),
            },
            "Union" => Self::Union(reader.children(node, "PropDistributions")),
            _ => return None,
        }))
    }
}

impl Reader<'_> {
    /// The props that run other props.
    #[inline(never)]
    fn wrapping_action(&mut self, node: &Object<'_>, type_name: &str) -> Option<Action> {
        Some(match type_name {
            // The game's `Queue` runs all of its props too.
            "Union" | "Queue" => Action::Union(self.children(node, "Props")),
            "Weighted" => {
                let outer = self.prefix;
                self.prefix = outer.append(node.text("Seed", ""));
                let action =
                    Action::Weighted { seed: self.prefix.seed(), entries: self.weighted(node, "Entries", "Prop") };
                self.prefix = outer;
                action
            }
            "DensitySelector" => {
                let (field, mut ranges) = (self.field(node, "Density", Scope::Biome), Vec::new());
                for delimiter in node.objects("Delimiters") {
                    ranges.push((delimiter.range("Range"), self.child(&delimiter, "Prop")));
                }
                Action::Selector { field, ranges }
            }
            "StaticRotator" => {
                let rotations = vec![(1.0, node.object("Rotation").as_rotation())];
                Action::Rotator { seed: Seed(0), rotations, prop: self.child(node, "Prop") }
            }
            "RandomRotator" => {
                let mut rotations = self.rotations(node);
                if node.flag("HorizontalRotations", false) {
                    rotations = (0..4).map(|yaw| Rotation::new(yaw, 0, 0)).collect();
                }
                let rotations = rotations.into_iter().map(|rotation| (1.0, rotation)).collect();
                Action::Rotator { seed: self.seed(node, ""), rotations, prop: self.child(node, "Prop") }
            }
            "Mask" => Action::Masked(self.mask(node.get("Mask")), self.child(node, "Prop")),
            "Offset" => Action::Moved(node.cell("Offset"), self.child(node, "Prop")),
            "Locator" => Action::Locator {
                search: self.search(node),
                cap: node.integer("PlacementCap", 1),
                prop: self.child(node, "Prop"),
            },
            "Orienter" => {
                let selections = [Selection::First, Selection::All, Selection::Random(self.seed(node, ""))];
                let selection = selections[node.choice("SelectionMode", &["FirstValid", "AllValid", "RandomValid"])];
                Action::Orienter {
                    search: self.search(node),
                    rotations: self.rotations(node),
                    selection,
                    prop: self.child(node, "Prop"),
                }
            }
            "Cluster" => {
                let mut children = self.weighted::<Prop>(node, "WeightedProps", "ColumnProp");
                children.retain(|(_, child)| child.reads.is_own_column() && child.writes.is_own_column());
                let (seed, range) = (self.seed(node, "A"), node.integer_in("Range", 0, 0..=limits::REACH));
                Action::Cluster {
                    search: self.search(node),
                    seed,
                    range,
                    chance: self.child(node, "DistanceCurve"),
                    children,
                }
            }
            _ => return None,
        })
    }

    /// The props that write cells themselves.
    #[inline(never)]
    fn writing_action(&mut self, node: &Object<'_>, type_name: &str) -> Option<Action> {
        Some(match type_name {
            "Manual" => {
                let blocks = node.objects("Blocks");
                self.charge(node.json, blocks.len(), 0);
                Action::Manual(
                    blocks
                        .iter()
                        .map(|block| (block.cell("Position"), self.material(&block.object("Material"))))
                        .collect(),
                )
            }
            "Column" => {
                let blocks = node.objects("ColumnBlocks");
                self.charge(node.json, blocks.len(), 0);
                Action::Column {
                    blocks: blocks
                        .iter()
                        .map(|block| (block.offset("Y", 1), self.material(&block.object("Material"))))
                        .collect(),
                    scanner: self.child(node, "Scanner"),
                    directionality: self.child(node, "Directionality"),
                    mask: self.mask(node.get("BlockMask")),
                }
            }
            "Box" => {
                let range = node.cell("Range");
                let cells = self.cells_up_to(node, -range.with_y(0), range.with_y(2 * range.y) + 1);
                Action::Box { search: self.search(node), cells, material: self.material(&node.object("Material")) }
            }
            "Cuboid" => {
                let (min, max) = node.cell_bounds("Bounds");
                Action::Cuboid { cells: self.cells_up_to(node, min, max), provider: self.child(node, "Material") }
            }
            "Density" => Action::Density(self.density_shape(node)),
            "Prefab" => Action::Prefab(self.prefab_prop(node)),
            _ => return None,
        })
    }

    fn rotations(&mut self, node: &Object<'_>) -> Vec<Rotation> {
        let rotations: Vec<_> = node.objects("Rotations").iter().map(Object::as_rotation).collect();
        self.charge(node.json, rotations.len(), 0);
        rotations
    }

    #[inline(never)]
    fn density_shape(&mut self, node: &Object<'_>) -> DensityShape {
        let (field, provider) = (self.field(node, "Density", Scope::Anchored), self.child(node, "Material"));
        let (min, max) = node.cell_bounds("Bounds");
        if !["Range", "Scanner", "Pattern", "PlacementMask"].into_iter().any(|key| node.has(key)) {
            return DensityShape { older_form: None, cells: self.cells_up_to(node, min, max), field, provider };
        }
        // Here the game does not find the written material in any `Source`.
        let mut mask = BlockMask::clone(&self.mask(node.get("PlacementMask")));
        for (source, _) in &mut mask.advanced {
            source.kinds.clear();
        }
        let range: IVec3 = node.cell("Range");
        let older_form = Some((self.search(node), Arc::new(mask)));
        DensityShape { older_form, cells: self.cells_up_to(node, -range, range), field, provider }
    }
}
