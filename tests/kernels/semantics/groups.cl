// Work-items, local memory, atomics and copies by a group.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

uint dimensions(void) { return get_work_dim(); }
int mirrored(local const int *values, int id) { return values[79 - id]; }

TEST {
    int id = get_local_id(0) + 20 * get_local_id(1), group = get_group_id(0);
    CHECK(dimensions() == 2 && get_global_size(0) == 40 && get_global_size(1) == 4);
    CHECK(get_local_size(0) == 20 && get_num_groups(0) == 2 && get_num_groups(1 + zero) == 1);
    CHECK(get_global_id(0) == 20 * group + get_local_id(0) && get_global_offset(0) == 0);
    CHECK(get_global_id(2) == 0 && get_global_size(2) == 1 && get_local_size(2) == 1);

    local int table[80], total, *own;
    local float lone;
    own = table + id;
    *own = id;
    first[id] = -id;
    if (id < 64) second[id] = (float4)(id);
    if (id == 0) total = 0, lone = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(*own == id && mirrored(table, id) == 79 - id && mirrored(first, id) == id - 79);
    CHECK(second[63 - id % 64].w == 63 - id % 64 && lone == 2);

    global int *counters = memory + 16 * group;
    global long *wide = (global long *)(counters + 8);
    atomic_add(&total, id);
    atomic_sub(counters, 2);
    atomic_dec((volatile global uint *)counters + 1);
    atomic_min(counters + 2, -id);
    atomic_max((global uint *)counters + 3, (uint)-id);
    atomic_or(counters + 4, 1 << id % 8);
    atomic_xor(counters + 5, id + 1);
    for (int seen = 0, old; (old = atomic_cmpxchg(counters + 6, seen, seen + 3)) != seen;) seen = old;
    atom_add(wide, 1L << 33);
    atom_min(wide + 1, -(1L << 40) - id);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    CHECK(total == 3160 && counters[0] == -160 && counters[1] == -80 && counters[2] == -79);
    CHECK(counters[3] == -1 && counters[4] == 255 && counters[5] == 80 && counters[6] == 240);
    CHECK(wide[0] == 80L << 33 && wide[1] == -(1L << 40) - 79);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 0) CHECK(atomic_xchg(&lone, 3.5f) == 2 && atomic_and(&total, 15) == 3160 && total == 8);

    global int *out = memory + 256 + 256 * group;
    event_t event = async_work_group_strided_copy(out, table, 80, 2, 0);
    wait_group_events(1, &event);
    barrier(CLK_GLOBAL_MEM_FENCE);
    CHECK(out[2 * (79 - id)] == 79 - id && out[2 * id + 1] == 0);
    event = async_work_group_strided_copy(first, out, 40, 4, 0);
    event = async_work_group_copy(first + 40, out, 160, event);
    prefetch(out, 8);
    wait_group_events(1, &event);
    CHECK(first[id / 2] == id / 2 * 2 && first[40 + 2 * id] == id);
}
