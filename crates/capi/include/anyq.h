/* What all of anyq's C interfaces share. */
/* Generated from the source of anyq-capi. Do not edit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A function that fails returns null, zero or false unless it says otherwise, changes nothing, and
 * leaves a message for anyq_last_error. Any function may be called from any thread.
 *
 * Each pointer has one of three marks:
 *   __dpctl_give  the caller now owns it, and frees it with the Delete or free function of its type
 *   __dpctl_take  the function frees it; null is ignored
 *   __dpctl_keep  it stays its owner's */
#define __dpctl_give
#define __dpctl_take
#define __dpctl_keep
#define __dpctl_null

/* The message of this thread's latest failed call, or null if there has been none. It is
 * valid until the thread's next failure or `anyq_clear_error`. Success does not clear it. */
__dpctl_keep const char *anyq_last_error(void);

/* Forgets this thread's latest failure. */
void anyq_clear_error(void);

#ifdef __cplusplus
}
#endif
