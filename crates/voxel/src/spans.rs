//! Sparse values of a section: sorted spans of cells, with the default everywhere else.

use std::ops::Range;

use crate::CellIndex;

/// Spans are sorted, never empty, never hold the default, and never touch one of the same value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Spans<T>(Vec<Span<T>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Span<T> {
    start: u16,
    end: u16,
    value: T,
}

impl<T: Copy + Default + PartialEq> Spans<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn get(&self, cell: CellIndex) -> T {
        let at = self.0.partition_point(|span| span.end <= cell.get());
        self.0.get(at).filter(|span| span.start <= cell.get()).map_or_else(T::default, |span| span.value)
    }

    /// Sets one cell and returns what it held.
    pub(crate) fn set(&mut self, cell: CellIndex, value: T) -> T {
        let (start, end) = (cell.get(), cell.get() + 1);
        let mut at = self.0.partition_point(|span| span.end <= start);
        let containing = self.0.get(at).copied().filter(|span| span.start <= start);
        let old = containing.map_or_else(T::default, |span| span.value);
        if old == value {
            return old;
        }
        if let Some(containing) = containing {
            let pieces = [Span { end: start, ..containing }, Span { start: end, ..containing }];
            self.0.splice(at..=at, pieces.into_iter().filter(|span| span.start < span.end));
            at += usize::from(containing.start < start);
        }
        if value != T::default() {
            let joins_left = at > 0 && self.0[at - 1].end == start && self.0[at - 1].value == value;
            let joins_right = self.0.get(at).is_some_and(|span| span.start == end && span.value == value);
            match (joins_left, joins_right) {
                (true, true) => self.0[at - 1].end = self.0.remove(at).end,
                (true, false) => self.0[at - 1].end = end,
                (false, true) => self.0[at].start = start,
                (false, false) => self.0.insert(at, Span { start, end, value }),
            }
        } else if self.0.is_empty() {
            self.0 = Vec::new();
        }
        old
    }

    /// Sets cells that lie after every span so far.
    #[inline]
    pub(crate) fn push(&mut self, cells: Range<usize>, value: T) {
        if value == T::default() {
            return;
        }
        let (start, end) = (cells.start as u16, cells.end as u16);
        match self.0.last_mut() {
            Some(last) if last.end == start && last.value == value => last.end = end,
            _ => self.0.push(Span { start, end, value }),
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Range<usize>, T)> + Clone {
        self.0.iter().map(|span| (usize::from(span.start)..usize::from(span.end), span.value))
    }

    /// Reads cells in rising order. Each call gives a cell's value, and lowers `end` to where that value stops.
    pub(crate) fn cursor(&self) -> impl FnMut(usize, &mut usize) -> T {
        let mut rest = &self.0[..];
        move |cell, end| {
            while let [first, later @ ..] = rest {
                let (start, stop) = (usize::from(first.start), usize::from(first.end));
                if stop > cell {
                    *end = (*end).min(if start <= cell { stop } else { start });
                    return if start <= cell { first.value } else { T::default() };
                }
                rest = later;
            }
            T::default()
        }
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = CellIndex> {
        self.iter().flat_map(|(cells, _)| cells.map(CellIndex::wrapping))
    }

    pub(crate) fn heap_size(&self) -> usize {
        self.0.capacity() * size_of::<Span<T>>()
    }
}
