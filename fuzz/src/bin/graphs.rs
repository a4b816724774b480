//! Hands libFuzzer's inputs to the target of this name.

#![no_main]

use hylith_fuzz::GRAPHS;

libfuzzer_sys::fuzz_target!(init: GRAPHS.write_seeds(), |input: &[u8]| GRAPHS.check(input));
