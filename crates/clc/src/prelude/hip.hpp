// What HIP spells its own way. A wavefront has 32 or 64 lanes, which run in step.

DEVICE uint warp_width() { return __builtin_amdgcn_wavefrontsize(); }
template <class T> DEVICE T warp_read(T x, uint from, uint) { return ::__shfl(x, int(from)); }
DEVICE void warp_barrier(uint) {
    ::__threadfence_block();
    __builtin_amdgcn_wave_barrier();
}

DEVICE float from_half(half h) { return float(bit_cast<_Float16>(h)); }
template <class T> DEVICE half nearest_half(T x) { return bit_cast<half>(_Float16(x)); }

DEVICE bool is_local(const void *p) { return __builtin_amdgcn_is_shared(p); }
