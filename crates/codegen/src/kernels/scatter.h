// An item takes one element of the values. Strides are in bytes.
typedef struct { i64 rows, width, row_stride, column_stride, target_stride, step, last, shift; } Words;

#define VALUE(row) *AT($S, values + (row) * p.row_stride + column * p.column_stride)
#define POSITION(row) MIN((u64)positions[row], (u64)p.last)
#define TARGET(position) AT($S, target + (i64)(position) * p.step + column * p.target_stride)
#define SCATTER(name, Extra) \
    KERNEL_ANY void name(GLOBAL char *values, GLOBAL const i64 *positions, GLOBAL char *target, \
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
    if (ITEM < p.rows) ATOMIC_MAX_32(&extra[POSITION(ITEM) >> p.shift], (u32)ITEM);
}

// Takes the rows in any order, leaving out those that lost their claim, if there were claims.
SCATTER(scatter_rows, u32) {
    FIND_ELEMENT;
    const u64 position = POSITION(row);
#ifdef ATOMIC
    ATOMIC((GLOBAL $B *)TARGET(position), ($B)VALUE(row));
#else
    if (!extra || extra[position >> p.shift] == row) *TARGET(position) = VALUE(row);
#endif
}

// `extra` lists the rows by position. The item at the end of a run of equal ones does all of it.
SCATTER(scatter_runs, i64) {
    FIND_ELEMENT;
    const u64 position = POSITION(extra[row]);
    if (row + 1 < p.rows && POSITION(extra[row + 1]) == position) return;
#ifdef COMBINE
    // The start is found by doubling and halving, so that the loop's loads do not wait for it.
    i64 start = row, step = 1;
    for (; start >= step && POSITION(extra[start - step]) == position; step *= 2) start -= step;
    while (step /= 2) if (start >= step && POSITION(extra[start - step]) == position) start -= step;
    $S result = *TARGET(position);
    result = TRUTH(result);
#pragma unroll 8
    for (i64 at = start; at <= row; at++) result = COMBINE(result, TRUTH(VALUE(extra[at])));
    *TARGET(position) = result;
#else
    *TARGET(position) = VALUE(extra[row]);
#endif
}
