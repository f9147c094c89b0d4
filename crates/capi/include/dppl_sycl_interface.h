/* The queue manager of dpctl's first releases. */
/* Generated from the source of anyq-capi. Do not edit. */
#pragma once

#include "anyq.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct DPCTLOpaqueSyclContext *DPPLSyclContextRef;
typedef struct DPCTLOpaqueSyclDevice *DPPLSyclDeviceRef;
typedef struct DPCTLOpaqueSyclQueue *DPPLSyclQueueRef;
typedef struct DPCTLOpaqueSyclUSM *DPPLSyclUSMRef;

typedef enum {
    DPPL_CPU = 0,
    DPPL_GPU = 1
} DPPLSyclDeviceType;

/* Frees a string that this library gave. */
void DPPLCString_Delete(__dpctl_take const char *text);

/* Frees a handle to a context. */
void DPPLContext_Delete(__dpctl_take DPPLSyclContextRef context);

/* Frees a handle to a device. */
void DPPLDevice_Delete(__dpctl_take DPPLSyclDeviceRef device);

/* Frees a handle to a queue. */
void DPPLQueue_Delete(__dpctl_take DPPLSyclQueueRef queue);

/* Whether the device is an accelerator. */
bool DPPLDevice_IsAccelerator(__dpctl_keep DPPLSyclDeviceRef device);

/* Whether it is a CPU. */
bool DPPLDevice_IsCPU(__dpctl_keep DPPLSyclDeviceRef device);

/* Whether it is a GPU. */
bool DPPLDevice_IsGPU(__dpctl_keep DPPLSyclDeviceRef device);

/* Whether it is the built-in CPU device. */
bool DPPLDevice_IsHost(__dpctl_keep DPPLSyclDeviceRef device);

/* Whether it shares its memory with the host. */
bool DPPLDevice_IsHostUnifiedMemory(__dpctl_keep DPPLSyclDeviceRef device);

/* The product's name. */
__dpctl_give const char *DPPLDevice_GetName(__dpctl_keep DPPLSyclDeviceRef device);

/* Its maker. */
__dpctl_give const char *DPPLDevice_GetVendorName(__dpctl_keep DPPLSyclDeviceRef device);

/* The version of its driver. */
__dpctl_give const char *DPPLDevice_GetDriverInfo(__dpctl_keep DPPLSyclDeviceRef device);

/* Prints a few lines that describe it. */
void DPPLDevice_DumpInfo(__dpctl_keep DPPLSyclDeviceRef device);

/* How many platforms have a visible device. */
size_t DPPLPlatform_GetNumPlatforms(void);

/* Prints every platform and its devices. */
void DPPLPlatform_DumpInfo(void);

/* The context of a queue. */
__dpctl_give DPPLSyclContextRef DPPLQueue_GetContext(__dpctl_keep DPPLSyclQueueRef queue);

/* The device of a queue. */
__dpctl_give DPPLSyclDeviceRef DPPLQueue_GetDevice(__dpctl_keep DPPLSyclQueueRef queue);

/* The top of this thread's stack of queues, else the default queue of the process. */
__dpctl_give DPPLSyclQueueRef DPPLQueueMgr_GetCurrentQueue(void);

/* The one cached queue of a device. The devices of each type are numbered from 0. */
__dpctl_give DPPLSyclQueueRef DPPLQueueMgr_GetQueue(DPPLSyclDeviceType kind, size_t number);

/* Makes that queue this thread's current one, and returns it. */
__dpctl_give DPPLSyclQueueRef DPPLQueueMgr_PushQueue(DPPLSyclDeviceType kind, size_t number);

/* Undoes this thread's last push. */
void DPPLQueueMgr_PopQueue(void);

/* Makes that queue the default one of the process. */
void DPPLQueueMgr_SetAsDefaultQueue(DPPLSyclDeviceType kind, size_t number);

/* How many CPU devices there are. */
size_t DPPLQueueMgr_GetNumCPUQueues(void);

/* How many GPU devices there are. */
size_t DPPLQueueMgr_GetNumGPUQueues(void);

/* The depth of this thread's stack. */
size_t DPPLQueueMgr_GetNumActivatedQueues(void);

/* Allocates memory that moves between the host and the queue's device. No bytes give null. */
__dpctl_give DPPLSyclUSMRef DPPLmalloc_shared(size_t bytes, __dpctl_keep DPPLSyclQueueRef queue);

/* Allocates host memory that the devices of the queue's context can use. */
__dpctl_give DPPLSyclUSMRef DPPLmalloc_host(size_t bytes, __dpctl_keep DPPLSyclQueueRef queue);

/* Allocates memory on the queue's device. */
__dpctl_give DPPLSyclUSMRef DPPLmalloc_device(size_t bytes, __dpctl_keep DPPLSyclQueueRef queue);

/* Frees memory of the queue's context. Null is ignored. */
void DPPLfree_with_queue(__dpctl_take DPPLSyclUSMRef memory, __dpctl_keep DPPLSyclQueueRef queue);

/* Frees memory of the context. Null is ignored. */
void DPPLfree_with_context(
    __dpctl_take DPPLSyclUSMRef memory,
    __dpctl_keep DPPLSyclContextRef context);

/* A static string: "host", "device", "shared" or "unknown". */
__dpctl_keep const char *DPPLUSM_GetPointerType(
    __dpctl_keep DPPLSyclUSMRef memory,
    __dpctl_keep DPPLSyclContextRef context);

#ifdef __cplusplus
}
#endif
