//! Hands libFuzzer's inputs to the target of this name.

#![no_main]

use hylith_fuzz::CHUNKS;

libfuzzer_sys::fuzz_target!(init: CHUNKS.write_seeds(), |input: &[u8]| CHUNKS.check(input));
