/* dpnp's back end. */
/* Generated from the source of anyq-capi. Do not edit. */
#pragma once

#include "anyq.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    CPU_SELECTOR = 0,
    GPU_SELECTOR = 1,
    AUTO_SELECTOR = 2
} QueueOptions;

/* Creates the back end's queue in place of any earlier one, makes it the default of the
 * process, compiles its first kernels and prints a report. `AUTO_SELECTOR` takes a CPU, unless
 * `DPNPC_QUEUE_GPU` is an integer other than 0. Until this is called the current queue serves. */
void dpnp_queue_initialize_c(QueueOptions selector);

/* 1 if the queue's device is a CPU, else 0. */
size_t dpnp_queue_is_cpu_c(void);

/* Re-creates the MT19937 engine of the process from a seed below 2^32. Python's
 * `anyq.numpy.random` draws from it. The initialisation gives an unused engine the seed 1. */
void dpnp_rng_srand_c(size_t seed);

/* Allocates shared USM on the queue. No bytes give a pointer that is not null. */
__dpctl_give char *dpnp_memory_alloc_c(size_t bytes);

/* Frees that memory. */
void dpnp_memory_free_c(__dpctl_take void *memory);

/* Squares `count` 32-bit integers and waits. Both arrays are USM or ordinary memory. */
void dpnp_square_c_i32(__dpctl_keep const void *input, __dpctl_keep void *output, size_t count);

/* Squares 64-bit integers in the same way. */
void dpnp_square_c_i64(__dpctl_keep const void *input, __dpctl_keep void *output, size_t count);

/* Squares floats in the same way. */
void dpnp_square_c_f32(__dpctl_keep const void *input, __dpctl_keep void *output, size_t count);

/* Squares doubles in the same way. */
void dpnp_square_c_f64(__dpctl_keep const void *input, __dpctl_keep void *output, size_t count);

#ifdef __cplusplus
}
#endif
