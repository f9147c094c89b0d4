// The softmax of each row, a group to a row. A macro writes the two reductions.
#define REDUCTION(name, combine) \
    float group_##name(float x, __local float *room) { \
        int id = get_local_id(0); \
        room[id] = x; \
        for (int step = get_local_size(0) / 2; step; step /= 2) { \
            barrier(CLK_LOCAL_MEM_FENCE); \
            if (id < step) room[id] = combine(room[id], room[id + step]); \
        } \
        barrier(CLK_LOCAL_MEM_FENCE); \
        return room[0]; \
    }
#define ADD(a, b) ((a) + (b))
REDUCTION(max, fmax)
REDUCTION(sum, ADD)

__kernel void softmax(__global const float *in, __global float *out, int width) {
    __local float tops[128], sums[128];
    in += get_group_id(0) * width;
    out += get_group_id(0) * width;
    float top = -INFINITY, sum = 0;
    for (int i = get_local_id(0); i < width; i += 128) top = fmax(top, in[i]);
    top = group_max(top, tops);
    for (int i = get_local_id(0); i < width; i += 128) sum += exp(in[i] - top);
    sum = group_sum(sum, sums);
    for (int i = get_local_id(0); i < width; i += 128) out[i] = exp(in[i] - top) / sum;
}
