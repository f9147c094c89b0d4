typedef struct { i64 length, count, right; } Words;

KERNEL_ANY void search(GLOBAL const $B *sorted, GLOBAL const $B *values, GLOBAL i64 *out, Words p) {
    if (ITEM >= p.count) return;
    const $B key = @key(values[ITEM]);
    // The answer is within `low + 0..=rest`. All items take the same number of steps.
    i64 low = 0;
    for (i64 rest = p.length; rest > 0; rest /= 2) {
        const i64 middle = low + (rest + 1) / 2;
        const $B other = @key(sorted[middle - 1]);
        if (p.right ? other <= key : other < key) low = middle;
    }
    out[ITEM] = low;
}
