//! Hands libFuzzer's inputs to the target of this name.

#![no_main]

use hylith_fuzz::CURSORS;

libfuzzer_sys::fuzz_target!(init: CURSORS.write_seeds(), |input: &[u8]| CURSORS.check(input));
