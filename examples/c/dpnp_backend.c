/* Squares an array through dpnp's back end. DPNPC_QUEUE_GPU=1 chooses a GPU, and DPNP_VERBOSE=1
 * lists the devices and times the kernel. */
#include <dpnp_iface.h>
#include <stdio.h>
#include <stdlib.h>

static void check(void) {
    if (anyq_last_error()) {
        fprintf(stderr, "%s\n", anyq_last_error());
        exit(1);
    }
}

int main(void) {
    const size_t count = 1 << 16;
    dpnp_queue_initialize_c(AUTO_SELECTOR);
    check();
    float *values = (float *)dpnp_memory_alloc_c(count * sizeof(float));
    float *squares = (float *)dpnp_memory_alloc_c(count * sizeof(float));
    check();
    for (size_t index = 0; index < count; index++)
        values[index] = (float)index;

    dpnp_square_c_f32(values, squares, count);
    check();
    printf("On the %s: %g %g %g %g ... %.0f\n", dpnp_queue_is_cpu_c() ? "CPU" : "GPU", squares[0],
           squares[1], squares[2], squares[3], squares[count - 1]);

    dpnp_memory_free_c(values);
    dpnp_memory_free_c(squares);
    return 0;
}
