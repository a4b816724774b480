//! Placeholders: indexes for names that a save has and no pack defines.
//!
//! Hylith never drops what it does not understand, so such a name gets an index of its own and is saved again under the
//! same name. Chunks are loaded on worker threads, so placeholders can be added at any time. The list only grows, and
//! reading it takes no lock. Each client remembers a [`PlaceholderMark`], and is sent the newer placeholders before any
//! chunk that might use them.

mod appearance;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use appearance::PlaceholderAppearance;
use hylith_protocol::Frames;
use hylith_protocol::packets::{UpdateBlockTypes, UpdateEnvironments, UpdateFluids, UpdateType};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::numbering::Unnumbered;
use crate::registry::{Named, Registry};
use crate::{BlockType, Environment, FluidType};

/// The most placeholders for blocks, and likewise for fluids and for environments.
const MAX_PLACEHOLDERS: usize = 32_768;
/// The most bytes in a placeholder's name.
const MAX_NAME_BYTES: usize = 512;

/// A point in the growing list of placeholders. A later point is greater, and the default comes before the first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlaceholderMark(u64);

/// The reason why a stored name gets no index.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InternError {
    /// The name is empty or longer than 512 bytes, so the save is probably damaged.
    #[error("a {kind} name of {length} bytes is not valid; it must have 1 to {MAX_NAME_BYTES}")]
    BadName {
        /// `block`, `fluid` or `environment`.
        kind: &'static str,
        /// The name's length in bytes.
        length: usize,
    },
    /// There are 32,768 placeholders of this kind already.
    #[error(
        "the {kind} {name:?} is one too many: {MAX_PLACEHOLDERS} names that no pack defines are in use; \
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
pub(crate) trait Placeholder: Named + Sized {
    /// What messages call this kind of entry.
    const KIND: &'static str;
    /// The index of `Unknown`.
    const UNKNOWN: u32;
    /// The bit at which this kind's 16-bit count starts within a [`PlaceholderMark`].
    const MARK_SHIFT: u32;

    /// Makes the placeholder for a name. It copies the properties of `defined_entry`, a pack's entry of that name in
    /// any letter case, if there is one.
    fn placeholder(name: &str, defined_entry: Option<&Self>) -> Self;

    fn is_placeholder(&self) -> bool;
}

impl Placeholder for BlockType {
    const KIND: &'static str = "block";
    const UNKNOWN: u32 = 1;
    const MARK_SHIFT: u32 = 0;

    fn is_placeholder(&self) -> bool {
        self.is_placeholder
    }

    fn placeholder(name: &str, defined_entry: Option<&Self>) -> Self {
        let is_plant = name.strip_prefix('*').unwrap_or(name).starts_with("Plant_");
        let template =
            defined_entry.cloned().unwrap_or_else(|| if is_plant { Self::air(name) } else { Self::cube(name) });
        Self { name: name.to_owned(), is_placeholder: true, ..template }
    }
}

impl Placeholder for FluidType {
    const KIND: &'static str = "fluid";
    const UNKNOWN: u32 = 1;
    const MARK_SHIFT: u32 = 16;

    fn is_placeholder(&self) -> bool {
        self.is_placeholder
    }

    fn placeholder(name: &str, defined_entry: Option<&Self>) -> Self {
        let template =
            defined_entry.cloned().unwrap_or_else(|| Self::plain(name, if name.ends_with("_Source") { 1 } else { 8 }));
        Self { name: name.to_owned(), is_placeholder: true, ..template }
    }
}

impl Placeholder for Environment {
    const KIND: &'static str = "environment";
    const UNKNOWN: u32 = 0;
    const MARK_SHIFT: u32 = 32;

    fn is_placeholder(&self) -> bool {
        self.is_placeholder
    }

    fn placeholder(name: &str, defined_entry: Option<&Self>) -> Self {
        let mut template = defined_entry.cloned().unwrap_or_else(|| Self::plain(name, 0.175));
        (template.name, template.is_placeholder) = (name.to_owned(), true);
        template
    }
}

/// A registry that grows by placeholders. Reading by index takes no lock.
#[derive(Debug)]
pub(crate) struct GrowingRegistry<T> {
    pub(crate) defined: Registry<T>,
    /// What packs define and clients have no index for.
    unnumbered: Registry<T>,
    placeholders: Arc<PlaceholderList<T>>,
}

/// The placeholders that were added since the boot. All snapshots share the list, and a later snapshot may define some
/// of its names.
#[derive(Debug)]
struct PlaceholderList<T> {
    /// The index of the first placeholder.
    first: u32,
    added: boxcar::Vec<T>,
    /// The indexes by exact name. Its write lock also keeps `added` in step with the mark.
    indexes: RwLock<FxHashMap<Box<str>, u32>>,
}

impl<T: Placeholder> GrowingRegistry<T> {
    pub(crate) fn new(defined: Registry<T>, unnumbered: Vec<T>) -> Self {
        let placeholders =
            PlaceholderList { first: defined.len(), added: boxcar::Vec::new(), indexes: RwLock::default() };
        Self { defined, unnumbered: Registry::new([], unnumbered), placeholders: Arc::new(placeholders) }
    }

    /// The registry after a reload. A placeholder whose name `defined` does not have at that index stays a placeholder.
    fn successor(&self, mut defined: Registry<T>, unnumbered: Vec<T>) -> Self {
        let (placeholders, unnumbered) = (self.placeholders.clone(), Registry::new([], unnumbered));
        for (index, (_, added)) in (placeholders.first..defined.len()).zip(placeholders.added.iter()) {
            if defined.get(index).is_some_and(|entry| !entry.name().eq_ignore_ascii_case(added.name())) {
                let defined_entry = defined.by_name(added.name()).or_else(|| unnumbered.by_name(added.name()));
                defined.entries_mut()[index as usize] = T::placeholder(added.name(), defined_entry);
            }
        }
        Self { defined, unnumbered, placeholders }
    }

    /// The number of indexes in use.
    pub(crate) fn len(&self) -> u32 {
        self.placeholders.first + self.placeholders.indexes.read().len() as u32
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> &T {
        let added = || self.placeholders.added.get((index - self.placeholders.first) as usize);
        self.defined.get(index).or_else(added).unwrap_or_else(|| &self.defined.entries()[T::UNKNOWN as usize])
    }

    /// The index of a name in any letter case, among the defined entries and then the placeholders.
    pub(crate) fn index(&self, name: &str) -> Option<u32> {
        self.defined.index(name).or_else(|| self.placeholders.indexes.read().get(name).copied()).or_else(|| {
            let (at, _) = self.placeholders.added.iter().find(|(_, entry)| entry.name().eq_ignore_ascii_case(name))?;
            // An entry counts only once its name is listed, which is after the mark has moved.
            self.placeholders.indexes.read().get(self.placeholders.added[at].name()).copied()
        })
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.defined.names().chain(
            self.placeholders
                .added
                .iter()
                .skip((self.defined.len() - self.placeholders.first) as usize)
                .map(|(_, entry)| entry.name()),
        )
    }

    fn intern(&self, name: &str, mark: &AtomicU64) -> Result<u32, InternError> {
        if let Some(index) =
            self.defined.exact_index(name).or_else(|| self.placeholders.indexes.read().get(name).copied())
        {
            return Ok(index);
        }
        if name.is_empty() || name.len() > MAX_NAME_BYTES {
            return Err(InternError::BadName { kind: T::KIND, length: name.len() });
        }
        let defined_entry = self.defined.index(name);
        // Code everywhere tests for emptiness by the index 0, so another spelling of that name must not get its own
        // index.
        if defined_entry == Some(0) {
            return Ok(0);
        }
        let mut indexes = self.placeholders.indexes.write();
        if let Some(&index) = indexes.get(name) {
            return Ok(index);
        }
        if indexes.len() == MAX_PLACEHOLDERS {
            return Err(InternError::Full { kind: T::KIND, name: name.to_owned() });
        }
        let defined_entry = defined_entry
            .and_then(|defined_entry| self.defined.get(defined_entry))
            .or_else(|| self.unnumbered.by_name(name));
        let at = self.placeholders.added.push(T::placeholder(name, defined_entry));
        // The mark moves before the index is known to anyone, so a mark read after interning covers it.
        mark.fetch_add(1 << T::MARK_SHIFT, Ordering::Release);
        let index = self.placeholders.first + at as u32;
        indexes.insert(name.into(), index);
        Ok(index)
    }

    /// The placeholders between two marks as a packet lists them, with its `maxId`, unless there are none.
    fn entries_between<P>(
        &self,
        marks: &Range<PlaceholderMark>,
        packet: impl Fn(&T) -> P,
    ) -> Option<(Vec<(i32, P)>, i32)> {
        let end = |mark: PlaceholderMark| self.placeholders.first + u32::from((mark.0 >> T::MARK_SHIFT) as u16);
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
pub(crate) struct SavedRegistries {
    pub(crate) blocks: GrowingRegistry<BlockType>,
    pub(crate) fluids: GrowingRegistry<FluidType>,
    pub(crate) environments: GrowingRegistry<Environment>,
    appearance: PlaceholderAppearance,
    mark: Arc<AtomicU64>,
    /// Two cached announcements: the latest that starts at the first placeholder, which each joining player needs, and
    /// the latest other one.
    announced: [Mutex<Option<Announcement>>; 2],
}

impl SavedRegistries {
    pub(crate) fn new(
        blocks: Registry<BlockType>,
        fluids: Registry<FluidType>,
        environments: Registry<Environment>,
        unnumbered: Unnumbered,
        appearance: PlaceholderAppearance,
    ) -> Self {
        Self {
            blocks: GrowingRegistry::new(blocks, unnumbered.blocks),
            fluids: GrowingRegistry::new(fluids, unnumbered.fluids),
            environments: GrowingRegistry::new(environments, unnumbered.environments),
            appearance,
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
            appearance: self.appearance.clone(),
            mark: self.mark.clone(),
            announced: Default::default(),
        }
    }

    pub(crate) fn intern<T: Placeholder>(&self, registry: &GrowingRegistry<T>, name: &str) -> Result<u32, InternError> {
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
        let blocks = self.blocks.entries_between(marks, |block| self.appearance.block(block));
        let blocks = blocks.map(|(entries, max_id)| {
            // The textures and models of placeholders came with the setup, so no cache needs rebuilding.
            Frames::of(&UpdateBlockTypes { r#type, max_id, block_types: Some(entries), ..Default::default() })
        });
        let fluids = self.fluids.entries_between(marks, |fluid| self.appearance.fluid(fluid));
        let fluids =
            fluids.map(|(entries, max_id)| Frames::of(&UpdateFluids { r#type, max_id, fluids: Some(entries) }));
        let environments = self.environments.entries_between(marks, |environment| environment.packet(Vec::new()));
        let environments = environments.map(|(entries, max_id)| {
            Frames::of(&UpdateEnvironments { r#type, max_id, environments: Some(entries), rebuild_map_geometry: false })
        });
        // Encoding cannot fail: counts and names are bounded far below the packets' limits.
        Frames::concat([blocks, fluids, environments].into_iter().flatten().flatten())
    }
}
