//! Finds prefabs by name, and reads each when it is first needed.
//!
//! The game has thousands, which take long to read and of which a world meets few at a time. A prefab's outline is kept
//! once it is known, while its cells are in a bounded cache.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use glam::{IVec2, IVec3, Vec3Swizzles};
use hylith_content::Content;
use hylith_packs::{Diagnostic, Diagnostics, PackFile};
use hylith_worldgen::SharedCache;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Spot;
use super::file::{self, Body, Outline};
use crate::grid::Rect;
use crate::values::Weighted;
use crate::{Checked, limits};

const SUFFIX: &str = ".prefab.json";
/// How many generations of children a prefab can have.
pub(super) const MAX_DEPTH: usize = 10;

/// A prefab file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct PrefabId(usize);

impl PrefabId {
    /// What a name stands for that has no file: a prefab without cells. The random streams then go on as they would.
    pub(crate) const MISSING: Self = Self(0);
}

pub(crate) struct PrefabStore {
    content: Content,
    /// In the order in which the game lists them.
    entries: Vec<Entry>,
    /// By their dotted names, in lower case.
    ids: BTreeMap<String, PrefabId>,
    /// The files of each name that was asked for.
    found: Mutex<FxHashMap<String, Arc<[PrefabId]>>>,
    bodies: SharedCache<PrefabId, Checked<Arc<Body>>>,
}

#[derive(Default)]
struct Entry {
    name: String,
    file: Option<PackFile>,
    outline: OnceLock<Checked<Outline>>,
    /// Its [reach](PrefabStore::reach) by the generation that it is of.
    reaches: [OnceLock<Checked<Rect>>; MAX_DEPTH + 1],
}

impl PrefabStore {
    /// `folders` has, for each pack from the highest down, the files below the store, each with its path there.
    pub(crate) fn new(folders: Vec<Vec<(String, PackFile)>>, content: &Content) -> Self {
        let (mut entries, mut ids) = (vec![Entry::default()], BTreeMap::new());
        for files in folders {
            for (path, file) in in_listing_order(files) {
                let Some(name) = path.to_lowercase().strip_suffix(SUFFIX).map(|stem| stem.replace('/', ".")) else {
                    continue;
                };
                ids.entry(name.clone()).or_insert_with(|| {
                    entries.push(Entry { name, file: Some(file), ..Entry::default() });
                    PrefabId(entries.len() - 1)
                });
            }
        }
        let bodies = SharedCache::new(limits::PREFAB_CACHE_BYTES);
        Self { content: content.clone(), entries, ids, found: Mutex::default(), bodies }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// The files of a name: that of `A.B`, or all below the folder of `A.B.*`. If there are none, it gives
    /// [`PrefabId::MISSING`], and calls `report` the first time.
    pub(crate) fn find(&self, name: &str, report: impl FnOnce()) -> Arc<[PrefabId]> {
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(files) = found.get(name) {
            return files.clone();
        }
        let key = name.to_lowercase().replace('/', ".");
        let mut files: Vec<PrefabId> = match key.strip_suffix('*') {
            Some(folder) => {
                let below = self.ids.range(folder.to_owned()..).take_while(|(name, _)| name.starts_with(folder));
                below.map(|(_, &id)| id).collect()
            }
            None => self.ids.get(&key).copied().into_iter().collect(),
        };
        files.sort_unstable();
        if files.is_empty() {
            files.push(PrefabId::MISSING);
            report();
        }
        found.entry(name.to_owned()).or_insert(files.into()).clone()
    }

    /// The files of a child's name. A missing one is logged once.
    pub(super) fn find_child(&self, name: &str) -> Arc<[PrefabId]> {
        self.find(name, || tracing::warn!("No pack has the prefab {name:?}, so new land goes without it."))
    }

    pub(crate) fn are_all_missing(&self, files: &Weighted<PrefabId>) -> bool {
        files.items().all(|&file| file == PrefabId::MISSING)
    }

    /// Its dotted name, in lower case.
    pub(super) fn name(&self, id: PrefabId) -> &str {
        &self.entries[id.0].name
    }

    pub(super) fn outline(&self, id: PrefabId) -> Checked<&Outline> {
        let read = || {
            let (outline, body) = self.read(id)?;
            let size = body.heap_size();
            self.bodies.insert(id, Ok(Arc::new(body)), size);
            Ok(outline)
        };
        self.entries[id.0].outline.get_or_init(read).as_ref().map_err(Clone::clone)
    }

    pub(super) fn body(&self, id: PrefabId) -> Checked<Arc<Body>> {
        self.bodies.get_or_insert_with(id, || {
            let body = self.read(id).map(|(_, body)| Arc::new(body));
            let size = body.as_ref().map_or(0, |body| body.heap_size());
            (body, size)
        })
    }

    fn read(&self, id: PrefabId) -> Checked<(Outline, Body)> {
        let Some(file) = &self.entries[id.0].file else { return Ok(Default::default()) };
        let read = file.read().map_err(|error| error.to_string()).and_then(|bytes| file::read(&bytes, &self.content));
        read.map_err(|problem| {
            Diagnostic::error("bad-prefab", format!("the prefab cannot be read: {problem}"))
                .in_file(file.location())
                .into()
        })
    }

    /// The corners of a placed prefab's own box, unless it is empty.
    pub(crate) fn bounds(&self, spot: Spot) -> Checked<Option<(IVec3, IVec3)>> {
        let Some((low, high)) = self.outline(spot.file)?.bounds else { return Ok(None) };
        let [first, second] = [low, high].map(|corner| spot.origin + spot.turns.cell(corner));
        Ok(Some((first.min(second), first.max(second))))
    }

    /// The columns that a placed prefab and all the children that it could have may change.
    pub(crate) fn footprint(&self, spot: Spot) -> Checked<Rect> {
        self.footprint_at_depth(spot, 0)
    }

    fn footprint_at_depth(&self, spot: Spot, depth: usize) -> Checked<Rect> {
        let reach = self.reach(spot.file, depth)?;
        let [first, second] = [reach.min, reach.max].map(|corner| spot.origin.xz() + spot.turns.column(corner));
        Ok(Rect::spanning(first, second))
    }

    /// The footprint of an unturned prefab at the origin. A cycle of children ends with [`MAX_DEPTH`].
    pub(super) fn reach(&self, id: PrefabId, depth: usize) -> Checked<Rect> {
        let compute = || {
            let outline = self.outline(id)?;
            let (low, high) = outline.bounds.unwrap_or_default();
            let mut reach = Rect { min: low.xz(), max: high.xz() };
            if depth == MAX_DEPTH {
                return Ok(reach);
            }
            for child in &outline.children {
                for &file in &*self.find_child(&child.name) {
                    let spot = Spot { file, origin: child.offset, turns: child.turns };
                    reach = reach.union(self.footprint_at_depth(spot, depth + 1)?);
                }
            }
            Ok(reach)
        };
        self.entries[id.0].reaches[depth].get_or_init(compute).clone()
    }

    /// The lowest and the highest cell of one of a prefab's own columns.
    pub(crate) fn heights(&self, id: PrefabId, column: IVec2) -> Checked<Option<(i32, i32)>> {
        let body = self.body(id)?;
        let Some(column) = body.columns.iter().find(|other| other.offset == column) else { return Ok(None) };
        let cells = &body.cells[column.cells.clone()];
        Ok(cells.first().zip(cells.last()).map(|(low, high)| (low.0.into(), high.0.into())))
    }

    /// Reads every prefab that has been asked for by name, with its children, and reports those that are broken or
    /// missing.
    pub(crate) fn examine(&self) -> Vec<Diagnostic> {
        let found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        let mut pending: Vec<PrefabId> = found.values().flat_map(|files| files.iter().copied()).collect();
        drop(found);
        pending.sort_unstable();
        let (mut seen, mut findings) = (FxHashSet::default(), Diagnostics::new());
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            let children = self.outline(id).map(|outline| &outline.children[..]).unwrap_or_else(|finding| {
                findings.push(*finding);
                &[]
            });
            for child in children {
                let location = self.entries[id.0].file.as_ref().map(PackFile::location).unwrap_or_default();
                pending
                    .extend(&*self.find(&child.name, || findings.push(Self::missing(&child.name).in_file(location))));
            }
        }
        findings.into_iter().collect()
    }

    pub(crate) fn missing(name: &str) -> Diagnostic {
        Diagnostic::warning("missing-prefab", format!("no pack has the prefab `{name}`, so new land goes without it"))
    }
}

/// Sorts one pack's files as the game meets them, which decides which tree stands where. It goes into each subfolder
/// where that is listed. Java lists a folder of a zip in the reverse of the archive's order. The order of a folder on
/// disk is arbitrary, so there it is by name.
fn in_listing_order(mut files: Vec<(String, PackFile)>) -> Vec<(String, PackFile)> {
    let prefixes = |path: &'_ str| -> Vec<String> {
        path.match_indices('/').map(|(end, _)| path[..end].to_owned()).chain([path.to_owned()]).collect()
    };
    let mut first_indexes = FxHashMap::<String, usize>::default();
    for (path, file) in &files {
        let Some(index) = file.archive_index() else { continue };
        for prefix in prefixes(path) {
            first_indexes.entry(prefix).and_modify(|first| *first = index.min(*first)).or_insert(index);
        }
    }
    files.sort_by_cached_key(|(path, _)| {
        let place = |prefix: String| (std::cmp::Reverse(first_indexes.get(&prefix).copied()), prefix);
        prefixes(path).into_iter().map(place).collect::<Vec<_>>()
    });
    files
}
