//! A caller's own limits on a decoded packet.

/// How much memory and how many items decoding may still use. The limits for every payload apply as well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// Bytes of memory. The decompressed payload is counted once, as an upper bound for the strings in it, and so are
    /// the lists and boxes of the decoded value.
    pub memory: usize,
    /// Items of lists and maps, over all levels. The gaps in a list count; texts and strings of bytes do not.
    pub items: usize,
}

impl Budget {
    /// No limit of the caller's.
    pub const ANY: Self = Self::new(usize::MAX, usize::MAX);

    /// A budget of so many bytes and items.
    pub const fn new(memory: usize, items: usize) -> Self {
        Self { memory, items }
    }
}
