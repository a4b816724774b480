//! Instructions that only some processors have: wide vectors, which are chosen at run time, and prefetching.

/// Runs `work`, compiled for AVX-512 or AVX2 if the processor has one. The closure, and what it calls in its loops, must be
/// `#[inline(always)]` to gain from it.
///
/// Only the width of the vectors differs. Rust neither reorders floating-point operations nor fuses a multiplication
/// with an addition, so the results are the same on every processor.
#[inline(always)]
pub(crate) fn with_wide_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512bw")
    {
        #[allow(unsafe_code, reason = "no safe call chooses an instruction set at run time")]
        // SAFETY: the function is safe code whose only requirement is these parts of AVX-512, which the processor has.
        return unsafe { with_avx512(work) };
    }
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[allow(unsafe_code, reason = "no safe call chooses an instruction set at run time")]
        // SAFETY: the function is safe code whose only requirement is AVX2, which the processor has.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// Asks the processor to bring a value into its cache, without waiting for that.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code, reason = "the standard library has no safe form of it")]
    // SAFETY: a prefetch changes nothing that a program can see, and every x86-64 processor has the instruction.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(value).cast());
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512bw")]
fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}
