//! Materials: blocks and fluids, with weights.

use hylith_content::Content;
use hylith_voxel::{Block, Cell, Fluid};

use crate::edit::LargeBlocks;
use crate::queue::Outcome;
use crate::requester::Message;

/// The most names in a pattern or a mask.
pub(crate) const MAX_NAMES: usize = 64;
/// The most cells that are painted at once with blocks that have a block entity or several cells.
const MAX_COSTLY_CELLS: u64 = 4096;

#[derive(Clone)]
pub(crate) struct Pattern {
    /// Each with the sum of the weights up to it.
    choices: Vec<(f64, Cell)>,
    /// One of its blocks has a block entity or several cells.
    has_costly_blocks: bool,
}

/// What a name stands for: a block with no fluid in it, or a full fluid with no block.
pub(crate) fn material(name: &str, content: &Content) -> Result<Cell, Message> {
    let block = content.block_id(name).map(|id| Cell::new(id.into(), Fluid::EMPTY));
    let fluid =
        || content.fluid_id(name).map(|id| Cell::new(Block::EMPTY, Fluid::new(id, content.fluid(id).max_level)));
    block.or_else(fluid).ok_or_else(|| {
        let name: String = name.chars().take(100).collect();
        let near = hylith_packs::nearest(&name, content.block_names().chain(content.fluid_names()));
        let hint = near.map(|near| format!(" Did you mean {near}?")).unwrap_or_default();
        format!("There is no block {name:?}.{hint}").into()
    })
}

impl Pattern {
    /// Reads `Rock_Stone` or `50%Rock_Stone,Soil_Dirt`. A name without a weight has 100.
    pub(crate) fn parse(text: &str, content: &Content) -> Result<Self, Message> {
        let (mut choices, mut sum) = (Vec::new(), 0.0);
        for part in text.split([',', ';']).map(str::trim).filter(|part| !part.is_empty()) {
            let (weight, name) = part.split_once('%').unwrap_or(("100", part));
            let weight = weight.trim().parse().ok().filter(|weight| (0.0..=1e9).contains(weight));
            let weight: f64 = weight.ok_or("A weight is a number from 0 to 1000000000, as in 25%Rock_Stone.")?;
            if choices.len() == MAX_NAMES {
                return Err(format!("A pattern has at most {MAX_NAMES} blocks.").into());
            }
            sum += weight;
            choices.push((sum, material(name.trim(), content)?));
        }
        if sum == 0.0 {
            return Err("A pattern needs a block with a weight above 0, as in Rock_Stone.".into());
        }
        let has_costly_blocks = choices
            .iter()
            .filter_map(|(_, cell)| cell.block)
            .any(|block| content.block(block.id).block_entity.is_some() || LargeBlocks::is_large(content, block));
        Ok(Self { choices, has_costly_blocks })
    }

    /// The pattern's one choice, if it has no other.
    pub(crate) fn only(&self) -> Option<Cell> {
        if let [(_, cell)] = self.choices[..] { Some(cell) } else { None }
    }

    pub(crate) fn pick(&self, rng: &mut fastrand::Rng) -> Cell {
        let roll = rng.f64() * self.choices.last().map_or(0.0, |&(sum, _)| sum);
        self.choices.iter().find(|&&(sum, _)| roll < sum).map_or(Cell::KEEP, |&(_, cell)| cell)
    }

    pub(crate) fn check_size(&self, cells: u64) -> Outcome {
        if self.has_costly_blocks && cells > MAX_COSTLY_CELLS {
            let what = "Blocks that hold something or take several cells";
            return Err(
                format!("{what} go into at most {MAX_COSTLY_CELLS} cells at once, and that has {cells}.").into()
            );
        }
        Ok(())
    }
}
