// The preprocessor.
#define EMPTY
#define SHARED __local
#define CAT(a, b) a##b
#define XCAT(a, b) CAT(a, b)
#define VECTOR(type, n) XCAT(type, n)
#define REAL float
#define MAKE (VECTOR(REAL, 4))
#define TEXT(x) #x
#define XTEXT(x) TEXT(x)
#define TWICE(f, x) f(f(x))
#define NEXT(x) ((x) + 1)
#define SECOND(a, b, ...) b
#define APPLY(f, ...) f(__VA_ARGS__)
#define COUNT(...) THIRD(__VA_ARGS__, 2, 1, 0)
#define THIRD(a, b, c, ...) c
#define OPTIONAL(a, ...) COUNT(a, ##__VA_ARGS__)
#define NOTHING() 5
#define UNROLL _Pragma("unroll")
#define STEPS 2
#define LONG_\
NAME 7

#if !defined EMPTY || defined(MISSING) || MISSING || -1 > 0 || -1 < 0u || (0 && 1 / 0)
#error a condition was misread
#elif 0xffffffff + 1 == 0x100000000 && 1 << 40 > 0 && 'a' == 97 && (NEXT(1) == 2 ? 1 : 0)
#define CHOSEN 1
#else
#if it's not read
#include <nothing>
#endif
#endif

TEST {
    SHARED int hidden[80];
    int id = get_local_id(0) + 20 * get_local_id(1);
    hidden[id] = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(hidden[79 - id] == 79 - id);
    SAME(MAKE(1, 2, 3, 4), (float4)(1, 2, 3, 4));

    int self = 1, NEXT = 3;
#define self (self + 1)
    CHECK(self == 2 && NEXT(self) == 3 && NEXT == 3 && TWICE(NEXT, 0) == 2);
#undef self
    CHECK(self == 1 && CHOSEN && LONG_NAME == 7 && NOTHING() == 5);
    CHECK(CAT(1, 2) == 12 && CAT(, 3) == 3 && CAT(4, ) == 4 && CAT(1e, 1) == 10 && (1 CAT(<, <) 2) == 4);
    CHECK(sizeof TEXT( a  +  "\n" ) == 9 && sizeof XTEXT(REAL) == 6 && sizeof "a" "b" == 3);
    CHECK(APPLY(SECOND, 1, (2, 3), 4) == 3 && OPTIONAL(x) == 1 && OPTIONAL(x, y) == 2);
    CHECK(NEXT /* a comment */
          (1) == 2);
    CHECK(__LINE__ == 52);
    CHECK(__OPENCL_VERSION__ >= CL_VERSION_1_2 && __ENDIAN_LITTLE__ && M_PI_F == (float)M_PI);
    CHECK(INT_MIN == -INT_MAX - 1 && ULONG_MAX + 1 == 0 && 1 + FLT_EPSILON > 1 && isinf(HUGE_VALF));

    int total = 0;
#pragma unroll STEPS * 2
    for (int i = 0; i < 8 + zero; i++) total += i;
    UNROLL for (int i = 0; i < 3; i++) total += i;
#pragma some other compiler's
    CHECK(total == 31);
}
