// Each group's sum of a strided share of the input, by a tree in local memory.
kernel void reduce(global const float4 *x, global float *sums, uint n, local float *partial) {
    uint id = get_local_id(0);
    float4 sum = 0;
    for (uint i = get_global_id(0); i < n; i += get_global_size(0)) sum += x[i];
    partial[id] = dot(sum, (float4)(1));
    for (uint step = get_local_size(0) / 2; step; step >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step) partial[id] += partial[id + step];
    }
    if (id == 0) sums[get_group_id(0)] = partial[0];
}
