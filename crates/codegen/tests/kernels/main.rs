//! Generated kernels against the CPU's loops, on every device that compiles them and in the shapes
//! of both kinds of device; and the same kernels through the CUDA and HIP compilers.

mod algorithms;
mod bench;
mod case;
mod compilers;
mod fused;
mod operations;
mod pipelines;
