//! Hints and questions that each processor or operating system spells in its own way.

#[cfg(target_os = "linux")]
const HUGE_PAGE: usize = 2 << 20;

/// Asks for huge pages for a new allocation, if it is large. Faulting in small pages can take longer
/// than the work that fills them.
#[inline]
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn prefer_huge_pages(first: usize, bytes: usize) {
    #[cfg(target_os = "linux")]
    if bytes >= 2 * HUGE_PAGE {
        let start = first.next_multiple_of(HUGE_PAGE);
        // SAFETY: this advice changes no contents, whatever the range.
        unsafe { libc::madvise(start as _, first + bytes - start, libc::MADV_HUGEPAGE) };
    }
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address as *const i8);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// The size of a core's second-level cache, or a usual one where the processor does not tell.
pub fn l2_bytes() -> usize {
    let kibibytes = cfg_select! {
        target_arch = "x86_64" => std::arch::x86_64::__cpuid(0x8000_0006).ecx as usize >> 16,
        _ => 512,
    };
    kibibytes << 10
}

/// Keeps the optimiser from turning a loop of copies back into a call.
#[inline(always)]
pub fn opaque(mut value: usize) -> usize {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: the assembly is only a comment, so it touches no memory and no register.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}
