// Atomic functions. Every scope but that of the system is served as that of the device.

// Cards before Pascal have no atomics for the system, and their properties say so.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
#define SCOPED(name, ...) (scope == system_scope ? ::__trap() : void(), ::name(__VA_ARGS__))
#else
#define SCOPED(name, ...) (scope == system_scope ? ::name##_system(__VA_ARGS__) : ::name(__VA_ARGS__))
#endif
template <class T> DEVICE T atomic_add(T *p, T x, uint scope = 0) { return SCOPED(atomicAdd, p, x); }
template <class T> DEVICE T atomic_sub(T *p, T x, uint scope = 0) { return atomic_add(p, T(0) - x, scope); }
template <class T> DEVICE T atomic_and(T *p, T x, uint scope = 0) { return SCOPED(atomicAnd, p, x); }
template <class T> DEVICE T atomic_or(T *p, T x, uint scope = 0) { return SCOPED(atomicOr, p, x); }
template <class T> DEVICE T atomic_xor(T *p, T x, uint scope = 0) { return SCOPED(atomicXor, p, x); }
template <class T> DEVICE T atomic_min(T *p, T x, uint scope = 0) { return SCOPED(atomicMin, p, x); }
template <class T> DEVICE T atomic_max(T *p, T x, uint scope = 0) { return SCOPED(atomicMax, p, x); }
template <class U, class T> DEVICE T exchange(T *p, T x, uint scope = 0) {
    return bit_cast<T>(SCOPED(atomicExch, (U *)p, bit_cast<U>(x)));
}
template <class U, class T> DEVICE bool compare_exchange(T *p, T *expected, T x, uint scope) {
    U hoped = bit_cast<U>(*expected), found = SCOPED(atomicCAS, (U *)p, hoped, bit_cast<U>(x));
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
    uint order, scope;
    __device__ __forceinline__ Ordered(uint order, uint scope) : order(order), scope(scope) {
        if (order) wide_fence(scope);
    }
    __device__ __forceinline__ ~Ordered() { if (order) wide_fence(scope); }
};

// An order that is left out is not 0, as befits memory_order_seq_cst, and such a scope is the
// device's. A volatile load or store is a relaxed one in the scope of the system.
//: atomic_init | word,real | void(T*, T) | *a = b
//: atomic_load{,_explicit} | word,real | T(const T*, uint?, uint?) | (Ordered(b, c), T(*(const volatile T *)a))
//: atomic_store{,_explicit} | word,real | void(T*, T, uint?, uint?) | Ordered{c, d}, *(volatile T *)a = b
//: atomic_exchange{,_explicit} | word,real | T(T*, T, uint?, uint?) | (Ordered(c, d), exchange<U>(a, b, d))
//: atomic_fetch_{add,sub,and,or,xor}{,_explicit} | word | T(T*, T, uint?, uint?)
//+ | (Ordered(c, d), atomic_@1((U *)a, U(b), d))
//: atomic_fetch_{min,max}{,_explicit} | word | T(T*, T, uint?, uint?) | (Ordered(c, d), atomic_@1(a, b, d))
//: atomic_fetch_{add,sub}{,_explicit} | real | T(T*, T, uint?, uint?) | (Ordered(c, d), atomic_@1(a, b, d))
//: atomic_compare_exchange_{strong,weak}{,_explicit} | word,real | bool(T*, T*, T, uint?, uint?, uint?)
//+ | (Ordered(d, f), compare_exchange<U>(a, b, c, f))
//: atomic_flag_test_and_set{,_explicit} | int | bool(T*, uint?, uint?) | (Ordered(b, c), exchange<U>(a, 1, c))
//: atomic_flag_clear{,_explicit} | int | void(T*, uint?, uint?) | Ordered{b, c}, *(volatile T *)a = 0
