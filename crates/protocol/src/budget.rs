//! A caller's own limits on a decoded packet.

/// What decoding may still spend. The limits that hold for every payload apply besides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// Bytes of memory: the inflated payload, which stands for its texts, and the value's lists and boxes.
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
