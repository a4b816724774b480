//! Hands libFuzzer's inputs to the target of this name.

#![no_main]

use hylith_fuzz::PACKS;

libfuzzer_sys::fuzz_target!(init: PACKS.write_seeds(), |input: &[u8]| PACKS.check(input));
