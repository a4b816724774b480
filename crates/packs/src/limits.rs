//! The bounds on what a pack may hold. Each is far above the base game's use.

/// The most files and folders in one pack.
pub const ENTRIES: usize = 1_000_000;

/// The most bytes in a JSON or text file, after inflating.
pub const TEXT_BYTES: u64 = 16 << 20;

/// The most bytes in any other file, after inflating.
pub const FILE_BYTES: u64 = 256 << 20;

/// The most bytes of JSON that are read for one asset type, over all packs.
pub const TYPE_BYTES: u64 = 256 << 20;

/// The most data that the assets of one type may inherit, over all packs. A parent counts once for each child, by
/// its [`decoded_size`](crate::Value::decoded_size).
pub const INHERITED_BYTES: u64 = 256 << 20;

/// The most objects and arrays that may lie inside one another.
pub const NESTING: usize = 128;

/// The most ancestors that an asset may have.
pub const PARENT_DEPTH: usize = 64;

/// The most findings that a decoder reports for one file.
pub const FINDINGS_PER_FILE: usize = 100;

/// The most missing names of one asset type for which a similar one is sought.
pub const SUGGESTIONS: usize = 100;

/// The most items in a [`list`](crate::form::list), such as a spawn rule's `NPCs`.
pub const LIST_LENGTH: usize = 1024;

/// The most items in a [`long_list`](crate::form::long_list), such as the members of a block set.
pub const LONG_LIST_LENGTH: usize = 16_384;

/// The longest duration, in real or in game time: 3,650 days.
pub const DURATION: std::time::Duration = std::time::Duration::from_secs(3650 * 86_400);

/// The most bytes in an expression.
pub const EXPRESSION_BYTES: usize = 4096;

/// The most operators, calls and brackets that may be nested in an expression.
pub const EXPRESSION_DEPTH: usize = 64;

/// The most links in a chain of assets that build on one another without `Parent`, such as role variants.
pub const CHAIN_LENGTH: usize = 64;
/// The most requests for keys whose names a [`Trace`](crate::Trace) keeps for one file.
pub const TRACED_REQUESTS: usize = 1 << 18;
/// The most edits in one [`Fix`](crate::Fix).
pub const EDITS_PER_FIX: usize = 10_000;
