// Functions of sub-groups, which are warps or wavefronts, and of work-groups.

DEVICE uint warp_id() { return local_index() / warp_width(); }
DEVICE uint warp_lane() { return local_index() % warp_width(); }
DEVICE uint warp_count() { return (local_count() + warp_width() - 1) / warp_width(); }
// The last one of a group may be short.
DEVICE uint warp_size() {
    uint left = local_count() - warp_id() * warp_width();
    return left < warp_width() ? left : warp_width();
}
template <class T> DEVICE T lane_value(T x, uint lane) { return warp_read(x, lane, warp_size()); }

//: get_sub_group_size | int | uint() | warp_size()
//: get_max_sub_group_size | int | uint() | warp_width()
//: get_{,enqueued_}num_sub_groups | int | uint() | warp_count()
//: get_sub_group_id | int | uint() | warp_id()
//: get_sub_group_local_id | int | uint() | warp_lane()
//: sub_group_barrier | int | void(uint) | warp_barrier(warp_size())
//: sub_group_barrier | int | void(uint, uint) | fence(a, b), warp_barrier(warp_size())
//: sub_group_{broadcast,shuffle} | word,real | T(T, uint) | lane_value(a, b)
//: sub_group_shuffle_xor | word,real | T(T, uint) | lane_value(a, warp_lane() ^ b)
//: sub_group_shuffle_up | word,real | T(T, uint) | lane_value(a, warp_lane() - b)
//: sub_group_shuffle_down | word,real | T(T, uint) | lane_value(a, warp_lane() + b)

enum Operation { op_add, op_min, op_max };
enum Collective { all_reduce, all_scan_inclusive, all_scan_exclusive };

template <Operation O, class T> DEVICE T identity() {
    return O == op_add ? T(0) : O == op_min ? highest<T>() : lowest<T>();
}
template <Operation O, class T> DEVICE T combine(T a, T b) {
    return O == op_add ? a + b : (O == op_min ? b < a : a < b) || a != a ? b : a;
}

template <Collective C, Operation O, class T> DEVICE T sub_group(T x) {
    EACH(warp_width() == 64 ? 6 : 5) {
        T before = lane_value(x, warp_lane() - (1u << i));
        if (warp_lane() >= 1u << i) x = combine<O>(before, x);
    }
    if (C == all_scan_inclusive) return x;
    x = lane_value(x, (C == all_reduce ? warp_size() : warp_lane()) - 1);
    return C == all_scan_exclusive && warp_lane() == 0 ? identity<O, T>() : x;
}

// A value for each sub-group of the largest group.
template <class T> DEVICE T *group_scratch() {
    __shared__ T scratch[32];
    return scratch;
}

template <Collective C, Operation O, class T> DEVICE T work_group(T x) {
    T *totals = group_scratch<T>();
    T inclusive = sub_group<all_scan_inclusive, O>(x), result = identity<O, T>();
    T exclusive = lane_value(inclusive, warp_lane() - 1);
    if (warp_lane() == warp_size() - 1) totals[warp_id()] = inclusive;
    ::__syncthreads();
    uint whole = C == all_reduce ? warp_count() : warp_id();
    for (uint i = 0; i < whole; ++i) result = combine<O>(result, totals[i]);
    ::__syncthreads();
    if (C == all_scan_inclusive) return combine<O>(result, inclusive);
    return C == all_reduce || warp_lane() == 0 ? result : combine<O>(result, exclusive);
}

template <class T> DEVICE T broadcast(T x, uint from) {
    if (local_index() == from) *group_scratch<T>() = x;
    ::__syncthreads();
    x = *group_scratch<T>();
    ::__syncthreads();
    return x;
}

//: {sub,work}_group_{reduce,scan_inclusive,scan_exclusive}_{add,min,max} | word,real | T(T)
//+ | @1_group<all_@2, op_@3>(a)
//: sub_group_all | int | int(int) | sub_group<all_reduce, op_min>(int(a != 0))
//: sub_group_any | int | int(int) | sub_group<all_reduce, op_max>(int(a != 0))
//: work_group_all | int | int(int) | ::__syncthreads_and(a) != 0
//: work_group_any | int | int(int) | ::__syncthreads_or(a) != 0
//: work_group_broadcast | word,real | T(T, ulong) | broadcast(a, b)
//: work_group_broadcast | word,real | T(T, ulong, ulong) | broadcast(a, local_index(b, c, 0))
//: work_group_broadcast | word,real | T(T, ulong, ulong, ulong) | broadcast(a, local_index(b, c, d))
