// What CUDA spells its own way.

DEVICE uint warp_width() { return 32; }
DEVICE uint warp_mask(uint lanes) { return 0xffffffffu >> (32 - lanes); }
// The first `lanes` threads of a warp call these together.
template <class T> DEVICE T warp_read(T x, uint from, uint lanes) {
    return ::__shfl_sync(warp_mask(lanes), x, from);
}
DEVICE void warp_barrier(uint lanes) { ::__syncwarp(warp_mask(lanes)); }

DEVICE float from_half(half h) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h.bits));
    return x;
}
DEVICE half nearest_half(float x) {
    half h;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h.bits) : "f"(x));
    return h;
}
DEVICE half nearest_half(double x) {
    half h;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(h.bits) : "d"(x));
    return h;
}

DEVICE bool is_local(const void *p) { return ::__isShared(p); }
