//! Hands libFuzzer's inputs to the target of this name.

#![no_main]

use hylith_fuzz::JOURNALS;

libfuzzer_sys::fuzz_target!(init: JOURNALS.write_seeds(), |input: &[u8]| JOURNALS.check(input));
