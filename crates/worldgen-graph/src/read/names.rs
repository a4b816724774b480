//! From the names of blocks, fluids and environments to their indexes.

use std::collections::BTreeSet;

use hylith_content::{Content, InternError};
use hylith_packs::{Diagnostic, Field as Json};
use hylith_voxel::{BlockId, FluidId};
use rustc_hash::FxHashMap;

use super::Reader;
use crate::limits;
use crate::materials::{Kind, KindId};

/// The most undefined names that a warning lists.
const LISTED_NAMES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Registry {
    Block,
    Fluid,
    Environment,
}

pub(super) struct Names {
    indexes: FxHashMap<(Registry, String), u32>,
    undefined: BTreeSet<String>,
    /// Where the first undefined name is.
    first_undefined: Option<hylith_packs::Span>,
    pub(super) kinds: Vec<Kind>,
    kind_ids: FxHashMap<Kind, KindId>,
}

impl Names {
    pub(super) fn new() -> Self {
        let (indexes, undefined, first_undefined) = Default::default();
        let air = Kind::default();
        Self { indexes, undefined, first_undefined, kinds: vec![air], kind_ids: [(air, 0)].into_iter().collect() }
    }

    /// One warning about all names that no pack defines.
    pub(super) fn warning(&self, content: &Content) -> Option<Diagnostic> {
        let listed: Vec<_> = self.undefined.iter().take(LISTED_NAMES).map(|name| format!("`{name:.80}`")).collect();
        let more = match self.undefined.len().saturating_sub(LISTED_NAMES) {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        let problem = format!("no pack defines {}{more}; the land has placeholders of those names", listed.join(", "));
        let warning = Diagnostic::warning("undefined-name", problem).at(self.first_undefined.as_ref()?);
        Some(warning.with_help(content.packs().missing_asset_help()))
    }
}

impl Reader<'_> {
    /// The index of a name in any letter case. An undefined name gets a placeholder, so that it is saved as it is
    /// written and the land is right as soon as the pack that defines it is there.
    pub(super) fn index_of(&mut self, registry: Registry, name: &str, place: Json<'_>) -> u32 {
        if registry == Registry::Environment {
            place.links_to("environment");
        }
        let is_nothing = name.is_empty() || registry != Registry::Environment && name.eq_ignore_ascii_case("Empty");
        if is_nothing || self.is_listing_exports() || self.is_over_limit {
            return 0;
        }
        let key = (registry, name.to_owned());
        if let Some(&index) = self.names.indexes.get(&key) {
            return index;
        }
        let (index, is_placeholder) = look_up(self.content, registry, name).unwrap_or_else(|error| {
            self.refuse(place, &format!("`{}`: {error}", place.key()), "correct the name");
            (0, false)
        });
        if is_placeholder {
            self.names.undefined.insert(name.to_owned());
            self.names.first_undefined.get_or_insert_with(|| place.span());
        }
        self.names.indexes.insert(key, index);
        index
    }

    /// The kind of a block and a fluid, and the fluid's full level.
    pub(super) fn kind_of(&mut self, block: &str, fluid: &str, place: Json<'_>) -> (KindId, u8) {
        let block = BlockId(self.index_of(Registry::Block, block, place));
        let fluid = FluidId(self.index_of(Registry::Fluid, fluid, place));
        let level = if fluid == FluidId::EMPTY { 0 } else { self.content.fluid(fluid).max_level.max(1) };
        let kind = Kind { block, fluid };
        if let Some(&id) = self.names.kind_ids.get(&kind) {
            return (id, level);
        }
        let Ok(id) = KindId::try_from(self.names.kinds.len()) else {
            let problem = format!("the structure has more than {} pairs of a block and a fluid", limits::MATERIALS);
            self.refuse(place, &problem, "use fewer");
            return (0, 0);
        };
        self.names.kinds.push(kind);
        self.names.kind_ids.insert(kind, id);
        (id, level)
    }
}

/// A name's index, and whether that is a placeholder's.
fn look_up(content: &Content, registry: Registry, name: &str) -> Result<(u32, bool), InternError> {
    Ok(match registry {
        Registry::Block => {
            let id = content.block_id(name).map_or_else(|| content.intern_block(name), Ok)?;
            (id.0, content.block(id).is_placeholder)
        }
        Registry::Fluid => {
            let id = content.fluid_id(name).map_or_else(|| content.intern_fluid(name), Ok)?;
            (id.0, content.fluid(id).is_placeholder)
        }
        Registry::Environment => {
            let id = content.environment_id(name).map_or_else(|| content.intern_environment(name), Ok)?;
            (id.0, content.environment(id).is_placeholder)
        }
    })
}
