//! Rewrites OpenCL C as CUDA or HIP C++.
