//! Gives the entries of a reload the indexes that their names already have.

use crate::InternError;
use crate::placeholder::{Growing, StandIn, Stored};
use crate::registry::{Named, Registry};

/// Entries at their earlier indexes, and new names after those. A name that is gone keeps its index and its entry,
/// since clients and entities may still use it, but no lookup finds it.
pub(crate) fn in_place<T: Named + Clone, L>(
    now: Registry<(T, L)>,
    earlier: &Registry<T>,
    look: impl Fn(&T) -> L,
) -> Registry<(T, L)> {
    let mut slots: Vec<Option<(T, L)>> = earlier.entries().iter().map(|_| None).collect();
    for entry in now.into_entries() {
        let retired = || earlier.entries().iter().position(|old| old.name().eq_ignore_ascii_case(entry.name()));
        match earlier.index(entry.name()).map(|index| index as usize).or_else(retired) {
            Some(index) => slots[index] = Some(entry),
            None => slots.push(Some(entry)),
        }
    }
    Registry::with_gaps(slots, |index| (earlier.entries()[index].clone(), look(&earlier.entries()[index])))
}

/// As [`in_place`], for entries that have no look apart from themselves.
pub(crate) fn plain_in_place<T: Named + Clone>(now: Registry<T>, earlier: &Registry<T>) -> Registry<T> {
    in_place(now.paired(), earlier, |_| ()).split().0
}

/// A registry, and the index that each of its defined entries has gone to.
type Moved<T> = (Registry<T>, Vec<u32>);

/// The same for names that saves refer to. A new name takes a placeholder's index, so that
/// workers with the earlier snapshot agree on it. A name that is gone becomes a placeholder.
pub(crate) fn among_placeholders<T: StandIn, L>(
    now: Registry<(T, L)>,
    (stored, earlier): (&Stored, &Growing<T>),
    look: impl Fn() -> L,
) -> Result<Moved<(T, L)>, InternError> {
    let index = |name: &str| earlier.index(name).map_or_else(|| stored.intern(earlier, name), Ok);
    let indexes = now.names().map(index).collect::<Result<Vec<_>, _>>()?;
    let stand_in = |index: u32| {
        let name = earlier.get(index).name();
        Some((T::stand_in(name, now.by_name(name).map(|(twin, _)| twin)), look()))
    };
    let mut is_taken = vec![false; earlier.len() as usize];
    indexes.iter().for_each(|&index| is_taken[index as usize] = true);
    let mut slots: Vec<_> =
        (0..).zip(is_taken).map(|(index, is_taken)| (!is_taken).then(|| stand_in(index))?).collect();
    now.into_entries().into_iter().zip(&indexes).for_each(|(entry, &index)| slots[index as usize] = Some(entry));
    let unknown = |_| (T::stand_in("Unknown", None), look());
    Ok((Registry::with_gaps(slots, unknown), indexes))
}
