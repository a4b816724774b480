//! What loading one type of asset gives.

use crate::{Diagnostic, PackFile, Value};

/// The loaded assets of one type, sorted by id without case.
#[derive(Debug, Clone)]
pub struct Assets<T> {
    /// Each asset with its id in lower case.
    pub(crate) sorted: Vec<(String, Asset<T>)>,
    pub(crate) left_out: Vec<LeftOut>,
}

/// One loaded asset.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Asset<T> {
    /// The decoded asset.
    pub value: T,
    /// The file that defines it.
    pub file: PackFile,
    /// The files of the same id that it replaces, earliest first.
    pub overridden: Vec<PackFile>,
    /// Its JSON after inheritance.
    pub json: Value,
    /// The warnings and notes about it.
    pub findings: Vec<Diagnostic>,
}

/// A file that gave no asset.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LeftOut {
    /// The file.
    pub file: PackFile,
    /// The first error in it, or in the broken ancestor because of which it is left out.
    pub cause: Diagnostic,
}

impl<T> Asset<T> {
    /// The id, as the file's name spells it.
    pub fn id(&self) -> &str {
        self.file.stem()
    }
}

impl<T> Assets<T> {
    /// The value of the asset with this id, ignoring case.
    pub fn get(&self, id: &str) -> Option<&T> {
        let id = id.to_lowercase();
        let (found, asset) = self.sorted.get(self.sorted.partition_point(|(other, _)| *other < id))?;
        (*found == id).then_some(&asset.value)
    }

    /// Every asset.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Asset<T>> {
        self.sorted.iter().map(|(_, asset)| asset)
    }

    /// Every asset, by value.
    pub fn into_assets(self) -> impl ExactSizeIterator<Item = Asset<T>> {
        self.sorted.into_iter().map(|(_, asset)| asset)
    }

    /// The files that gave no asset, in load order. Another file of the same id may have given one.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    /// The number of assets.
    pub fn len(&self) -> usize {
        self.sorted.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }
}

impl Assets<usize> {
    /// Replaces each asset's position in `values` with the value there.
    pub(crate) fn with_values<T>(self, mut values: Vec<Option<T>>) -> Assets<T> {
        let mut sorted = Vec::with_capacity(self.sorted.len());
        for (id, Asset { value, file, overridden, json, findings }) in self.sorted {
            if let Some(value) = values[value].take() {
                sorted.push((id, Asset { value, file, overridden, json, findings }));
            }
        }
        Assets { sorted, left_out: self.left_out }
    }
}
