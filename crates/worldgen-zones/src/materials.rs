//! Blocks, fluids and environments as small indexes, and the tests that the files make on them.

use glam::DVec3;
use hylith_content::{Content, DrawType};
use hylith_packs::Diagnostic;
use hylith_voxel::{Block, BlockId, EnvironmentId, Filler, Fluid, FluidId, Rotation};
use rustc_hash::FxHashMap;

use crate::Checked;

/// What is written to a cell, as indexes into a [`Palette`]. Index 0 is air, and no fluid.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Material {
    pub(crate) block: u16,
    pub(crate) fluid: u8,
}

/// An index into a [`Palette`]'s environments.
pub(crate) type Environment = u16;

/// The types of a cell's block and fluid, which is what masks and parents compare.
pub(crate) type Pair = (BlockId, FluidId);

/// A block as it is placed, with what the generator needs to know about it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BlockKind {
    pub(crate) block: Block,
    pub(crate) support: u8,
    /// Whether it is not transparent, so that it counts as a column's surface.
    pub(crate) has_height: bool,
    pub(crate) is_cube: bool,
    pub(crate) is_solid: bool,
    has_block_entity: bool,
    /// Whether it needs the block above it.
    pub(crate) hangs: bool,
    /// Whether it needs the block below it.
    pub(crate) stands: bool,
}

/// The materials of a generator. Each chunk has a copy, to which it adds those of its prefabs.
#[derive(Debug, Clone, Default)]
pub(crate) struct Palette {
    pub(crate) blocks: Vec<BlockKind>,
    pub(crate) fluids: Vec<Fluid>,
    pub(crate) environments: Vec<EnvironmentId>,
    block_indexes: FxHashMap<(Block, u8), u16>,
}

impl Palette {
    pub(crate) fn new(content: &Content) -> Self {
        Self {
            blocks: vec![BlockKind::new(Block::EMPTY, 0, content)],
            fluids: vec![Fluid::EMPTY],
            environments: vec![EnvironmentId::UNKNOWN],
            block_indexes: [((Block::EMPTY, 0), 0)].into_iter().collect(),
        }
    }

    pub(crate) fn material(&mut self, block: Block, support: u8, fluid: Fluid, content: &Content) -> Checked<Material> {
        let key = if block.is_empty() { (Block::EMPTY, 0) } else { (block, support) };
        let block = match self.block_indexes.get(&key) {
            Some(&index) => index,
            None => {
                let index = u16::try_from(self.blocks.len()).map_err(|_| too_many("blocks"))?;
                self.blocks.push(BlockKind::new(block, support, content));
                self.block_indexes.insert(key, index);
                index
            }
        };
        let fluid = u8::try_from(index_of(&mut self.fluids, fluid)).map_err(|_| too_many("fluids and levels"))?;
        Ok(Material { block, fluid })
    }

    pub(crate) fn environment(&mut self, id: EnvironmentId) -> Checked<Environment> {
        u16::try_from(index_of(&mut self.environments, id)).map_err(|_| too_many("environments"))
    }

    #[inline]
    pub(crate) fn kind(&self, block: u16) -> &BlockKind {
        &self.blocks[usize::from(block)]
    }

    #[inline]
    pub(crate) fn pair(&self, material: Material) -> Pair {
        (self.kind(material.block).block.id, self.fluids[usize::from(material.fluid)].id)
    }
}

fn index_of<T: Eq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|other| *other == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn too_many(what: &str) -> Box<Diagnostic> {
    Diagnostic::error("limit", format!("the generator uses too many different {what}")).into()
}

impl BlockKind {
    fn new(block: Block, support: u8, content: &Content) -> Self {
        let kind = content.block(block.id);
        let has_rule = |side: DVec3| {
            kind.support.rules.iter().any(|rule| {
                let rotation = if rule.rotates { block.rotation } else { Rotation::NONE };
                rotation.turn(rule.side.as_dvec3()) == side
            })
        };
        // Only a `Support` that names the side counts. Leaves, which any side can hold, stay when a cave opens beneath.
        let is_held_by_any_side = DVec3::AXES.into_iter().all(|axis| has_rule(axis) && has_rule(-axis));
        let needs = |side| kind.support.is_stated && has_rule(side) && !is_held_by_any_side;
        Self {
            block,
            support,
            has_height: !block.is_empty() && kind.opacity.has_height(),
            is_cube: matches!(kind.draw_type, DrawType::Cube | DrawType::CubeWithModel),
            is_solid: kind.is_solid(),
            has_block_entity: kind.block_entity.is_some(),
            hangs: needs(DVec3::Y),
            stands: needs(DVec3::NEG_Y),
        }
    }

    /// Whether its id says all about it.
    pub(crate) fn is_plain(&self) -> bool {
        self.block.rotation == Rotation::NONE
            && self.block.filler == Filler::NONE
            && self.support == 0
            && !self.has_block_entity
    }
}

/// What a cover or a prefab may stand on. `None` allows anything.
#[derive(Debug, Clone)]
pub(crate) struct Parents(pub(crate) Option<Vec<Pair>>);

impl Parents {
    #[inline]
    pub(crate) fn allow(&self, pair: Pair) -> bool {
        self.0.as_ref().is_none_or(|pairs| pairs.contains(&pair))
    }
}

/// What a cave or a prefab may replace.
#[derive(Debug, Default)]
pub(crate) struct BlockMask {
    /// Without these, anything may be replaced but a cell with both a block and a fluid.
    pub(crate) default: Option<ReplaceRules>,
    /// The index of the rules that apply to a certain incoming pair, in place of the default.
    pub(crate) specific: FxHashMap<Pair, usize>,
    pub(crate) rules: Vec<ReplaceRules>,
}

#[derive(Debug, Default)]
pub(crate) struct ReplaceRules {
    /// Whether a cell that holds a certain pair may be replaced.
    pub(crate) listed: FxHashMap<Pair, bool>,
    /// Whether any other cell may be.
    pub(crate) otherwise: bool,
}

impl BlockMask {
    pub(crate) fn allows(&self, present: Pair, incoming: Pair) -> bool {
        match self.specific.get(&incoming).map(|&index| &self.rules[index]).or(self.default.as_ref()) {
            Some(rules) => rules.listed.get(&present).copied().unwrap_or(rules.otherwise),
            None => present.0 == BlockId::EMPTY || present.1 == FluidId::EMPTY,
        }
    }
}
