// OpenCL C 2.0: sub-groups, collective functions and C11 atomics.

global int lasting = 7;

TEST {
    int id = get_local_linear_id(), lane = get_sub_group_local_id(), size = get_sub_group_size();
    CHECK(get_global_linear_id() == get_global_id(0) + 40 * get_global_id(1) && lasting == 7);
    CHECK(work_group_reduce_add(id) == 3160 && work_group_reduce_min(5.0f - id) == -74);
    CHECK(work_group_scan_inclusive_add(1L << 32) == (id + 1L) << 32);
    CHECK(work_group_scan_exclusive_add(id) == id * (id - 1) / 2);
    CHECK(work_group_scan_exclusive_max(id) == (id ? id - 1 : INT_MIN));
    CHECK(work_group_broadcast(id, 3, 2) == 43);
    TRANSLATED(CHECK(work_group_any(id == 70) && !work_group_all(id != 70) && work_group_all(id + 1)));

    CHECK(lane < size && size <= get_max_sub_group_size() && get_sub_group_id() < get_num_sub_groups());
    CHECK(work_group_reduce_add(lane == 0) == get_num_sub_groups());
    CHECK(sub_group_reduce_add(1) == size && sub_group_reduce_max((uint)lane) == size - 1);
    CHECK(sub_group_scan_inclusive_add(2.0f) == 2 * lane + 2 && sub_group_scan_exclusive_add(1) == lane);
    CHECK(sub_group_broadcast(lane + 5, size - 1) == size + 4);
    CHECK(sub_group_any(lane == 0) && !sub_group_all(lane));
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);

    local atomic_int counter;
    global atomic_uint *shared = (global atomic_uint *)memory + 4 * get_group_id(0);
    if (id == 0) atomic_init(&counter, 5);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add_explicit(&counter, 2, memory_order_relaxed, memory_scope_work_group);
    atomic_fetch_max(shared, id / 2);
    atomic_fetch_max_explicit(shared, id, memory_order_acq_rel, memory_scope_all_svm_devices);
    uint seen = 0;
    while (!atomic_compare_exchange_weak(shared + 1, &seen, seen + 1)) {}
    work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device);
    CHECK(atomic_load(&counter) == 165 && atomic_load(shared) == 79);
    CHECK(atomic_load_explicit(shared + 1, memory_order_acquire) == 80);
    if (id == 0) {
        atomic_store(shared + 2, 9);
        CHECK(atomic_exchange(shared + 2, 1) == 9);
        global atomic_flag *flag = (global atomic_flag *)(shared + 3);
        CHECK(!atomic_flag_test_and_set(flag) && atomic_flag_test_and_set(flag));
        atomic_flag_clear(flag);
        CHECK(!atomic_flag_test_and_set(flag));
    }
}
