// Radix selection finds the keys of `count` ranks in each row, a byte in each pass from the top.
// For each of the `lines` pairs of a row and a rank, a state has the bytes so far, and the number of
// keys that they put lower. A row is cut into `tiles` of `each` elements.
typedef struct { i64 length, count, lines, tiles, each, shift, ranks[RANKS]; } Words;

// Counts the keys that begin as a rank's does, by their next byte. Ranks that have begun alike
// share the counts of the first.
KERNEL(G) void select_count(GLOBAL const $B *in, GLOBAL const u64 *states, GLOBAL u32 *counts, Words p) {
    SHARED u32 own[RANKS * 256];
    SHARED u64 prefixes[RANKS];
    const i64 row = GROUP / p.tiles, first = (GROUP - row * p.tiles) * p.each;
    const int count = p.count, shift = p.shift;
    for (int at = LID; at < count * 256; at += G) own[at] = 0;
    for (int at = LID; at < count; at += G) prefixes[at] = states[2 * (row * count + at)];
    BARRIER;
    const i64 end = MIN(first + p.each, p.length);
#pragma unroll 4
    for (i64 at = first + LID; at < end; at += G) {
        const u64 leading = (u64)@key(in[row * p.length + at]) >> shift;
        int rank = 0;
        while (rank < count && prefixes[rank] != leading >> 8) rank++;
        if (rank < count) ATOMIC_ADD_32(&own[rank * 256 + (int)(leading & 255)], 1u);
    }
    BARRIER;
    for (int at = LID; at < count * 256; at += G) {
        if (own[at] != 0) ATOMIC_ADD_32(&counts[row * count * 256 + at], own[at]);
    }
}

// Writes the next states, which follow these, and after the last byte the elements too.
KERNEL_SERIAL void select_byte(GLOBAL u64 *states, GLOBAL const u32 *counts, GLOBAL $B *out, Words p) {
    const i64 line = ITEM;
    if (line >= p.lines) return;
    const u64 prefix = states[2 * line], rank = p.ranks[line % p.count];
    i64 owner = line - line % p.count;
    while (states[2 * owner] != prefix) owner++;
    u64 lower = states[2 * line + 1], passed = lower, key = prefix << 8;
    for (int digit = 0; digit < 255; digit++) {
        passed += counts[owner * 256 + digit];
        if (passed <= rank) lower = passed, key++;
    }
    states[2 * (p.lines + line)] = key;
    states[2 * (p.lines + line) + 1] = lower;
    if (p.shift == 0) out[line] = @unkey(($B)key);
}

// Reads the ranks from sorted rows, and writes them to rows that are `each` apart.
KERNEL_ANY void select_sorted(GLOBAL const $B *sorted, GLOBAL $B *out, Words p) {
    const i64 row = ITEM / p.count, at = ITEM - row * p.count;
    if (ITEM < p.lines) out[row * p.each + at] = sorted[row * p.length + p.ranks[at]];
}
