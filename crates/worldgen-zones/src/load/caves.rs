//! Reads a zone's caves and ores.

use std::sync::Arc;

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::Loader;
use super::json::Json;
use super::prefabs::turns;
use crate::caves::{Branch, CaveType, Decoration, NodeType, Placement, ShapeType, Steering};
use crate::climate::ZoneId;
use crate::materials::Material;
use crate::math::{Label, floor};
use crate::prefabs::Turns;
use crate::rules::Anchor;
use crate::values::{Range, Range32, Weighted};
use crate::{Checked, limits};

pub(super) const LIST_KEYS: &str = "Types";
const TYPE_KEYS: &str = "Name Entry EntryPoints MaximumSize NoiseMask HeightThreshold FixedEntryHeight \
    FixedEntryHeightNoise Depth Yaw Pitch HeightRadiusFactor BlockMask FluidLevel Environment SurfaceLimited Submerge";
pub(super) const NODE_KEYS: &str = "Name Children Type Prefab Mask Priority Environment Length Radius ChildCountBounds Cover Prefabs \
    Filling MiddleRadius InheritParentRadius RadiusX RadiusY RadiusZ HeightThreshold";
const BRANCH_KEYS: &str =
    "Node Weights Chance Offset Rotation YawAdd YawSet PitchAdd PitchSet ChildrenLimit Repeat YawMode";

#[derive(Clone, Copy, PartialEq, Eq)]
enum ShapeName {
    Pipe,
    Cylinder,
    Line,
    Ellipsoid,
    Prefab,
}

/// A node that is still to be read, by its name or written in place.
struct Pending<'a> {
    json: Json<'a>,
    /// The node, the branch and the choice that lead to it. The entry has none.
    from: Option<(usize, usize, usize)>,
}

impl<'a> Loader<'a> {
    pub(super) fn caves(&mut self, zone: ZoneId, folder: &str, label: Label) -> Checked<Vec<CaveType>> {
        let Some(json) = Json::open(self.files, &format!("{folder}/Cave/Caves.json"))? else { return Ok(Vec::new()) };
        self.check_keys(&json, "list of caves", LIST_KEYS)?;
        json.entries("Types")?.iter().map(|cave| self.cave_type(cave, zone, folder, label)).collect()
    }

    fn cave_type(&mut self, json: &Json<'a>, zone: ZoneId, folder: &str, label: Label) -> Checked<CaveType> {
        self.check_keys(json, "cave type", TYPE_KEYS)?;
        if let Some(mask) = json.get("BiomeMask")? {
            return Err(mask.unsupported("a cave type that has a `BiomeMask`"));
        }
        let name = json.require("Name")?.text()?.to_owned();
        let label = label.then(&format!(".CaveGenerator-{name}.CaveType"));
        let entries = self.grid(&json.require("EntryPoints")?, label)?;
        let reach = json.blocks_or("MaximumSize", floor(1.0 / entries.scale))?.max(0);
        self.cave_cells += entries.cells_searched(reach);
        if entries.cells_searched(reach) > limits::GRID_CELLS || self.cave_cells > 16 * limits::GRID_CELLS {
            let help = "lower `MaximumSize`, or the `Scale` of `EntryPoints`";
            return Err(json.error_with_help("limit", "each chunk would have to try too many entries of caves", help));
        }
        let start_height = match json.get("FixedEntryHeight")? {
            Some(_) => Some(self.noisy_integer(json, ["FixedEntryHeight", "FixedEntryHeightNoise"], 0.0, label)?),
            None => None,
        };
        let fluid_level = match json.get("FluidLevel")? {
            Some(level) => Some((self.material(&level)?, level.require("Height")?.number()? as i32)),
            None => None,
        };
        let depth = json.get("Depth")?.map_or(Ok(Range::constant(80.0)), |depth| depth.range(limits::CAVE_DEPTH))?;
        Ok(CaveType {
            zone,
            entries,
            reach,
            mask: self.mask(json, label)?,
            heights: self.optional_profile(json, "HeightThreshold", label)?,
            start_height,
            depth: Range32::new(depth),
            yaw: Range32::of_degrees(json.optional_range("Yaw")?.unwrap_or(Range::between(-180.0, 180.0))),
            pitch: Range32::of_degrees(json.range_or("Pitch", -15.0)?),
            radius_factor: self.optional_profile(json, "HeightRadiusFactor", label)?,
            block_mask: self.block_mask(json, "BlockMask")?.unwrap_or_default(),
            fluid_level,
            environment: self.optional_environment(json)?,
            is_surface_limited: json.flag_or("SurfaceLimited", true)?,
            is_submerged: json.flag_or("Submerge", false)?,
            nodes: self.nodes(json.require("Entry")?, zone, folder, label)?,
            name,
        })
    }

    /// Reads all the nodes that an entry leads to, depth first as the game does. Nodes refer to each other in long chains
    /// and in circles, so this keeps a stack of its own.
    fn nodes(&mut self, entry: Json<'a>, zone: ZoneId, folder: &str, label: Label) -> Checked<Vec<NodeType>> {
        let (mut nodes, mut by_name) = (Vec::<NodeType>::new(), FxHashMap::default());
        let mut stack = vec![Pending { json: entry, from: None }];
        while let Some(Pending { json, from }) = stack.pop() {
            let name = if json.is_object() { self.next_unnamed(from.is_none()) } else { json.text()?.to_owned() };
            let index = *by_name.entry(name.clone()).or_insert(nodes.len());
            if let Some((parent, branch, choice)) = from {
                *nodes[parent].children[branch].nodes.item_mut(choice) = index;
            }
            if index < nodes.len() {
                continue;
            }
            self.node_count += 1;
            if self.node_count > limits::NODE_TYPES {
                return Err(json.error("limit", format!("the caves may have at most {} nodes", limits::NODE_TYPES)));
            }
            let path = format!("{folder}/Cave/{}.node.json", name.replace('.', "/"));
            let json = if json.is_object() {
                json
            } else {
                Json::open(self.files, &path)?.ok_or_else(|| json.missing_file(&path))?
            };
            let mut node = self.node(&json, zone, label.then(&format!(".CaveNodeType-{name}")))?;
            let first_child = stack.len();
            for (number, branch) in json.entries("Children")?.iter().enumerate() {
                let choices = branch.entries("Node")?;
                node.children.push(self.branch(branch, choices.len())?);
                stack.extend(
                    (0..).zip(choices).map(|(choice, json)| Pending { json, from: Some((index, number, choice)) }),
                );
            }
            stack[first_child..].reverse();
            nodes.push(node);
        }
        Ok(nodes)
    }

    /// The name that the game gives a node which is written in place. It matters for the node's seeds.
    fn next_unnamed(&mut self, is_entry: bool) -> String {
        let count = &mut self.unnamed_nodes[usize::from(is_entry)];
        *count += 1;
        format!("{}#{}", if is_entry { "CaveType" } else { "ChildCaveType" }, *count - 1)
    }

    /// A node without its children.
    fn node(&mut self, json: &Json<'_>, zone: ZoneId, label: Label) -> Checked<NodeType> {
        self.check_keys(json, "cave node", NODE_KEYS)?;
        let (mut covers, cost_before) = (Vec::new(), self.noise_cost);
        let has_list = json.get("Cover")?.is_some_and(|covers| covers.is_list());
        for (index, cover) in json.entries("Cover")?.iter().enumerate() {
            self.check_keys(
                cover,
                "cave's cover",
                "Type Weight Offset Density NoiseMask HeightThreshold Parent AnchorType",
            )?;
            let label = if has_list { label.then(&format!("-cover#{index}")) } else { label };
            let anchor = cover.choice_or(
                "AnchorType",
                Anchor::Floor,
                &[("FLOOR", Anchor::Floor), ("CEILING", Anchor::Ceiling)],
            )?;
            covers.push(self.cover(cover, anchor, label.then(".CaveNodeCoverEntry"))?);
        }
        Ok(NodeType {
            cover_cost: covers.len() as u64 + (self.noise_cost - cost_before),
            covers,
            shape: self.shape(json)?,
            order: json.number_or("Priority", 0.0)? as i32,
            heights: self.optional_profile(json, "HeightThreshold", label)?,
            filling: self.filling(json)?,
            environment: self.optional_environment(json)?,
            max_children: json.optional_range("ChildCountBounds")?,
            children: Vec::new(),
            decorations: self.decorations(json, zone, label)?,
        })
    }

    fn shape(&mut self, json: &Json<'_>) -> Checked<ShapeType> {
        const NAMES: [(&str, ShapeName); 5] = [
            ("PIPE", ShapeName::Pipe),
            ("CYLINDER", ShapeName::Cylinder),
            ("EMPTY_LINE", ShapeName::Line),
            ("ELLIPSOID", ShapeName::Ellipsoid),
            ("PREFAB", ShapeName::Prefab),
        ];
        Ok(match json.choice_or("Type", ShapeName::Pipe, &NAMES)? {
            name @ (ShapeName::Pipe | ShapeName::Cylinder) => ShapeType::Pipe {
                length: json.optional_range("Length")?.unwrap_or(Range::between(5.0, 15.0)),
                radius: json.range_or("Radius", 3.0)?,
                middle_radius: json.optional_range("MiddleRadius")?,
                inherits_radius: json.flag_or("InheritParentRadius", true)?,
                has_flat_ends: name == ShapeName::Cylinder,
            },
            ShapeName::Line => ShapeType::Line { length: json.range_or("Length", 0.0)? },
            ShapeName::Ellipsoid => {
                let radius =
                    |key| json.get(key)?.map_or_else(|| json.require("Radius"), Ok)?.range(limits::REACH.into());
                ShapeType::Ellipsoid { radii: [radius("RadiusX")?, radius("RadiusY")?, radius("RadiusZ")?] }
            }
            ShapeName::Prefab => {
                let names = json.require("Prefab")?.some_items()?;
                let lists = names.iter().map(|name| self.prefab_files(name)).collect::<Checked<Vec<_>>>()?;
                let files = if let [only] = &lists[..] { only.clone() } else { Arc::from(lists.concat()) };
                ShapeType::Prefab { files, mask: self.block_mask(json, "Mask")? }
            }
        })
    }

    /// A block, a list of blocks, or `{Types, Weight}`.
    fn filling(&mut self, node: &Json<'_>) -> Checked<Weighted<Material>> {
        let Some(json) = node.get("Filling")? else { return Ok(Weighted::one(Material::default())) };
        let types = if json.get("Types")?.is_some() { json.entries("Types")? } else { node.entries("Filling")? };
        json.weigh("Weight", types.iter().map(|material| self.material(material)).collect::<Checked<_>>()?)
    }

    /// An entry of `Children`. The indexes of its nodes are filled in as those are read.
    fn branch(&mut self, json: &Json<'_>, choices: usize) -> Checked<Branch> {
        self.check_keys(json, "child of a cave node", BRANCH_KEYS)?;
        json.choice_or("YawMode", (), &[("NODE", ())])?;
        if let Some(anchor) = json.get("Anchor")? {
            return Err(anchor.unsupported("a cave node's child that has an `Anchor`"));
        }
        let steering = |add, set| {
            Checked::Ok(match (json.optional_range(add)?, json.optional_range(set)?) {
                (Some(range), _) => Steering::Add(Range32::of_degrees(range)),
                (None, Some(range)) => Steering::Set(Range32::of_degrees(range)),
                (None, None) => Steering::Keep,
            })
        };
        Ok(Branch {
            nodes: json.weigh("Weights", vec![0; choices])?,
            repeat: json.range_or("Repeat", 1.0)?,
            chance: json.number_or("Chance", 1.0)?,
            yaw: steering("YawAdd", "YawSet")?,
            pitch: steering("PitchAdd", "PitchSet")?,
            offset: json.get("Offset")?.map_or(Ok(DVec3::ZERO), |offset| offset.point(limits::REACH.into()))?,
            turns: turns(json, "Rotation", &[Turns::NONE])?,
            max_depth: json.optional_range("ChildrenLimit")?,
        })
    }

    fn decorations(&mut self, node: &Json<'_>, zone: ZoneId, label: Label) -> Checked<Vec<Decoration>> {
        const PLACEMENTS: [(&str, Placement); 3] =
            [("FLOOR", Placement::Floor), ("CEILING", Placement::Ceiling), ("DEFAULT", Placement::Middle)];
        let Some(container) = node.get("Prefabs")? else { return Ok(Vec::new()) };
        let mut decorations = Vec::new();
        for (index, entry) in container.entries("Entries")?.iter().enumerate() {
            self.check_keys(entry, "prefab in a cave", "Prefab Weight Config")?;
            let json = entry.require("Config")?;
            let known = "Iterations BiomeMask NoiseMask Placement Displacement HeightThreshold Rotations Mask";
            self.check_keys(&json, "config of a prefab in a cave", known)?;
            let label = label.then(&format!(".CavePrefabContainer-{index}.CavePrefabEntry.CavePrefabConfig"));
            decorations.push(Decoration {
                files: self.weighted_prefabs(entry, "Weight")?,
                attempts: json.range_or("Iterations", 5.0)?,
                biomes: self.biome_set(&json, "BiomeMask", zone)?,
                mask: self.mask(&json, label)?,
                placement: json.choice_or("Placement", Placement::Middle, &PLACEMENTS)?,
                displacement: json.range_or("Displacement", 0.0)?,
                heights: self.optional_profile(&json, "HeightThreshold", label)?,
                turns: turns(&json, "Rotations", &Turns::ALL)?,
                block_mask: self.block_mask(&json, "Mask")?,
            });
        }
        Ok(decorations)
    }
}

impl Json<'_> {
    /// `[x, y, z]`, each at most `limit` from 0.
    pub(super) fn point(&self, limit: f64) -> Checked<DVec3> {
        let [x, y, z] = &self.items()?[..] else { return Err(self.expected("a list of three numbers")) };
        Ok(DVec3::new(
            x.number_within(-limit, limit)?,
            y.number_within(-limit, limit)?,
            z.number_within(-limit, limit)?,
        ))
    }
}
