// An item takes one element of the values. Strides are in bytes.
typedef struct { i64 rows, width, row_stride, column_stride, target_stride; } Words;

#define VALUE(row) *AT($S, values + (row) * p.row_stride + column * p.column_stride)
#define TARGET(offset) AT($S, target + (offset) + column * p.target_stride)
#define SCATTER(name, Extra) \
    KERNEL_ANY void name(GLOBAL char *values, GLOBAL const i64 *offsets, GLOBAL char *target, \
                         GLOBAL Extra *extra, Words p)
// Single columns are common, and a CPU's lanes run along the first coordinate.
#if CPU
#define FIND_ELEMENT PLACE(x, y, (p.width == 1 ? p.rows : p.width), (p.width == 1 ? 1 : p.rows)); \
    const i64 column = p.width == 1 ? 0 : x, row = p.width == 1 ? x : y
#else
#define FIND_ELEMENT PLACE(column, row, p.width, p.rows)
#endif

// `extra` has a word for each place in the target, at first zero, for the last row that goes there.
SCATTER(scatter_claim, u32) {
    if (ITEM < p.rows) ATOMIC_MAX_32(&extra[(u64)offsets[ITEM] / sizeof($S)], (u32)ITEM);
}

// Takes the rows in any order, leaving out those that lost their claim, if there were claims.
SCATTER(scatter_rows, u32) {
    FIND_ELEMENT;
    const i64 offset = offsets[row];
#ifdef ATOMIC
    ATOMIC((GLOBAL $B *)TARGET(offset), ($B)VALUE(row));
#else
    if (!extra || extra[(u64)offset / sizeof($S)] == row) *TARGET(offset) = VALUE(row);
#endif
}

// `extra` lists the rows by offset. The item at the end of a run of equal offsets does all of it.
SCATTER(scatter_runs, i64) {
    FIND_ELEMENT;
    const i64 offset = offsets[extra[row]];
    if (row + 1 < p.rows && offsets[extra[row + 1]] == offset) return;
#ifdef COMBINE
    // The start is found by doubling and halving, so that the loop's loads do not wait for it.
    i64 start = row, step = 1;
    for (; start >= step && offsets[extra[start - step]] == offset; step *= 2) start -= step;
    while (step /= 2) if (start >= step && offsets[extra[start - step]] == offset) start -= step;
    $S result = *TARGET(offset);
    result = TRUTH(result);
#pragma unroll 8
    for (i64 at = start; at <= row; at++) result = COMBINE(result, TRUTH(VALUE(extra[at])));
    *TARGET(offset) = result;
#else
    *TARGET(offset) = VALUE(extra[row]);
#endif
}
