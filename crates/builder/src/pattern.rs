//! Materials: blocks and fluids, with weights.

use hylith_content::Content;
use hylith_voxel::{Block, Cell, Fluid};

use crate::edit::Large;
use crate::queue::Outcome;
use crate::who::Note;

/// The most names in a pattern or a mask.
pub(crate) const MOST_NAMES: usize = 64;
/// The most cells that are painted at once with blocks that have a block entity or several cells.
const MOST_FURNISHED: u64 = 4096;

#[derive(Clone)]
pub(crate) struct Pattern {
    /// Each with the sum of the weights up to it.
    choices: Vec<(f64, Cell)>,
    is_furniture: bool,
}

/// What a name stands for: a block, which dries its cell, or a full fluid, which empties it.
pub(crate) fn material(name: &str, content: &Content) -> Result<Cell, Note> {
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
    pub(crate) fn parse(text: &str, content: &Content) -> Result<Self, Note> {
        let (mut choices, mut sum) = (Vec::new(), 0.0);
        for part in text.split([',', ';']).map(str::trim).filter(|part| !part.is_empty()) {
            let (weight, name) = part.split_once('%').unwrap_or(("100", part));
            let weight = weight.trim().parse().ok().filter(|weight| (0.0..=1e9).contains(weight));
            let weight: f64 = weight.ok_or("A weight is a number from 0 to 1000000000, as in 25%Rock_Stone.")?;
            if choices.len() == MOST_NAMES {
                return Err(format!("A pattern has at most {MOST_NAMES} blocks.").into());
            }
            sum += weight;
            choices.push((sum, material(name.trim(), content)?));
        }
        if sum == 0.0 {
            return Err("A pattern needs a block with a weight above 0, as in Rock_Stone.".into());
        }
        let is_furniture = choices
            .iter()
            .filter_map(|(_, cell)| cell.block)
            .any(|block| content.block(block.id).block_entity.is_some() || Large::is_large(content, block));
        Ok(Self { choices, is_furniture })
    }

    pub(crate) fn only(&self) -> Option<Cell> {
        if let [(_, cell)] = self.choices[..] { Some(cell) } else { None }
    }

    pub(crate) fn pick(&self, rng: &mut fastrand::Rng) -> Cell {
        let roll = rng.f64() * self.choices.last().map_or(0.0, |&(sum, _)| sum);
        self.choices.iter().find(|&&(sum, _)| roll < sum).map_or(Cell::KEEP, |&(_, cell)| cell)
    }

    pub(crate) fn check_size(&self, cells: u64) -> Outcome {
        if self.is_furniture && cells > MOST_FURNISHED {
            let what = "Blocks that hold something or take several cells";
            return Err(format!("{what} go into at most {MOST_FURNISHED} cells at once, and that has {cells}.").into());
        }
        Ok(())
    }
}
