// Goes before each file of this folder, whose kernel checks its own results.
//
// It runs as 40 x 4 work-items in groups of 20 x 4. `report[0]` counts the checks made, and
// `report[n]` those that failed on line n. It and `memory` start as 4096 zero bytes; `first` and
// `second` have 1024 bytes each. `zero` hides values from the optimiser.
#define TEST \
    kernel void check(global int *report, global int *memory, local int *first, \
                      local float4 *second, int zero)
#define CHECK(...) \
    (atomic_inc(report), (__VA_ARGS__) ? 0 : atomic_inc(report + __LINE__))
#define SAME(a, b) CHECK(all((a) == (b)))
#define NEAR(a, b) CHECK(fabs((a) - (b)) <= 1e-5f * fabs(b))
// For what OpenCL's specification demands and Intel's driver, the reference for the rest, misses.
#if defined __ANYQ_CUDA__ || defined __ANYQ_HIP__ || defined __ANYQ_NATIVE_CPU__
#define TRANSLATED(...) __VA_ARGS__
#else
#define TRANSLATED(...)
#endif
// For what takes doubles.
#ifdef NO_DOUBLES
#define DOUBLES(...)
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define DOUBLES(...) __VA_ARGS__
#endif
#line 1
