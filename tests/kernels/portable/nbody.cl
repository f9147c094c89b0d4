// The pull on each body of all the others. A body's mass is its fourth lane.
float3 pull(float4 on, float4 by, float softening) {
    float3 offset = by.xyz - on.xyz;
    float inverse = rsqrt(dot(offset, offset) + softening);
    return offset * (by.w * inverse * inverse * inverse);
}

kernel void nbody(global const float4 *bodies, global float4 *out, float softening,
                  local float4 *tile) {
    int id = get_local_id(0), width = get_local_size(0);
    float4 own = bodies[get_global_id(0)], sum = 0;
    for (int start = 0; start < get_global_size(0); start += width) {
        tile[id] = bodies[start + id];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 8
        for (int j = 0; j < width; j++) sum.xyz += pull(own, tile[j], softening);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}
