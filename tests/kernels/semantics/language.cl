// Where C and C++ differ, and the rest of the language.

typedef unsigned int uint;
typedef struct Point { int x, y; } Point;
struct Shape { char tag; Point corners[2]; float weight; union { int whole; uchar bytes[4]; }; };
struct Outer { struct Inner { short value; } inner; long tail; };
typedef union { int i; float f; } Pun;
typedef struct __attribute__((packed)) { char a; int b; } Packed;
typedef struct { char a; int b __attribute__((aligned(16))); } Spread;
typedef struct { char a; float3 v; } WithVector;
enum Colour { RED, GREEN = 5, BLUE };

constant float HALF = 0.5f;
constant float QUARTER = HALF * HALF;
constant int COUNT = 3;
constant int PRIMES[] = {2, 3, 5, 7};
constant float GRID[2][2] = {{1, 2}, {3, 4}};
constant Point ORIGINS[] = {[1] = {.y = 4}, {5, 6}};
constant float4 AXES[2] = {(float4)(1, 0, 0, 0), (float4)(2.0f)};
constant float LIMITS[] = {-INFINITY, FLT_MAX};
constant char WORD[] = "ab\n\x41\101é";

int later(int);
static inline int sum(const int values[], int n) {
    int total = 0;
    while (n--) total += *values++;
    return total;
}
int first_of(global void *p) { global int *ints = p; return ints[0]; }
Point flip(Point p) { return (Point){p.y, p.x}; }
int corner(int m[2][3]) { return m[1][2]; }
int no_result(int *out) { *out = 9; }
float norm(float x) { return x + 1; }
kernel void store(global int *out, int value) { *out = value; }

int jump(int x) {
    if (x) goto end;
    int skipped = 4;
    x = skipped;
end:
    switch (x) {
        case 1:;
            int inner = 10;
            x += inner;
        case 2: x += 100; break;
        case -1: { x = 0; break; }
        default: x = -x;
    }
    return x;
}

TEST {
    int class = 1, new = 2, this = 3, template = 4, namespace = 5, operator = 6, and = 7, vec = 8;
    int threadIdx = 9, warpSize = 10, assert = 11, größe = 12;
    CHECK(class + new + this + template + namespace + operator + and + vec == 36);
    CHECK(threadIdx + warpSize + assert + größe == 42);
    { float length = 2, min = 3; CHECK(length * min == 6); }
    { int Point = 3; CHECK(Point * 2 == 6); }
    CHECK(norm(1) == 2 && later(2) == 3);

    char c = 200 + zero;
    CHECK(c == -56 && '\xff' == -1 && sizeof('a') == 4 && sizeof(1 < 2) == 4);
    CHECK(sizeof(long) == 8 && sizeof(size_t) == 8 && sizeof(1L) == 8 && sizeof(c + c) == 4);
    CHECK(sizeof(2147483648) == 8 && sizeof(0x80000000) == 4 && 017 == 15 && 0x1p-2f == 0.25f);
    CHECK(-1 > 0u && -1L < 0u && (uchar)(zero - 1) == 255 && -7 / (2 + zero) == -3);
    CHECK(1 << (33 + zero) == 2 && 1L << (65 + zero) == 2 && 256u >> (zero - 28) == 16);
    CHECK((c << (8 + zero)) == -56 * 256 && (1 << 33) == 2);
    uint bits = 1;
    bits <<= 34 + zero;
    CHECK(bits == 4 && - -bits == 4 && !!bits == 1 && ~(zero < 1) == -2);
    CHECK((zero ? 1 : 2.5f) == 2.5f && (zero, 3) == 3 && (bool)0.5f == 1);

    enum Colour colour = 5;
    colour++;
    CHECK(colour == BLUE && RED == 0 && sizeof(colour) == 4);

    const int n = 2;
    int sized[n * COUNT + sizeof(short)];
    CHECK(sizeof sized == 32 && sizeof PRIMES / sizeof *PRIMES == 4 && 2[PRIMES] == 5);
    CHECK(QUARTER == 0.25f && GRID[1][zero] == 3 && AXES[1 + zero].z == 2);
    CHECK(sizeof ORIGINS == 24 && ORIGINS[1 + zero].y == 4 && ORIGINS[2].x == 5 && !ORIGINS[zero].y);
    CHECK(LIMITS[zero] < -FLT_MAX);
    CHECK(sizeof WORD == 8 && WORD[2] == 10 && WORD[3] == WORD[4 + zero] && WORD[5] == -61);
    constant int inside[] = {4, 5};
    CHECK(inside[1 + zero] == 5);

    float narrowed[3] = {zero + 1, 2.5};
    int sparse[] = {[3] = 1.9f, 2, [0] = 7};
    int flat[2][3] = {1, 2, 3, 4, 5, 6};
    CHECK(narrowed[0] == 1 && narrowed[2] == 0 && corner(flat) == 6);
    CHECK(sizeof sparse == 20 && sparse[0] == 7 && sparse[1] == 0 && sparse[3] == 1 && sparse[4] == 2);
    struct Shape shape = {.weight = 2, .corners[1].x = 3, 4, .tag = 'a', .whole = 0x0102};
    CHECK(shape.corners[1].y == 4 && shape.corners[0].x == 0 && shape.bytes[1] == 1);
    struct Shape elided = {1, flip((Point){2, 3}), 4, 5, 6}, empty = {0};
    CHECK(elided.corners[0].x == 3 && elided.corners[1].y == 5 && elided.weight == 6 && !empty.whole);
    Pun pun = {.f = 1};
    CHECK(pun.i == 0x3f800000);
    struct Inner inner = {3};
    struct Outer outer = {inner, 4};
    CHECK(outer.inner.value == 3 && sizeof outer == 16);
    Packed packed[2] = {{1, 2}, {3, 4 + zero}};
    CHECK(sizeof(Packed) == 5 && packed[1 + zero].b == 4 && sizeof(Spread) == 32);
    CHECK(sizeof(WithVector) == 32 && sizeof(float3) == 16 && vec_step(char3) == 4);

    int *lasting = (private int[]){1, 2, 3 + zero};
    Point *moved = &(private Point){.y = 2};
    moved->x = sum(lasting, 3);
    CHECK(moved->x == 6 && (*moved).y == 2 && sum((private int[2]){4, 5}, 2) == 9);
    int (*row)[3] = flat + 1;
    void *untyped = *row;
    int *typed = untyped, *none = 0;
    CHECK(typed[1] == 5 && typed - flat[1] == 0 && none == NULL && !none && (zero ? 0 : typed) == untyped);
    CHECK((size_t)(memory + 1) - (size_t)memory == 4 && first_of(memory) == 0);
    store(memory + 1 + get_global_id(0) + 40 * get_global_id(1), 3);
    CHECK(memory[1 + get_global_id(0) + 40 * get_global_id(1)] == 3);
    no_result(typed);
    CHECK(flat[1][0] == 9);

    CHECK(jump(zero) == -4 && jump(1) == 111 && jump(2) == 102 && jump(-1) == 0);
    switch (0xffffffffu + zero) { case -1: CHECK(1); break; default: CHECK(0); }
    int total = 0;
    for (int i = 0, *p = &total; i < 3; i++) { int i = 2; *p += i; }
    do total++; while (total < 8);
    if (zero) total = 0; else if (total == 8) total = 1; else total = 2;
    CHECK(total == 1);
}

int later(int x) { return x + 1; }
