// A group takes `each` samples. Up to SLOTS bins are first counted in the group's own memory.
typedef struct { i64 length, stride, bins, each; } Words;

// Adds to a 64-bit counter in halves, since not every device has 64-bit atomics.
FN void add_count(GLOBAL u32 *halves, u32 count) {
    const u32 old = ATOMIC_ADD_32(halves, count);
    if (old + count < old) ATOMIC_ADD_32(halves + 1, 1u);
}

#if EDGES
// Guesses as if the bins were even, and bisects if that was wrong.
FN i64 bin_between(EDGE value, GLOBAL const EDGE *edges, i64 bins, EDGE scale) {
    const EDGE guess = (value - edges[0]) * scale;
    i64 bin = guess > 0 && guess < bins ? MIN((i64)guess, bins - 1) : 0;
    if (edges[bin] <= value && value < edges[bin + 1]) return bin;
    if (!(value >= edges[0]) || value > edges[bins]) return -1;
    bin = 0;
    for (i64 rest = bins - 1; rest > 0; rest /= 2) {
        const i64 middle = bin + (rest + 1) / 2;
        if (edges[middle] <= value) bin = middle;
    }
    return bin;
}
#endif

KERNEL(G) void histogram(GLOBAL const char *values, GLOBAL const EDGE *edges, GLOBAL u32 *cells, Words p) {
    SHARED u32 counts[SLOTS];
    const int slots = p.bins <= SLOTS ? p.bins : 0;
    for (int bin = LID; bin < slots; bin += G) counts[bin] = 0;
    BARRIER;
#if EDGES
    const EDGE scale = p.bins / (edges[p.bins] - edges[0]);
#endif
    const i64 end = MIN((GROUP + 1) * p.each, p.length);
    for (i64 at = GROUP * p.each + LID; at < end; at += G) {
        const $S value = *AT(const $S, values + at * p.stride);
#if EDGES
        const u64 bin = bin_between(CONVERTED, edges, p.bins, scale);
#else
        const u64 bin = CONVERTED;
#endif
        if (bin < (u64)slots) ATOMIC_ADD_32(&counts[bin], 1u);
        else if (bin < (u64)p.bins) add_count(cells + 2 * bin, 1u);
    }
    BARRIER;
    for (int bin = LID; bin < slots; bin += G) {
        if (counts[bin] != 0) add_count(cells + 2 * bin, counts[bin]);
    }
}
