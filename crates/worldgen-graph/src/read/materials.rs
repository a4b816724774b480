//! Reading materials, their providers and masks, tints and environments.

use std::sync::Arc;

use hylith_content::Color;
use hylith_packs::Field as Json;
use hylith_packs::form::Form;
use hylith_voxel::{Column, EnvironmentId, Rotation};

use super::names::Registry;
use super::{Family, Object, Reader};
use crate::interval::Range;
use crate::materials::{BlockMask, Condition, DepthLayers, KindSet, Lookup, Material, Provider, Thickness};
use crate::program::Scope;

/// The tint of a biome that has no provider of one.
const MISSING_TINT: u32 = 0xffff_0000;

impl Family for Provider {
    const NAME: &'static str = "material provider";
    const TYPES: &'static str =
        "Imported Constant Queue FieldFunction SimpleHorizontal Striped SpaceAndDepth Solidity Weighted";

    fn nothing() -> Self {
        Self::Nothing
    }

    fn absent() -> Self {
        Self::Constant(Material::AIR)
    }

    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>> {
        Some(Arc::new(match type_name {
            "Constant" => Self::Constant(reader.material(&node.object("Material"))),
            "Queue" => Self::Queue(reader.children(node, "Queue")),
            "FieldFunction" => {
                let (field, mut ranges) = (reader.field(node, "FieldFunction", Scope::Material), Vec::new());
                for delimiter in node.objects("Delimiters") {
                    ranges.push((delimiter.between("From", "To"), reader.child(&delimiter, "Material")));
                }
                Self::Delimited { field, ranges }
            }
            "SimpleHorizontal" => {
                let (mut range, bottom) =
                    (node.between("BottomY", "TopY"), reader.base_height(node, "BottomBaseHeight"));
                if let Some(top) = reader.base_height(node, "TopBaseHeight") {
                    range = Range { min: range.min + bottom.unwrap_or(0.0), max: range.max + top };
                }
                Self::Heights(vec![range], reader.child(node, "Material"))
            }
            "Striped" => {
                let stripe = |stripe: &Object<'_>| Range {
                    min: stripe.integer("BottomY", 0).into(),
                    max: f64::from(stripe.integer("TopY", 0)) + 1.0,
                };
                Self::Heights(node.objects("Stripes").iter().map(stripe).collect(), reader.child(node, "Material"))
            }
            "SpaceAndDepth" => Self::Depth(reader.depth_layers(node)),
            "Solidity" => Self::Solidity { solid: reader.child(node, "Solid"), empty: reader.child(node, "Empty") },
            "Weighted" => Self::Weighted {
                seed: reader.seed(node, ""),
                skip_chance: node.number("SkipChance", 0.0),
                entries: reader.weighted(node, "WeightedMaterials", "Material"),
            },
            _ => return None,
        }))
    }
}

pub(super) struct Tint(pub(super) Arc<Lookup>);

impl Family for Tint {
    const NAME: &'static str = "tint provider";
    const TYPES: &'static str = "Imported Constant DensityDelimited";

    fn nothing() -> Self {
        Self(Arc::new(Lookup::Constant(Column::DEFAULT_TINT)))
    }

    fn absent() -> Self {
        Self(Arc::new(Lookup::Constant(MISSING_TINT)))
    }

    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>> {
        let lookup = match type_name {
            "Constant" => Lookup::Constant(Color::form().read(node.get("Color")).map_or(MISSING_TINT, Color::argb)),
            "DensityDelimited" => reader
                .delimited(node, Column::DEFAULT_TINT, |reader, entry| reader.child::<Self>(entry, "Tint").0.clone()),
            _ => return None,
        };
        Some(Arc::new(Self(Arc::new(lookup))))
    }
}

pub(super) struct Environment(pub(super) Arc<Lookup>);

impl Family for Environment {
    const NAME: &'static str = "environment provider";
    const TYPES: &'static str = "Imported Constant DensityDelimited";

    fn nothing() -> Self {
        Self(Arc::new(Lookup::Constant(EnvironmentId::UNKNOWN.0)))
    }

    fn read(reader: &mut Reader<'_>, node: &Object<'_>, type_name: &str) -> Option<Arc<Self>> {
        let lookup = match type_name {
            "Constant" => Lookup::Constant(reader.index_of(
                Registry::Environment,
                node.text("Environment", ""),
                node.get("Environment"),
            )),
            "DensityDelimited" => reader.delimited(node, EnvironmentId::UNKNOWN.0, |reader, entry| {
                reader.child::<Self>(entry, "Environment").0.clone()
            }),
            _ => return None,
        };
        Some(Arc::new(Self(Arc::new(lookup))))
    }
}

/// Masks have no `Type`, so [`Reader::mask`] reads them. They are a family for the sake of their exports.
impl Family for BlockMask {
    const NAME: &'static str = "mask";
    const TYPES: &'static str = "";

    fn nothing() -> Self {
        Self::NONE
    }

    fn read(_: &mut Reader<'_>, _: &Object<'_>, _: &str) -> Option<Arc<Self>> {
        None
    }
}

impl Reader<'_> {
    pub(super) fn material(&mut self, material: &Object<'_>) -> Material {
        material.get("Solid").links_to("block");
        material.get("Fluid").links_to("fluid");
        let (kind, level) = self.kind_of(material.text("Solid", ""), material.text("Fluid", ""), material.json);
        let mut rotation = material.object("SolidRotation").as_rotation();
        if material.flag("SolidBottomUp", false) && rotation == Rotation::NONE {
            rotation = Rotation::new(0, 2, 0);
        }
        Material::new(kind, rotation, level, 0)
    }

    pub(super) fn kind_set(&mut self, set: &Object<'_>) -> KindSet {
        let mut kinds: Vec<_> =
            set.objects("Materials").iter().map(|material| self.material(material).kind()).collect();
        self.charge(set.json, kinds.len() / 8, 0);
        kinds.sort_unstable();
        kinds.dedup();
        KindSet { kinds, is_inclusive: set.flag("Inclusive", true) }
    }

    pub(super) fn mask(&mut self, json: Json<'_>) -> Arc<BlockMask> {
        let mask = self.object(json);
        json.is_a(BlockMask::NAME);
        mask.get("Import").links_to("export");
        self.list_export(&mask, BlockMask::NAME);
        if !self.charge(json, 1, 1) {
            mask.allow_other_keys();
            return Arc::new(BlockMask::NONE);
        }
        let name = mask.text("Import", "");
        if !name.is_empty() {
            mask.ignore(&["DontPlace", "DontReplace", "Advanced"]);
            let place = mask.get("Import");
            let export = self.library.and_then(|library| library.export(BlockMask::NAME, name, place, &self.warnings));
            let Some(value) = export else { return Arc::new(BlockMask::NONE) };
            self.depth += 1;
            let imported = self.shared(BlockMask::NAME, place, value, Self::mask);
            self.depth -= 1;
            return imported;
        }
        let (dont_place, dont_replace) =
            (self.kind_set(&mask.object("DontPlace")), self.kind_set(&mask.object("DontReplace")));
        let mut advanced = Vec::new();
        for rule in mask.objects("Advanced") {
            self.charge(rule.json, 1, 0);
            advanced.push((self.kind_set(&rule.object("Source")), self.kind_set(&rule.object("CanReplace"))));
        }
        Arc::new(BlockMask { dont_place, dont_replace, advanced })
    }

    fn delimited(
        &mut self,
        node: &Object<'_>,
        otherwise: u32,
        child: fn(&mut Self, &Object<'_>) -> Arc<Lookup>,
    ) -> Lookup {
        let (field, mut ranges) = (self.field(node, "Density", Scope::Plain), Vec::new());
        for delimiter in node.objects("Delimiters") {
            ranges.push((delimiter.range("Range"), child(self, &delimiter)));
        }
        Lookup::Delimited { field, ranges, otherwise }
    }

    #[inline(never)]
    fn depth_layers(&mut self, node: &Object<'_>) -> DepthLayers {
        let mut layers = Vec::new();
        for layer in node.objects("Layers") {
            layers.push((self.thickness(&layer), self.child(&layer, "Material")));
        }
        DepthLayers {
            is_ceiling: node.choice("LayerContext", &["DEPTH_INTO_FLOOR", "DEPTH_INTO_CEILING"]) == 1,
            max_depth: node.integer_in("MaxExpectedDepth", 16, 0..=i32::MAX),
            condition: self.condition(&node.object("Condition")),
            layers,
        }
    }

    fn thickness(&mut self, layer: &Object<'_>) -> Thickness {
        match layer.type_or("ConstantThickness") {
            "ConstantThickness" => Thickness::Constant(layer.integer("Thickness", 0)),
            "RangeThickness" => Thickness::Random {
                seed: self.seed(layer, ""),
                min: layer.integer("RangeMin", 0),
                max: layer.integer("RangeMax", 0),
            },
            "NoiseThickness" => Thickness::Field(self.field(layer, "ThicknessFunctionXZ", Scope::Biome)),
            "WeightedThickness" => {
                // The game ignores this node's seed.
                layer.ignore(&["Seed"]);
                let entry = |entry: &Object<'_>| (entry.number("Weight", 1.0), entry.integer("Thickness", 0));
                let entries: Vec<_> = layer.objects("PossibleThicknesses").iter().map(entry).collect();
                self.charge(layer.json, entries.len(), 0);
                Thickness::Weighted { seed: self.prefix.seed(), entries }
            }
            _ => {
                layer.reject_type("layer", "ConstantThickness RangeThickness NoiseThickness WeightedThickness");
                Thickness::Constant(0)
            }
        }
    }

    fn condition(&mut self, node: &Object<'_>) -> Condition {
        let space = |min: i64, max: i64| {
            let is_below_ceiling = node.choice("ContextToCheck", &["SPACE_ABOVE_FLOOR", "SPACE_BELOW_CEILING"]) == 1;
            Condition::Space { is_below_ceiling, min, max }
        };
        let number = |key| i64::from(node.integer(key, 0));
        node.json.is_a("condition");
        self.charge(node.json, 1, 0);
        let mut list = || node.objects("Conditions").iter().map(|node| self.condition(node)).collect();
        match node.type_or("AlwaysTrueCondition") {
            "AlwaysTrueCondition" => Condition::ALWAYS,
            "GreaterThanCondition" => space(number("Threshold") + 1, i64::MAX),
            "SmallerThanCondition" => space(i64::MIN, number("Threshold") - 1),
            "EqualsCondition" => space(number("Value"), number("Value")),
            "AndCondition" => Condition::All(list()),
            "OrCondition" => Condition::Any(list()),
            "NotCondition" => Condition::Not(Box::new(self.condition(&node.object("Condition")))),
            _ => {
                let known = "AlwaysTrueCondition GreaterThanCondition SmallerThanCondition EqualsCondition \
                    AndCondition OrCondition NotCondition";
                node.reject_type("condition", known);
                Condition::ALWAYS
            }
        }
    }
}
