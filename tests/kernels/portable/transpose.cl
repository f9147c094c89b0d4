// Transposes through a padded tile, so that reads and writes are both in order.
#define TILE 16

kernel void transpose(global const float *in, global float *out) {
    local float tile[TILE][TILE + 1];
    uint x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = in[get_global_id(1) * get_global_size(0) + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(get_group_id(0) * TILE + y) * get_global_size(1) + get_group_id(1) * TILE + x] = tile[x][y];
}
