// Counts bytes with local atomics, then merges with global ones. Groups have 256 work-items.
kernel void histogram(global const uchar4 *bytes, global uint *counts, uint n) {
    local uint own[256];
    own[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < n; i += get_global_size(0)) {
        uchar4 four = bytes[i];
        atomic_inc(own + four.x);
        atomic_inc(own + four.y);
        atomic_inc(own + four.z);
        atomic_inc(own + four.w);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(counts + get_local_id(0), own[get_local_id(0)]);
}
