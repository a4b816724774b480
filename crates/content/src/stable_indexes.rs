//! Gives the entries of a reload the indexes that their names already have.

use crate::InternError;
use crate::placeholder::{GrowingRegistry, Placeholder, SavedRegistries};
use crate::registry::{Named, Registry};

/// Entries at their earlier indexes, and new names after those. A name that is gone keeps its index and its entry,
/// since clients and entities may still use it, but no lookup finds it.
pub(crate) fn keep_indexes<T: Named + Clone, L>(
    reloaded: Registry<(T, L)>,
    earlier: &Registry<T>,
    appearance: impl Fn(&T) -> L,
) -> Registry<(T, L)> {
    let mut slots: Vec<Option<(T, L)>> = earlier.entries().iter().map(|_| None).collect();
    for entry in reloaded.into_entries() {
        let retired = || earlier.entries().iter().position(|old| old.name().eq_ignore_ascii_case(entry.name()));
        match earlier.index(entry.name()).map(|index| index as usize).or_else(retired) {
            Some(index) => slots[index] = Some(entry),
            None => slots.push(Some(entry)),
        }
    }
    Registry::with_gaps(slots, |index| (earlier.entries()[index].clone(), appearance(&earlier.entries()[index])))
}

/// As [`keep_indexes`], for entries without a separate appearance.
pub(crate) fn keep_indexes_plain<T: Named + Clone>(reloaded: Registry<T>, earlier: &Registry<T>) -> Registry<T> {
    keep_indexes(reloaded.paired(), earlier, |_| ()).split().0
}

/// A registry, and the index that each of its defined entries has gone to.
type Moved<T> = (Registry<T>, Vec<u32>);

/// As [`keep_indexes`], for the registries that saves refer to. A new name gets its index by being interned as a
/// placeholder, so that workers with the earlier snapshot agree on it. A name that is gone becomes a placeholder.
pub(crate) fn keep_indexes_with_placeholders<T: Placeholder, L>(
    reloaded: Registry<(T, L)>,
    (stored, earlier): (&SavedRegistries, &GrowingRegistry<T>),
    appearance: impl Fn() -> L,
) -> Result<Moved<(T, L)>, InternError> {
    let index = |name: &str| earlier.index(name).map_or_else(|| stored.intern(earlier, name), Ok);
    let indexes = reloaded.names().map(index).collect::<Result<Vec<_>, _>>()?;
    let placeholder = |index: u32| {
        let name = earlier.get(index).name();
        Some((T::placeholder(name, reloaded.by_name(name).map(|(defined_entry, _)| defined_entry)), appearance()))
    };
    let mut is_taken = vec![false; earlier.len() as usize];
    for &index in &indexes {
        is_taken[index as usize] = true;
    }
    let mut slots: Vec<_> =
        (0..).zip(is_taken).map(|(index, is_taken)| if is_taken { None } else { placeholder(index) }).collect();
    for (entry, &index) in reloaded.into_entries().into_iter().zip(&indexes) {
        slots[index as usize] = Some(entry);
    }
    let unknown = |_| (T::placeholder("Unknown", None), appearance());
    Ok((Registry::with_gaps(slots, unknown), indexes))
}
