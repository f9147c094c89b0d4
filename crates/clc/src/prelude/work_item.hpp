// Work-item functions, barriers and fences. A launch has no global offset.

#define AXIS(v, d, beyond) \
    ((d) == 0 ? uint(v.x) : (d) == 1 ? uint(v.y) : (d) == 2 ? uint(v.z) : beyond)
DEVICE ulong global_id(uint d) {
    return ulong(AXIS(blockIdx, d, 0)) * AXIS(blockDim, d, 1) + AXIS(threadIdx, d, 0);
}
DEVICE ulong global_size(uint d) { return ulong(AXIS(gridDim, d, 1)) * AXIS(blockDim, d, 1); }
DEVICE uint local_index(uint x, uint y, uint z) { return (z * blockDim.y + y) * blockDim.x + x; }
DEVICE uint local_index() { return local_index(threadIdx.x, threadIdx.y, threadIdx.z); }
DEVICE uint local_count() { return blockDim.x * blockDim.y * blockDim.z; }

// Every work-item stores the hidden parameter here before it can read it.
DEVICE uint &work_dimensions() {
    __shared__ uint dimensions;
    return dimensions;
}

//: get_work_dim | int | uint() | work_dimensions()
//: get_global_id | int | ulong(uint) | global_id(a)
//: get_global_size | int | ulong(uint) | global_size(a)
//: get_global_offset | int | ulong(uint) | 0
//: get_local_id | int | ulong(uint) | AXIS(threadIdx, a, 0)
//: get_{,enqueued_}local_size | int | ulong(uint) | AXIS(blockDim, a, 1)
//: get_group_id | int | ulong(uint) | AXIS(blockIdx, a, 0)
//: get_num_groups | int | ulong(uint) | AXIS(gridDim, a, 1)
//: get_local_linear_id | int | ulong() | local_index()
//: get_global_linear_id | int | ulong()
//+ | (global_id(2) * global_size(1) + global_id(1)) * global_size(0) + global_id(0)

// The values of CLK_GLOBAL_MEM_FENCE, memory_scope_work_group and memory_scope_all_devices.
enum { global_fence = 2, group_scope = 2, system_scope = 4 };
DEVICE void wide_fence(uint scope) {
    if (scope == system_scope) ::__threadfence_system();
    else ::__threadfence();
}
DEVICE void fence(uint flags, uint scope) {
    if (flags & global_fence && scope > group_scope) wide_fence(scope);
    else ::__threadfence_block();
}

//: barrier work_group_barrier | int | void(uint) | ::__syncthreads()
//: work_group_barrier | int | void(uint, uint) | fence(a, b), ::__syncthreads()
//: {,read_,write_}mem_fence | int | void(uint) | fence(a, group_scope + 1)
//: atomic_work_item_fence | int | void(uint, uint, uint) | fence(a, c)
//: __builtin_expect | int | long(long, long) | a
