// The state, the stream and the stride are used by PCG64, and the position by MT19937.
typedef struct { u64 low, high; } Wide;
typedef struct {
    i64 count, words, position, items, spacing, step, each;
    Wide state, increment, multiplier, stride_multiplier, stride_increment;
} Words;

FN float single(u64 word) { return (float)(u32)(word >> 40) * 0x1p-24f; }

// Makes the elements of word number `at`. The cases are those of `Format`.
FN void store(GLOBAL u8 *out, i64 count, i64 at, u64 word) {
#if FORMAT == 0
    AT(u64, out)[at] = word;
#elif FORMAT == 1 || FORMAT == 4
    AT(double, out)[at] = (double)(word >> 11 | (FORMAT == 4)) * 0x1p-53;
#elif FORMAT == 3
    AT(float, out)[2 * at] = single(word << 32);
    if (2 * at + 1 < count) AT(float, out)[2 * at + 1] = single(word);
#else
    AT(float, out)[at] = single(word | (u64)(FORMAT == 5) << 40);
#endif
}

FN Wide multiply_add(Wide a, Wide b, Wide c) {
    Wide sum;
    sum.low = a.low * b.low + c.low;
    sum.high = mul_hi(a.low, b.low) + a.low * b.high + a.high * b.low + c.high + (sum.low < c.low);
    return sum;
}

// An item leaps to its first word, and from there takes `each` of them, `step` apart.
KERNEL_SERIAL void pcg64(GLOBAL u8 *out, Words p) {
    if (ITEM >= p.items) return;
    const Wide zero = {0, 0};
    Wide state = p.state, multiplier = p.multiplier, increment = p.increment;
    i64 at = ITEM * p.spacing;
    for (i64 rest = at + 1; rest > 0; rest >>= 1) {
        if (rest & 1) state = multiply_add(state, multiplier, increment);
        increment = multiply_add(increment, multiplier, increment);
        multiplier = multiply_add(multiplier, multiplier, zero);
    }
    for (const i64 end = MIN(p.words, at + p.each * p.step); at < end; at += p.step) {
        const u64 folded = state.high ^ state.low;
        const int turn = (int)(state.high >> 58);
        store(out, p.count, at, folded >> turn | folded << (-turn & 63));
        state = multiply_add(state, p.stride_multiplier, p.stride_increment);
    }
}

FN u64 temper(u32 word) {
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680u;
    word ^= word << 15 & 0xefc60000u;
    return word ^ word >> 18;
}

#define RING(index) ring[(int)(index) & 2047]

// One group. Each word of the sequence depends on those 227, 623 and 624 before it, so 227 are made
// at once. The ring is long enough that no item overwrites what another may still be reading.
KERNEL(SIZE) void twister(GLOBAL u32 *key, GLOBAL u8 *out, Words p) {
    SHARED u32 ring[2048];
    for (int i = LID; i < 624; i += SIZE) ring[i] = key[i];
    const i64 total = (p.position + 2 * p.words + 623) / 624 * 624;
    i64 done = 0;
    for (i64 made = 624; made < total + 227; made += 227) {
        BARRIER;
        const i64 ready = MIN(p.words, (made - p.position) >> 1);
        for (i64 at = done + LID; at < ready; at += SIZE) {
            const i64 first = p.position + 2 * at;
            const u64 word = temper(RING(first)) >> 5 << 37 | temper(RING(first + 1)) << 5;
            store(out, p.count, at, word);
        }
        done = ready;
        for (int i = LID; i < 227; i += SIZE) {
            const u32 upper = RING(made + i - 624), lower = RING(made + i - 623);
            const u32 joined = (upper & 0x80000000u) | (lower & 0x7fffffffu);
            RING(made + i) = RING(made + i - 227) ^ joined >> 1 ^ (joined & 1 ? 0x9908b0dfu : 0);
        }
    }
    for (int i = LID; i < 624; i += SIZE) key[i] = RING(total - 624 + i);
}
