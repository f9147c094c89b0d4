// Sorts each run of 256 keys with a bitonic network.
kernel __attribute__((reqd_work_group_size(128, 1, 1)))
void bitonic(global const uint *in, global uint *out) {
    local uint keys[256];
    uint id = get_local_id(0);
    vstore2(vload2(get_global_id(0), in), id, keys);
    for (uint run = 2; run <= 256; run <<= 1) {
        for (uint gap = run >> 1; gap; gap >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint i = 2 * id - (id & (gap - 1));
            uint2 pair = (uint2)(keys[i], keys[i + gap]);
            pair = (pair.x > pair.y) == !(i & run) ? pair.yx : pair;
            keys[i] = pair.x;
            keys[i + gap] = pair.y;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    vstore2(vload2(id, keys), get_global_id(0), out);
}
