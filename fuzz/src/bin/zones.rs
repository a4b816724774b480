//! Hands libFuzzer's inputs to the target of this name.

#![no_main]

use hylith_fuzz::ZONES;

libfuzzer_sys::fuzz_target!(init: ZONES.write_seeds(), |input: &[u8]| ZONES.check(input));
