// Rows of `length` elements. Each kernel writes the elements to `out` and their positions in their
// rows to `to`, whichever are not null.
//
// Long rows take one pass for each byte of the key, the one at `shift`. A row is cut into `tiles`
// of TILE elements; `lines` counts those of all rows. `radix_count` counts each digit in each
// tile, by row, then digit, then tile. The running sums of that are where each group of equal
// digits `ends`, and `radix_move` puts it there, with its positions so far, `from`.
typedef struct { i64 length, tiles, lines, shift; } Words;

#define DIGIT(bits) (int)(@key(bits) >> p.shift & 255)
#define FIND_TILE(line) \
    const i64 row = line / p.tiles, tile = line - row * p.tiles, first = tile * TILE; \
    const int count = MIN(TILE, p.length - first); \
    in += row * p.length + first; \
    ends += row * 256 * p.tiles + tile

#if CPU
// Merges runs of doubling length, of at most SHORT elements, with no branch on their values.
KERNEL_SERIAL void sort_short(GLOBAL const $B *in, GLOBAL $B *out, GLOBAL i64 *to, Words p) {
    if (ITEM >= p.lines) return;
    const i64 origin = ITEM * p.length;
    const int length = p.length;
    $B keys[SHORT];
    u16 orders[2][SHORT], *order = orders[0], *merged = orders[1];
    for (int at = 0; at < length; at++) keys[at] = @key(in[origin + at]), order[at] = at;
    for (int run = 1; run < length; run *= 2) {
        for (int at = 0; at < length;) {
            const int middle = MIN(at + run, length), end = MIN(middle + run, length);
            int left = at, right = middle;
            while (left < middle && right < end) {
                const int a = order[left], b = order[right], second = keys[b] < keys[a];
                merged[at++] = a + (-second & (b - a));
                left += 1 - second, right += second;
            }
            for (int rest = left < middle ? left : right; at < end;) merged[at++] = order[rest++];
        }
        u16 *spare = order;
        order = merged, merged = spare;
    }
    for (int at = 0; at < length; at++) {
        if (out) out[origin + at] = in[origin + order[at]];
        if (to) to[origin + at] = order[at];
    }
}

KERNEL_SERIAL void radix_count(GLOBAL const $B *in, GLOBAL i64 *ends, Words p) {
    if (ITEM >= p.lines) return;
    FIND_TILE(ITEM);
    int counts[256];
    for (int digit = 0; digit < 256; digit++) counts[digit] = 0;
    for (int at = 0; at < count; at++) counts[DIGIT(in[at])]++;
    for (int digit = 0; digit < 256; digit++) ends[digit * p.tiles] = counts[digit];
}

KERNEL_SERIAL void radix_move(GLOBAL const $B *in, GLOBAL $B *out, GLOBAL const i64 *from,
                              GLOBAL i64 *to, GLOBAL const i64 *ends, Words p) {
    if (ITEM >= p.lines) return;
    FIND_TILE(ITEM);
    i64 next[256];
    for (int digit = 0; digit < 256; digit++) next[digit] = ends[digit * p.tiles];
    for (int at = count - 1; at >= 0; at--) {
        const $B bits = in[at];
        const i64 place = --next[DIGIT(bits)];
        if (out) out[place] = bits;
        if (to) to[place] = from ? from[row * p.length + first + at] : first + at;
    }
}
#else
// A bitonic network on as many rows as fit in SHORT places, each padded to `1 << shift` of them.
// Equal keys are ordered by position, which makes it stable and keeps the padding last.
KERNEL(G) void sort_short(GLOBAL const $B *in, GLOBAL $B *out, GLOBAL i64 *to, Words p) {
    SHARED $B keys[SHORT];
    SHARED u16 order[SHORT];
    const int padded = 1 << p.shift;
    const i64 first_row = GROUP * (SHORT >> p.shift);
    const int places = MIN(SHORT, (p.lines - first_row) << p.shift);
    for (int at = LID; at < places; at += G) {
        const int column = at & (padded - 1);
        keys[at] = column < p.length ? @key(in[(first_row + (at >> p.shift)) * p.length + column]) : ~($U)0;
        order[at] = column;
    }
    BARRIER;
    for (int run = 2; run <= padded; run *= 2) {
        for (int gap = run / 2; gap > 0; gap /= 2) {
            for (int pair = LID; pair < places / 2; pair += G) {
                // A merge starts by mirroring its second half, so that all runs ascend.
                const int low = 2 * pair - (pair & (gap - 1));
                const int high = 2 * gap == run ? low ^ (run - 1) : low + gap;
                const $B a = keys[low], b = keys[high];
                const u16 i = order[low], j = order[high];
                if (a > b || (a == b && i > j)) keys[low] = b, keys[high] = a, order[low] = j, order[high] = i;
            }
            BARRIER;
        }
    }
    for (int at = LID; at < places; at += G) {
        const int column = at & (padded - 1);
        const i64 origin = (first_row + (at >> p.shift)) * p.length;
        if (out && column < p.length) out[origin + column] = in[origin + order[at]];
        if (to && column < p.length) to[origin + column] = order[at];
    }
}

#define E (TILE / G)

KERNEL(G) void radix_count(GLOBAL const $B *in, GLOBAL i64 *ends, Words p) {
    SHARED u32 counts[256];
    FIND_TILE(GROUP);
    $B x[E];
    EACH(e, E) x[e] = in[MIN(e * G + LID, count - 1)];
    ISSUE_LOADS;
    for (int digit = LID; digit < 256; digit += G) counts[digit] = 0;
    BARRIER;
    EACH(e, E) if (e * G + LID < count) ATOMIC_ADD_32(&counts[DIGIT(x[e])], 1u);
    BARRIER;
    for (int digit = LID; digit < 256; digit += G) ends[digit * p.tiles] = counts[digit];
}

// A gap after every 32 words spreads the items over the banks.
#define PAD(at) ((at) + ((at) >> 5))

// Sorts the tile by its digit first, so that neighbouring items write neighbouring elements.
KERNEL(G) void radix_move(GLOBAL const $B *in, GLOBAL $B *out, GLOBAL const i64 *from,
                          GLOBAL i64 *to, GLOBAL const i64 *ends, Words p) {
    SHARED u32 order[PAD(TILE)];  // A digit above 16 bits of position.
    SHARED union { u32 counts[PAD(16 * G)]; $B bits[TILE]; i64 positions[TILE]; } room;
    SHARED u32 sums[G];
    SHARED i64 starts[256];
    FIND_TILE(GROUP);
    $B x[E];
    EACH(e, E) x[e] = in[MIN(e * G + LID, count - 1)];
    ISSUE_LOADS;
    EACH(e, E) {
        const int at = e * G + LID;
        order[PAD(at)] = (at < count ? DIGIT(x[e]) : 255) << 16 | at;
    }
    BARRIER;
    // Two stable rounds of four bits. Each item counts its E neighbours in 16 counters of its own.
    for (int shift = 16; shift < 24; shift += 4) {
        u32 entries[E], ranks[E];
        EACH(digit, 16) room.counts[PAD(digit * G + LID)] = 0;
        EACH(e, E) {
            entries[e] = order[PAD(LID * E + e)];
            ranks[e] = room.counts[PAD((entries[e] >> shift & 15) * G + LID)]++;
        }
        BARRIER;
        u32 sum = 0;
        EACH(k, 16) sum += room.counts[PAD(LID * 16 + k)];
        SCAN_GROUP(sum, sums);
        sum = sums[LID] - sum;
        EACH(k, 16) {
            const u32 counted = room.counts[PAD(LID * 16 + k)];
            room.counts[PAD(LID * 16 + k)] = sum;
            sum += counted;
        }
        BARRIER;
        EACH(e, E) {
            const u32 at = room.counts[PAD((entries[e] >> shift & 15) * G + LID)] + ranks[e];
            order[PAD(at)] = entries[e];
        }
        BARRIER;
    }
    EACH(e, E) {
        const int at = e * G + LID, digit = order[PAD(at)] >> 16;
        if (at + 1 == count || (at + 1 < count && order[PAD(at + 1)] >> 16 != digit)) {
            starts[digit] = ends[digit * p.tiles] - (at + 1);
        }
        room.bits[at] = x[e];
    }
    BARRIER;
    EACH(e, E) {
        const int at = e * G + LID;
        const u32 entry = order[PAD(at)];
        if (out && at < count) out[starts[entry >> 16] + at] = room.bits[entry & 0xffff];
    }
    BARRIER;
    if (from) EACH(e, E) {
        room.positions[e * G + LID] = from[row * p.length + first + MIN(e * G + LID, count - 1)];
    }
    BARRIER;
    EACH(e, E) {
        const int at = e * G + LID;
        const u32 entry = order[PAD(at)], source = entry & 0xffff;
        if (to && at < count) to[starts[entry >> 16] + at] = from ? room.positions[source] : first + source;
    }
}
#endif
