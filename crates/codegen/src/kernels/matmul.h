// Strides, in bytes, are those between matrices, rows and columns. A product is covered by `down`
// times `across` blocks.
typedef struct { i64 batch, m, n, k, down, across, left[3], right[3]; } Words;

#define ELEMENT(side, matrix, row, column) \
    *AT($T, side + (matrix) * p.side[0] + (row) * p.side[1] + (column) * p.side[2])
#define ZERO @from_bits(0, 0)

#if CPU
// Copies the right factors into panels of G columns, each contiguous, so that they stay in cache.
KERNEL_ANY void matmul_pack(GLOBAL char *right, GLOBAL $T *panels, Words p) {
    PLACE(lane, line, G, (p.right[0] ? p.batch : 1) * p.across * p.k);
    const i64 panel = line / p.k, matrix = panel / p.across;
    const i64 column = MIN((panel - matrix * p.across) * G + lane, p.n - 1);
    panels[line * G + lane] = ELEMENT(right, matrix, line - panel * p.k, column);
}

// A block is ROWS rows of one panel, with an item for each column: vectors that stay in registers.
KERNEL_ANY void matmul(GLOBAL char *left, GLOBAL const $T *panels, GLOBAL $T *out, Words p) {
    PLACE(column, line, p.across * G, p.batch * p.down);
    const i64 matrix = line / p.down, top = (line - matrix * p.down) * ROWS;
    panels += ((p.right[0] ? matrix : 0) * p.across + GROUP) * p.k * G + get_local_id(0);
    GLOBAL char *rows[ROWS];
    $T sums[ROWS];
    EACH(r, ROWS) {
        rows[r] = left + matrix * p.left[0] + MIN(top + r, p.m - 1) * p.left[1];
        sums[r] = ZERO;
    }
    for (i64 term = 0; term < p.k; term++) {
        const $T factor = panels[term * G];
        EACH(r, ROWS) sums[r] = @multiply_add(*AT($T, rows[r] + term * p.left[2]), factor, sums[r]);
    }
    EACH(r, ROWS) if (top + r < p.m && column < p.n) out[(matrix * p.m + top + r) * p.n + column] = sums[r];
}
#else
// A group of SIDE by SIDE items takes a block, each item 4 by 4 of its elements, DEPTH terms at a
// time. The next terms are loaded while these are multiplied.
#define BLOCK (4 * SIDE)
#define DEPTH (sizeof($T) == 16 ? 8 : 16)
#define LOADS (BLOCK * DEPTH / (SIDE * SIDE))
#define MAGNITUDE(a) ((a) < 0 ? -(a) : (a))
// Neighbouring items load along the direction in which elements are closer.
#define DEAL(by_terms, at, term, line) \
    const int term = by_terms ? (at) % DEPTH : (at) / BLOCK, line = by_terms ? (at) / DEPTH : (at) % BLOCK

KERNEL(SIDE * SIDE) void matmul(GLOBAL char *left, GLOBAL char *right, GLOBAL $T *out, Words p) {
    SHARED $T lefts[DEPTH][BLOCK + 1];
    SHARED $T rights[DEPTH][BLOCK + 1];
    const i64 band = GROUP / p.across, matrix = band / p.down;
    const i64 top = (band - matrix * p.down) * BLOCK, edge = (GROUP - band * p.across) * BLOCK;
    const bool left_by_terms = MAGNITUDE(p.left[2]) <= MAGNITUDE(p.left[1]);
    const bool right_by_terms = MAGNITUDE(p.right[1]) < MAGNITUDE(p.right[2]);
    const int x = LID % SIDE, y = LID / SIDE;
    $T sums[4][4], a[LOADS], b[LOADS];
    EACH(i, 4) EACH(j, 4) sums[i][j] = ZERO;
    for (i64 first = 0; first < p.k + (int)DEPTH; first += DEPTH) {
        EACH(l, LOADS) {
            DEAL(left_by_terms, l * SIDE * SIDE + LID, s, row);
            DEAL(right_by_terms, l * SIDE * SIDE + LID, t, column);
            a[l] = b[l] = ZERO;
            if (first + s < p.k && top + row < p.m) a[l] = ELEMENT(left, matrix, top + row, first + s);
            if (first + t < p.k && edge + column < p.n) b[l] = ELEMENT(right, matrix, first + t, edge + column);
        }
        if (first > 0) EACH(term, DEPTH) EACH(i, 4) EACH(j, 4) {
            sums[i][j] = @multiply_add(lefts[term][y + i * SIDE], rights[term][x + j * SIDE], sums[i][j]);
        }
        BARRIER;
        EACH(l, LOADS) {
            DEAL(left_by_terms, l * SIDE * SIDE + LID, s, row);
            DEAL(right_by_terms, l * SIDE * SIDE + LID, t, column);
            lefts[s][row] = a[l];
            rights[t][column] = b[l];
        }
        BARRIER;
    }
    EACH(i, 4) EACH(j, 4) {
        const i64 row = top + y + i * SIDE, column = edge + x + j * SIDE;
        if (row < p.m && column < p.n) out[(matrix * p.m + row) * p.n + column] = sums[i][j];
    }
}
#endif
