//! Hands libFuzzer's inputs to the target of this name.

#![no_main]

use hylith_fuzz::FRAMES;

libfuzzer_sys::fuzz_target!(init: FRAMES.write_seeds(), |input: &[u8]| FRAMES.check(input));
