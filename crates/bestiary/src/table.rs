//! Assets by id, and why one cannot be used.

use std::collections::BTreeMap;
use std::sync::Arc;

/// The assets of one type. Lookups ignore letter case.
#[derive(Debug)]
pub struct Table<T> {
    /// By id in lower case: the id as its file spells it, and the outcome.
    entries: BTreeMap<String, (String, Result<Arc<T>, Unusable>)>,
}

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
    /// It builds on something that no pack at hand has, and that may be the base game's or a dependency's.
    #[error("it needs the {kind} `{id}`, which is not at hand")]
    NotAtHand {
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
        let (_, outcome) = self.entries.get(&id.to_lowercase()).ok_or(Unusable::Missing)?;
        outcome.as_ref().map_err(Clone::clone)
    }

    /// Every usable asset, sorted by id.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<T>> {
        self.entries.values().filter_map(|(_, outcome)| outcome.as_ref().ok())
    }

    /// The id of every file, usable or not, sorted.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.entries.values().map(|(id, _)| id.as_str())
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { entries: BTreeMap::new() }
    }
}
