/* What the C tests share. Each program takes a filter string and exits with 0 if all is well. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: false: %s\n", __FILE__, __LINE__, #condition);                 \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

/* Prints a result, for comparison with what dpctl's own library gives. */
#define SHOW(value) printf("%s = %llu\n", #value, (unsigned long long)(value))

/* Runs a statement, which must fail with a message that contains `words`. */
#define FAILS(statement, words)                                                                    \
    do {                                                                                           \
        anyq_clear_error();                                                                        \
        statement;                                                                                 \
        CHECK(anyq_last_error());                                                                  \
        printf("%s\n", anyq_last_error());                                                         \
        CHECK(strstr(anyq_last_error(), words));                                                   \
        anyq_clear_error();                                                                        \
    } while (0)

#ifdef DPCTL_API
static inline DPCTLSyclDeviceRef select_device(const char *filter) {
    DPCTLSyclDeviceSelectorRef selector = DPCTLFilterSelector_Create(filter);
    DPCTLSyclDeviceRef device = DPCTLDevice_CreateFromSelector(selector);
    DPCTLDeviceSelector_Delete(selector);
    CHECK(device);
    return device;
}

static inline void finish(DPCTLSyclEventRef event) {
    CHECK(event);
    DPCTLEvent_WaitAndThrow(event);
    DPCTLEvent_Delete(event);
}

static inline void show_text(const char *text) {
    CHECK(text && *text);
    puts(text);
    DPCTLCString_Delete(text);
}
#endif
