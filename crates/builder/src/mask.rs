//! Which cells an edit may touch.

use glam::IVec3;
use hylith_content::Content;
use hylith_voxel::Cell;

use crate::edit::Before;
use crate::pattern::{MAX_NAMES, material};
use crate::requester::Message;

/// Filters that must all hold. With none, every cell passes.
#[derive(Clone, Default)]
pub(crate) struct Mask {
    filters: Vec<Filter>,
    pub(crate) is_inverted: bool,
}

#[derive(Clone)]
struct Filter {
    is_negated: bool,
    /// Where to look, from the cell. One match is enough.
    steps: Vec<IVec3>,
    wanted: Vec<Cell>,
}

impl Mask {
    /// Adds the filters of a text such as `!Rock_Stone|Soil_Dirt,>Soil_Grass`, each with `prefix` before it.
    pub(crate) fn add(&mut self, prefix: &str, text: &str, content: &Content) -> Result<(), Message> {
        let parts = text.split([',', '{', '}']).map(str::trim);
        for part in parts.filter(|part| !["", "-"].contains(part)) {
            let part = format!("{prefix}{part}");
            let names = part.trim_start_matches(['!', '>', '<', '~', '^']);
            let signs = &part[..part.len() - names.len()];
            let around = (0..27).map(|at| IVec3::new(at % 3, at / 9, at / 3 % 3) - 1);
            let steps = around.filter(|&step| match signs.replace('!', "").chars().next() {
                Some('>') => step == IVec3::NEG_Y,
                Some('<') => step == IVec3::Y,
                Some('~') => step.y == 0 && step.length_squared() == 1,
                Some(_) => step != IVec3::ZERO,
                None => step == IVec3::ZERO,
            });
            if self.filters.iter().map(|filter| filter.wanted.len()).sum::<usize>() + names.split('|').count()
                > MAX_NAMES
            {
                return Err(format!("A mask has at most {MAX_NAMES} blocks.").into());
            }
            let wanted = names.split('|').map(|name| material(name.trim(), content)).collect::<Result<_, _>>()?;
            self.filters.push(Filter {
                is_negated: signs.matches('!').count() % 2 == 1,
                steps: steps.collect(),
                wanted,
            });
        }
        Ok(())
    }

    /// How many cells it looks at for one.
    pub(crate) fn cost_per_cell(&self) -> usize {
        self.filters.iter().map(|filter| filter.steps.len()).sum()
    }

    pub(crate) fn allows(&self, pos: IVec3, before: &Before) -> bool {
        let holds = |filter: &Filter| {
            let mut cells = filter.steps.iter().map(|&step| before.cell(pos + step));
            cells.any(|cell| filter.wanted.iter().any(|&wanted| is_like(cell, wanted))) != filter.is_negated
        };
        self.filters.is_empty() || self.filters.iter().all(holds) != self.is_inverted
    }
}

/// A fluid matches at any level, and a block however it is turned. `Empty` is air without a fluid.
fn is_like(cell: Cell, wanted: Cell) -> bool {
    match (wanted.block.filter(|block| !block.is_empty()), wanted.fluid.filter(|fluid| !fluid.is_empty())) {
        (Some(wanted), _) => cell.block.is_some_and(|block| block.id == wanted.id),
        (_, Some(wanted)) => cell.fluid.is_some_and(|fluid| fluid.id == wanted.id),
        _ => cell.is_air(),
    }
}
