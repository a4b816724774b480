//! Assets by id, and why one cannot be used.

use std::sync::Arc;

use rustc_hash::FxHashMap;

/// The assets of one type. Lookups ignore letter case.
#[derive(Debug)]
pub struct Table<T> {
    /// Each id as its file spells it, and the outcome, sorted by id in lower case.
    entries: Vec<(String, Entry<T>)>,
    index: Arc<IdIndex>,
}

/// An asset, or the reason why its file gave none.
type Entry<T> = Result<Arc<T>, Unusable>;

/// The position of each id in a [`Table`]. Lookups ignore letter case.
#[derive(Debug, Default)]
pub struct IdIndex(FxHashMap<Box<str>, usize>);

/// The reason why an id gives no asset.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unusable {
    /// No pack has a file of that name.
    #[error("no pack defines it")]
    Missing,
    /// Its file, or one that it builds on, has a mistake. The text names the file and the first mistake.
    #[error("it is broken: {0}")]
    Broken(String),
    /// It is an `Abstract` role or a `Component`.
    #[error("it is a template or a component, which cannot be spawned")]
    Template,
    /// It builds on an asset that no loaded pack has, and that may be in the base game or a dependency.
    #[error("it needs the {kind} `{id}`, which is not loaded")]
    NeedsMissingAsset {
        /// The type of asset, such as `role` or `model`.
        kind: &'static str,
        /// Its id.
        id: String,
    },
}

impl<T> Table<T> {
    /// The asset with this id.
    ///
    /// # Errors
    ///
    /// See [`Unusable`].
    pub fn get(&self, id: &str) -> Result<&Arc<T>, Unusable> {
        let (_, outcome) = &self.entries[self.index.find(id).ok_or(Unusable::Missing)?];
        outcome.as_ref().map_err(Clone::clone)
    }

    /// Every usable asset, sorted by id.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<T>> {
        self.entries.iter().filter_map(|(_, outcome)| outcome.as_ref().ok())
    }

    /// The id of every file, usable or not, sorted.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(id, _)| id.as_str())
    }

    /// Makes a table of ids and their assets. Of several entries with one id, the first is kept.
    pub fn new(entries: impl IntoIterator<Item = (String, Entry<T>)>) -> Self {
        let mut keyed: Vec<(Box<str>, _)> =
            entries.into_iter().map(|entry| (entry.0.to_lowercase().into(), entry)).collect();
        keyed.sort_by(|a, b| a.0.cmp(&b.0));
        keyed.dedup_by(|later, first| later.0 == first.0);
        let (positions, entries) = keyed.into_iter().enumerate().map(|(at, (key, entry))| ((key, at), entry)).unzip();
        Self { entries, index: Arc::new(IdIndex(positions)) }
    }

    /// A table without the usable assets for which `keep` is false.
    pub fn filter(&self, keep: impl Fn(&T) -> bool) -> Self {
        let kept = self.entries.iter().filter(|(_, outcome)| outcome.as_deref().map_or(true, &keep));
        Self::new(kept.cloned())
    }

    /// The position of each id among [`ids`](Self::ids).
    pub fn index(&self) -> &Arc<IdIndex> {
        &self.index
    }

    /// A table of the same ids, with what `convert` makes of each id and outcome.
    pub fn convert<U>(&self, mut convert: impl FnMut(&str, &Entry<T>) -> Entry<U>) -> Table<U> {
        let entries = self.entries.iter().map(|(id, outcome)| (id.clone(), convert(id, outcome))).collect();
        Table { entries, index: Arc::clone(&self.index) }
    }
}

impl IdIndex {
    /// The position of an id.
    pub fn find(&self, id: &str) -> Option<usize> {
        let mut buffer = [0; 128];
        if !id.is_ascii() || id.len() > buffer.len() {
            return self.0.get(&*id.to_lowercase()).copied();
        }
        // Most ids are short and ASCII, and can be lowered without allocating.
        let lower = &mut buffer[..id.len()];
        lower.copy_from_slice(id.as_bytes());
        lower.make_ascii_lowercase();
        self.0.get(str::from_utf8(lower).ok()?).copied()
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), index: Arc::default() }
    }
}

impl<T> Clone for Table<T> {
    fn clone(&self) -> Self {
        Self { entries: self.entries.clone(), index: self.index.clone() }
    }
}
