// The axis has `length` elements, `width` apart, and `count` segments; `lines` counts those of all
// rows.
typedef struct { i64 length, width, count, lines; } Words;

// Finds where a line starts in the input, and the number of its elements.
#define FIND_SEGMENT(line) \
    const i64 row = (line) / p.count, segment = (line) - row * p.count; \
    const i64 start = MIN((u64)starts[segment], (u64)p.length - 1); \
    const i64 end = segment + 1 < p.count ? MIN((u64)starts[segment + 1], (u64)p.length) : p.length; \
    const i64 origin = (row * p.length + start) * p.width, size = end > start ? end - start : 1

// An item takes one result.
KERNEL_ANY void segment_items(GLOBAL const $S *in, GLOBAL const i64 *starts, GLOBAL $S *out, Words p) {
    const i64 line = ITEM / p.width, column = ITEM - line * p.width;
    if (line >= p.lines) return;
    FIND_SEGMENT(line);
    $S total = in[origin + column];
#pragma unroll 4
    for (i64 at = 1; at < size; at++) total = COMBINE(total, in[origin + column + at * p.width]);
    out[ITEM] = total;
}

// A group takes one result.
KERNEL(G) void segment_groups(GLOBAL const $S *in, GLOBAL const i64 *starts, GLOBAL $S *out, Words p) {
    SHARED $S sums[G];
    const i64 line = GROUP / p.width, column = GROUP - line * p.width;
    FIND_SEGMENT(line);
    $S total = IDENTITY;
#pragma unroll 4
    for (i64 at = LID; at < size; at += G) total = COMBINE(total, in[origin + column + at * p.width]);
    @scan_group(total, sums);
    if (LID == 0) out[GROUP] = sums[G - 1];
}
