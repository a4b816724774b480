//! Indexes for stored names that no pack defines.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use hylith_protocol::Frames;
use hylith_protocol::packets::{self, UpdateBlockTypes, UpdateEnvironments, UpdateFluids, UpdateType};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::numbering::Unnumbered;
use crate::registry::{Named, Registry};
use crate::{BlockType, DrawType, Environment, FluidType, block_look, fluid};

/// The most placeholders for blocks, and likewise for fluids and for environments.
const MOST_PLACEHOLDERS: usize = 32_768;
/// The most bytes in a placeholder's name.
const LONGEST_NAME: usize = 512;

/// A point in the growing list of placeholders. A later point is greater, and the default comes before the first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlaceholderMark(u64);

/// The reason why a stored name gets no index.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InternError {
    /// The name is empty or longer than 512 bytes, so the save is probably damaged.
    #[error("a {kind} name of {length} bytes is not valid; it must have 1 to {LONGEST_NAME}")]
    BadName {
        /// `block`, `fluid` or `environment`.
        kind: &'static str,
        /// The name's length in bytes.
        length: usize,
    },
    /// There are 32,768 placeholders of this kind already.
    #[error(
        "the {kind} {name:?} is one too many: {MOST_PLACEHOLDERS} names that no pack defines are in use; \
         install the packs that the world was made with"
    )]
    Full {
        /// `block`, `fluid` or `environment`.
        kind: &'static str,
        /// The name that was refused.
        name: String,
    },
}

/// An entry that can stand in for an undefined name.
pub(crate) trait StandIn: Named + Sized {
    const KIND: &'static str;
    /// The index of `Unknown`.
    const UNKNOWN: u32;
    /// Where this kind's count lies in a [`PlaceholderMark`]. Each has 16 bits.
    const SHIFT: u32;

    /// The placeholder for a name. It acts as `twin`, an entry of that name in any case, if there is one.
    fn stand_in(name: &str, twin: Option<&Self>) -> Self;
}

impl StandIn for BlockType {
    const KIND: &'static str = "block";
    const UNKNOWN: u32 = 1;
    const SHIFT: u32 = 0;

    fn stand_in(name: &str, twin: Option<&Self>) -> Self {
        let is_plant = name.strip_prefix('*').unwrap_or(name).starts_with("Plant_");
        let like = twin.cloned().unwrap_or_else(|| if is_plant { Self::air(name) } else { Self::cube(name) });
        Self { name: name.to_owned(), is_placeholder: true, ..like }
    }
}

impl StandIn for FluidType {
    const KIND: &'static str = "fluid";
    const UNKNOWN: u32 = 1;
    const SHIFT: u32 = 16;

    fn stand_in(name: &str, twin: Option<&Self>) -> Self {
        let like = twin.cloned().unwrap_or_else(|| Self::plain(name, if name.ends_with("_Source") { 1 } else { 8 }));
        Self { name: name.to_owned(), is_placeholder: true, ..like }
    }
}

impl StandIn for Environment {
    const KIND: &'static str = "environment";
    const UNKNOWN: u32 = 0;
    const SHIFT: u32 = 32;

    fn stand_in(name: &str, twin: Option<&Self>) -> Self {
        let mut like = twin.cloned().unwrap_or_else(|| Self::plain(name, 0.175));
        (like.name, like.is_placeholder) = (name.to_owned(), true);
        like
    }
}

/// A registry that grows by placeholders. Reading by index takes no lock.
#[derive(Debug)]
pub(crate) struct Growing<T> {
    pub(crate) defined: Registry<T>,
    /// What packs define and clients have no index for.
    unnumbered: Registry<T>,
    added: boxcar::Vec<T>,
    /// The placeholders' indexes by exact name. Its write lock also keeps `added` in step with the mark.
    indexes: RwLock<FxHashMap<Box<str>, u32>>,
}

impl<T: StandIn> Growing<T> {
    pub(crate) fn new(defined: Registry<T>, unnumbered: Vec<T>) -> Self {
        Self {
            defined,
            unnumbered: Registry::new([], unnumbered),
            added: boxcar::Vec::new(),
            indexes: RwLock::default(),
        }
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> &T {
        let added = || self.added.get((index - self.defined.len()) as usize);
        self.defined.get(index).or_else(added).unwrap_or_else(|| &self.defined.entries()[T::UNKNOWN as usize])
    }

    /// The index of a name in any letter case, among the defined entries and then the placeholders.
    pub(crate) fn index(&self, name: &str) -> Option<u32> {
        self.defined.index(name).or_else(|| self.indexes.read().get(name).copied()).or_else(|| {
            let (at, _) = self.added.iter().find(|(_, entry)| entry.name().eq_ignore_ascii_case(name))?;
            // An entry counts only once its name is listed, which is after the mark has moved.
            self.indexes.read().get(self.added[at].name()).copied()
        })
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.defined.names().chain(self.added.iter().map(|(_, entry)| entry.name()))
    }

    fn intern(&self, name: &str, mark: &AtomicU64) -> Result<u32, InternError> {
        if let Some(index) = self.defined.exact_index(name).or_else(|| self.indexes.read().get(name).copied()) {
            return Ok(index);
        }
        if name.is_empty() || name.len() > LONGEST_NAME {
            return Err(InternError::BadName { kind: T::KIND, length: name.len() });
        }
        let twin = self.defined.index(name);
        // Emptiness is told by the index 0, so it cannot have a second one.
        if twin == Some(0) {
            return Ok(0);
        }
        let mut indexes = self.indexes.write();
        if let Some(&index) = indexes.get(name) {
            return Ok(index);
        }
        if indexes.len() == MOST_PLACEHOLDERS {
            return Err(InternError::Full { kind: T::KIND, name: name.to_owned() });
        }
        let twin = twin.and_then(|twin| self.defined.get(twin)).or_else(|| self.unnumbered.by_name(name));
        let at = self.added.push(T::stand_in(name, twin));
        // The mark moves before the index is known to anyone, so a mark read after interning covers it.
        mark.fetch_add(1 << T::SHIFT, Ordering::Release);
        let index = self.defined.len() + at as u32;
        indexes.insert(name.into(), index);
        Ok(index)
    }

    /// The entries between two marks as a packet lists them, with its `maxId`, unless there are none.
    fn between<P>(&self, marks: &Range<PlaceholderMark>, packet: impl Fn(&T) -> P) -> Option<(Vec<(i32, P)>, i32)> {
        let end = |mark: PlaceholderMark| self.defined.len() + u32::from((mark.0 >> T::SHIFT) as u16);
        let indexes = end(marks.start)..end(marks.end);
        let entries = indexes.clone().map(|index| (index as i32, packet(self.get(index))));
        (!indexes.is_empty()).then(|| (entries.collect(), indexes.end as i32))
    }
}

/// How clients draw placeholders. It names only files that they have.
#[derive(Debug)]
pub(crate) struct StandInLook {
    block: packets::BlockType,
    has_model: bool,
}

impl StandInLook {
    pub(crate) fn plain() -> Self {
        Self { block: block_look::plain(), has_model: true }
    }

    /// With the textures of a recording's `Unknown`. Its clients lack the starter pack's model.
    pub(crate) fn like(unknown: &packets::BlockType) -> Self {
        let plain = block_look::plain();
        let block = packets::BlockType {
            cube_textures: unknown.cube_textures.clone().or(plain.cube_textures),
            model_texture: unknown.model_texture.clone().or(plain.model_texture),
            ..plain
        };
        Self { block, has_model: false }
    }

    fn block(&self, block: &BlockType) -> packets::BlockType {
        let mut packet = block_look::packet(block, self.block.clone(), 0, Vec::new());
        if !self.has_model && matches!(block.draw_type, DrawType::Model | DrawType::CubeWithModel) {
            packet.draw_type = if block.is_solid() { packets::DrawType::Cube } else { packets::DrawType::Empty };
            packet.model = None;
        }
        packet
    }

    fn fluid(&self, fluid: &FluidType) -> packets::Fluid {
        let cube_textures = self.block.cube_textures.clone();
        fluid.packet(packets::Fluid { cube_textures, ..fluid::plain_look() }, Vec::new())
    }
}

/// The packets for the placeholders between two marks.
type Announcement = (Range<PlaceholderMark>, Frames);

/// The three registries that saves refer to by name.
#[derive(Debug)]
pub(crate) struct Stored {
    pub(crate) blocks: Growing<BlockType>,
    pub(crate) fluids: Growing<FluidType>,
    pub(crate) environments: Growing<Environment>,
    look: StandInLook,
    mark: AtomicU64,
    /// The latest announcement from the start, which each joining player needs, and the latest other one.
    announced: [Mutex<Option<Announcement>>; 2],
}

impl Stored {
    pub(crate) fn new(
        blocks: Registry<BlockType>,
        fluids: Registry<FluidType>,
        environments: Registry<Environment>,
        unnumbered: Unnumbered,
        look: StandInLook,
    ) -> Self {
        Self {
            blocks: Growing::new(blocks, unnumbered.blocks),
            fluids: Growing::new(fluids, unnumbered.fluids),
            environments: Growing::new(environments, unnumbered.environments),
            look,
            mark: AtomicU64::new(0),
            announced: Default::default(),
        }
    }

    pub(crate) fn intern<T: StandIn>(&self, registry: &Growing<T>, name: &str) -> Result<u32, InternError> {
        registry.intern(name, &self.mark)
    }

    pub(crate) fn mark(&self) -> PlaceholderMark {
        PlaceholderMark(self.mark.load(Ordering::Acquire))
    }

    pub(crate) fn announce(&self, since: PlaceholderMark) -> (Frames, PlaceholderMark) {
        let now = self.mark();
        if since >= now {
            return (Frames::concat([]), now);
        }
        let (marks, slot) = (since..now, &self.announced[usize::from(since != PlaceholderMark::default())]);
        let cached = slot.lock().clone().filter(|(covered, _)| *covered == marks);
        let frames = cached.map_or_else(|| self.encode(&marks), |(_, frames)| frames);
        *slot.lock() = Some((marks, frames.clone()));
        (frames, now)
    }

    fn encode(&self, marks: &Range<PlaceholderMark>) -> Frames {
        let r#type = UpdateType::AddOrUpdate;
        let blocks = self.blocks.between(marks, |block| self.look.block(block));
        let blocks = blocks.map(|(entries, max_id)| {
            // The textures and models of placeholders came with the setup, so no cache needs rebuilding.
            Frames::of(&UpdateBlockTypes { r#type, max_id, block_types: Some(entries), ..Default::default() })
        });
        let fluids = self.fluids.between(marks, |fluid| self.look.fluid(fluid));
        let fluids =
            fluids.map(|(entries, max_id)| Frames::of(&UpdateFluids { r#type, max_id, fluids: Some(entries) }));
        let environments = self.environments.between(marks, |environment| environment.packet(Vec::new()));
        let environments = environments.map(|(entries, max_id)| {
            Frames::of(&UpdateEnvironments { r#type, max_id, environments: Some(entries), rebuild_map_geometry: false })
        });
        // Encoding cannot fail: counts and names are bounded far below the packets' limits.
        Frames::concat([blocks, fluids, environments].into_iter().flatten().flatten())
    }
}
