//! Indexes for stored names that no pack defines.

mod look;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hylith_protocol::Frames;
use hylith_protocol::packets::{UpdateBlockTypes, UpdateEnvironments, UpdateFluids, UpdateType};
pub(crate) use look::StandInLook;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::numbering::Unnumbered;
use crate::registry::{Named, Registry};
use crate::{BlockType, Environment, FluidType};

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

    fn is_placeholder(&self) -> bool;
}

impl StandIn for BlockType {
    const KIND: &'static str = "block";
    const UNKNOWN: u32 = 1;
    const SHIFT: u32 = 0;

    fn is_placeholder(&self) -> bool {
        self.is_placeholder
    }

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

    fn is_placeholder(&self) -> bool {
        self.is_placeholder
    }

    fn stand_in(name: &str, twin: Option<&Self>) -> Self {
        let like = twin.cloned().unwrap_or_else(|| Self::plain(name, if name.ends_with("_Source") { 1 } else { 8 }));
        Self { name: name.to_owned(), is_placeholder: true, ..like }
    }
}

impl StandIn for Environment {
    const KIND: &'static str = "environment";
    const UNKNOWN: u32 = 0;
    const SHIFT: u32 = 32;

    fn is_placeholder(&self) -> bool {
        self.is_placeholder
    }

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
    ledger: Arc<Ledger<T>>,
}

/// The indexes that were given out after the boot. All snapshots share it, and each may define some of its names.
#[derive(Debug)]
struct Ledger<T> {
    /// The index of the first.
    first: u32,
    added: boxcar::Vec<T>,
    /// The indexes by exact name. Its write lock also keeps `added` in step with the mark.
    indexes: RwLock<FxHashMap<Box<str>, u32>>,
}

impl<T: StandIn> Growing<T> {
    pub(crate) fn new(defined: Registry<T>, unnumbered: Vec<T>) -> Self {
        let ledger = Ledger { first: defined.len(), added: boxcar::Vec::new(), indexes: RwLock::default() };
        Self { defined, unnumbered: Registry::new([], unnumbered), ledger: Arc::new(ledger) }
    }

    /// The registry of a reload. Where `defined` has a gap among the ledger's indexes, the placeholder stays.
    fn successor(&self, mut defined: Registry<T>, unnumbered: Vec<T>) -> Self {
        let (ledger, unnumbered) = (self.ledger.clone(), Registry::new([], unnumbered));
        for (index, (_, added)) in (ledger.first..defined.len()).zip(ledger.added.iter()) {
            if defined.get(index).is_some_and(|entry| !entry.name().eq_ignore_ascii_case(added.name())) {
                let twin = defined.by_name(added.name()).or_else(|| unnumbered.by_name(added.name()));
                defined.entries_mut()[index as usize] = T::stand_in(added.name(), twin);
            }
        }
        Self { defined, unnumbered, ledger }
    }

    /// The number of indexes in use.
    pub(crate) fn len(&self) -> u32 {
        self.ledger.first + self.ledger.indexes.read().len() as u32
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> &T {
        let added = || self.ledger.added.get((index - self.ledger.first) as usize);
        self.defined.get(index).or_else(added).unwrap_or_else(|| &self.defined.entries()[T::UNKNOWN as usize])
    }

    /// The index of a name in any letter case, among the defined entries and then the placeholders.
    pub(crate) fn index(&self, name: &str) -> Option<u32> {
        self.defined.index(name).or_else(|| self.ledger.indexes.read().get(name).copied()).or_else(|| {
            let (at, _) = self.ledger.added.iter().find(|(_, entry)| entry.name().eq_ignore_ascii_case(name))?;
            // An entry counts only once its name is listed, which is after the mark has moved.
            self.ledger.indexes.read().get(self.ledger.added[at].name()).copied()
        })
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.defined.names().chain(
            self.ledger
                .added
                .iter()
                .skip((self.defined.len() - self.ledger.first) as usize)
                .map(|(_, entry)| entry.name()),
        )
    }

    fn intern(&self, name: &str, mark: &AtomicU64) -> Result<u32, InternError> {
        if let Some(index) = self.defined.exact_index(name).or_else(|| self.ledger.indexes.read().get(name).copied()) {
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
        let mut indexes = self.ledger.indexes.write();
        if let Some(&index) = indexes.get(name) {
            return Ok(index);
        }
        if indexes.len() == MOST_PLACEHOLDERS {
            return Err(InternError::Full { kind: T::KIND, name: name.to_owned() });
        }
        let twin = twin.and_then(|twin| self.defined.get(twin)).or_else(|| self.unnumbered.by_name(name));
        let at = self.ledger.added.push(T::stand_in(name, twin));
        // The mark moves before the index is known to anyone, so a mark read after interning covers it.
        mark.fetch_add(1 << T::SHIFT, Ordering::Release);
        let index = self.ledger.first + at as u32;
        indexes.insert(name.into(), index);
        Ok(index)
    }

    /// The placeholders between two marks as a packet lists them, with its `maxId`, unless there are none.
    fn between<P>(&self, marks: &Range<PlaceholderMark>, packet: impl Fn(&T) -> P) -> Option<(Vec<(i32, P)>, i32)> {
        let end = |mark: PlaceholderMark| self.ledger.first + u32::from((mark.0 >> T::SHIFT) as u16);
        let indexes = end(marks.start)..end(marks.end);
        let undefined = indexes.clone().filter(|&index| self.get(index).is_placeholder());
        let entries: Vec<_> = undefined.map(|index| (index as i32, packet(self.get(index)))).collect();
        (!entries.is_empty()).then(|| (entries, indexes.end.max(self.defined.len()) as i32))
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
    mark: Arc<AtomicU64>,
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
            mark: Arc::default(),
            announced: Default::default(),
        }
    }

    /// The registries of a reload, which share their placeholders with these.
    pub(crate) fn successor(
        &self,
        blocks: Registry<BlockType>,
        fluids: Registry<FluidType>,
        environments: Registry<Environment>,
        unnumbered: Unnumbered,
    ) -> Self {
        Self {
            blocks: self.blocks.successor(blocks, unnumbered.blocks),
            fluids: self.fluids.successor(fluids, unnumbered.fluids),
            environments: self.environments.successor(environments, unnumbered.environments),
            look: self.look.clone(),
            mark: self.mark.clone(),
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
