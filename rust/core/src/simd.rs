//! Vector instructions, chosen at run time so that one build serves every processor.
//!
//! The compiler never reorders or fuses floating-point operations, so the choice changes no result.

#[cfg(target_arch = "x86_64")]
pub(crate) mod x86 {
    pub fn has_avx512() -> bool {
        is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw") && has_avx2()
    }

    pub fn has_avx2() -> bool {
        is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
    }

    #[target_feature(enable = "avx512f,avx512bw,avx2,fma")]
    pub fn avx512<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[target_feature(enable = "avx2,fma")]
    pub fn avx2<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}

/// Runs `work` with the processor's widest vectors. That reaches only code inlined into it.
#[inline(always)]
pub(crate) fn with_wide_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if x86::has_avx512() {
        // SAFETY: the processor has the features that the function enables.
        return unsafe { x86::avx512(work) };
    } else if x86::has_avx2() {
        // SAFETY: as above.
        return unsafe { x86::avx2(work) };
    }
    work()
}

/// Compiles a block for each width of vector, and runs the best.
macro_rules! wide {
    ($body:expr) => {
        $crate::simd::with_wide_vectors(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use wide;
