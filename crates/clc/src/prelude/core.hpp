// What every program needs. All of the prelude is in the namespace `cl`, and uses no header.

#define DEVICE static __device__ __forceinline__
#define EACH(n) _Pragma("unroll") for (int i = 0; i < (n); ++i)

typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef long long slong;
typedef unsigned long long ulong;
struct half { ushort bits; };

#ifdef __CUDACC_RTC__
constexpr float infinity = 1.0f / 0.0f, not_a_number = 0.0f / 0.0f;
#else
constexpr float infinity = __builtin_inff(), not_a_number = __builtin_nanf("");
#endif

// Three lanes take the room of four.
template <class T, int N> struct alignas(sizeof(T) * (N + (N == 3))) vec { T s[N + (N == 3)]; };
template <class T, ulong N> using array = T[N];
template <class T> using unsized = T[];
// Lets an array be assigned.
template <class T> struct box { T value; };

// Parameters that point to local memory are offsets into this.
extern __shared__ __attribute__((aligned(128))) uchar local_block[];

template <class To, class From> DEVICE To bit_cast(From from) {
    To to;
    ::memcpy(&to, &from, sizeof to);
    return to;
}
template <class T> DEVICE constexpr bool is_real() { return T(0.5) != T(0); }
template <class T> DEVICE constexpr bool is_signed() { return T(-1) < T(0); }
template <class T> DEVICE constexpr T highest() {
    if constexpr (is_real<T>()) return T(infinity);
    else return T(~0ull >> (64 - 8 * sizeof(T) + is_signed<T>()));
}
template <class T> DEVICE constexpr T lowest() {
    if constexpr (is_real<T>()) return -highest<T>();
    else return T(~highest<T>());
}
