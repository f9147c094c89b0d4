// Just enough of HIP to run translated kernels on the host, with a fiber for each work-item.
// WAVEFRONT is its width.

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#define __device__
#define __global__
#define __constant__
#define __shared__ static
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(n)

struct Size { unsigned x, y, z; };
static Size threadIdx, blockIdx, blockDim, gridDim;
namespace cl { alignas(128) unsigned char local_block[48 << 10]; }

namespace host {
struct Fiber { ucontext_t context; bool done; char stack[256 << 10]; };
struct Barrier { unsigned waiting, round; };
static Fiber fibers[1024];
static ucontext_t scheduler;
static unsigned current, count;
static Barrier group, waves[32];
static void (*work)();

inline void wait(Barrier &barrier, unsigned parties) {
    unsigned round = barrier.round;
    if (++barrier.waiting == parties) barrier = {0, round + 1};
    while (barrier.round == round) swapcontext(&fibers[current].context, &scheduler);
}

inline Size split(unsigned i, Size by) { return {i % by.x, i / by.x % by.y, i / by.x / by.y}; }

inline void start(Fiber &fiber) {
    getcontext(&fiber.context);
    fiber.context.uc_stack = {fiber.stack, 0, sizeof fiber.stack};
    fiber.context.uc_link = &scheduler;
    fiber.done = false;
    makecontext(&fiber.context, [] { work(), fibers[current].done = true; }, 0);
}

inline void launch(Size groups, Size size, void (*kernel)()) {
    gridDim = groups, blockDim = size, work = kernel, count = size.x * size.y * size.z;
    for (unsigned g = 0; g < groups.x * groups.y * groups.z; ++g) {
        blockIdx = split(g, groups);
        for (unsigned i = 0; i < count; ++i) start(fibers[i]);
        for (unsigned left = count; left;) {
            for (current = 0; current < count; ++current) {
                if (fibers[current].done) continue;
                threadIdx = split(current, size);
                swapcontext(&scheduler, &fibers[current].context);
                left -= fibers[current].done;
            }
        }
    }
}
}  // namespace host

inline void __syncthreads() { host::wait(host::group, host::count); }
inline void __threadfence() {}
inline void __threadfence_system() {}
inline void __threadfence_block() {}
inline unsigned __builtin_amdgcn_wavefrontsize() { return WAVEFRONT; }
inline void __builtin_amdgcn_wave_barrier() {
    unsigned wave = host::current / WAVEFRONT, left = host::count - wave * WAVEFRONT;
    host::wait(host::waves[wave], left < WAVEFRONT ? left : WAVEFRONT);
}
// Local memory is static, and global memory is on the heap, after the linker's `end`.
extern "C" char end;
inline bool __builtin_amdgcn_is_shared(const void *p) { return p < &end; }
template <class T> T __shfl(T x, int from) {
    static T values[1024];
    values[host::current] = x;
    __builtin_amdgcn_wave_barrier();
    x = values[host::current / WAVEFRONT * WAVEFRONT + (unsigned)from % WAVEFRONT];
    __builtin_amdgcn_wave_barrier();
    return x;
}
inline int __syncthreads_or(int x) {
    static bool any;
    any = false, __syncthreads();
    any |= x != 0, __syncthreads();
    x = any, __syncthreads();
    return x;
}
inline int __syncthreads_and(int x) { return !__syncthreads_or(!x); }

#define ATOMIC(name, next) \
    template <class T> T name(T *p, T x) { T old = *p; *p = next; return old; } \
    template <class T> T name##_system(T *p, T x) { return name(p, x); }
ATOMIC(atomicAdd, old + x) ATOMIC(atomicAnd, old & x) ATOMIC(atomicOr, old | x)
ATOMIC(atomicXor, old ^ x) ATOMIC(atomicExch, x)
ATOMIC(atomicMin, x < old ? x : old) ATOMIC(atomicMax, x > old ? x : old)
template <class T> T atomicCAS(T *p, T hoped, T x) { return atomicExch(p, *p == hoped ? x : *p); }
template <class T> T atomicCAS_system(T *p, T hoped, T x) { return atomicCAS(p, hoped, x); }

inline int __mulhi(int a, int b) { return (long)a * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long)a * b >> 32; }
inline long __mul64hi(long a, long b) { return (__int128)a * b >> 64; }
inline unsigned long __umul64hi(unsigned long a, unsigned long b) { return (__uint128_t)a * b >> 64; }
inline int __clz(int a) { return a ? __builtin_clz(a) : 32; }
inline int __clzll(long long a) { return a ? __builtin_clzll(a) : 64; }
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll

#define REAL(name, value) \
    inline double name(double x) { return value; } \
    inline float name##f(float x) { return name(x); }
REAL(rsqrt, 1 / sqrt(x))
REAL(sinpi, sinl(M_PIl * fmod(x, 2)))
REAL(cospi, cosl(M_PIl * fmod(x, 2)))
inline float __fdividef(float a, float b) { return a / b; }
#define __cosf cosf
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __tanf tanf
