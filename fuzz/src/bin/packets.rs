//! Hands libFuzzer's inputs to the target of this name.

#![no_main]

use hylith_fuzz::PACKETS;

libfuzzer_sys::fuzz_target!(init: PACKETS.write_seeds(), |input: &[u8]| PACKETS.check(input));
