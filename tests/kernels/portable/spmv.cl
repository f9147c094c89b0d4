// A matrix in compressed sparse rows times a vector.
kernel void spmv(global const int *restrict starts, global const int *restrict columns,
                 global const float *restrict values, global const float *restrict x,
                 global float *restrict y) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = starts[row], end = starts[row + 1]; k < end; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}
