// An item takes CHUNK elements of the mask. It counts the true ones, and once the counts have
// become the `ends` of the items' outputs, lists them.
typedef struct { i64 length, chunks, count; } Words;

KERNEL_SERIAL void compact_count(GLOBAL const u8 *mask, GLOBAL i64 *ends, Words p) {
    const i64 item = ITEM, first = item * CHUNK;
    if (item >= p.chunks) return;
    const int length = MIN(CHUNK, p.length - first);
    int count = 0;
    for (int at = 0; at < length; at++) count += mask[first + at] != 0;
    ends[item] = count;
}

KERNEL_SERIAL void compact_list(GLOBAL const u8 *mask, GLOBAL const i64 *ends, GLOBAL i64 *out, Words p) {
    const i64 item = ITEM;
    if (item >= p.chunks) return;
    const i64 stop = MIN((item + 1) * CHUNK, p.length);
    // Exactly `count` valid positions are written, even if the mask has changed meanwhile.
    const i64 end = item + 1 == p.chunks ? p.count : MIN(ends[item], p.count);
    i64 next = item > 0 ? ends[item - 1] : 0;
    for (i64 at = item * CHUNK; at < stop && next < end; at++) {
        const bool set = mask[at] != 0;
        if (CPU || set) out[next] = at;  // A CPU would rather overwrite than guess.
        next += set;
    }
    while (next < end) out[next++] = 0;
}
