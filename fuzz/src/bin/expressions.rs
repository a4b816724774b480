//! Hands libFuzzer's inputs to the target of this name.

#![no_main]

use hylith_fuzz::EXPRESSIONS;

libfuzzer_sys::fuzz_target!(init: EXPRESSIONS.write_seeds(), |input: &[u8]| EXPRESSIONS.check(input));
