// The running sums within each group, passed between two local buffers.
kernel void scan(global const int *x, global int *y, local int *from, local int *to) {
    int id = get_local_id(0);
    from[id] = x[get_global_id(0)];
    for (int step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        to[id] = from[id] + (id >= step ? from[id - step] : 0);
        local int *swap = from;
        from = to;
        to = swap;
    }
    y[get_global_id(0)] = from[id];
}
