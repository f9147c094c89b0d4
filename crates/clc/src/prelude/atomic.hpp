// Atomic functions. Every scope is served as that of the device.

template <class T> DEVICE T atomic_add(T *p, T x) { return ::atomicAdd(p, x); }
template <class T> DEVICE T atomic_sub(T *p, T x) { return ::atomicAdd(p, T(0) - x); }
template <class T> DEVICE T atomic_and(T *p, T x) { return ::atomicAnd(p, x); }
template <class T> DEVICE T atomic_or(T *p, T x) { return ::atomicOr(p, x); }
template <class T> DEVICE T atomic_xor(T *p, T x) { return ::atomicXor(p, x); }
template <class T> DEVICE T atomic_min(T *p, T x) { return ::atomicMin(p, x); }
template <class T> DEVICE T atomic_max(T *p, T x) { return ::atomicMax(p, x); }
template <class U, class T> DEVICE T exchange(T *p, T x) {
    return bit_cast<T>(::atomicExch((U *)p, bit_cast<U>(x)));
}
template <class U, class T> DEVICE bool compare_exchange(T *p, T *expected, T x) {
    U hoped = bit_cast<U>(*expected), found = ::atomicCAS((U *)p, hoped, bit_cast<U>(x));
    if (found != hoped) *expected = bit_cast<T>(found);
    return found == hoped;
}

//: {atomic,atom}_{add,sub,and,or,xor} | word | T(T*, T) | atomic_@2((U *)a, U(b))
//: {atomic,atom}_{min,max} | word | T(T*, T) | atomic_@2(a, b)
//: {atomic,atom}_inc | word | T(T*) | atomic_add((U *)a, U(1))
//: {atomic,atom}_dec | word | T(T*) | atomic_sub((U *)a, U(1))
//: {atomic,atom}_xchg | word,float | T(T*, T) | exchange<U>(a, b)
//: {atomic,atom}_cmpxchg | word | T(T*, T, T) | ::atomicCAS((U *)a, U(b), U(c))

// Fences both sides of an operation, unless its order is memory_order_relaxed, which is 0.
struct Ordered {
    uint order;
    __device__ __forceinline__ Ordered(uint order) : order(order) { if (order) ::__threadfence(); }
    __device__ __forceinline__ ~Ordered() { if (order) ::__threadfence(); }
};

// An order that is left out is not 0, as befits memory_order_seq_cst.
//: atomic_init | word,real | void(T*, T) | *a = b
//: atomic_load{,_explicit} | word,real | T(const T*, uint?, uint?) | (Ordered(b), T(*(const volatile T *)a))
//: atomic_store{,_explicit} | word,real | void(T*, T, uint?, uint?) | Ordered{c}, *(volatile T *)a = b
//: atomic_exchange{,_explicit} | word,real | T(T*, T, uint?, uint?) | (Ordered(c), exchange<U>(a, b))
//: atomic_fetch_{add,sub,and,or,xor}{,_explicit} | word | T(T*, T, uint?, uint?)
//+ | (Ordered(c), atomic_@1((U *)a, U(b)))
//: atomic_fetch_{min,max}{,_explicit} | word | T(T*, T, uint?, uint?) | (Ordered(c), atomic_@1(a, b))
//: atomic_fetch_{add,sub}{,_explicit} | real | T(T*, T, uint?, uint?) | (Ordered(c), atomic_@1(a, b))
//: atomic_compare_exchange_{strong,weak}{,_explicit} | word,real | bool(T*, T*, T, uint?, uint?, uint?)
//+ | (Ordered(d), compare_exchange<U>(a, b, c))
//: atomic_flag_test_and_set{,_explicit} | int | bool(T*, uint?, uint?) | (Ordered(b), exchange<U>(a, 1))
//: atomic_flag_clear{,_explicit} | int | void(T*, uint?, uint?) | Ordered{b}, *(volatile T *)a = 0
