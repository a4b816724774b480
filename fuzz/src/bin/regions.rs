//! Hands libFuzzer's inputs to the target of this name.

#![no_main]

use hylith_fuzz::REGIONS;

libfuzzer_sys::fuzz_target!(init: REGIONS.write_seeds(), |input: &[u8]| REGIONS.check(input));
