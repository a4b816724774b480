//! Hands libFuzzer's inputs to the target of this name.

#![no_main]

use hylith_fuzz::COMMANDS;

libfuzzer_sys::fuzz_target!(init: COMMANDS.write_seeds(), |input: &[u8]| COMMANDS.check(input));
