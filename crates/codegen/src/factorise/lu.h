// A team factorises a panel in Crout's order, which writes each element once before it is divided.
// Here and in the updates an element takes its products in the same order, so equal rows cancel.
KERNEL(G) void lu_panel(GLOBAL $T *a, GLOBAL int *pivots, GLOBAL int *statuses, Panel p) {
    SHARED $R sizes[G];
    SHARED int rows[G];
    TEAM(p.batch);
    const i64 m = live ? p.m : 0, n = live ? p.n : 0;
    a += task * p.step + p.top * (p.pitch + 1);
    for (int j = 0; j < MIN(p.m, p.n); j++) {
        $R greatest = -1;
        int chosen = j;
        for (i64 row = (i64)j + lane; row < m; row += team) {
            const $T x = @less_products(A(row, j), &A(row, 0), p.pitch, &A(0, j), 1, j, false);
            A(row, j) = x;
            // As in LAPACK, a NaN is the pivot only if it comes first.
            const $R size = @taxicab(x), rank = row == j && size != size ? INFINITY : size;
            if (rank > greatest) greatest = rank, chosen = row;
        }
        GLOBAL_BARRIER;
        greatest = @team_greatest(greatest, &chosen, lane, team, sizes, rows);

        // The chosen row becomes a row of U where it is.
        $T pivot = ONE, displaced = ONE;
        if (live) pivot = A(chosen, j), displaced = A(j, j);
        for (int column = j + 1 + lane; column < n; column += team) {
            A(chosen, column) =
                @less_products(A(chosen, column), &A(chosen, 0), p.pitch, &A(0, column), 1, j, false);
        }
        GLOBAL_BARRIER;

        for (int column = lane; column < n; column += team) {
            if (column == j) continue;
            const $T upper = A(j, column), lower = A(chosen, column);
            A(chosen, column) = upper;
            A(j, column) = lower;
        }
        if (live && lane == 0) {
            A(j, j) = pivot;
            pivots[task * p.least + p.top + j] = p.top + chosen + 1;
            if (greatest == 0) statuses[task] = 1;
        }
        for (i64 first = (i64)j + 1 + lane; first < m && greatest != 0; first += 4 * team) {
            $T x[4];
            EACH(i, 4) {
                x[i] = displaced;
                if (first + i * team < m && first + i * team != chosen) x[i] = A(first + i * team, j);
            }
            EACH(i, 4) if (first + i * team < m) A(first + i * team, j) = @over(x[i], pivot);
        }
        GLOBAL_BARRIER;
    }
}

// A team takes one of the `columns` outside a panel, and exchanges its rows as the panel's were.
// To the right of the panel, it then solves for the rows of U: LAPACK's `laswp` and `trsm`.
typedef struct { Panel panel; i64 team, columns; } SwapAndSolve;

KERNEL(G) void lu_swap_and_solve(GLOBAL $T *a, GLOBAL const int *pivots, SwapAndSolve p) {
    SHARED $T solved[G];
    TEAM(p.panel.batch * p.columns);
    const int top = p.panel.top, end = top + p.panel.n;
    const i64 matrix = task / p.columns, index = task - matrix * p.columns;
    const bool has_row = live && lane < p.panel.n, is_right = index >= top;
    a += matrix * p.panel.step;
    pivots += matrix * p.panel.least;
    GLOBAL $T *column = a + (is_right ? index + p.panel.n : index) * p.panel.pitch;

    // An item moves its own row and that row's pivot, unless another item moves that.
    $T x = ZERO, sent = ZERO;
    int below = 0;
    if (has_row) {
        below = pivots[top + lane] - 1;
        x = column[@origin(top + lane, pivots, top, end)];
        sent = column[@origin(below, pivots, top, end)];
        for (int at = top; at < top + lane; at++) below = pivots[at] - 1 == below ? 0 : below;
    }
    GLOBAL_BARRIER;
    if (below >= end) column[below] = sent;
    const @View corner = {0, 1, p.panel.pitch, 0, 1};
    x = @substitute(x, a + top * (p.panel.pitch + 1), corner, p.panel.n, true, has_row && is_right, lane, solved);
    if (has_row) column[top + lane] = x;
}
