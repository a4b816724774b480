//! What one pack's scripts may use in one world. The manual's page on scripts lists the same figures.

use std::time::Duration;

/// The most bytes in the Luau heap.
pub(crate) const MEMORY: usize = 64 << 20;
/// The most time in one tick, besides the [`EVENT_ALLOWANCE`]s.
pub(crate) const TICK_TIME: Duration = Duration::from_millis(50);
/// The most time for `main.luau` to run to its end.
pub(crate) const START_TIME: Duration = Duration::from_secs(1);
/// A tick in which scripts take longer than this, besides the [`EVENT_ALLOWANCE`]s, is a slow one.
pub(crate) const SLOW_TICK: Duration = Duration::from_millis(10);
/// The most slow ticks in a row.
pub(crate) const SLOW_TICKS: u32 = 150;
/// The time that each call from the server adds to the tick's budget. A pack cannot help how many events there are,
/// and one explosion raises thousands.
pub(crate) const EVENT_ALLOWANCE: Duration = Duration::from_micros(50);
/// What an error adds to a pack's failure score. Each tick takes 1 away.
pub(crate) const FAILURE_COST: u32 = 10;
/// The failure score at which a pack is stopped.
pub(crate) const FAILURE_SCORE: u32 = 1000;
/// How many calls of a pack's code may lie inside one another, as when a handler causes another event.
pub(crate) const NESTED_CALLS: u8 = 8;
/// The most handlers of one event, and the most commands, custom types and subscriptions together.
pub(crate) const REGISTRATIONS: usize = 256;
/// The most timers and waiting tasks.
pub(crate) const TASKS: usize = 10_000;
/// The longest wait, in seconds: ten years.
pub(crate) const WAIT_SECONDS: f64 = 315_360_000.0;
/// How many entities, columns, bulk edits and network messages can be asked for at once. Each tick gives one more.
pub(crate) const COSTLY_CALLS: u32 = 1024;
/// How many lines can be logged at once. Each tick gives one more.
pub(crate) const LOG_LINES: u32 = 200;
/// The most bytes in a text that is passed to the server.
pub(crate) const TEXT_BYTES: usize = 4096;
/// The most bytes in the key of a stored value.
pub(crate) const KEY_BYTES: usize = 256;
/// The most bytes in one stored value, as JSON.
pub(crate) const VALUE_BYTES: usize = 64 << 10;
/// The most bytes in a message to other servers, as JSON.
pub(crate) const MESSAGE_BYTES: usize = 32 << 10;
/// The most tables inside one another in a stored value.
pub(crate) const VALUE_DEPTH: usize = 32;
/// The most bytes that a pack stores with one entity.
pub(crate) const ENTITY_DATA_BYTES: usize = 128 << 10;
/// The most bytes that a pack stores with one world, with the server, or in its shared memory.
pub(crate) const DATA_BYTES: usize = 8 << 20;
/// The most bytes in one script file.
pub(crate) const FILE_BYTES: usize = 1 << 20;
/// The most script files in a pack.
pub(crate) const FILES: usize = 512;
