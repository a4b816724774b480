#![doc = include_str!("../README.md")]

/// The bytes that the processor loads at a time.
#[cfg(target_arch = "x86_64")]
const CACHE_LINE: usize = 64;

/// Starts to load all of `value` into the cache, which is far quicker than waiting for one line of it after the other.
#[cfg(target_arch = "x86_64")]
#[inline]
pub fn prefetch<T: ?Sized>(value: &T) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};

    let start = std::ptr::from_ref(value).cast::<i8>();
    for offset in (0..size_of_val(value) + start.addr() % CACHE_LINE).step_by(CACHE_LINE) {
        #[allow(unsafe_code, reason = "the standard library has no safe form of it")]
        // SAFETY: every x86-64 processor has this instruction, and it neither reads nor faults.
        unsafe {
            _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add(offset));
        }
    }
}

/// Does nothing on this processor.
#[cfg(not(target_arch = "x86_64"))]
pub fn prefetch<T: ?Sized>(_: &T) {}
