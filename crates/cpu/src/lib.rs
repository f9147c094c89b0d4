//! Runs anyq's array programs on the SIMD units of the CPU.
