//! Hands libFuzzer's inputs to the target of this name.

#![no_main]

use hylith_fuzz::CHAINS;

libfuzzer_sys::fuzz_target!(init: CHAINS.write_seeds(), |input: &[u8]| CHAINS.check(input));
