// The nearest centre to each point of eight dimensions.
kernel void kmeans(global const float8 *points, constant float *centres, int count,
                   global int *nearest) {
    float8 point = points[get_global_id(0)];
    float least = INFINITY;
    int best = -1;
    for (int k = 0; k < count; k++) {
        float8 offset = point - vload8(k, centres);
        float square = dot(offset.lo, offset.lo) + dot(offset.hi, offset.hi);
        best = select(best, k, square < least);
        least = fmin(least, square);
    }
    nearest[get_global_id(0)] = best;
}
