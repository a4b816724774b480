//! What must hold for any input to each of Hylith's readers, and sound inputs to start from.

mod chains;
mod chunks;
mod commands;
mod cursors;
mod expressions;
mod frames;
mod graphs;
mod journals;
mod packets;
mod packs;
mod regions;
#[cfg(test)]
mod seeded;
mod trees;
mod zones;

use std::alloc::System;
use std::fs;
use std::path::Path;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

/// A stream of frames, in pieces of any size.
pub const FRAMES: Target = Target { name: "frames", check: frames::check, seeds: frames::seeds };
/// The payload of any packet.
pub const PACKETS: Target = Target { name: "packets", check: packets::check, seeds: packets::seeds };
/// A region file, which is read and then saved to.
pub const REGIONS: Target = Target { name: "regions", check: regions::check, seeds: regions::seeds };
/// The journal that a crash has left in a universe.
pub const JOURNALS: Target = Target { name: "journals", check: journals::check, seeds: journals::seeds };
/// A chunk's BSON document.
pub const CHUNKS: Target = Target { name: "chunks", check: chunks::check, seeds: chunks::seeds };
/// A mod, as a list of files or as a zip.
pub const PACKS: Target = Target { name: "packs", check: packs::check, seeds: packs::seeds };
/// A mod's interactions, and what a client reports of them.
pub const CHAINS: Target = Target { name: "chains", check: chains::check, seeds: chains::seeds };
/// The text of a role's `Compute`.
pub const EXPRESSIONS: Target = Target { name: "expressions", check: expressions::check, seeds: expressions::seeds };
/// A role with its instructions, and a component.
pub const TREES: Target = Target { name: "trees", check: trees::check, seeds: trees::seeds };
/// The files of a node-graph generator, which then makes a column.
pub const GRAPHS: Target = Target { name: "graphs", check: graphs::check, seeds: graphs::seeds };
/// One file of an adventure generator, which then makes a column.
pub const ZONES: Target = Target { name: "zones", check: zones::check, seeds: zones::seeds };
/// Unfinished JSON in an editor, with the place of the cursor.
pub const CURSORS: Target = Target { name: "cursors", check: cursors::check, seeds: cursors::seeds };
/// The arguments of a command, with their quotes.
pub const COMMANDS: Target = Target { name: "commands", check: commands::check, seeds: commands::seeds };

/// Every target.
pub const TARGETS: [Target; 13] =
    [FRAMES, PACKETS, REGIONS, JOURNALS, CHUNKS, PACKS, CHAINS, EXPRESSIONS, TREES, GRAPHS, ZONES, CURSORS, COMMANDS];

/// One reader under test.
pub struct Target {
    /// The name of its binary, and of its folder in `corpus/`.
    pub name: &'static str,
    check: fn(&[u8]) -> bool,
    seeds: fn() -> Vec<Vec<u8>>,
}

impl Target {
    /// Panics if a property does not hold for `input`. No other thread may allocate meanwhile.
    pub fn check(&self, input: &[u8]) {
        self.accepts(input);
    }

    /// As [`check`](Self::check), and tells whether the reader took the input as sound.
    pub fn accepts(&self, input: &[u8]) -> bool {
        (self.check)(input)
    }

    /// Sound inputs.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        (self.seeds)()
    }

    /// Puts the seeds where `cargo fuzz run` looks for inputs.
    pub fn write_seeds(&self) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(self.name);
        fs::create_dir_all(&folder).unwrap();
        for (number, seed) in self.seeds().iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
        }
    }
}

// libFuzzer's `-malloc_limit_mb` needs a sanitizer, and knows only one limit for all inputs.
#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Does `work`, and panics if all that it allocates, freed or not, comes to more than `limit` bytes.
#[track_caller]
fn within<T>(limit: usize, work: impl FnOnce() -> T) -> T {
    let region = Region::new(ALLOCATOR);
    let result = work();
    let allocated = region.change().bytes_allocated;
    assert!(allocated <= limit, "{allocated} bytes were allocated; the limit is {limit}");
    result
}
