//! Chooses the processor's vector instructions at run time.

/// Runs `work`, compiled for AVX2 if the processor has that. The closure, and what it calls in its loops, must be
/// `#[inline(always)]` to gain from it.
///
/// Only the width of the vectors differs. Rust neither reorders floating-point operations nor fuses a multiplication
/// with an addition, so the results are the same on every processor.
#[inline(always)]
pub(crate) fn with_wide_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[allow(unsafe_code, reason = "no safe call chooses an instruction set at run time")]
        // SAFETY: the function is safe code whose only requirement is AVX2, which the processor has.
        return unsafe { with_avx2(work) };
    }
    work()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}
