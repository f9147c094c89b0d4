// The axis has `length` elements, `width` apart, and is cut into `chunks` of `chunk` elements;
// `lines` counts the chunks of all rows. With a null `out`, a kernel leaves each chunk's total in
// `totals`. Otherwise it writes running results, continuing from the running `totals`.
typedef struct { i64 length, width, chunk, chunks, lines; } Words;

// Loads are batched by hand, since `out` may be `in`.
#define BATCH (CPU ? 1 : 8)

FN void scan_chunk(GLOBAL const $S *in, GLOBAL $S *out, GLOBAL $S *totals, Words p, i64 line, i64 column) {
    const i64 row = line / p.chunks, first = (line - row * p.chunks) * p.chunk;
    const i64 count = MIN(p.chunk, p.length - first);
    const i64 origin = (row * p.length + first) * p.width + column;
    $S sum = IDENTITY;
    if (out && first > 0) sum = totals[(line - 1) * p.width + column];
    for (i64 k = 0; k < count; k += BATCH) {
        $S x[BATCH];
        EACH(b, BATCH) x[b] = in[origin + MIN(k + b, count - 1) * p.width];
        ISSUE_LOADS;
        EACH(b, BATCH) if (k + b < count) {
            sum = COMBINE(sum, x[b]);
            if (out) out[origin + (k + b) * p.width] = sum;
        }
    }
    if (!out) totals[line * p.width + column] = sum;
}

KERNEL_ANY void scan_columns(GLOBAL const $S *in, GLOBAL $S *out, GLOBAL $S *totals, Words p) {
    PLACE(column, line, p.width, p.lines);
    scan_chunk(in, out, totals, p, line, column);
}

#if CPU
KERNEL_SERIAL void scan_rows(GLOBAL const $S *in, GLOBAL $S *out, GLOBAL $S *totals, Words p) {
    const i64 line = ITEM;
    if (line >= p.lines) return;
    const i64 row = line / p.chunks, first = (line - row * p.chunks) * p.chunk;
    const i64 start = row * p.length + first, end = start + MIN(p.chunk, p.length - first);
    // Four elements are combined among themselves first, so the chain of sums is a quarter as long.
    $S sum = IDENTITY;
    if (out && first > 0) sum = totals[line - 1];
    i64 k = start;
    for (; k + 4 <= end; k += 4) {
        $S x[4];
        x[0] = in[k];
        EACH(b, 3) x[b + 1] = COMBINE(x[b], in[k + b + 1]);
        if (out) EACH(b, 4) out[k + b] = COMBINE(sum, x[b]);
        sum = COMBINE(sum, x[3]);
    }
    for (; k < end; k++) {
        sum = COMBINE(sum, in[k]);
        if (out) out[k] = sum;
    }
    if (!out) totals[line] = sum;
}
#else
#if ONE_PASS
// Groups pass totals to later groups. Each 32 bits travel with a mark in one 64-bit store, so no
// fence is needed. The board starts as zeros, and its first word counts the groups that started.
#define PARTS ((sizeof($S) + 3) / 4)
typedef union { $S value; u32 parts[PARTS]; } Message;

FN void post(volatile GLOBAL u64 *board, i64 line, $S value) {
    Message message;
    message.parts[0] = 0;
    message.value = value;
    EACH(k, PARTS) board[1 + line * PARTS + k] = (u64)1 << 32 | message.parts[k];
}

FN $S receive(volatile GLOBAL u64 *board, i64 line) {
    Message message;
    for (u64 marks = 0; marks != PARTS;) {
        marks = 0;
        EACH(k, PARTS) {
            const u64 word = board[1 + line * PARTS + k];
            message.parts[k] = word;
            marks += word >> 32;
        }
    }
    return message.value;
}
#endif

// A group takes a chunk of G * E elements, and an item E neighbours among them.
KERNEL(G) void scan_rows(GLOBAL const $S *in, GLOBAL $S *out, GLOBAL $S *totals, Words p) {
    // A gap after every E elements spreads the items over the banks.
    SHARED $S tile[G * (E + 1)];
    SHARED $S sums[G];
    i64 line = GROUP;
#if ONE_PASS
    // Chunks are taken in the order of starting, so a group waits only for groups that are running.
    SHARED u32 ticket;
    if (p.chunks > 1) {
        if (LID == 0) ticket = ATOMIC_ADD_32((GLOBAL u32 *)totals, 1u);
        BARRIER;
        line = ticket;
    }
#endif
    const i64 row = line / p.chunks, chunk = line - row * p.chunks;
    const i64 origin = row * p.length + chunk * (G * E);
    const int count = MIN(G * E, p.length - chunk * (G * E));
    $S x[E];
    EACH(e, E) x[e] = in[origin + MIN(e * G + LID, count - 1)];
    ISSUE_LOADS;
    EACH(e, E) {
        const u32 at = e * G + LID;
        tile[at + at / E] = (int)at < count ? x[e] : IDENTITY;
    }
    BARRIER;
    LOCAL $S *mine = tile + LID * (E + 1);
    $S sum = mine[0];
    EACH(e, E - 1) sum = COMBINE(sum, mine[e + 1]);
    @scan_group(sum, sums);
    const $S total = sums[G - 1];
    sum = LID > 0 ? sums[LID - 1] : IDENTITY;
#if ONE_PASS
    if (p.chunks > 1) {
        // Chunks go in blocks of G. The last of a block posts the running total, and the others
        // their own. So what is combined with what does not depend on timing.
        volatile GLOBAL u64 *board = (volatile GLOBAL u64 *)totals;
        const int place = chunk % G;
        if (LID == 0 && place < G - 1) post(board, line, total);
        BARRIER;
        $S earlier = IDENTITY;
        if (LID < place) earlier = receive(board, line - place + LID);
        @scan_group(earlier, sums);
        if (LID == 0) {
            $S carry = sums[G - 1];
            if (chunk >= G) carry = COMBINE(receive(board, line - place - 1), carry);
            if (place == G - 1) post(board, line, COMBINE(carry, total));
            sums[0] = carry;
        }
        BARRIER;
        sum = COMBINE(sums[0], sum);
    }
#else
    if (!out && LID == 0) totals[line] = total;
    if (out && chunk > 0) sum = COMBINE(totals[line - 1], sum);
#endif
    EACH(e, E) mine[e] = sum = COMBINE(sum, mine[e]);
    BARRIER;
    EACH(e, E) {
        const u32 at = e * G + LID;
        if (out && (int)at < count) out[origin + at] = tile[at + at / E];
    }
}
#endif
