//! Hands libFuzzer's inputs to the target of this name.

#![no_main]

use hylith_fuzz::TREES;

libfuzzer_sys::fuzz_target!(init: TREES.write_seeds(), |input: &[u8]| TREES.check(input));
