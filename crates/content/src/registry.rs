//! Entries by index and by name.

use rustc_hash::FxHashMap;

/// An entry of a registry.
pub(crate) trait Named {
    fn name(&self) -> &str;
}

impl<T: Named, U> Named for (T, U) {
    fn name(&self) -> &str {
        self.0.name()
    }
}

/// The entries that packs define, after those with fixed indexes.
#[derive(Debug)]
pub(crate) struct Registry<T> {
    entries: Vec<T>,
    /// Each entry's index under its name in lower case.
    indexes: FxHashMap<Box<str>, u32>,
    /// Each entry's index under its exact name, which is how saves spell it.
    exact: FxHashMap<Box<str>, u32>,
}

impl<T: Named> Registry<T> {
    /// Numbers `fixed` from 0 and `defined` after them. A pack cannot redefine a fixed entry.
    pub(crate) fn new(fixed: impl IntoIterator<Item = T>, defined: impl IntoIterator<Item = T>) -> Self {
        let mut registry = Self { entries: Vec::new(), indexes: FxHashMap::default(), exact: FxHashMap::default() };
        for entry in fixed.into_iter().chain(defined) {
            let index = registry.len();
            if *registry.indexes.entry(entry.name().to_lowercase().into()).or_insert(index) == index {
                registry.exact.insert(entry.name().into(), index);
                registry.entries.push(entry);
            }
        }
        registry.entries.shrink_to_fit();
        registry
    }

    /// Puts each entry at its position. `gap` fills the others, with entries that no name leads to.
    pub(crate) fn with_gaps(given: Vec<Option<T>>, gap: impl Fn(usize) -> T) -> Self {
        let mut registry = Self::new([], []);
        registry.entries.reserve_exact(given.len());
        for (index, entry) in given.into_iter().enumerate() {
            if let Some(entry) = &entry {
                registry.indexes.entry(entry.name().to_lowercase().into()).or_insert(index as u32);
                registry.exact.entry(entry.name().into()).or_insert(index as u32);
            }
            registry.entries.push(entry.unwrap_or_else(|| gap(index)));
        }
        registry
    }

    /// For each entry, the first position in `given` that has its name.
    pub(crate) fn indexes_in(&self, given: &[Option<T>]) -> Vec<Option<u32>> {
        let mut found = vec![None; self.entries.len()];
        for (index, entry) in (0..).zip(given) {
            if let Some(own) = entry.as_ref().and_then(|entry| self.index(entry.name())) {
                found[own as usize].get_or_insert(index);
            }
        }
        found
    }

    /// Makes a registry with the indexes of `given`. An entry that this registry has too is merged by `join`. Also
    /// returns this registry's entries that `given` lacks.
    pub(crate) fn renumber(
        self,
        mut given: Vec<Option<T>>,
        gap: impl Fn(usize) -> T,
        join: impl Fn(T, T) -> T,
    ) -> (Self, Vec<T>) {
        let (indexes, mut left) = (self.indexes_in(&given), Vec::new());
        for (own, index) in self.entries.into_iter().zip(indexes) {
            match index.map(|index| &mut given[index as usize]) {
                Some(slot) => *slot = slot.take().map(|entry| join(entry, own)),
                None => left.push(own),
            }
        }
        (Self::with_gaps(given, gap), left)
    }

    /// Adds an entry, or replaces the one of its name, which may be a gap. It gives the index.
    pub(crate) fn insert(&mut self, entry: T) -> u32 {
        let has_gaps = self.has_gaps();
        let index = match self.index(entry.name()) {
            Some(index) => index as usize,
            None if has_gaps => self.names().position(|name| name == entry.name()).unwrap_or(self.entries.len()),
            None => self.entries.len(),
        };
        self.indexes.insert(entry.name().to_lowercase().into(), index as u32);
        self.exact.insert(entry.name().into(), index as u32);
        match self.entries.get_mut(index) {
            Some(old) => *old = entry,
            None => self.entries.push(entry),
        }
        index as u32
    }

    /// The entries with their indexes, without the gaps.
    pub(crate) fn listed(&self) -> impl Iterator<Item = (u32, &T)> {
        let has_gaps = self.has_gaps();
        (0..)
            .zip(&self.entries)
            .filter(move |&(index, entry)| !has_gaps || self.exact_index(entry.name()) == Some(index))
    }

    pub(crate) fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.entries.iter().map(T::name)
    }
}

impl<T> Registry<T> {
    pub(crate) fn len(&self) -> u32 {
        self.entries.len() as u32
    }

    fn has_gaps(&self) -> bool {
        self.indexes.len() < self.entries.len()
    }

    pub(crate) fn entries(&self) -> &[T] {
        &self.entries
    }

    /// The entries, whose names must stay as they are.
    pub(crate) fn entries_mut(&mut self) -> &mut [T] {
        &mut self.entries
    }

    /// Pairs each entry with `()`, for functions that expect an entry and its appearance.
    pub(crate) fn paired(self) -> Registry<(T, ())> {
        Registry {
            entries: self.entries.into_iter().map(|entry| (entry, ())).collect(),
            indexes: self.indexes,
            exact: self.exact,
        }
    }

    pub(crate) fn into_entries(self) -> Vec<T> {
        self.entries
    }

    pub(crate) fn get(&self, index: u32) -> Option<&T> {
        self.entries.get(index as usize)
    }

    /// The index of a name in any letter case.
    pub(crate) fn index(&self, name: &str) -> Option<u32> {
        self.exact_index(name).or_else(|| self.indexes.get(&*name.to_lowercase()).copied())
    }

    pub(crate) fn exact_index(&self, name: &str) -> Option<u32> {
        self.exact.get(name).copied()
    }

    pub(crate) fn by_name(&self, name: &str) -> Option<&T> {
        self.get(self.index(name)?)
    }
}

impl<T, U> Registry<(T, U)> {
    /// Separates what the server keeps of each entry from what only the setup packets need.
    pub(crate) fn split(self) -> (Registry<T>, Vec<U>) {
        let (entries, rest) = self.entries.into_iter().unzip();
        (Registry { entries, indexes: self.indexes, exact: self.exact }, rest)
    }
}

/// Implements [`Named`] for a struct with a field `name`.
macro_rules! named {
    ($type:ty) => {
        impl crate::registry::Named for $type {
            fn name(&self) -> &str {
                &self.name
            }
        }
    };
}
pub(crate) use named;
